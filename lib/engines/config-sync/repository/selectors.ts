import { posix } from 'node:path';
import type { Content } from '../../../io/source/content';
import type { PlannedObject } from '../../../model/cluster/spec';
import { groupBy } from '../../../model/collections';
import { error, withCause } from '../../../model/findings/finding';
import { at, groupOf, isKind, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import { describeObject } from '../../../model/kubernetes/ref';
import { selects } from '../../../model/kubernetes/selector';
import { isWithin } from '../../../model/text/paths';
import { CLUSTER_NAMES, CLUSTER_SELECTOR, NAMESPACE_SELECTOR } from '../names';

// Which clusters and namespaces get each object of a source.

/** Stands for the clusters that have no Cluster object, and so no labels. */
const UNLABELLED = '(a cluster without labels)';

/** Config Sync reads such an object, and does not apply it. */
const isSetting = (manifest: Manifest): boolean =>
  isKind(manifest, 'clusterregistry.k8s.io', 'Cluster') ||
  (groupOf(manifest) === 'configmanagement.gke.io' && manifest.kind !== 'ConfigManagement');

/** Undefined if every cluster gets the object. */
export const clustersOf = ({ metadata }: Manifest): string[] | undefined =>
  textAt(metadata.annotations, CLUSTER_NAMES)
    ?.split(',')
    .flatMap((name) => name.trim().toLowerCase() || []);

export function clustersOfAny(objects: readonly PlannedObject[]): string[] | undefined {
  const each = objects.map(({ manifest }) => clustersOf(manifest));
  return each.length === 0 || each.includes(undefined) ? undefined : [...new Set(each.flatMap((names) => names ?? []))];
}

/** Narrows the clusters that get an object. */
export function onlyOn(names: readonly string[] | undefined, manifest: Manifest): Manifest {
  if (!names) return manifest;
  const [{ metadata }, own] = [manifest, clustersOf(manifest)];
  const annotations = {
    ...metadata.annotations,
    [CLUSTER_NAMES]: (own?.filter((one) => names.includes(one)) ?? names).join(),
  };
  return { ...manifest, metadata: { ...metadata, annotations } };
}

class Selection {
  /** The Namespaces and the settings, by kind. */
  private readonly byKind: ReadonlyMap<string, readonly PlannedObject[]>;

  constructor(private readonly content: Content) {
    this.byKind = groupBy(
      content.objects.filter(({ manifest }) => manifest.kind === 'Namespace' || isSetting(manifest)),
      ({ manifest }) => manifest.kind,
    );
  }

  private ofKind(kind: string): readonly PlannedObject[] {
    return this.byKind.get(kind) ?? [];
  }

  /** The spec of the selector that an annotation of the object names. */
  private selectorOf(object: PlannedObject, annotation: string, kind: string): unknown {
    const name = textAt(object.manifest.metadata.annotations, annotation);
    const found = this.ofKind(kind).find(({ manifest }) => manifest.metadata.name === name);
    if (name !== undefined && !found) {
      const message = `${describeObject(object.manifest)} names the ${kind} "${name}", which its source lacks. Config Sync applies nothing of the source.`;
      this.content.findings.push(withCause(error('missing-reference', object, message, 'Correct the name.'), name));
    }
    return found?.manifest.spec;
  }

  /** Writes out the clusters that a ClusterSelector selects. */
  private withClusterNames(object: PlannedObject): PlannedObject {
    const selector = at(this.selectorOf(object, CLUSTER_SELECTOR, 'ClusterSelector'), 'selector');
    if (selector === undefined) return object;
    const names = [...this.ofKind('Cluster').map(({ manifest }) => manifest.metadata), { name: UNLABELLED, labels: {} }]
      .filter(({ labels }) => selects(selector, labels ?? {}))
      .map(({ name }) => name);
    return { ...object, manifest: onlyOn(names, object.manifest) };
  }

  /** In a hierarchy, an object below one of `trees` goes to each Namespace in or below its own folder. */
  private inNamespaces(object: PlannedObject, trees: readonly string[]): PlannedObject[] {
    const { manifest, copiedFile = '' } = object;
    const spec = this.selectorOf(object, NAMESPACE_SELECTOR, 'NamespaceSelector');
    const inherits = trees.some((tree) => isWithin(tree, copiedFile)) && manifest.kind !== 'Namespace';
    if (spec === undefined && !inherits) return [object];
    const isDynamic = at(spec, 'mode') === 'dynamic';
    if (isDynamic)
      this.content.skip(`which namespaces get ${describeObject(manifest)}`, 'only the cluster knows them all');
    const names = this.ofKind('Namespace')
      .filter((one) => !inherits || isWithin(posix.dirname(copiedFile), one.copiedFile ?? ''))
      .filter((one) => selects(at(spec, 'selector'), one.manifest.metadata.labels ?? {}))
      .map((one) => one.manifest.metadata.name);
    // One copy stands for those in the namespaces that Git lacks.
    return [...new Set([...names, ...(isDynamic ? ['default'] : [])])].map((namespace) => ({
      ...object,
      manifest: { ...manifest, metadata: { ...manifest.metadata, namespace } },
    }));
  }

  objects(trees: readonly string[]): PlannedObject[] {
    const placed = this.content.objects
      .filter(({ manifest }) => !isSetting(manifest))
      .flatMap((object) => this.inNamespaces(this.withClusterNames(object), trees));
    const namespaces = groupBy(
      placed.filter(({ manifest }) => manifest.kind === 'Namespace'),
      ({ manifest }) => manifest.metadata.name,
    );
    // A cluster that does not get a Namespace gets nothing in it.
    return placed.map(({ manifest, ...rest }) => ({
      ...rest,
      manifest: onlyOn(clustersOfAny(namespaces.get(manifest.metadata.namespace ?? '') ?? []), manifest),
    }));
  }
}

/** `trees` are the folders `namespaces` of hierarchical sources. */
export function applySelectors(content: Content, trees: readonly string[]): void {
  content.objects.splice(0, Infinity, ...new Selection(content).objects(trees));
}
