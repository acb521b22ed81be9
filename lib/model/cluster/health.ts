import { at, listAt, type Manifest, textAt } from '../kubernetes/manifest';
import { isWithin } from '../text/paths';

/** `rechecking`: the engine had this content healthy, and is looking again. */
export type HealthState = 'healthy' | 'rechecking' | 'waiting' | 'failed';

export interface Verdict {
  readonly state: HealthState;
  /** What the engine has applied. */
  readonly revision?: string;
  /** The engine's own words. */
  readonly message: string;
  /** Set for the two ways of waiting that say nothing about the unit's own objects. */
  readonly reason?: 'old-revision' | 'not-created';
}

/** Whether a commit of the cluster's branch has its present folder. */
export type IsCurrent = (commit: string) => boolean;

export function conditionOf(object: unknown, type: string): unknown {
  return listAt(object, 'status', 'conditions').find((condition) => at(condition, 'type') === type);
}

export function isObserved(object: unknown): boolean {
  const observed = at(object, 'status', 'observedGeneration');
  return observed !== undefined && observed === at(object, 'metadata', 'generation');
}

export interface UnitHealth extends Verdict {
  readonly unit: string;
}

/** A cluster's folder as far as health is concerned. */
export interface Expectation {
  /** The title of its engine's driver. */
  readonly engine?: string;
  /** Where it is in the repository. */
  readonly folder: string;
  readonly branch: string;
  /** The objects of the engine that the folder holds. */
  readonly objects: readonly Manifest[];
  /** In install order. On some engines a release has a sync of its own among their objects. */
  readonly units: readonly { readonly name: string; readonly objects: readonly Manifest[] }[];
}

/** Gives a live object. */
export type Find = (
  object: Pick<Manifest, 'apiVersion' | 'kind'>,
  namespace: string | undefined,
  name: string | undefined,
) => Promise<unknown>;

export interface UnitSync {
  readonly unit: string;
  readonly object: Manifest;
}

export interface EngineHealth {
  /** The root first. None if the folder is another engine's. */
  syncsOf(expectation: Expectation): UnitSync[];
  /** What a sync reads: its folders, and from where. */
  originOf(sync: unknown): { readonly path: string; readonly source: string };
  judge(
    live: unknown,
    wanted: { object: Manifest; root: Manifest },
    find: Find,
    isCurrent: IsCurrent,
  ): Promise<Verdict>;
}

export const asUnitSync = (object: Manifest): UnitSync => ({ unit: object.metadata.name, object });

/** The values of these fields, for `EngineHealth.originOf`. */
export function wordsOf(holders: readonly unknown[], ...fields: string[]): string {
  return holders
    .flatMap((holder) => fields.flatMap((field) => textAt(holder, field) ?? []))
    .join(' ')
    .replace(/^\.\//, '');
}

/** The syncs at the top of a cluster's folder, and those in its units that apply a part of that folder. The root is first. */
export function syncsInFolder(
  { objects, units, folder }: Expectation,
  isSync: (manifest: Manifest) => boolean,
  pathsOf: (sync: Manifest) => (string | undefined)[],
): { all: Manifest[]; hasRoot: boolean } {
  const paths = (sync: Manifest): string[] => pathsOf(sync).flatMap((path) => path?.replace(/^\.\//, '') ?? []);
  const nested = units
    .flatMap((unit) => unit.objects)
    .filter((one) => isSync(one) && paths(one).some((path) => isWithin(folder, path)));
  const [all, isRoot] = [
    [...objects.filter(isSync), ...nested],
    (sync: Manifest): boolean => paths(sync).includes(folder),
  ];
  return { all: all.sort((a, b) => Number(isRoot(b)) - Number(isRoot(a))), hasRoot: all.some(isRoot) };
}
