import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { SOURCE } from '../model/cluster/assumptions';
import { objectsOf } from '../model/cluster/queries';
import type { PlannedObject } from '../model/cluster/spec';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import { describeObject } from '../model/kubernetes/ref';
import { memoized } from '../model/memo';
import type { OpenRepository } from './open';
import { type ReadEntry, unitsOfEntry } from './read-entry';
import type { Replay } from './walk';

// The units whose settings change in the same commit as their files may.

/** One entry in one commit. */
export interface Version {
  readonly read: ReadEntry;
  readonly opened: OpenRepository;
}

/** The objects on the cluster where the engine runs. */
export const objectsAtHome = memoized(({ read }: Version): readonly PlannedObject[] =>
  read.clusters.flatMap((cluster) => (cluster.destination ? [] : objectsOf(cluster))),
);

const holdersOfSettings = memoized((version: Version) =>
  objectsAtHome(version).filter(({ manifest }) => /^(ConfigMap|Secret)$/.test(manifest.kind)),
);

/** The spec of a sync, and the data of the ConfigMaps and Secrets that it names. */
function settingsOf({ sync }: RepositoryUnit, version: Version): unknown[] {
  const spec = JSON.stringify(sync?.spec ?? {});
  const named = holdersOfSettings(version).flatMap(({ manifest: { metadata, data, stringData } }) =>
    spec.includes(`"name":"${metadata.name}"`) ? [data, stringData] : [],
  );
  return [sync?.spec, ...named];
}

function hasOtherSettings(unit: RepositoryUnit, was: Version, now: Version): boolean {
  if (!unit.sync || unit.isSuspended || !unit.policy.prunes) return false;
  const successor = unitsOfEntry(now.read).find(({ name }) => name === unit.name);
  if (!successor) return true;
  const sourcesOf = ({ assumed = [] }: RepositoryUnit): string[] =>
    assumed.flatMap(({ what, version }) => (what === SOURCE ? version : []));
  const [old, fresh] = [sourcesOf(unit), sourcesOf(successor)];
  // With its old revision, it does not get the new files. It may gain or lose a source, and keep the others.
  return (
    (old.every((one) => fresh.includes(one)) || fresh.every((one) => old.includes(one))) &&
    !isDeepStrictEqual(settingsOf(unit, was), settingsOf(successor, now))
  );
}

/** The engine's object for a release, unless the engine does not act on it. */
const holderOf = ({ installation }: Release, { objects }: RepositoryUnit): PlannedObject[] =>
  objects.filter(({ manifest, marks }) => describeObject(manifest) === installation?.key && !marks?.isSuspended);

/** For each release whose values change or go together with its chart in Git, the objects that may meet the other chart. */
function holdersIn(
  unit: RepositoryUnit,
  peers: readonly RepositoryUnit[],
  was: Version,
  now: Version,
): Record<'old' | 'fresh', PlannedObject[]>[] {
  return unit.releases.flatMap((release) => {
    const { local, installation, values } = release;
    const isEdited = (file: string): boolean =>
      was.opened.texts.all.get(posix.join(local?.folder ?? '', file)) !==
      now.opened.texts.all.get(posix.join(local?.folder ?? '', file));
    if (!installation || !local || ![...local.files.keys()].some(isEdited)) return [];
    const [next] = peers.flatMap((peer) =>
      peer.releases.filter((one) => one.installation?.key === installation.key).map((one) => ({ peer, one })),
    );
    if (isDeepStrictEqual(values, next?.one.values)) return [];
    const isBuiltAgain = installation.editAdvice === undefined || isEdited('Chart.yaml');
    return { old: isBuiltAgain ? holderOf(release, unit) : [], fresh: next ? holderOf(next.one, next.peer) : [] };
  });
}

/** `old` may read the new files with their old settings. `fresh` may give their new values to the old chart. */
export function unsettledUnits(was: Version, now: Version): Record<'old' | 'fresh', Replay['units']> {
  const all = was.read.clusters.flatMap(({ destination, units }) => {
    const peers = now.read.clusters.find((one) => one.destination === destination)?.units ?? [];
    return units
      .filter(({ isDamaged }) => !isDamaged)
      .map((unit) => ({ unit, pairs: holdersIn(unit, peers, was, now) }));
  });
  const withHolders = (side: 'old' | 'fresh'): Replay['units'] =>
    all.map(({ unit, pairs }) => ({ unit, holders: pairs.flatMap((pair) => pair[side]) }));
  return {
    old: withHolders('old').filter(({ unit, holders }) => holders.length > 0 || hasOtherSettings(unit, was, now)),
    fresh: withHolders('fresh').filter(({ holders }) => holders.length > 0),
  };
}
