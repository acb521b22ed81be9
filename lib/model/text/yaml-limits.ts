import { type Origin, refuse } from '../findings/finding';

const MAX_DEPTH = 100;
const MAX_VALUES = 2_000_000;
const MAX_MEBIBYTES = 32;

export function refuseTooMuch(origin: Origin): never {
  const message = `It nests deeper than ${MAX_DEPTH} levels, or its aliases expand to more than ${MAX_VALUES} values or ${MAX_MEBIBYTES} MiB.`;
  return refuse('past-limit', { origin }, message, 'Make it flatter, or use fewer aliases.');
}

/** A parser shares what an alias stands for, so a small file can be huge once something copies or prints it. */
export function requireWithinLimits(documents: unknown, origin: Origin): void {
  let [values, characters] = [MAX_VALUES, MAX_MEBIBYTES * 2 ** 20];
  const fits = (value: unknown, depth: number): boolean => {
    if (typeof value === 'string') return --values > 0 && (characters -= value.length) > 0;
    if (typeof value !== 'object' || value === null) return --values > 0;
    if (!Array.isArray(value)) for (const key of Object.keys(value)) characters -= key.length;
    return (
      --values > 0 &&
      characters > 0 &&
      depth <= MAX_DEPTH &&
      Object.values(value).every((child) => fits(child, depth + 1))
    );
  };
  if (!fits(documents, 0)) refuseTooMuch(origin);
}
