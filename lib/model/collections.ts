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
  return [...groupBy(items, keyOf).values()].flatMap(([first, ...rest]) =>
    rest.map((again): [Item, Item] => [first, again]),
  );
}

/** By code unit, not by locale, so that output is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
