import { createHash } from 'node:crypto';

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
/** Of a cluster or a unit: at most 53 characters, as for a Helm release. */
export const UNIT_NAME = /^[a-z0-9]([-a-z0-9]{0,51}[a-z0-9])?$/;
export const DNS_NAME = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 8);
}

/** A DNS label that depends on `text` alone. A cut or emptied text gets a hash, so that it stays distinct. */
export function toDnsLabel(text: string, maxLength = 63): string {
  const label = text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  if (label && label.length <= maxLength) return label;
  return `${label.slice(0, maxLength - 9).replace(/-$/, '') || 'x'}-${shortHash(text)}`;
}

/** Matches a name where it is no part of a longer one. */
export const wordPattern = (name: string): string => `(?<!\\w|(?<!:)-)${name.replace(/\W/g, '\\$&')}(?![-\\w])`;
