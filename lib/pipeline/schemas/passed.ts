import { createHash } from 'node:crypto';
import type { Manifest } from '../../model/kubernetes/manifest';
import type { SchemaVerdict } from './verdict';

/**
 * Digests of the objects that have passed one of Keelson's own CRDs whole, the latest last. To load those CRDs and to
 * compile their rules takes as long as the rest of a small synth, so a run may start with the digests of the one before.
 */
export const passedPinned = new Set<string>();

const PASSED: SchemaVerdict = { source: 'pinned', problems: [], skipped: [] };

export function unlessPassed(manifest: Manifest, minor: number | undefined, judge: () => SchemaVerdict): SchemaVerdict {
  const text = JSON.stringify([minor ?? '', manifest]);
  // JSON also writes null for a number that is not finite.
  if (text.includes('null')) return judge();
  const digest = createHash('sha256').update(text).digest('base64').slice(0, 22);
  const verdict = passedPinned.delete(digest) ? PASSED : judge();
  if (verdict.source === 'pinned' && verdict.problems.length + verdict.skipped.length === 0) passedPinned.add(digest);
  return verdict;
}
