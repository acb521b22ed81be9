import { UsageError } from './usage-error';

export function named<Item extends { readonly name: string }>(
  what: string,
  items: readonly Item[],
  name: string,
): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const choices =
    items
      .slice(0, 20)
      .map((item) => item.name)
      .join(', ') + (items.length > 20 ? ', …' : '');
  throw new UsageError(`There is no ${what} "${name}"${choices ? `. Choose from ${choices}` : ', and no other'}.`);
}
