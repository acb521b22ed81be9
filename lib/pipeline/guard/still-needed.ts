import { isDeepStrictEqual } from 'node:util';
import { isMarked } from '../../model/charts/handling';
import { type EngineDriver, withEngineObject } from '../../model/cluster/driver';
import { chartInputOf, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { error, type Finding, lowered } from '../../model/findings/finding';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeObject, describeRef, kindOf, type Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { aboutNeed, needingObject, objectsInChart } from '../charts/objects';
import { type Need, unitNeeds } from '../order/needs';
import { podNeeds, podSpecOf } from '../order/pod-needs';
import { secretsMadeFrom } from '../order/secret-sources';
import { type Provider, Providers } from '../order/providers';
import { hasOpenGaps } from '../rules/gaps';
import { likelyMaker } from '../rules/likely-makers';
import { referenceNeeds } from '../rules/references';
import { Suppliers } from '../rules/suppliers';
import { aboutLack, isIdle, isUnmounted } from '../rules/unmet-needs';
import type { ClusterPair } from './guard-repository';
import { holdsData } from './holds-data';
import { meant, TWO_STEPS } from './repository-advice';
import type { Aftermath } from './repository-fates';

// What a change takes away from something that stays. One commit alone leaves open who supplies it; the earlier one tells.

const keyOf = ({ manifest }: PlannedObject): string => refKey(refOf(manifest));

const isSameRelease = (a: Release, b: Release): boolean => a.name === b.name && a.namespace === b.namespace;

/** A reference without a namespace may mean any. */
function providersOf(ref: Ref, providers: Providers): readonly Provider[] {
  const found = providers.of(ref);
  return found.length > 0 || ref.namespace !== undefined
    ? found
    : providers.all.filter((one) => one.ref.kind === ref.kind && one.ref.name === ref.name);
}

/** Only what the change adds or edits can take the place of what it removes. */
function onlyChanges(cluster: RepositoryCluster, before: readonly RepositoryUnit[]): RepositoryCluster {
  const [objects, releases] = [groupBy(objectsOf({ units: before }), keyOf), releasesOf({ units: before })];
  const unread = new Set(before.flatMap((unit) => unit.unread.map(({ what }) => what)));
  const units = cluster.units.map((unit) => ({
    ...unit,
    objects: unit.objects.filter(
      (now) => !objects.get(keyOf(now))?.some((was) => isDeepStrictEqual(was.manifest, now.manifest)),
    ),
    releases: unit.releases.filter(
      (now) => !releases.some((was) => isDeepStrictEqual(chartInputOf(was), chartInputOf(now))),
    ),
    unread: unit.unread.filter(({ what }) => !unread.has(what)),
    isDamaged: unit.isDamaged && !before.some((was) => was.name === unit.name && was.isDamaged),
  }));
  return { ...cluster, units, neighbours: [], isMadeUp: false };
}

function whyReplaced({ ref, subject }: Need, changes: RepositoryCluster): string | undefined {
  const namesIt = ({ manifest, engineObject }: PlannedObject): boolean =>
    manifest !== subject.manifest &&
    !engineObject &&
    !isHarmlessKind(kindOf(manifest)) &&
    secretsMadeFrom(manifest).length === 0 &&
    JSON.stringify(manifest).includes(`"${ref.name ?? ''}"`);
  const maker = objectsOf(changes).find(namesIt)?.manifest ?? likelyMaker(ref, changes, subject.manifest);
  const unread = changes.units.find(hasOpenGaps);
  if (maker) return `the operator of ${describeObject(maker)} may create it from now on`;
  if (unread) return `it may now be in a part of "${unread.name}" that was not read`;
  const suppliers = new Suppliers(changes);
  return suppliers.whyNameIsOpen(ref) ?? suppliers.whyMade(ref, subject);
}

/** A provider counts as staying if another part of the guard reports its loss, or if its new chart was not read. */
function fateOf({ ref, object, release, unit }: Provider, { before, after, fates }: ClusterPair): Aftermath['type'] {
  const owner = before.find(({ name }) => name === unit.name);
  if (!owner) return 'stays';
  if (object) return holdsData(object) ? 'stays' : fates.of(owner, object.marks).type;
  if (!release) return 'stays';
  const [own] = objectsInChart(release, ({ manifest }) => refKey(refOf(manifest)) === refKey(ref));
  const successor = releasesOf({ units: after }).find((one) => isSameRelease(one, release));
  if ((own && holdsData(own)) || (successor && !successor.content.inventory)) return 'stays';
  if (!release.installation) return fates.of(owner, own && owner.marksOf?.(own.manifest)).type;
  if (release.installation.keepsObjects || (own && isMarked(own.manifest.metadata, release.handling.keptBy)))
    return 'stays';
  const holder = owner.objects.find(({ manifest }) => describeObject(manifest) === release.installation?.key);
  return successor ? 'deleted' : fates.of(owner, holder?.marks).type;
}

interface NeedOfUnit {
  readonly need: Need;
  readonly unit: RepositoryUnit;
}

function needsIn(units: readonly RepositoryUnit[], drivers: readonly EngineDriver[]): NeedOfUnit[] {
  return units.flatMap((unit) => {
    // A sync may come from a chart or a generator.
    const sync = unit.sync && withEngineObject({ manifest: unit.sync, origin: unit.origin }, drivers);
    const ofSync = (sync?.engineObject?.belongsTo ?? []).map((ref) => ({
      ref,
      subject: { manifest: unit.sync, origin: unit.origin },
      by: `"${unit.name}"`,
    }));
    return [...unitNeeds(unit), ...unit.objects.flatMap(referenceNeeds), ...ofSync].map((need) => ({ need, unit }));
  });
}

/** A pod starts without such a Secret if its image is public. */
function isOnlyForPulling({ ref, subject: { manifest }, release }: Need): boolean {
  const holder = release ? needingObject(release, ref)?.manifest : manifest;
  const pod = holder && podSpecOf(holder);
  const needs = (spec: unknown): boolean => podNeeds(spec, ref.namespace).some((one) => refKey(one) === refKey(ref));
  return needs(pod) && !needs({ ...(pod as object), imagePullSecrets: [] });
}

function doubtAbout({ need, unit }: NeedOfUnit, cluster: RepositoryCluster): string | undefined {
  if (cluster.neighbours?.includes(unit)) return 'that belongs to another entry, which may be on another cluster';
  if (need.optional) return 'the chart was not read, and may not use that value';
  if (isOnlyForPulling(need)) return 'the images may need no login';
  if (isIdle(need, cluster)) return 'only a workload with no replicas needs it';
  return unit.doubt ?? (unit.isSuspended ? `"${unit.name}" is suspended` : undefined);
}

function findingOf(need: Need, { object, release, unit }: Provider, { before }: ClusterPair): Finding {
  const { ref, by } = need;
  const { kind = '', name = '', namespace } = ref;
  const source = object ? describeObject(object.manifest) : `the Helm release "${release?.name ?? ''}"`;
  const cause =
    object?.manifest.kind === kind
      ? 'This change removes it.'
      : `After this change, it no longer comes from ${source}.`;
  const keep = object && before.find((one) => one.name === unit.name)?.advice?.keepObject;
  const handOver = keep ? ` To manage ${source} outside Git, first ${keep}. ${TWO_STEPS}` : '';
  const fix = `Keep it, or remove the reference too.${handOver}\n${meant('still-needed', ref)}`;
  const finding = error('still-needed', aboutNeed(need), `${by} needs ${describeRef(ref)}. ${cause}`, fix);
  // One suppression is enough for all that need it.
  return aboutLack({ ...finding, object: { kind, name, namespace } }, ref);
}

export function stillNeeded(pair: ClusterPair, drivers: readonly EngineDriver[]): Finding[] {
  const { cluster, before, fates } = pair;
  if (!cluster?.isOpenWorld) return [];
  const around = [...cluster.units, ...(cluster.neighbours ?? [])];
  const [was, now] = [new Providers({ ...cluster, units: before }), new Providers({ ...cluster, units: around })];
  const elsewhere = cluster.destination ? [] : fates.successors.filter((unit) => !around.includes(unit));
  const needs = [
    ...needsIn(around, drivers),
    // The engine's own cluster has the syncs for all others.
    ...needsIn(
      elsewhere.map((unit) => ({ ...unit, objects: [], releases: [], needs: [], namespace: undefined })),
      drivers,
    ),
  ];
  let changes: RepositoryCluster | undefined;
  return needs.flatMap((one) => {
    const {
      need,
      need: { ref },
    } = one;
    // The loss of a CRD or a Namespace is a loss of data.
    if (ref.name === undefined || ref.kind === 'Namespace' || (need.optional && !need.release)) return [];
    if (now.isOutsideGit(ref) || providersOf(ref, now).length > 0 || isUnmounted(need)) return [];
    const lost = providersOf(ref, was).map((provider) => ({ provider, fate: fateOf(provider, pair) }));
    const worst = lost.find(({ fate }) => fate === 'deleted') ?? lost.find(({ fate }) => fate === 'unpruned');
    if (!worst) return [];
    const doubt =
      worst.fate === 'unpruned'
        ? 'the engine does not prune it by itself; a new cluster will lack it'
        : (doubtAbout(one, cluster) ?? whyReplaced(need, (changes ??= onlyChanges(cluster, before))));
    const finding = findingOf(need, worst.provider, pair);
    return doubt === undefined ? finding : lowered(finding, doubt);
  });
}
