export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

/** Each item whose key was seen before, paired with the first item of that key. */
export function repeats<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): [first: Item, again: Item][] {
  return gather(groupBy(items, keyOf).values(), (group) =>
    group.slice(1).map((again): [Item, Item] => [group[0], again]),
  );
}

/** `start`, and all that `next` leads to from there. */
export function reachable<Item>(start: Iterable<Item>, next: (item: Item) => Iterable<Item>): Set<Item> {
  const reached = new Set(start);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return reached;
}

/** By code unit, not by locale, so that output is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** `flatMap`, for code that runs once per object. In Node 20 the built-in one takes twenty times as long. */
export function gather<Item, Result>(items: Iterable<Item>, resultsOf: (item: Item) => readonly Result[]): Result[] {
  const results: Result[] = [];
  for (const item of items) for (const result of resultsOf(item)) results.push(result);
  return results;
}

const NOTHING = {};

/** `{ ...base, ...more }`, for code that runs once per object. In Node 20, adding keys to a leading spread is as slow. */
export function extended<Base extends object, More extends object>(
  base: Base,
  more: More,
): Omit<Base, keyof More> & More {
  return { ...NOTHING, ...base, ...more };
}
