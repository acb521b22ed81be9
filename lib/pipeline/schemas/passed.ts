import { createHash } from 'node:crypto';
import type { Manifest } from '../../model/kubernetes/manifest';
import type { SchemaVerdict } from './verdict';

// To load Keelson's own CRDs and to compile their rules takes as long as the rest of a small synth. So such a synth
// starts with the digests of the objects that have passed them whole in earlier runs.

let passed: Set<string> | undefined;

/** While `run` lasts, `digests` is consulted and added to, the latest last. */
export function withPassed<Result>(digests: Set<string>, run: () => Result): Result {
  passed = digests;
  try {
    return run();
  } finally {
    passed = undefined;
  }
}

const PASSED: SchemaVerdict = { source: 'pinned', problems: [], skipped: [] };

export function unlessPassed(manifest: Manifest, minor: number | undefined, judge: () => SchemaVerdict): SchemaVerdict {
  if (!passed) return judge();
  const text = JSON.stringify([minor ?? '', manifest]);
  // JSON also writes null for a number that is not finite.
  if (text.includes('null')) return judge();
  const digest = createHash('sha256').update(text).digest('base64').slice(0, 22);
  const verdict = passed.delete(digest) ? PASSED : judge();
  if (verdict.source === 'pinned' && verdict.problems.length + verdict.skipped.length === 0) passed.add(digest);
  return verdict;
}
