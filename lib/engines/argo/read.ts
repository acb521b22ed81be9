// What Argo CD's own objects say, in Keelson's output and in any repository.

import { posix } from 'node:path';
import { mergedLayers, valuesAt, valuesText } from '../../model/charts/values';
import { describeFields, type NestedSync } from '../../model/cluster/driver';
import type { ChartPlan } from '../../model/cluster/engine-view';
import type { ChartInput } from '../../model/cluster/spec';
import {
  at,
  isKind,
  isRecord,
  listAt,
  textAt,
  textsAt,
  type Manifest,
  type Values,
} from '../../model/kubernetes/manifest';

export const ARGO_API = 'argoproj.io';

export const isApplication = (manifest: Manifest): boolean => isKind(manifest, ARGO_API, 'Application');
export const isApplicationSet = (manifest: Manifest): boolean => isKind(manifest, ARGO_API, 'ApplicationSet');

/** Argo CD ignores "source" beside "sources". */
export function appliedSources(application: Manifest): unknown[] {
  const several = listAt(application, 'spec', 'sources');
  return several.length > 0 ? several : [at(application, 'spec', 'source') ?? {}];
}

export function applicationSync(application: Manifest): NestedSync {
  const { spec } = application;
  return {
    prunes: at(spec, 'syncPolicy', 'automated', 'prune') === true,
    cascades: textsAt(application, 'metadata', 'finalizers').some((name) => name.startsWith('resources-finalizer')),
    content: [
      ...appliedSources(application).flatMap((source) => describeFields(source, 'path', 'chart', 'helm.releaseName')),
      ...describeFields(spec, 'destination.namespace'),
    ],
  };
}

/** Undefined for a folder of a Git repository. */
export function chartOfSource(source: unknown): ChartPlan | undefined {
  const [url = '', name, version = ''] = ['repoURL', 'chart', 'targetRevision'].map((field) => textAt(source, field));
  const address = (url.includes('://') ? url : `oci://${url}`).replace(/\/+$/, '');
  if (name !== undefined) return { repository: address, name, version };
  const repository = address.slice(0, address.lastIndexOf('/'));
  return url.startsWith('oci://') ? { repository, name: posix.basename(address), version } : undefined;
}

/** `readFile` gives the values in one of its files, if they can be read. */
export function helmInputOf(
  { spec, metadata }: Manifest,
  source: unknown,
  readFile?: (helm: unknown, entry: string) => Values | undefined,
): Omit<ChartInput, 'chart'> {
  const single = at(spec, 'source');
  // The values of an ignored "source" still tell what the chart is meant to use.
  const helm = at(source, 'helm') ?? (at(single, 'chart') === at(source, 'chart') ? at(single, 'helm') : undefined);
  const inline = at(helm, 'valuesObject');
  const parameters = listAt(helm, 'parameters').map((parameter) => {
    const value = textAt(parameter, 'value') ?? '';
    const isTyped = at(parameter, 'forceString') !== true && /^(true|false|[1-9]\d*)$/.test(value);
    return valuesAt(textAt(parameter, 'name') ?? '', isTyped ? JSON.parse(value) : value);
  });
  return {
    name: textAt(helm, 'releaseName') ?? metadata.name,
    namespace: textAt(helm, 'namespace') ?? textAt(spec, 'destination', 'namespace') ?? 'default',
    ...mergedLayers([
      ...textsAt(helm, 'valueFiles').map((entry) => readFile?.(helm, entry)),
      isRecord(inline) ? inline : valuesText(textAt(helm, 'values') ?? ''),
      ...parameters,
    ]),
  };
}
