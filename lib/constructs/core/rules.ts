import * as v from 'valibot';
import { parseAddress } from '../../model/kubernetes/addresses';
import { at, isPlainMap, isRecord } from '../../model/kubernetes/manifest';
import { DURATION } from '../../model/text/duration';
import { DNS_LABEL, DNS_NAME, UNIT_NAME } from '../../model/text/names';
import { rule, secretRule, type Rule } from './props';

export const { optional, array: listOf, picklist: oneOf } = v;

export function matching(pattern: RegExp, cause: string, fix: string): Rule {
  return rule((value) => typeof value === 'string' && pattern.test(value), cause, fix);
}

export function wholeNumber(min: number, max: number): Rule {
  const test = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= min && Number(value) <= max;
  return rule(test, 'It is out of range.', `Use a whole number from ${min} to ${max}.`);
}

export function nonEmptyListOf(item: Rule): Rule {
  return v.pipe(v.array(item), v.minLength(1, 'It is empty.\nGive it at least one entry.'));
}

export function mapOf(key: Rule, value: Rule): Rule {
  return v.record(key as v.GenericSchema<string>, value);
}

export const flag: Rule = rule((value) => typeof value === 'boolean', 'It must be a boolean.', 'Use true or false.');
export const text: Rule = matching(/\S/, 'It must be text, and not empty.', 'Give it a value in quotes.');
export const anyText: Rule = rule((value) => typeof value === 'string', 'It must be text.', 'Put it in quotes.');
export const plainMap: Rule = rule(isPlainMap, 'It must be a plain object.', 'Write it as { key: value }.');
export const port = wholeNumber(1, 65535);

export const dnsLabel = matching(
  DNS_LABEL,
  'Kubernetes does not accept that name.',
  'Use at most 63 lower-case letters, digits and "-", with no "-" at either end.',
);
export const dnsName = matching(
  DNS_NAME,
  'It is not a DNS name.',
  'Use lower-case letters, digits, "-" and ".", with no scheme, port or path.',
);
export const secretKey = matching(
  /^[-\w.]{1,253}$/,
  'It cannot be a key of a Secret.',
  'Use letters, digits, "-", "_" and ".".',
);

/** Helm's limit for a release name. It also leaves room for the suffix of a split unit. */
export const unitName = matching(
  UNIT_NAME,
  'It becomes a folder and the name of objects.',
  'Use at most 53 lower-case letters, digits and "-", with no "-" at either end.',
);

export const duration = matching(DURATION, 'It is not a duration.', 'Write it like "30s", "5m" or "1h30m".');

const labelKey = matching(
  /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$/,
  'It cannot be the key of a label or an annotation.',
  'Use "name" or "example.com/name", with letters, digits, "-", "_" and ".".',
);

export const annotations = mapOf(labelKey, anyText);

export const labels = mapOf(
  labelKey,
  matching(
    /^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$/,
    'It cannot be the value of a label.',
    'Use text of at most 63 letters, digits, "-", "_" and ".".',
  ),
);

export const refs: Rule = v.array(
  rule(
    (value) => isRecord(value) && typeof value.group === 'string',
    'It is not a Ref.',
    "Make one with a function of Ref, such as Ref.storageClass('local-path').",
  ),
);

export const gitRefName = rule(
  (value) => typeof value === 'string' && !/^$|^[-/.]|[\s\p{Cc}~^:?*[\\]|\.\.|\/[/.]|@\{|[/.]$|\.lock$/u.test(value),
  'Git does not accept that name.',
  'Use a name such as "main" or "release/1.4".',
);

/** The path without "./" and doubled or trailing slashes; "." for the root. */
export function cleanRepoPath(path: string): string {
  const parts = path.split('/').filter((part) => part !== '' && part !== '.');
  return parts.join('/') || '.';
}

export const repoPath = rule(
  (value) => typeof value === 'string' && !/^\/|[\\:\p{Cc}]|(^|\/)(\.\.|\.git)(\/|$)/u.test(value),
  'It is not a path inside the repository.',
  'Use a relative path with forward slashes and no "..".',
);

export const certificate = secretRule(
  (value) =>
    typeof value === 'string' && value.includes('-----BEGIN CERTIFICATE-----') && !value.includes('PRIVATE KEY'),
  'It must be the text of a PEM certificate, without a private key.',
  'Read the CA\'s file with readFileSync(path, "utf8").',
);

export const ipAddress = rule(
  (value) => typeof value === 'string' && parseAddress(value) !== undefined,
  'It is not an IP address.',
  'Write one address, like "10.0.0.5" or "fd00::5".',
);

export const size = matching(/^\d+(\.\d+)?[MGT]i?$/, 'It is not a size.', 'Write it like "50Gi".');

export const addressPool = rule(
  (pool) => typeof at(pool, 'serviceAnnotations') === 'function',
  'It must be a pool.',
  'Pass a MetalLbPool, not its name.',
);

/** The same text however it was saved. */
export const tidyCertificate = (pem: string): string => `${pem.trim().replaceAll('\r\n', '\n')}\n`;

export const releaseVersion = matching(
  /^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$/,
  'It is not a release.',
  'Write it like "2.8.5", without a "v".',
);
