import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { isChart, localReleases } from '../../../io/source/local-chart';
import type { Tree } from '../../../io/source/tree';
import { valuesFile } from '../../../io/source/values';
import { isMarked } from '../../../model/charts/handling';
import { unparsedText } from '../../../model/charts/values';
import { renderOptions } from '../../../model/cluster/queries';
import { plainRelease, type PlannedObject, type ReleaseSpec } from '../../../model/cluster/spec';
import { error, type Finding, type Origin, originAt } from '../../../model/findings/finding';
import type { Lookup } from '../../../model/kubernetes/lookup';
import { at, listAt, type Manifest, mergeValues, textAt, type Values } from '../../../model/kubernetes/manifest';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { CHART_HANDLING } from '../charts';
import { readHelmRelease, valuesEntryText } from '../read';
import { hiddenValues } from './hidden-inputs';
import { type FluxContext, fluxPath } from './kustomization';

const keyOf = (entry: unknown, home = ''): string =>
  `HelmRelease ${textAt(entry, 'namespace') ?? home}/${textAt(entry, 'name') ?? ''}`;

/** The name of the Secret or ConfigMap through which the object reaches another cluster. */
export function kubeconfigOf({ spec }: Manifest): string | undefined {
  return textAt(spec, 'kubeConfig', 'secretRef', 'name') ?? textAt(spec, 'kubeConfig', 'configMapRef', 'name');
}

/** For a chart in Git, these files lie anywhere in the source. Undefined if the chart's own defaults apply. */
function defaultsIn(tree: Tree, release: ReleaseSpec, content: Content): Values | undefined {
  const layers = release.options?.valuesFiles?.map((entry) => {
    const path = fluxPath(entry.replace(/\?$/, ''));
    if (tree.kindOf(path) !== 'file' && !content.skipsSubmodule(tree, path) && !entry.endsWith('?'))
      content.findings.push(
        error(
          'missing-file',
          release,
          `There is no values file ${path}.`,
          'Correct "valuesFiles". Each path starts at the top of the source.',
        ),
      );
    return valuesFile(content, tree, path);
  });
  return layers && mergeValues(...layers);
}

function unparsedValues(object: PlannedObject, find: Lookup): Finding[] {
  const { manifest } = object;
  return listAt(manifest.spec, 'valuesFrom').flatMap((entry) => {
    const text = at(entry, 'targetPath') ? undefined : valuesEntryText(entry, manifest, find);
    const what = `The values in ${textAt(entry, 'kind') ?? ''} "${textAt(entry, 'name') ?? ''}"`;
    return text === undefined ? [] : unparsedText(text, what, object);
  });
}

/** With one more for each dependency that a chart in the repository would have to fetch. */
export function fluxReleases(
  { manifest, origin }: PlannedObject,
  content: Content,
  context: FluxContext,
): ReleaseSpec[] {
  const [{ spec, metadata }, { sources, trees }] = [manifest, context];
  const { source, chart, ...read } = readHelmRelease(manifest, sources.find);
  const hasHiddenValues = read.hasHiddenValues || /\$\{\w+\}/.test(JSON.stringify(read.values));
  const installation = {
    key: keyOf(metadata),
    dependsOn: listAt(spec, 'dependsOn').map((entry) => keyOf(entry, metadata.namespace)),
    createsNamespace: at(spec, 'install', 'createNamespace') === true,
    storageNamespace: textAt(spec, 'storageNamespace') ?? metadata.namespace,
    editAdvice:
      source.kind === 'GitRepository' &&
      at(spec, 'chart') &&
      at(spec, 'chart', 'spec', 'reconcileStrategy') !== 'Revision'
        ? 'set spec.chart.spec.reconcileStrategy: Revision on the HelmRelease'
        : undefined,
    crdAdvice:
      at(spec, 'upgrade', 'crds') === undefined ? 'Set spec.upgrade.crds: CreateReplace on the HelmRelease' : undefined,
    keepsObjects: isMarked(at(spec, 'commonMetadata') ?? {}, CHART_HANDLING.keptBy),
  };
  content.findings.push(...unparsedValues({ manifest, origin }, sources.find));
  content.assumed.push(hiddenValues(manifest, `${read.namespace}/${read.name}`, sources));
  const input = { ...read, hasHiddenValues, chart: { ...chart, name: posix.basename(chart.name) } };
  const originOfValue = (keys: readonly (string | number)[]): Origin | undefined =>
    at(spec, 'values', String(keys[0])) === undefined ? undefined : originAt(origin, ['spec', 'values', ...keys]);
  const release = {
    ...plainRelease(input, origin),
    installation,
    originOfValue,
    handling: CHART_HANDLING,
    hasWholeAddress: source.kind === 'OCIRepository',
  };
  // What it installs in another cluster neither needs nor provides anything in this one.
  if (kubeconfigOf(manifest) !== undefined) {
    const inert = {
      name: `${metadata.namespace ?? ''}/${metadata.name}`,
      namespace: 'default',
      values: {},
      options: { skipsCrds: true },
    } as const;
    return [
      {
        ...release,
        ...inert,
        chart: { ...release.chart, repository: '' },
        installation: { ...installation, createsNamespace: false },
      },
    ];
  }

  const folder = at(spec, 'chartRef', 'kind') === 'ExternalArtifact' ? '.' : fluxPath(chart.name);
  const tree = ['GitRepository', 'ExternalArtifact'].includes(source.kind ?? '') && trees.treeOf(source, folder);
  if (!tree || isPlaceholder(folder) || folder.endsWith('.tgz') || content.skipsSubmodule(tree, folder))
    return [release];
  if (!isChart(tree, folder)) {
    content.findings.push(
      error('missing-file', { origin, manifest }, `Its source has no chart in ${folder}.`, 'Correct "chart".'),
    );
    return [release];
  }
  const options = renderOptions({ ...release.options, valuesFiles: false, replacesDefaults: false });
  return localReleases(tree, folder, { ...release, options }, content, defaultsIn(tree, release, content));
}
