import type { EngineOutput } from '../../model/cluster/driver';
import type { PlacedCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { DEPENDS_ON } from '../../model/kubernetes/annotations';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { holdsData, type ReadObject } from '../guard/holds-data';

/** The object's own value wins. In a list such as "Prune=false,Delete=false" it wins option by option. */
function merged(key: string, own: string | undefined, added: string): string {
  if (own === undefined || !(added.includes('=') || key === DEPENDS_ON)) return own ?? added;
  return uniqueBy(`${own},${added}`.split(','), (option) => option.replace(/=.*/, '').trim()).join(',');
}

function mustBeKept(object: ReadObject, { intents, unprotected }: PlacedCluster): boolean {
  const { manifest } = object;
  if (intents.abandon.some((ref) => refKey(ref) === refKey(refOf(manifest)))) return true;
  return holdsData(object, intents.protect) && !unprotected.has(refKey(refOf(manifest)));
}

/** The annotations that Keelson sets on an object. */
export function annotationsFor(
  object: ReadObject,
  cluster: PlacedCluster,
  output: EngineOutput,
): Readonly<Record<string, string>> | undefined {
  const { manifest } = object;
  const special = output.objectAnnotations?.get(manifest);
  const isKept = mustBeKept(object, cluster);
  if (!isKept && !special) return undefined;
  const own = manifest.metadata.annotations;
  const entries = Object.entries({ ...(isKept && output.keepAnnotations), ...special })
    .map(([key, value]) => [key, merged(key, own?.[key], value)] as const)
    .filter(([key, value]) => value !== own?.[key]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether the engine never deletes the object, by Keelson's annotation or by its own. */
export function isKept(object: ReadObject, cluster: PlacedCluster, output: EngineOutput): boolean {
  const { manifest } = object;
  if (!manifest.metadata.annotations && !annotationsFor(object, cluster, output)) return false;
  const [[key, wanted] = []] = Object.entries(output.keepAnnotations);
  if (key === undefined || wanted === undefined) return false;
  const value = annotationsFor(object, cluster, output)?.[key] ?? manifest.metadata.annotations?.[key];
  return typeof value === 'string' && wanted.split(',').every((option) => value.includes(option));
}
