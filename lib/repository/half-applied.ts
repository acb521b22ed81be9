import { isDeepStrictEqual } from 'node:util';
import { ENGINES } from '../engines/index';
import type { RepositoryUnit } from '../model/cluster/stages';
import { reachable } from '../model/collections';
import type { Finding } from '../model/findings/finding';
import { refKey, refOf } from '../model/kubernetes/ref';
import { isPlaceholder } from '../model/kubernetes/substitution';
import { guardRepository } from '../pipeline/guard/guard-repository';
import { applies } from '../pipeline/guard/repository-units';
import { runRules } from '../pipeline/rules/run';
import { pairsOf } from './pairing';
import { readEntry, type ReadEntry, unitsOfEntry } from './read-entry';
import { objectsAtHome, unsettledUnits, type Version } from './unsettled';
import type { Replay } from './walk';

// An engine does not apply a commit in one step. A unit may read the new files before its own sync changes or goes.

const OLD_SETTINGS = 'That happens if the engine reads the new files while it still has the old sync or release.';
const OLD_CHART = 'That happens if the engine gives the new values to the old chart.';
const STOPS_UNIT = /^(invalid-field|no-namespace|undefined-variable)$/;

export interface Loss {
  readonly destination: string;
  readonly finding: Finding;
}

const lacksNamespace = ({ objects }: RepositoryUnit): boolean =>
  objects.some(({ manifest }) => isPlaceholder(manifest.metadata.namespace ?? ''));

/** A unit that the engine cannot apply prunes nothing. */
function appliedAmong({ units }: Replay, read: ReadEntry): Map<string, RepositoryUnit> {
  const findings = [...read.findings, ...read.clusters.flatMap((cluster) => runRules(cluster, [], ENGINES).findings)];
  const wanted = new Map(units.map(({ unit }) => [unit.name, unit]));
  const fails = (unit: RepositoryUnit, was: RepositoryUnit): boolean =>
    (unit.refusesEmpty === true && unit.objects.length + unit.releases.length === 0) ||
    (lacksNamespace(unit) && !lacksNamespace(was)) ||
    findings.some(({ severity, code, path }) => severity === 'error' && STOPS_UNIT.test(code) && path === unit.name);
  return new Map(
    unitsOfEntry(read).flatMap((unit) => {
      const was = wanted.get(unit.name);
      return was && !fails(unit, was) ? [[unit.name, unit]] : [];
    }),
  );
}

/** What the guard says about the step from `was` to a state in which some of its units have read `files`. */
async function lossesWith(was: ReadEntry, files: Version, replay: Replay, cause: string): Promise<Loss[]> {
  if (replay.units.length === 0) return [];
  const replayed = appliedAmong(replay, await readEntry(files.opened, files.read.entry, replay));
  const isDropped = ({ sync, parent = '' }: RepositoryUnit): boolean => {
    const above = replayed.get(parent);
    return sync !== undefined && above?.isDamaged === false && !applies(above, refKey(refOf(sync)));
  };
  const old = unitsOfEntry(was);
  const gone = reachable(old.filter(isDropped), ({ name }) => old.filter(({ parent }) => parent === name));
  const clusters = was.clusters.map((cluster) => ({
    ...cluster,
    units: cluster.units
      .filter((unit) => !gone.has(unit))
      .map((unit) => ({ ...(replayed.get(unit.name) ?? unit), parent: unit.parent })),
  }));
  return pairsOf([was], { ...was, clusters }, files.opened).flatMap((pair) =>
    guardRepository(pair)
      .filter(({ severity, code }) => severity === 'error' && code === 'unsafe-removal')
      .map((finding) => ({
        destination: pair.destination,
        finding: { ...finding, message: `${finding.message}\n${cause}` },
      })),
  );
}

export async function halfAppliedLosses(was: Version, now: Version): Promise<Loss[]> {
  const { old, fresh } = unsettledUnits(was, now);
  const known = (...versions: Version[]): Replay['known'] =>
    versions.flatMap(objectsAtHome).map(({ manifest }) => manifest);
  return [
    ...(await lossesWith(was.read, now, { known: known(was), units: old }, OLD_SETTINGS)),
    ...(await lossesWith(was.read, was, { known: known(was, now), units: fresh }, OLD_CHART)),
  ];
}

/** Adds each loss of one cluster whose object has no error yet, in place of any warning about that object. */
export function withLosses(findings: Finding[], losses: readonly Loss[]): Finding[] {
  return losses.reduce((all, { finding }) => {
    const same = all.filter(({ object }) => isDeepStrictEqual(object, finding.object));
    return same.some(({ severity }) => severity === 'error')
      ? all
      : [...all.filter((one) => !same.includes(one)), finding];
  }, findings);
}
