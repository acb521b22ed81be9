import { isMask } from '../../model/charts/render';
import { installedAs, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryUnit, type ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, lowered, type Subject, type Unchecked, withCause } from '../../model/findings/finding';
import { dataKeysOf } from '../../model/kubernetes/data-keys';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, Ref, refKey } from '../../model/kubernetes/ref';
import { customReferences, keyReferencesIn, podKeyReferences, type Reference } from '../../model/kubernetes/references';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { quoted } from '../../model/secrets/secret-data';
import { aboutField, aboutValue } from '../charts/objects';
import type { Need } from '../order/needs';
import { podSpecPathOf } from '../order/pod-needs';
import { type Provider, Providers } from '../order/providers';
import { hasOpenGaps } from './gaps';
import { warnOfUnmet } from './unmet-needs';

// References that set no order: those of custom resources, and those to single keys.

function referencesOf({ manifest, engineObject }: PlannedObject): readonly Reference[] {
  const path = podSpecPathOf(manifest);
  return path ? podKeyReferences(manifest, path) : (engineObject?.references ?? customReferences(manifest));
}

export const needOf = (object: PlannedObject, { ref, keys }: Reference): Need => ({
  ref,
  subject: aboutField(object, keys),
  by: describeObject(object.manifest),
});

/** What a pod or an engine needs as a whole is part of the order instead. */
const setsNoOrder = ({ manifest, engineObject }: PlannedObject): boolean =>
  !engineObject?.needs && !podSpecPathOf(manifest);

export const referenceNeeds = (object: PlannedObject): Need[] =>
  setsNoOrder(object) ? referencesOf(object).map((reference) => needOf(object, reference)) : [];

function missingKey(
  who: string,
  subjectAt: (keys: Reference['keys']) => Subject,
  { ref, key, keys, doubt }: Reference,
  found: readonly Provider[],
  cluster: AnyCluster,
): Finding[] {
  const lists = found.map((by) => by.object && dataKeysOf(by.object.manifest, ref.name ?? ''));
  if (
    key === undefined ||
    isPlaceholder(key) ||
    isMask(key) ||
    lists.length === 0 ||
    lists.some((list) => !list || list.includes(key))
  )
    return [];
  const addsKeys = ({ manifest: { spec, metadata } }: PlannedObject): boolean =>
    at(spec, 'target', 'creationPolicy') === 'Merge' && (textAt(spec, 'target', 'name') ?? metadata.name) === ref.name;
  if (objectsOf(cluster).some(addsKeys)) return [];
  const known = [...new Set(lists.flatMap((list) => list ?? []))];
  const message = `${who} reads the key "${key}" of ${describeRef(ref)}, which has no such key.`;
  const finding = withCause(
    error('missing-key', subjectAt(keys), message, `Add the key, or choose from ${quoted(known.slice(0, 12))}.`),
    `${refKey(ref)} ${key}`,
  );
  if (found.some((by) => by.object?.manifest.kind !== ref.kind))
    return [lowered(finding, 'an operator makes that Secret')];
  return [doubt === undefined ? finding : lowered(finding, doubt)];
}

/** A chart that was rendered has its pods checked instead. */
function missingKeysInValues(cluster: AnyCluster, providers: Providers): Finding[] {
  const unread = cluster.isOpenWorld ? releasesOf(cluster).filter(({ render, local }) => !render && !local) : [];
  return unread.flatMap((release) =>
    keyReferencesIn(installedAs(release).values, release.namespace).flatMap((reference) =>
      missingKey(
        `Helm release "${release.name}"`,
        (keys) => aboutValue(release, keys),
        { ...reference, doubt: 'the chart was not read, and may not use that value' },
        providers.of(reference.ref),
        cluster,
      ),
    ),
  );
}

/** A StatefulSet makes a claim from each of its templates for each of its pods. */
function isClaimOfStatefulSet({ kind, namespace, name = '' }: Ref, cluster: AnyCluster): boolean {
  const makes = ({ manifest }: PlannedObject): boolean =>
    manifest.metadata.namespace === namespace &&
    listAt(manifest.spec, 'volumeClaimTemplates').some(
      (claim) => name.replace(/-\d+$/, '') === `${textAt(claim, 'metadata', 'name') ?? ''}-${manifest.metadata.name}`,
    );
  return kind === 'PersistentVolumeClaim' && /-\d+$/.test(name) && objectsOf(cluster).some(makes);
}

export function checkReferences(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  const isSkipped = (unit: ResolvedUnit): boolean => isRepository(cluster) && hasOpenGaps(unit as RepositoryUnit);
  const all = gather(cluster.units, (unit) =>
    gather(isSkipped(unit) ? [] : unit.objects, (object) =>
      referencesOf(object).map((reference) => ({ object, reference })),
    ),
  );
  if (all.length === 0 && !cluster.isOpenWorld) return [];
  const providers = new Providers(cluster);
  const unmet: Need[] = [];
  const findings = all.flatMap(({ object, reference }) => {
    const { ref, key } = reference;
    if (isMask(ref.name ?? '') || isMask(key ?? ''))
      unchecked.push({
        what: `a reference of ${describeObject(object.manifest)} to a ${ref.kind ?? ''}`,
        why: 'the chart makes its name or key from a random or secret value',
      });
    if (isMask(ref.name ?? '') || isClaimOfStatefulSet(ref, cluster)) return [];
    const isMeant = (other: Ref): boolean => other.kind === ref.kind && other.name === ref.name;
    const found = ref.namespace === undefined ? providers.all.filter((by) => isMeant(by.ref)) : providers.of(ref);
    const isOutside =
      ref.namespace === undefined
        ? cluster.existing.some(isMeant) ||
          gather(cluster.units, (unit) => unit.secrets).some(({ name }) => name === ref.name)
        : providers.isOutsideGit(ref);
    if (found.length === 0 && !isOutside && !object.source && setsNoOrder(object))
      unmet.push(needOf(object, reference));
    if (isOutside || key === undefined) return [];
    return missingKey(describeObject(object.manifest), (keys) => aboutField(object, keys), reference, found, cluster);
  });
  return [
    ...findings,
    ...missingKeysInValues(cluster, providers),
    ...warnOfUnmet(unmet, cluster, providers, unchecked),
  ];
}
