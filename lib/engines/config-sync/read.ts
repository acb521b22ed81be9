// What Config Sync's own objects say, in Keelson's output and in any repository.

import { mergedLayers, valuesText } from '../../model/charts/values';
import { describeFields, type NestedSync } from '../../model/cluster/driver';
import { renderOptions } from '../../model/cluster/queries';
import type { ChartInput } from '../../model/cluster/spec';
import type { Lookup } from '../../model/kubernetes/lookup';
import { at, isRecord, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { DELETION_POLICY } from './names';

export function syncOf({ spec, metadata }: Manifest): NestedSync {
  return {
    prunes: true,
    cascades: metadata.annotations?.[DELETION_POLICY] === 'Foreground',
    content: describeFields(spec, 'git.dir', 'oci.dir', 'helm.chart', 'helm.releaseName', 'helm.namespace'),
  };
}

/** For a sync whose source is a chart. */
export function readChartSync({ kind, spec, metadata }: Manifest, find: Lookup): ChartInput {
  const helm = at(spec, 'helm');
  const [repository = '', name = '', version = '*'] = ['repo', 'chart', 'version'].map((field) => textAt(helm, field));
  const files = listAt(helm, 'valuesFileRefs').map((file) => {
    const holder = find(Ref.configMap(metadata.namespace ?? '', textAt(file, 'name') ?? ''));
    const text = textAt(holder, 'data', textAt(file, 'dataKey') ?? 'values.yaml');
    return text === undefined ? undefined : valuesText(text);
  });
  const [inline, named] = [at(helm, 'values'), textAt(helm, 'deployNamespace') ?? textAt(helm, 'namespace')];
  return {
    name: textAt(helm, 'releaseName') ?? 'release-name',
    namespace: (kind === 'RepoSync' ? metadata.namespace : named) ?? 'default',
    chart: { repository: repository.replace(/\/+$/, ''), name, version },
    ...mergedLayers([...files, isRecord(inline) ? inline : {}]),
    options: renderOptions({ skipsCrds: at(helm, 'includeCRDs') !== true }),
  };
}
