import type { Manifest } from '../kubernetes/manifest';
import type { PlannedObject } from './spec';
import type { RepositoryUnit } from './stages';

/** An object, and how the engine treats it. */
export interface AppliedObject {
  /** What findings are about. */
  readonly object: PlannedObject;
  /** All of it, also where `object` has only a part. */
  readonly manifest: Manifest;
  readonly unit: RepositoryUnit;
  /** It is made anew each time. */
  readonly isHook: boolean;
  /** It is created, and never updated. */
  readonly isFrozen: boolean;
  /** It is deleted and created again if it cannot be updated. */
  readonly isRecreated: boolean;
  /** The engine fails on what only a server-side apply refuses, such as an unknown field. */
  readonly isStrict: boolean;
  /** It is deleted when it leaves its unit or its chart. */
  readonly isPruned: boolean;
  readonly isPrunedFirst: boolean;
  /** It is deleted when its unit is removed. */
  readonly goesWithUnit: boolean;
}

/** What the engine applies in one go. */
export interface ApplyStep {
  readonly name: string;
  readonly objects: readonly AppliedObject[];
}
