import type { IsCurrent } from '../model/cluster/health';
import { reachable } from '../model/collections';
import { at, type Manifest, type Values } from '../model/kubernetes/manifest';
import type { Ref } from '../model/kubernetes/ref';

// How a running cluster goes from one repository or folder to another, and back.

/** An object that says where content comes from: a sync, a source or a project. */
export interface Member {
  /** Absent for a root that is still to be created. */
  readonly live?: Manifest;
  readonly wanted: Manifest;
  /** The sync that applies it. */
  parent?: Member;
  readonly isUnit: boolean;
  /** Whether it is to move now. */
  readonly isChosen: boolean;
}

export interface Course {
  readonly members: readonly Member[];
  /** The live objects of `Handover.kinds`. */
  readonly live: readonly Manifest[];
  /** Otherwise the old repository goes on serving the other units. */
  readonly isWhole: boolean;
  readonly isUndo: boolean;
  readonly isCurrent: IsCurrent;
}

export interface Step {
  /** What is being done or waited for. */
  readonly says: string;
  readonly write?: readonly Manifest[];
  readonly remove?: readonly Manifest[];
  /** An undo has nothing to take back, so the writes need no record. */
  readonly movesNothing?: boolean;
  /** It cannot go on. This is the advice. */
  readonly failure?: string;
}

/** Where the cluster's folder is. */
export interface Place {
  readonly url: string;
  readonly branch: string;
  readonly folder: string;
}

export interface Handover {
  /** Those that can be members. */
  readonly kinds: readonly Ref[];
  /** The fields of an object's spec that say where content comes from. */
  pointersOf(manifest: Manifest): readonly string[];
  /** Whether a change to the object moves other syncs along. */
  isShared(manifest: Manifest): boolean;
  /** The objects that a sync reads through, with what they must become. They need not be in Git. */
  relatedTo(sync: Manifest, live: readonly Manifest[], place: Place): { live: Manifest; wanted: Manifest }[];
  /** The objects that the engine has applied for a live sync, and could delete once that is as `wanted`. */
  trackedBy(live: Manifest, wanted: Manifest, all: readonly Manifest[]): Ref[];
  /** Whether a live sync deletes by itself what has left it. It goes on so until its parent has written it again. */
  prunes(live: Manifest): boolean;
  /** Why the engine would uninstall what the live object stands for. It continues "because". */
  whyReplaced?(live: Manifest, wanted: Manifest): string | undefined;
  /** The live syncs that are no members, and whose content changes with them. */
  bystandersOf?(course: Course): Manifest[];
  /**
   * The next step, or none when the cluster is there. It follows from the live objects alone, and the cluster is safe
   * after each single write. So a run can end anywhere, and another go on.
   */
  next(course: Course): Step | undefined;
}

/** An engine may leave empty values out when it writes an object back. */
export function leavesOf(value: unknown, path = ''): string[] {
  if (typeof value !== 'object' || value === null) return value ? [`${path}=${JSON.stringify(value)}`] : [];
  return Object.entries(value)
    .flatMap(([key, child]) => leavesOf(child, `${path}.${key}`))
    .sort();
}

export const fieldsOf = ({ spec }: Manifest, fields: readonly string[]): Values =>
  Object.fromEntries(fields.map((field) => [field, at(spec, field)]));

export const withSpec = (manifest: Manifest, fields: Values): Manifest => ({
  ...manifest,
  spec: { ...(manifest.spec as object), ...fields },
});

export const hasSpec = (manifest: Manifest, fields: Values): boolean =>
  leavesOf(fieldsOf(manifest, Object.keys(fields))).join() === leavesOf(fields).join();

/** `pointers` are the fields that must be as wanted. */
export const hasPointers = ({ live, wanted }: Member, pointers: readonly string[]): boolean =>
  live !== undefined && hasSpec(live, fieldsOf(wanted, pointers));

/** A root can be its own. */
export const ancestorsOf = ({ parent }: Member): Member[] => [
  ...reachable(parent ? [parent] : [], (one) => (one.parent ? [one.parent] : [])),
];

export type LiveMember = Member & { readonly live: Manifest };
export const isLive = (member: Member): member is LiveMember => member.live !== undefined;
