import * as ipaddr from 'ipaddr.js';
import { isProblem, type Problem } from '../findings/finding';

/** An inclusive interval of IP addresses. */
export interface AddressRange {
  readonly family: 4 | 6;
  readonly first: bigint;
  readonly last: bigint;
}

const FORMS = 'Write an address (10.0.0.5), a CIDR (10.0.0.0/28) or a range (10.0.0.5-10.0.0.9).';
const BITS = { 4: 32, 6: 128 } as const;

export function parseAddress(text: string): AddressRange | undefined {
  // The library also takes octal, hex and short IPv4 forms and IPv6 zones; MetalLB and Kubernetes do not.
  const family = ipaddr.IPv4.isValidFourPartDecimal(text) ? 4 : ipaddr.IPv6.isValid(text) && !text.includes('%') && 6;
  if (!family) return undefined;
  const value = BigInt(`0x${Buffer.from(ipaddr.parse(text).toByteArray()).toString('hex')}`);
  return { family, first: value, last: value };
}

function parseCidr(address: string, prefix: string): AddressRange | Problem {
  const base = parseAddress(address);
  if (!base) return { cause: `"${address}" is not an IP address.`, fix: FORMS };
  const bits = BITS[base.family];
  if (!/^(0|[1-9]\d*)$/.test(prefix) || Number(prefix) > bits) {
    return { cause: `"${prefix}" is not a prefix length.`, fix: `Use a number from 0 to ${bits}.` };
  }
  const hostMask = (1n << BigInt(bits - Number(prefix))) - 1n;
  return { family: base.family, first: base.first & ~hostMask, last: base.first | hostMask };
}

export function parseRange(text: string): AddressRange | Problem {
  const slash = text.indexOf('/');
  if (slash >= 0) return parseCidr(text.slice(0, slash).trim(), text.slice(slash + 1).trim());
  const ends = text.split('-').map((end) => parseAddress(end.trim()));
  const [start, end] = [ends[0], ends.at(-1)];
  if (!start || !end || ends.length > 2) return { cause: 'It is not an address, a CIDR or a range.', fix: FORMS };
  if (start.family !== end.family) {
    return { cause: 'The range mixes IPv4 and IPv6.', fix: 'Give each family an entry of its own.' };
  }
  if (start.first > end.first)
    return { cause: 'The range ends before it starts.', fix: 'Put the lower address first.' };
  return { family: start.family, first: start.first, last: end.first };
}

/** The entries that parse. For text that has been checked, or is reported elsewhere. */
export function validRanges(entries: readonly string[]): AddressRange[] {
  return entries.map(parseRange).filter((range): range is AddressRange => !isProblem(range));
}

export function formatAddress(family: 4 | 6, value: bigint): string {
  const bytes = Buffer.from(value.toString(16).padStart(BITS[family] / 4, '0'), 'hex');
  return ipaddr.fromByteArray([...bytes]).toString();
}

export function formatRange({ family, first, last }: AddressRange): string {
  const start = formatAddress(family, first);
  return first === last ? start : `${start}-${formatAddress(family, last)}`;
}

export function intersect(a: AddressRange, b: AddressRange): AddressRange | undefined {
  const first = a.first > b.first ? a.first : b.first;
  const last = a.last < b.last ? a.last : b.last;
  return a.family === b.family && first <= last ? { family: a.family, first, last } : undefined;
}

/** The parts of `ranges` that are in none of `others`. */
export function subtract(ranges: readonly AddressRange[], others: readonly AddressRange[]): AddressRange[] {
  const without = (range: AddressRange, other: AddressRange): AddressRange[] =>
    intersect(range, other)
      ? [
          { ...range, last: other.first - 1n },
          { ...range, first: other.last + 1n },
        ].filter(({ first, last }) => first <= last)
      : [range];
  return others.reduce<AddressRange[]>((rest, other) => rest.flatMap((range) => without(range, other)), [...ranges]);
}

/** The addresses that are in both lists. */
export function common(ranges: readonly AddressRange[], others: readonly AddressRange[]): AddressRange[] {
  return ranges.flatMap((range) => others.flatMap((other) => intersect(range, other) ?? []));
}

/** How many addresses a range holds. `skipEnds` leaves out IPv4 addresses that end in .0 or .255. */
export function countAddresses({ family, first, last }: AddressRange, skipEnds = false): bigint {
  const endsBelow = (limit: bigint): bigint => (limit + 255n) / 256n + limit / 256n;
  return last - first + 1n - (skipEnds && family === 4 ? endsBelow(last + 1n) - endsBelow(first) : 0n);
}
