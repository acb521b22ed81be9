import { posix } from 'node:path';
import type { Origin } from '../findings/finding';
import { at, isKind, isRecord, listAt, type Manifest, textAt } from '../kubernetes/manifest';
import { decodeText, readYaml } from '../text/yaml-reader';

// What can be read from a SOPS file without a key.

export const OPERATOR_API = 'isindir.github.com';
/** On the operator's form of a Secret: which version of the ciphertext it was made from. */
export const SOURCE_ANNOTATION = 'keelson/made-from';

export type SopsFormat = 'yaml' | 'json' | 'dotenv' | 'ini' | 'binary';

const FORMATS = new Map<string | undefined, SopsFormat>([
  ['.yaml', 'yaml'],
  ['.yml', 'yaml'],
  ['.json', 'json'],
  ['.env', 'dotenv'],
  ['.ini', 'ini'],
]);

/** As sops itself decides it. */
export function formatOf(path: string): SopsFormat {
  return FORMATS.get(/\.[^./]+$/.exec(path)?.[0]) ?? 'binary';
}

const ENCRYPTED_NAME = /\.enc(\.[^./]+)?$/;

export function isEncryptedName(path: string): boolean {
  return ENCRYPTED_NAME.test(path);
}

/** The extension stays last, because sops reads the format from it. */
export function encryptedName(path: string, mark = '.enc'): string {
  const extension = posix.basename(path) === '.env' ? '.env' : posix.extname(path);
  return path.slice(0, path.length - extension.length) + mark + extension;
}

export function plainName(encrypted: string): string {
  return encrypted.replace(ENCRYPTED_NAME, '$1');
}

export function operatorName(plain: string): string {
  return encryptedName(plain, '.operator.enc');
}

export const RECIPIENT_TYPES = ['age', 'pgp', 'kms', 'gcp_kms', 'azure_kv', 'hc_vault'] as const;

/** A public key, or the address of a key in a key service. */
export interface Recipient {
  readonly type: (typeof RECIPIENT_TYPES)[number];
  readonly key: string;
}

const KEY_OF: Record<Recipient['type'], (field: (name: string) => string) => string> = {
  age: (field) => field('recipient'),
  pgp: (field) => field('fp'),
  kms: (field) => [field('arn'), field('role')].filter(Boolean).join('+'),
  gcp_kms: (field) => field('resource_id'),
  azure_kv: (field) => `${field('vault_url')}/keys/${field('name')}/${field('version')}`,
  hc_vault: (field) => `${field('vault_address')}/v1/${field('engine_path')}/keys/${field('key_name')}`,
};

export interface Envelope {
  readonly recipients: readonly Recipient[];
  /** Several groups of keys are needed together to open it. */
  readonly isShared: boolean;
  readonly encryptedRegex?: string;
  readonly unencryptedRegex?: string;
  /** Encrypted, and new with each change to the content. */
  readonly mac: string;
}

/** The `sops` entry of a document, if it is encrypted. */
function envelopeOf(document: unknown): Envelope | undefined {
  const sops = at(document, 'sops');
  const mac = textAt(sops, 'mac');
  if (!mac) return undefined;
  const groups = listAt(sops, 'key_groups');
  const recipients = [sops, ...groups].flatMap((group) =>
    RECIPIENT_TYPES.flatMap((type) =>
      listAt(group, type).map((entry) => ({ type, key: KEY_OF[type]((name) => textAt(entry, name) ?? '') })),
    ),
  );
  return {
    recipients,
    isShared: groups.length > 1,
    encryptedRegex: textAt(sops, 'encrypted_regex'),
    unencryptedRegex: textAt(sops, 'unencrypted_regex'),
    mac,
  };
}

/** In a dotenv or INI file the envelope is flat: `age__list_0__map_recipient`. */
function flatDocument(text: string, format: 'dotenv' | 'ini'): unknown {
  const sops: Record<string, unknown> = {};
  const document: Record<string, unknown> = { sops };
  let section = '';
  for (const line of text.split('\n')) {
    section = /^\[(.*)\]$/.exec(line)?.[1] ?? section;
    const [, name, value] = /^([^#;=][^=]*?)\s*=\s*(.*)$/.exec(line) ?? [];
    if (name === undefined) continue;
    if (format === 'dotenv' ? !name.startsWith('sops_') : section !== 'sops') {
      document[`${section}.${name}`] = value;
      continue;
    }
    const [first = '', ...steps] = name.replace(/^sops_/, '').split('__');
    let [parent, key] = [sops, first];
    for (const step of steps) {
      if (!Object.hasOwn(parent, key) || typeof parent[key] !== 'object')
        parent[key] = step.startsWith('list_') ? [] : {};
      [parent, key] = [parent[key] as Record<string, unknown>, step.replace(/^(list|map)_/, '')];
    }
    parent[key] = value;
  }
  return document;
}

/** Text as sops can parse it: no byte-order mark, and no CRLF from an editor or a checkout. */
export function textForSops(bytes: Uint8Array, origin: Origin): string {
  return decodeText(bytes, origin).replaceAll('\r\n', '\n');
}

export interface Ciphertext extends Envelope {
  readonly text: string;
  readonly documents: readonly unknown[];
}

/** Undefined unless every document of the file is encrypted. */
export function readCiphertext(bytes: Uint8Array, origin: Origin & { file: string }): Ciphertext | undefined {
  if (!Buffer.from(bytes).includes('ENC[')) return undefined;
  const format = formatOf(origin.file);
  const text = textForSops(bytes, origin);
  const documents =
    format === 'dotenv' || format === 'ini'
      ? [flatDocument(text, format)]
      : readYaml(text, (line) => ({ ...origin, line })).map(({ value }) => value);
  const envelope = envelopeOf(documents[0]);
  return envelope && documents.every(envelopeOf) ? { ...envelope, text, documents } : undefined;
}

export function isEncryptedValue(value: unknown): boolean {
  return typeof value === 'string' && value.startsWith('ENC[');
}

export function isOperatorSecret(manifest: Manifest): boolean {
  return isKind(manifest, OPERATOR_API, 'SopsSecret');
}

/** The entries of a Secret, or of the operator's templates for Secrets. */
export function secretEntries(document: unknown): [field: string, key: string, value: unknown][] {
  const holders = at(document, 'kind') === 'Secret' ? [document] : listAt(document, 'spec', 'secretTemplates');
  return holders.flatMap((holder) =>
    ['data', 'stringData'].flatMap((field) => {
      const entries = at(holder, field) ?? {};
      return Object.entries(isRecord(entries) ? entries : { '': entries }).map(
        ([key, value]): [string, string, unknown] => [field, key, value],
      );
    }),
  );
}

/** The keys of a Secret whose values anyone can read. sops leaves an empty value as it is. */
export function readableKeys(document: unknown): string[] {
  return secretEntries(document).flatMap(([, key, value]) =>
    value === '' || value === null || isEncryptedValue(value) ? [] : key,
  );
}

/** The envelope of an encrypted object, and those of whole encrypted files in the data of a Secret. */
export function envelopesIn(manifest: Manifest): Envelope[] {
  const own = envelopeOf(manifest);
  if (own || manifest.kind !== 'Secret') return own ? [own] : [];
  const files = secretEntries(manifest).map(([field, file, value]) => ({
    file,
    bytes: Buffer.from(typeof value === 'string' ? value : '', field === 'data' ? 'base64' : 'utf8'),
  }));
  // kustomize makes a key of each line in an env file, also of those that sops has added.
  const lines = files.flatMap(({ file, bytes }) => (file.startsWith('sops_') ? `${file}=${bytes.toString()}` : []));
  return [...files, { file: '.env', bytes: Buffer.from(lines.join('\n')) }].flatMap(({ file, bytes }) => {
    try {
      return readCiphertext(bytes, { path: '', file }) ?? [];
    } catch {
      return [];
    }
  });
}

/** Several operators have a kind of this name. Each takes the object as sops wrote it. */
export const isDecryptedInCluster = ({ kind }: Manifest): boolean => kind === 'SopsSecret';

/** Why a patch was not read. */
export const ENCRYPTED_PATCH = 'even its target is encrypted';
