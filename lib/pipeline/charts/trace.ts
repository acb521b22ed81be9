// Finds the Helm value that a field of a rendered object comes from.

import { valueAt, type Manifest, type Values } from '../../model/kubernetes/manifest';
import type { Keys } from '../schemas/verdict';

type Place = readonly [keys: Keys, value: unknown];

function placesIn(value: unknown, keys: Keys = []): Place[] {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => {
    const inner = [...keys, Array.isArray(value) ? Number(key) : key];
    return [[inner, child] as const, ...placesIn(child, inner)];
  });
}

/** How many keys both paths end in. The place in a list may differ. */
function sharedEnd(a: Keys, b: Keys): number {
  const isSame = (one: unknown, other: unknown): boolean =>
    one === other || (typeof one === 'number' && typeof other === 'number');
  const count = a.toReversed().findIndex((key, index) => !isSame(key, b.at(-1 - index)));
  return count < 0 ? a.length : count;
}

/** Templates quote scalars, and add a chart's defaults to a map. */
function isRenderedAs(given: unknown, rendered: unknown): boolean {
  const unquoted = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  if (typeof given !== 'object' || given === null)
    return rendered !== undefined && unquoted(given) === unquoted(rendered);
  const entries = Object.entries(given);
  return entries.length > 0 && entries.every(([key, child]) => isRenderedAs(child, valueAt(rendered, [key])));
}

/** Undefined unless one value fits better than all others. A missing field is traced to the map that lacks it. */
export function traceValue(values: Values, manifest: Manifest, field: Keys): Keys | undefined {
  const keys = valueAt(manifest, field) === undefined ? field.slice(0, -1) : field;
  const rendered = valueAt(manifest, keys);
  // Any switch or small number might be equal by chance.
  const isTelling =
    typeof rendered === 'string' ? rendered.length > 2 : typeof rendered === 'object' || Number(rendered) > 9;
  const [best, next] = placesIn(values)
    .filter(([, value]) => isRenderedAs(value, rendered))
    .map(([path]) => ({ path, score: sharedEnd(path, keys) }))
    .filter(({ score }) => score > 0 || isTelling)
    .sort((a, b) => b.score - a.score);
  return best && best.score !== next?.score ? best.path : undefined;
}

/** The first place at which the values give this name. */
export function traceName(values: Values, name: string | undefined): Keys | undefined {
  return placesIn(values).find(([, value]) => value === name)?.[0];
}
