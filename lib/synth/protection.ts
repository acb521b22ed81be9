import { KEPT_KINDS } from '../guard/inventory';
import type { Manifest } from '../model/manifest';
import type { ClusterPlan, EngineOutput } from '../model/plan';
import { refKey, refOf } from '../model/ref';

/** What Keelson adds to an object, unless the object sets the same annotation itself. */
export function annotationsFor(
  manifest: Manifest,
  { intents }: ClusterPlan,
  output: EngineOutput,
): Readonly<Record<string, string>> | undefined {
  const own = output.objectAnnotations?.get(manifest);
  const isKept =
    KEPT_KINDS.includes(manifest.kind) && !intents?.remove.some((ref) => refKey(ref) === refKey(refOf(manifest)));
  return isKept ? { ...output.keepAnnotations, ...own } : own;
}
