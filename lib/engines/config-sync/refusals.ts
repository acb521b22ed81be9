// Config Sync validates a source before it applies any of it, so one refused object stops the whole sync.

import type { ChartObject, RenderedChart } from '../../model/charts/render';
import { at, groupOf, isKind, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { CRD_API, RBAC_API, refKey, refOf } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { DNS_NAME } from '../../model/text/names';
import { CLUSTER_NAMES, CLUSTER_SELECTOR, DELETION_POLICY, MANAGED, NAMESPACE_SELECTOR, OWN_NAMESPACES } from './names';

const OWN_GROUP = /^config(management|sync)\.gke\.io(\/|$)/;
/** The annotations in Config Sync's groups that a source may set. */
const OPEN_ANNOTATIONS = [DELETION_POLICY, MANAGED, NAMESPACE_SELECTOR, CLUSTER_SELECTOR, CLUSTER_NAMES];
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'selfLink', 'creationTimestamp', 'deletionTimestamp'];
const HIERARCHICAL_KINDS = ['HierarchyConfig', 'Repo', 'Sync'];

export const strayNamespace = (source: string): string => `its ${source} gives it a namespace, but its kind has none`;

function refusalOfMetadata({ metadata }: Manifest): string | undefined {
  const [labels, annotations] = [metadata.labels ?? {}, metadata.annotations ?? {}];
  const keys = [...Object.keys(labels), ...Object.keys(annotations).filter((key) => !OPEN_ANNOTATIONS.includes(key))];
  const key = keys.find((one) => OWN_GROUP.test(one));
  if (key !== undefined) return `it keeps the key "${key}" for itself`;
  if (![undefined, 'disabled'].includes(annotations[MANAGED])) return `"${MANAGED}" can only be "disabled"`;
  const field = SERVER_FIELDS.find((one) => at(metadata, one));
  if (field !== undefined) return `"metadata.${field}" is set`;
  if (typeof at(metadata, 'deletionGracePeriodSeconds') === 'number')
    return '"metadata.deletionGracePeriodSeconds" is set';
  return listAt(metadata, 'ownerReferences').length > 0 ? '"metadata.ownerReferences" is set' : undefined;
}

function refusalOfIdentity(manifest: Manifest): string | undefined {
  const [group, { name }] = [groupOf(manifest), manifest.metadata];
  if (group !== RBAC_API && !DNS_NAME.test(name)) return 'its name is not a DNS name';
  if (isKind(manifest, '', 'Namespace') && OWN_NAMESPACES.includes(name)) return 'that namespace is its own';
  if (OWN_GROUP.test(group) && HIERARCHICAL_KINDS.includes(manifest.kind))
    return 'its kind belongs to the hierarchical format';
  const isOwnKind =
    isKind(manifest, CRD_API, 'CustomResourceDefinition') && OWN_GROUP.test(textAt(manifest, 'spec', 'group') ?? '');
  return isOwnKind ? 'no sync may define its kinds' : undefined;
}

/** Why Config Sync would refuse an object of a unit. */
export function refusalOf(manifest: Manifest): string | undefined {
  const { namespace, annotations } = manifest.metadata;
  if (namespace !== undefined && annotations?.[NAMESPACE_SELECTOR] !== undefined)
    return 'it has both a namespace and a namespace selector';
  return refusalOfMetadata(manifest) ?? refusalOfIdentity(manifest);
}

/** The refused objects of a chart, each with the reason. Hooks and CRDs count like any other object. */
export const refusalsIn = memoized(({ objects }: RenderedChart) => {
  const [refusals, seen] = [new Map<ChartObject, string>(), new Set<string>()];
  for (const object of objects) {
    const { manifest, hasStrayNamespace } = object;
    const key = refKey(refOf(manifest));
    const refusal = hasStrayNamespace
      ? strayNamespace('template')
      : (refusalOfMetadata(manifest) ?? refusalOfIdentity(manifest));
    if (refusal !== undefined || seen.has(key)) refusals.set(object, refusal ?? 'the chart renders it twice');
    // Two random names can look alike once they are masked.
    if (!manifest.metadata.name.endsWith('generated')) seen.add(key);
  }
  return refusals;
});
