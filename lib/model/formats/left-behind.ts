import * as v from 'valibot';
import { Facts } from './plan-record';
import { parseStored } from './stored';

/** In a cluster's folder, while the cluster runs something that has left the code. */
export const LEFT_BEHIND_FILE = '.keelson-left-behind.json';

const Entry = v.object({
  /** The unit that had it, or the first half of that unit. */
  unit: v.string(),
  /** The key of an object or a release; or, with `isUnread`, a folder or a remote path. */
  what: v.string(),
  isUnread: v.optional(v.boolean()),
  /** It holds data and was abandoned. It is listed only because this unit would still prune it. */
  trackedBy: v.optional(v.string()),
  watched: v.optional(Facts),
});

const File = v.object({ version: v.literal(1), entries: v.array(Entry) });

export type LeftBehind = v.InferOutput<typeof Entry>;

export function parseLeftBehind(bytes: Uint8Array, file: string): LeftBehind[] {
  const remedy = 'Restore an earlier version of it from Git. If the tree is committed, commit that.';
  return parseStored(File, bytes, file, remedy).entries;
}

export function formatLeftBehind(entries: readonly LeftBehind[], comment: string): string {
  return `${JSON.stringify({ '//': comment, version: 1, entries }, null, 2)}\n`;
}
