// Reads a SecretValue as Terraform would, for the commands that deploy without it or that try a login.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { SecretReference } from '../model/secrets/secret';

export const expandHome = (location: string): string => location.replace(/^~(?=\/)/, homedir());

/** Undefined if it is not at hand. `form` is as in `SecretEntry`. */
export function readSecret({ from, location }: SecretReference, form?: 'line' | 'pem'): Buffer | undefined {
  const [variable, file] = [process.env[`TF_VAR_${location}`], expandHome(location)];
  const bytes =
    from === 'variable'
      ? variable === undefined
        ? undefined
        : Buffer.from(variable)
      : existsSync(file)
        ? readFileSync(file)
        : undefined;
  if (!bytes || !form) return bytes;
  const text = bytes
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .replaceAll('\r\n', '\n')
    .replace(/^\n+|\n+$/g, '');
  return Buffer.from(form === 'pem' ? `${text}\n` : text, 'latin1');
}
