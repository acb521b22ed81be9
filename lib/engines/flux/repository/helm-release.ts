import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { isChart, renderLocalChart } from '../../../io/source/local-chart';
import { sourcePath } from '../../../io/source/sources';
import { factsFrom, plainRelease, type PlannedObject, type ReleaseSpec } from '../../../model/cluster/spec';
import { at, listAt, textAt, type Manifest } from '../../../model/kubernetes/manifest';
import { chartFactsOf } from '../../../pipeline/resolve/facts';
import { readHelmRelease } from '../read';
import type { FluxContext } from './kustomization';

const keyOf = (entry: unknown, home = ''): string =>
  `HelmRelease ${textAt(entry, 'namespace') ?? home}/${textAt(entry, 'name') ?? ''}`;

/** The name of the Secret or ConfigMap through which the object reaches another cluster. */
export function kubeconfigOf({ spec }: Manifest): string | undefined {
  return textAt(spec, 'kubeConfig', 'secretRef', 'name') ?? textAt(spec, 'kubeConfig', 'configMapRef', 'name');
}

export async function fluxRelease(
  { manifest, origin }: PlannedObject,
  into: Content,
  context: FluxContext,
): Promise<ReleaseSpec> {
  const [{ spec, metadata }, { stage, sources, trees, drivers }] = [manifest, context];
  const { source, chart, ...read } = readHelmRelease(manifest, sources.find);
  const hasHiddenValues = read.hasHiddenValues || /\$\{\w+\}/.test(JSON.stringify(read.values));
  const installation = {
    key: keyOf(metadata),
    dependsOn: listAt(spec, 'dependsOn').map((entry) => keyOf(entry, metadata.namespace)),
    createsNamespace: at(spec, 'install', 'createNamespace') === true,
    skipsCrds: at(spec, 'install', 'crds') === 'Skip',
  };
  const input = { ...read, hasHiddenValues, chart: { ...chart, name: posix.basename(chart.name) } };
  const release = { ...plainRelease(input, origin), installation };
  // What it installs in another cluster neither needs nor provides anything in this one.
  if (kubeconfigOf(manifest) !== undefined) {
    const inert = { name: `${metadata.namespace ?? ''}/${metadata.name}`, namespace: 'default', values: {} };
    return { ...release, ...inert, installation: { ...installation, createsNamespace: false, skipsCrds: true } };
  }

  const folder = sourcePath(chart.name);
  const tree = ['GitRepository', 'ExternalArtifact'].includes(source.kind ?? '') && trees.treeOf(source, folder);
  if (!tree || !isChart(tree, folder)) return release;
  const content = new Content(into.repository, origin);
  const rendered = await renderLocalChart(stage, tree, folder, release, content);
  into.findings.push(...content.findings);
  const documents = rendered.map(({ document }) => document);
  const { provides, crds } = chartFactsOf(documents, release, drivers);
  const listsAll = content.unread.length + content.releases.length === 0 && !hasHiddenValues;
  return { ...release, crds, listsAll, provides: factsFrom(listsAll ? 'object' : 'guess', provides) };
}
