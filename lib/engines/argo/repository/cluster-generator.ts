import { posix } from 'node:path';
import { Sources } from '../../../io/source/sources';
import { kustomizationIn } from '../../../io/source/stage';
import { isMask } from '../../../model/charts/render';
import { uniqueBy } from '../../../model/collections';
import { entriesOf } from '../../../model/kubernetes/lookup';
import { at, listAt, type Manifest, textAt, textsAt, type Values } from '../../../model/kubernetes/manifest';
import { selects } from '../../../model/kubernetes/selector';
import { foldersAbove } from '../../../model/text/paths';
import { isNamedAsForm } from '../../../model/text/unused-paths';
import { IN_CLUSTER } from '../applying';
import { normalized } from './git-generator';
import { madeUpCluster } from './made-up';

export interface ClusterSecret {
  readonly name: string;
  readonly server: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

const SECRET_TYPE = 'argocd.argoproj.io/secret-type';
const CLUSTER_SECRET = /secret-type["']?: *["']?cluster/;
const LOCAL: ClusterSecret = { name: 'in-cluster', server: IN_CLUSTER, labels: {}, annotations: {} };

/** Also one that an operator makes from a template, or whose data is encrypted. */
function clusterIn(manifest: Manifest): ClusterSecret[] {
  const holder = [manifest, at(manifest, 'spec', 'target', 'template'), at(manifest, 'spec', 'template')].find(
    (one) => at(one, 'metadata', 'labels', SECRET_TYPE) === 'cluster',
  ) as Manifest | undefined;
  if (!holder) return [];
  // The data of a Secret from a chart is hidden.
  const isHidden = (key: string): boolean =>
    ['data', 'stringData'].some((field) => isMask(textAt(manifest, field, key) ?? ''));
  const entries = manifest.kind === 'Secret' ? entriesOf(manifest) : undefined;
  const [name = manifest.metadata.name, server = `https://${name}.invalid`] = ['name', 'server'].map((key) =>
    [entries?.get(key), entries ? undefined : textAt(holder, 'data', key)].find(
      (text) => text !== undefined && !text.includes('{{') && !isHidden(key),
    ),
  );
  return [{ name, server, labels: holder.metadata.labels ?? {}, annotations: holder.metadata.annotations ?? {} }];
}

const appliedSecrets = (sources: Sources): Manifest[] =>
  ['Secret', 'ExternalSecret', 'SealedSecret'].flatMap((kind) => sources.ofKind(kind));

/** With the namespace that the nearest kustomization gives. A form is no cluster's Secret. */
function secretsInFiles({ texts, repository }: Sources): Manifest[] {
  const namespaceFor = (file: string): string | undefined =>
    foldersAbove(file)
      .toSorted((a, b) => b.length - a.length)
      .map((folder) => textAt(texts.documentsIn(kustomizationIn(repository, folder) ?? '')[0], 'namespace'))
      .find(Boolean);
  return texts
    .objects(CLUSTER_SECRET)
    .filter(({ file, manifest }) => !isNamedAsForm(file) && !/[A-Z<]/.test(manifest.metadata.name))
    .map(({ file, manifest }) => ({
      ...manifest,
      metadata: { ...manifest.metadata, namespace: namespaceFor(file) ?? manifest.metadata.namespace },
    }));
}

/** Those that the walk has met, or else any in the repository. Argo CD reads only those in its own namespace, `home`. */
function clustersInGit(sources: Sources, home?: string): { known: ClusterSecret[]; isApplied: boolean } {
  const clustersAmong = (secrets: readonly Manifest[]): ClusterSecret[] =>
    secrets.filter(({ metadata: { namespace = home } }) => home === undefined || namespace === home).flatMap(clusterIn);
  const applied = clustersAmong(appliedSecrets(sources));
  const all = applied.length > 0 ? applied : clustersAmong(secretsInFiles(sources));
  return { known: uniqueBy(all, ({ name }) => name), isApplied: applied.length > 0 };
}

/** Whether an ApplicationSet takes its clusters from Secrets that no unit applies, and that a kustomization leaves out. */
export function guessesClusters({ spec, metadata }: Manifest, sources: Sources): boolean {
  if (!JSON.stringify(listAt(spec, 'generators')).includes('"clusters":')) return false;
  const { known, isApplied } = clustersInGit(sources, metadata.namespace);
  const isLeftOff = ({ file }: { file: string }): boolean => {
    const list = kustomizationIn(sources.repository, posix.dirname(file));
    const listed = textsAt(sources.texts.documentsIn(list ?? '')[0], 'resources').map((entry) => posix.basename(entry));
    return list !== undefined && !listed.includes(posix.basename(file));
  };
  return known.length > 0 && !isApplied && sources.texts.objects(CLUSTER_SECRET).some(isLeftOff);
}

export function clusterParameters(settings: unknown, set: Manifest, sources: Sources): Values[] {
  const [selector, { known }] = [at(settings, 'selector'), clustersInGit(sources, set.metadata.namespace)];
  // The cluster that Argo CD runs in has no Secret, and so no labels.
  const takesLocal =
    Object.keys(at(selector, 'matchLabels') ?? {}).length + listAt(selector, 'matchExpressions').length === 0;
  const local = takesLocal && !known.some(({ server }) => server === IN_CLUSTER) ? [LOCAL] : [];
  const clusters =
    known.length > 0
      ? [...known.filter(({ labels }) => selects(selector, labels)), ...local]
      : [madeUpCluster(selector, set)];
  return clusters.map(({ name, server, labels, annotations }) => ({
    name,
    nameNormalized: normalized(name),
    server,
    project: '',
    metadata: { labels, annotations },
  }));
}

/** The address of a cluster whose Secret is in Git, or else the name itself. */
export function serverNamed(name: string, sources: Sources): string {
  const server =
    name === LOCAL.name ? undefined : clustersInGit(sources).known.find((one) => one.name === name)?.server;
  return server === undefined || server.endsWith('.invalid') ? name : server;
}
