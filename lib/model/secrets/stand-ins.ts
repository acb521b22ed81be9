// Stand-ins for the secret values in the objects that the lock records of a kustomize folder.

import type { CopiedFile } from '../cluster/spec';
import { isRecord, withAnnotations, type Manifest } from '../kubernetes/manifest';
import { parseJson } from '../text/yaml-reader';
import { isEncryptedValue } from './ciphertext';
import { secretDataOf } from './hide';
import { isSecretObject, LAST_APPLIED } from './secret-data';
import { HIDDEN, mayHoldSecret, withoutLogins } from './text';
import { clearSecrets, clearSecretsIn, helmValuesOf, mapScalars, TOP, type Context } from './values';

const MARK = 'keelson/values-hidden';

export function hasStandIns({ metadata }: Manifest): boolean {
  return metadata.annotations?.[MARK] !== undefined;
}

export function unmarked(manifest: Manifest): Manifest {
  const { annotations: { [MARK]: _mark, ...annotations } = {}, ...rest } = manifest.metadata;
  return { ...manifest, metadata: Object.keys(annotations).length > 0 ? { ...manifest.metadata, annotations } : rest };
}

/** It is empty, encrypted or JSON if the text is, and Flux would do the same to both. */
function standInFor(text: string): string {
  if (text === '' || isEncryptedValue(text) || /mac"?\s*[:=]\s*"?ENC\[AES256_GCM,/.test(text)) return text;
  const variables = [...text.matchAll(/\$\$|\$\{(\w+)(:?[-=])?/g)].map(([, name, operator = '']) =>
    name === undefined ? '$$' : `\${${name}${operator}}`,
  );
  const standIn = variables.join('') || (text.includes('$') ? `${HIDDEN}$` : HIDDEN);
  return isRecord(parseJson(text)) ? JSON.stringify({ '': standIn }) : standIn;
}

/** What is not base64 stays so. */
function encodedStandInFor(text: string): string {
  if (!/^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/.test(text.replace(/[\r\n]/g, '')))
    return standInFor(text);
  return Buffer.from(standInFor(Buffer.from(text, 'base64').toString())).toString('base64');
}

function withoutSecrets(manifest: Manifest, copied: readonly string[]): Manifest {
  // Its schema has the names of fields for keys.
  if (manifest.kind === 'CustomResourceDefinition' || hasStandIns(manifest)) return manifest;
  const passwords = new Set(clearSecrets(helmValuesOf(manifest)).map(({ secret }) => secret));
  const replace = (value: string | number, context: Context, keys: readonly string[]): unknown => {
    const isData = context.isData || (isSecretObject(manifest) && keys.at(-1) === LAST_APPLIED);
    if (isData && typeof value === 'string') return (keys.at(-2) === 'data' ? encodedStandInFor : standInFor)(value);
    const own = passwords.size > 0 ? clearSecretsIn(value, context).filter((secret) => passwords.has(secret)) : [];
    if (typeof value === 'number') return isData || own.length > 0 ? 9999 : value;
    const isName = /^(apiVersion|kind|name|namespace)$/.test(keys.at(-1) ?? '');
    // YAML inside a text may spell a password with escapes, or over several lines.
    if (!own.every((secret) => value.includes(secret))) return standInFor(value);
    const rest = own.reduce((text, secret) => text.replaceAll(secret, HIDDEN), value);
    // A plain word, which is valid in a label or an address too.
    return isName ? rest : copied.reduce((text, secret) => text.replaceAll(secret, 'hidden'), rest);
  };
  const hidden = mapScalars(manifest, TOP, replace) as Manifest;
  return JSON.stringify(hidden) === JSON.stringify(manifest) ? manifest : withAnnotations(hidden, { [MARK]: 'true' });
}

/** The objects that kustomize built of `files`, without the data of Secrets and the passwords in Helm values. */
export function withStandIns(manifests: readonly Manifest[], files?: readonly CopiedFile[]): Manifest[] {
  // These are the ways in which kustomize copies a value from one object into another.
  const copies =
    files?.some(({ content }) => /\b(replacements|vars)["']?\s*:/.test(Buffer.from(content).toString())) ?? true;
  const copied = copies ? secretDataOf(manifests).filter((secret) => secret.length > 5 && !secret.includes('${')) : [];
  copied.sort((a, b) => b.length - a.length);
  return manifests.map((manifest) => withoutSecrets(manifest, copied));
}

/** For the objects of someone else's repository, whose readers are not those of the lock. No rule reads these values. */
export function withoutSettings(manifest: Manifest): Manifest {
  const secrets = new Set(clearSecrets(manifest).map(({ secret }) => secret));
  const replace = (value: string | number, _context: Context, keys: readonly string[]): unknown => {
    if (typeof value !== 'string') return value;
    if (manifest.kind === 'ConfigMap' && keys[0] === 'binaryData') return encodedStandInFor(value);
    const isSetting =
      (manifest.kind === 'ConfigMap' && keys[0] === 'data') || (keys.at(-3) === 'env' && keys.at(-1) === 'value');
    const isFreeText = keys.some((key) => ['args', 'command', 'annotations', 'httpHeaders'].includes(key));
    if (isSetting || (isFreeText && (mayHoldSecret(value) || secrets.has(value)))) return standInFor(value);
    return withoutLogins(value);
  };
  return isSecretObject(manifest) ? manifest : (mapScalars(manifest, TOP, replace) as Manifest);
}
