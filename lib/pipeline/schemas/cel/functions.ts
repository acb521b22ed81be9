// What Kubernetes adds to CEL. A function that is not here, or that throws, gets its rule skipped.
import { isIP } from 'node:net';
import {
  celFunc,
  celMethod,
  CelScalar,
  listType,
  mapType,
  objectType,
  type CelFunc,
  type CelList,
  type CelMap,
  type CelValue,
} from '@bufbuild/cel';
import { DurationSchema } from '@bufbuild/protobuf/wkt';
import { parseQuantity } from '../quantity';

const { BOOL, DYN, INT, STRING } = CelScalar;
const LIST = listType(DYN);
/** Addresses, ranges, URLs and quantities travel as maps, of which no other function of this name takes one. */
const OPAQUE = mapType(STRING, DYN);

function unsure(): never {
  throw new Error('The result may differ from that of Kubernetes.');
}

function addressFamily(text: string): number {
  return /%|^::ffff:/i.test(text) ? 0 : isIP(text);
}

function isRange(text: string): boolean {
  const [, address = '', bits] = /^(.+)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const family = addressFamily(address);
  return family !== 0 && Number(bits) <= (family === 4 ? 32 : 128);
}

const PLAIN_URL = /^([a-z][a-z\d+.-]*):\/\/(([a-zA-Z\d.-]*)(?::(\d+))?)(\/[\w./~-]*)?(?:\?[\w.=&~-]*)?$/;

/** Go and JavaScript disagree about odd URLs, so only the clear cases get an answer. */
function isUrl(text: string): boolean {
  return PLAIN_URL.test(text) || (/^([a-z][a-z\d+.-]*:|\/|\*$)/i.test(text) && unsure());
}

function amountOf(quantity: CelMap): number {
  const amount = quantity.get('amount');
  return typeof amount === 'number' && Math.abs(amount) < 2 ** 53 ? Number(amount.toPrecision(15)) : unsure();
}

function integers(list: CelList): bigint[] {
  return [...list].map((item) => (typeof item === 'bigint' ? item : unsure()));
}

function scalars(list: CelList): CelValue[] {
  return [...list].map((item) => (typeof item === 'string' || typeof item === 'bigint' ? item : unsure()));
}

/** Unlike JavaScript's, Go's limit keeps the rest of the text in the last part. */
function split(text: string, separator: string, limit: number): string[] {
  const parts = separator ? text.split(separator) : Array.from(text);
  if (limit < 0 || limit >= parts.length) return parts;
  return limit === 0 ? [] : [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(separator)];
}

const part = (name: string): CelFunc =>
  celMethod(name, OPAQUE, [], DYN, function () {
    return this.get(name) ?? unsure();
  });

const comparison = (name: string, judge: (difference: number) => boolean | bigint): CelFunc =>
  celMethod(name, OPAQUE, [OPAQUE], DYN, function (other) {
    return judge(amountOf(this) - amountOf(other));
  });

const fold = (name: string, result: (items: bigint[]) => bigint | boolean): CelFunc =>
  celMethod(name, LIST, [], DYN, function () {
    return result(integers(this));
  });

const includesAll = (list: CelList, wanted: CelList): boolean =>
  scalars(wanted).every((item) => scalars(list).includes(item));

export const KUBERNETES_FUNCTIONS: readonly CelFunc[] = [
  celFunc('isIP', [STRING], BOOL, (text) => addressFamily(text) !== 0),
  celFunc('isCIDR', [STRING], BOOL, isRange),
  celFunc('isURL', [STRING], BOOL, isUrl),
  celFunc('isQuantity', [STRING], BOOL, (text) => !Number.isNaN(parseQuantity(text))),
  celFunc('quantity', [STRING], OPAQUE, (text) => ({ amount: parseQuantity(text) })),
  celFunc('ip', [STRING], OPAQUE, (text) => ({ family: BigInt(addressFamily(text) || unsure()), text })),
  celFunc('url', [STRING], OPAQUE, (text) => {
    const [, getScheme = '', getHost = '', getHostname = '', getPort = '', path = ''] =
      PLAIN_URL.exec(text) ?? unsure();
    return { getScheme, getHost, getHostname, getPort, getEscapedPath: path, text };
  }),
  ...['family', 'getScheme', 'getHost', 'getHostname', 'getPort', 'getEscapedPath'].map(part),
  comparison('isGreaterThan', (difference) => difference > 0),
  comparison('isLessThan', (difference) => difference < 0),
  comparison('compareTo', (difference) => BigInt(Math.sign(difference))),
  fold('sum', (items) => items.reduce((a, b) => a + b, 0n)),
  fold('min', (items) => items.reduce((a, b) => (a < b ? a : b))),
  fold('max', (items) => items.reduce((a, b) => (a > b ? a : b))),
  fold('isSorted', (items) => items.every((item, index) => item >= (items[index - 1] ?? item))),
  celFunc('sets.contains', [LIST, LIST], BOOL, includesAll),
  celFunc('sets.equivalent', [LIST, LIST], BOOL, (a, b) => includesAll(a, b) && includesAll(b, a)),
  celFunc('sets.intersects', [LIST, LIST], BOOL, (a, b) => scalars(a).some((item) => scalars(b).includes(item))),
  // The library has these two, but with other results than the Go implementation that Kubernetes uses.
  celMethod('split', STRING, [STRING, INT], LIST, function (separator, limit) {
    return split(this, separator, Number(limit));
  }),
  celMethod('getMilliseconds', objectType(DurationSchema), [], INT, function () {
    return this.message.seconds * 1000n + BigInt(Math.trunc(this.message.nanos / 1e6));
  }),
];
