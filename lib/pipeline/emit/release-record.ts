import { type ChartHandling, isMarked, phasesOf, runsToCompletion } from '../../model/charts/handling';
import { pinnedContents } from '../../model/charts/pinned-contents';
import type { AppliedUnit } from '../../model/cluster/driver';
import { installedAs } from '../../model/cluster/queries';
import { certainRefs, type ChartInput, type Fact, type Intents, isCertain } from '../../model/cluster/spec';
import type { PlacedCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { chartKey, entryKey, type LockedObject, type LockedRelease } from '../../model/formats/lock';
import { Facts, type ReleaseRecord } from '../../model/formats/plan-record';
import { listed, refFromText, unlessEmpty } from '../../model/formats/stored';
import { isPlainMap } from '../../model/kubernetes/manifest';
import { refFromKey, refKey } from '../../model/kubernetes/ref';
import { memoized, remember } from '../../model/memo';
import { shortHash } from '../../model/text/names';
import { keyOf } from '../charts/entries';
import { lockedObjects } from '../charts/facts';
import { isProtected } from '../guard/holds-data';
import { isGuardedKind } from '../guard/inventory';
import { factsFromVersion } from '../order/unread';
import type { Rendered } from './files';

// What the plan file says about one release.

/** In place of the delete hooks of a chart that is not locked. */
export const UNKNOWN_HOOKS = '?';

type Contents = NonNullable<ReleaseRecord['contents']>;
type Objects = NonNullable<LockedRelease['objects']>;

const isImage = (key: string, value: unknown): boolean =>
  /^(image(Tag)?|tag|digest)$/.test(key) && typeof value !== 'object';

function leavesWithoutImages(value: unknown, path: string): string[] {
  if (!isPlainMap(value) || Object.keys(value).length === 0) return [`${path} ${JSON.stringify(value)}`];
  return gather(Object.entries(value), ([key, child]) =>
    isImage(key, child) ? [] : leavesWithoutImages(child, `${path}/${key}`),
  );
}

/** Two digests: of all that decides the chart's objects, and of the same without its images. */
export function inputDigest(input: ChartInput): string {
  const [, whole = ''] = keyOf(input).split(' ');
  const leaves = leavesWithoutImages({ ...input.values, ' ': chartKey(input) }, '').sort();
  return `${whole.slice(0, 8)} ${shortHash(JSON.stringify([leaves, input.options]))}`;
}

export function contentsOfPinned(input: ChartInput): Contents | undefined {
  const objects = pinnedContents(input).map((manifest) => ({ manifest, template: '' }));
  return objects.length > 0 ? lockedObjects(objects, []) : undefined;
}

/** What the engine makes of an object's annotations. */
function treatmentOf(key: string, object: LockedObject, handling: ChartHandling, applied: AppliedUnit): Facts {
  const { kind = '', name = '' } = refFromKey(key);
  const metadata = { name, annotations: object.annotations };
  if (phasesOf(metadata, handling) || isMarked(metadata, handling.frozenBy)) return { updated: 'never' };
  const recreated = handling.isRelease ? undefined : applied.recreationOf({ apiVersion: '', kind, metadata });
  const isUnowned = handling.isRelease && object.isUnowned;
  const isKept = isMarked(metadata, handling.keptBy) || isUnowned;
  return { ...(recreated && { recreated }), ...(isKept && { kept: 'true' }), ...(isUnowned && { unowned: 'true' }) };
}

const markedIn = memoized((objects: Objects) => ({
  entries: Object.entries(objects).filter(([, { annotations, isUnowned }]) => annotations ?? isUnowned),
  byTreatment: new Map<string, Contents>(),
}));

/** Clusters whose engines treat a chart alike get the very same object. */
function contentsOf(objects: Objects, handling: ChartHandling, applied: AppliedUnit): Contents {
  const { entries, byTreatment } = markedIn(objects);
  const treatments = entries.map(([key, object]) => treatmentOf(key, object, handling, applied));
  const id = JSON.stringify(treatments);
  const known = byTreatment.get(id);
  if (known) return known;
  const byKey = new Map(entries.map(([key], index) => [key, treatments[index]]));
  const contents = Object.entries(objects).flatMap(([key, { fixed, watched }]): [string, Contents[string]][] => {
    const treatment = byKey.get(key) ?? {};
    const all = { ...watched, ...treatment };
    return treatment.updated ? [] : [[key, { fixed, watched: Object.keys(all).length > 0 ? all : undefined }]];
  });
  return remember(byTreatment, id, Object.fromEntries(contents));
}

function deleteHooksOf({ entry, handling, pinnedVersion }: Release): string[] | undefined {
  if (!handling.alwaysRunsDeleteHooks) return undefined;
  // No built-in chart has one.
  if (!entry?.objects) return pinnedVersion === undefined ? [UNKNOWN_HOOKS] : undefined;
  const hooks = markedIn(entry.objects).entries.filter(
    ([key, object]) => runsToCompletion(refFromKey(key).kind) && phasesOf(object, handling)?.includes('delete'),
  );
  return unlessEmpty(hooks.map(([key]) => key));
}

const inventoryOf = memoized(({ provides, objects }: LockedRelease) =>
  provides
    .map(refFromText)
    .map((ref) => ({ ref, isGuarded: isGuardedKind(ref) || objects?.[refKey(ref)]?.watched?.holdsData !== undefined })),
);

const listsOf = memoized((facts: readonly Fact[]) => ({
  certain: listed(certainRefs(facts)),
  likely: unlessEmpty(listed(facts.filter((fact) => !isCertain(fact)).map(({ ref }) => ref))),
}));

export function releaseRecord(
  release: Release,
  unit: ResolvedUnit,
  applied: AppliedUnit,
  {
    cluster,
    lock,
  }: Pick<Rendered, 'lock'> & {
    readonly cluster: Pick<PlacedCluster, 'engineUnit'> & { readonly intents: Pick<Intents, 'protect'> };
  },
): ReleaseRecord {
  const { name, namespace, entry, handling, target, content } = release;
  const [input, provides, isStale] = [installedAs(release), listsOf(release.provides), content.state === 'stale'];
  const chart = entry && !isStale ? lock?.charts[entry.chart] : undefined;
  const held =
    entry && inventoryOf(entry).filter(({ ref, isGuarded }) => isGuarded || isProtected(ref, cluster.intents.protect));
  return {
    name,
    namespace,
    provides: release.listsAll ? provides.certain : undefined,
    likelyProvides: provides.likely,
    needs: unlessEmpty(listed(certainRefs(release.needs))),
    factsFromVersion: factsFromVersion(release),
    holds: held?.map(({ ref }) => refKey(ref)),
    input: inputDigest(applied.releases[unit.releases.indexOf(release)] ?? input),
    isStale: isStale || undefined,
    rendered:
      chart?.content === undefined
        ? undefined
        : {
            version: chart.resolved,
            content: chart.content,
            key: entryKey(keyOf(input), target),
            apis: unlessEmpty(target?.apis?.slice())?.join(' '),
          },
    deleteHooks: deleteHooksOf(release),
    contents: entry?.objects ? contentsOf(entry.objects, handling, applied) : undefined,
    pinnedContents: contentsOfPinned(input),
    isAddOn: (release.pinnedVersion !== undefined && unit.name !== cluster.engineUnit) || undefined,
  };
}
