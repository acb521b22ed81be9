import { join } from 'node:path';
import type { Handover, Member, Place } from '../../engines/handover';
import { ENGINES } from '../../engines/index';
import type { ChartStore } from '../../io/charts/cache';
import type { Branch } from '../../io/git/branch';
import { folderOnDisk } from '../../io/tree/snapshot';
import type { ClusterOutput } from '../../model/cluster/result';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { refuse } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { at, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { onlyEntry, readTree } from '../against';
import { storeOf } from '../entry-objects';
import { updateLocks } from '../lock/lock';
import { folderOf } from '../status/watch';

// What the cluster is to get. It is read from the branch, which may lack a file that this machine has.

export interface Owner {
  readonly sync: Manifest;
  readonly unit: RepositoryUnit;
  /** The unit's name in the code. Absent for a sync that was carried as it is. */
  readonly name?: string;
  /** It applies its objects to another cluster. */
  readonly isRemote?: boolean;
}

export interface Target {
  readonly place: Place;
  readonly owners: readonly Owner[];
  readonly root: Owner;
  readonly store: ChartStore;
}

export function requirePublished(cluster: ClusterOutput, branch: Branch): void {
  const published = folderOnDisk(join(branch.folder, cluster.treePath), cluster.directory).files();
  const isBehind = [...cluster.files].some(
    ([path, content]) =>
      !/^(\.keelson|README)/.test(path) && !Buffer.from(content).equals(published.get(path) ?? Buffer.of(0)),
  );
  if (isBehind)
    refuse(
      'unsafe-adoption',
      { origin: { path: cluster.name } },
      `The branch ${cluster.branch} of ${cluster.url} does not have the present tree of "${cluster.name}".`,
      'Run "keelson synth", commit and push; or run "keelson publish".',
    );
}

/** With a listener, the charts and the remote sources are fetched too, as far as that works. */
export async function readTarget(cluster: ClusterOutput, branch: Branch, listener?: Listener): Promise<Target> {
  const place = { url: cluster.url, branch: cluster.branch, folder: folderOf(cluster) };
  branch.git.run(['config', 'remote.origin.url', cluster.url]);
  let loaded = await readTree(branch.folder, place.folder, cluster.files);
  if (listener) {
    const quiet = { ...listener, say: () => undefined, found: () => undefined };
    await updateLocks(join(branch.folder, place.folder), { root: branch.folder }, quiet);
    loaded = await readTree(branch.folder, place.folder, cluster.files);
  }
  const { clusters } = onlyEntry(loaded, cluster.name);
  const units = clusters.flatMap((one) => one.units);
  const syncs = cluster.syncs ?? [];
  const health = ENGINES.find(({ title }) => title === cluster.engine)?.health;
  const root = syncs.find(({ object }) => health?.originOf(object).path === place.folder);
  const owners = units.flatMap((unit): Owner[] => {
    // A root that is not in Git has no sync in the tree.
    const sync = unit.sync ?? root?.object;
    const own = sync && syncs.find(({ object }) => describeObject(object) === describeObject(sync));
    const isRemote = clusters.some(({ destination, units: its }) => destination !== '' && its.includes(unit));
    return sync ? [{ sync, unit, name: own?.unit, isRemote }] : [];
  });
  const unseen = syncs.find(({ unit }) => !owners.some(({ name }) => name === unit));
  if (unseen)
    refuse(
      'unsafe-adoption',
      { origin: { path: `${cluster.name}/${unseen.unit}` } },
      `On the branch, the engine would not find its way to ${describeObject(unseen.object)}.`,
      `If the repository has a .sourceignore, add the line "!/${cluster.treePath}" to it. Otherwise run "keelson check ${place.folder}" in a clone.`,
    );
  return { place, owners, root: owners.find(({ name }) => name === root?.unit) as Owner, store: storeOf(loaded) };
}

/** The members of an adoption, as the cluster has them now. `chosen` are the units of a partial one. */
export function membersOf(
  { owners, place, root }: Target,
  live: readonly Manifest[],
  handover: Handover,
  chosen: ReadonlySet<string> | undefined,
): Member[] {
  const found = new Map(live.map((one) => [describeObject(one), one]));
  const holders = new Map<string, Owner>();
  const wanted = new Map<string, Manifest>();
  const units = new Map(
    owners.flatMap((owner) => (owner.name === undefined ? [] : [[describeObject(owner.sync), owner]])),
  );
  for (const { sync } of units.values()) {
    for (const related of handover.relatedTo(sync, live, place))
      wanted.set(describeObject(related.live), related.wanted);
    wanted.set(describeObject(sync), sync);
  }
  for (const owner of owners)
    for (const { manifest } of owner.unit.objects) {
      const key = describeObject(manifest);
      const pointers = JSON.stringify(handover.pointersOf(manifest).map((field) => at(manifest.spec, field)));
      // What a controller generates follows by itself.
      if (!found.has(key) && key !== describeObject(root.sync)) continue;
      if (at(found.get(key)?.metadata, 'ownerReferences')) continue;
      if (wanted.has(key) || [place.url, place.folder].some((text) => pointers.includes(text)))
        wanted.set(key, manifest);
      holders.set(key, owner);
    }
  const members = new Map<string, Member>();
  for (const [key, manifest] of wanted) {
    const isChosen = chosen?.has(units.get(key)?.name ?? '') ?? true;
    // A new unit is made by its parent.
    if (found.has(key) || key === describeObject(root.sync))
      members.set(key, { live: found.get(key), wanted: manifest, isUnit: units.has(key), isChosen });
  }
  for (const [key, member] of members) {
    const holder = holders.get(key);
    member.parent = holder && members.get(describeObject(holder.sync));
  }
  return [...members.values()];
}
