import { at, listAt } from '../kubernetes/manifest';

/** `rechecking`: the engine had this content healthy, and is looking again. */
export type HealthState = 'healthy' | 'rechecking' | 'waiting' | 'failed';

export interface Verdict {
  readonly state: HealthState;
  /** What the engine has applied. */
  readonly revision?: string;
  /** The engine's own words. */
  readonly message: string;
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
