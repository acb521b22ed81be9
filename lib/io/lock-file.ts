import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseLock, type Lock } from '../model/formats/lock';

let last: { stamp: string; lock: Lock } | undefined;

/** Undefined if there is none. Every cluster asks, so it is parsed once. */
export function readLock(file: string): Lock | undefined {
  const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
  if (!stats) return undefined;
  const stamp = `${resolve(file)} ${stats.mtimeNs} ${stats.size}`;
  if (last?.stamp !== stamp) last = { stamp, lock: parseLock(readFileSync(file), file) };
  return last.lock;
}
