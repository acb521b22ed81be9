import { isDeepStrictEqual } from 'node:util';
import { SOURCE } from '../model/cluster/assumptions';
import { objectsOf } from '../model/cluster/queries';
import type { PlannedObject } from '../model/cluster/spec';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import { reachable } from '../model/collections';
import type { Finding } from '../model/findings/finding';
import { lookupIn } from '../model/kubernetes/lookup';
import { describeObject, refKey, refOf } from '../model/kubernetes/ref';
import { guardRepository } from '../pipeline/guard/guard-repository';
import { applies } from '../pipeline/guard/repository-units';
import type { OpenRepository } from './open';
import { pairsOf, unitsOf } from './pairing';
import { readEntry, type ReadEntry } from './read-entry';
import type { Replay } from './walk';

// An engine does not apply a commit in one step. A unit may read the new files before its own sync changes or goes.

const OLD_SETTINGS = 'That happens if the engine reads the new files while it still has the old sync or release.';
const OLD_CHART = 'That happens if the engine gives the new values to the old chart.';

/** One entry in one commit. */
export interface Version {
  readonly read: ReadEntry;
  readonly opened: OpenRepository;
}

const holderOf = ({ installation }: Release, units: readonly RepositoryUnit[]): PlannedObject | undefined =>
  installation && objectsOf({ units }).find(({ manifest }) => describeObject(manifest) === installation.key);

/** A name that a variable has left incomplete fails the unit, which then prunes nothing. */
const fails = ({ objects }: RepositoryUnit): boolean =>
  objects.some(({ manifest }) => /^$|^[-.]|[-.]$/.test(manifest.metadata.name));

class HalfApplied {
  private readonly old: readonly RepositoryUnit[];
  private readonly fresh: readonly RepositoryUnit[];

  constructor(
    private readonly was: Version,
    private readonly now: Version,
  ) {
    [this.old, this.fresh] = [unitsOf([was.read]), unitsOf([now.read])];
  }

  private hasOtherSettings(unit: RepositoryUnit): boolean {
    const { sync, name, order, policy, isSuspended } = unit;
    if (!sync || order.isGenerator || isSuspended || !policy.prunes) return false;
    const successor = this.fresh.find((one) => one.name === name);
    if (!successor) return true;
    const sourcesOf = ({ assumed = [] }: RepositoryUnit): unknown => assumed.filter(({ what }) => what === SOURCE);
    const settingsOf = (one: RepositoryUnit, units: readonly RepositoryUnit[]): unknown[] => [
      one.sync?.spec,
      ...(order.inputs ?? []).map((ref) => lookupIn(objectsOf({ units }).map(({ manifest }) => manifest))(ref)?.data),
    ];
    // With its old revision, it does not get the new files.
    return (
      isDeepStrictEqual(sourcesOf(unit), sourcesOf(successor)) &&
      !isDeepStrictEqual(settingsOf(unit, this.old), settingsOf(successor, this.fresh))
    );
  }

  /** Both versions of each release's object that changes or goes together with its chart in Git. */
  private changedHolders(unit: RepositoryUnit): { was: PlannedObject; now?: PlannedObject }[] {
    const [before, after] = [this.was.opened.texts.all, this.now.opened.texts.all];
    return unit.releases.flatMap((release) => {
      const { folder, files } = release.local ?? {};
      const isEdited = [...(files?.keys() ?? [])].some(
        (file) => before.get(`${folder ?? ''}/${file}`) !== after.get(`${folder ?? ''}/${file}`),
      );
      const was = isEdited ? holderOf(release, [unit]) : undefined;
      const now = was && holderOf(release, this.fresh);
      return was && !isDeepStrictEqual(was.manifest.spec, now?.manifest.spec) ? { was, now } : [];
    });
  }

  /** What the guard says about the step from the earlier commit to one in which these units read `files`. */
  private async lossesWith(
    files: Version,
    settings: readonly RepositoryUnit[],
    units: Replay['units'],
    cause: string,
  ): Promise<Finding[]> {
    if (units.length === 0) return [];
    const known = objectsOf({ units: settings }).map(({ manifest }) => manifest);
    const read = await readEntry(files.opened, files.read.entry, { known, units });
    const replayed = new Map(
      unitsOf([read])
        .filter((one) => units.some(({ unit }) => unit.name === one.name) && !fails(one))
        .map((one) => [one.name, one]),
    );
    const isDropped = ({ sync, parent = '' }: RepositoryUnit): boolean => {
      const above = replayed.get(parent);
      return sync !== undefined && above?.isDamaged === false && !applies(above, refKey(refOf(sync)));
    };
    const gone = reachable(this.old.filter(isDropped), ({ name }) => this.old.filter(({ parent }) => parent === name));
    const clusters = this.was.read.clusters.map((cluster) => ({
      ...cluster,
      units: cluster.units
        .filter((unit) => !gone.has(unit))
        .map((unit) => ({ ...(replayed.get(unit.name) ?? unit), parent: unit.parent })),
    }));
    return pairsOf([this.was.read], { ...this.was.read, clusters }, files.opened)
      .flatMap(guardRepository)
      .filter(({ severity, code }) => severity === 'error' && code === 'unsafe-removal')
      .map((finding) => ({ ...finding, message: `${finding.message}\n${cause}` }));
  }

  async losses(): Promise<Finding[]> {
    const all = this.old
      .filter(({ isDamaged }) => !isDamaged)
      .map((unit) => ({ unit, changed: this.changedHolders(unit) }));
    const withOld = all
      .filter(({ unit, changed }) => changed.length > 0 || this.hasOtherSettings(unit))
      .map(({ unit, changed }) => ({ unit, holders: changed.map(({ was }) => was) }));
    const withNew = all
      .map(({ unit, changed }) => ({ unit, holders: changed.flatMap(({ now }) => now ?? []) }))
      .filter(({ holders }) => holders.length > 0);
    return [
      ...(await this.lossesWith(this.now, this.old, withOld, OLD_SETTINGS)),
      ...(await this.lossesWith(this.was, [...this.old, ...this.fresh], withNew, OLD_CHART)),
    ];
  }
}

export const halfAppliedLosses = (was: Version, now: Version): Promise<Finding[]> => new HalfApplied(was, now).losses();

/** Adds each loss whose object has no error yet, in place of any warning about that object. */
export function withLosses(findings: readonly Finding[], losses: readonly Finding[]): Finding[] {
  return losses.reduce<Finding[]>(
    (all, loss) => {
      const same = all.filter(({ object }) => isDeepStrictEqual(object, loss.object));
      return same.some(({ severity }) => severity === 'error')
        ? all
        : [...all.filter((one) => !same.includes(one)), loss];
    },
    [...findings],
  );
}
