import { isIP, isIPv4, isIPv6 } from 'node:net';

export interface Format {
  readonly expects: string;
  accepts(text: string): boolean;
}

/** Kubernetes still takes leading zeros in most addresses. */
const unpadded = (text: string): string => text.replace(/(^|[.:])0+(?=[\da-f])/gi, '$1');

export function isAddress(text: string): boolean {
  return !text.includes('%') && isIP(unpadded(text)) !== 0;
}

export function isCidr(text: string): boolean {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(text) ?? [];
  return isAddress(address) && Number(bits) <= (address.includes(':') ? 128 : 32);
}

function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}

const matching = (expects: string, pattern: RegExp): Format => ({ expects, accepts: (text) => pattern.test(text) });
const DATE = String.raw`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const DATE_TIME = matching(
  'a time such as 2030-01-31T12:00:00Z',
  new RegExp(String.raw`^${DATE}T\d\d?:\d\d:\d\d(.\d+)?(Z|[+-]\d\d:\d\d)$`, 'i'),
);
const UUID = matching('a UUID', /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i);

/** Each takes at least what the server takes. The server ignores a format that it does not know, and so do we. */
export const FORMATS = new Map<string, Format>([
  ['byte', { expects: 'base64', accepts: isBase64 }],
  ['date', matching('a date such as 2030-01-31', new RegExp(`^${DATE}$`))],
  ['date-time', DATE_TIME],
  ['datetime', DATE_TIME],
  ['duration', matching('a duration such as 1h30m', /^[+-]?0$|\d\.?\s*[a-zµμ]/i)],
  ['ipv4', { expects: 'an IPv4 address', accepts: (text) => isIPv4(unpadded(text.replace(/^.*:/, ''))) }],
  ['ipv6', { expects: 'an IPv6 address', accepts: (text) => isIPv6(unpadded(text)) }],
  ['cidr', { expects: 'a range such as 10.0.0.0/24', accepts: isCidr }],
  ['uri', matching('a URL or an absolute path', /^([a-z][a-z\d+.-]*:|\/|\*$)/i)],
  ['email', matching('an email address', /.@./)],
  ['hostname', matching('a host name', /^[\p{L}\p{S}\d][\p{L}\p{S}\d.-]{0,254}$/u)],
  ...['uuid', 'uuid3', 'uuid4', 'uuid5'].map((name): [string, Format] => [name, UUID]),
]);
