import { at, listAt, textAt, type Manifest } from '../kubernetes/manifest';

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
