// What must be caught before a file is encrypted, because nothing can look inside it afterwards.

import { isScalar, LineCounter, parseAllDocuments, visit } from 'yaml';
import { refuse } from '../../model/findings/finding';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import {
  formatOf,
  isEncryptedValue,
  readableKeys,
  secretEntries,
  textForSops,
  type Ciphertext,
} from '../../model/secrets/ciphertext';
import { LAST_APPLIED } from '../../model/secrets/secret-data';
import { isMistypedKey, TOP } from '../../model/secrets/values';
import { readYaml } from '../../model/text/yaml-reader';
import { NO_KEY } from './sops';

export const SECRET_FIELDS = '^(data|stringData)$';
const SECRET_KEYS = ['apiVersion', 'kind', 'metadata', 'type', 'immutable', 'data', 'stringData'];

export interface Plaintext {
  readonly file: string;
  /** What sops is given. */
  readonly content: string | Uint8Array;
  /** Empty unless the file holds Kubernetes Secrets and nothing else. */
  readonly secrets: readonly Record<string, unknown>[];
}

function fail(file: string, line: number | undefined, message: string, fix: string): never {
  return refuse('invalid-plaintext', { origin: { path: '', file, line } }, message, fix);
}

/** sops reads an unquoted value as a date, a number or text, and writes it back its own way. */
function changesInSops(text: string): boolean {
  const isNumber = /^[-+]?(0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(\d[\d_]*\.?[\d_]*|\.\d+)(e[-+]?\d+)?)$/i.test(text);
  // Helm and kubectl take these words for booleans, and sops would quote them.
  return (
    (isNumber && String(Number(text)) !== text) ||
    /^(\d{4}-\d\d?-\d\d?($|[t ]\d)|([Yy](es|ES)?|[Nn][Oo]?|[Oo]([Nn]|ff|FF))$)/.test(text)
  );
}

function refuseYamlChanges(file: string, text: string): void {
  const lineCounter = new LineCounter();
  for (const document of parseAllDocuments(text, { lineCounter, schema: 'failsafe', logLevel: 'silent' })) {
    visit(document, (key, node) => {
      if (
        !isScalar(node) ||
        !(node.tag ?? (key !== 'key' && node.type === 'PLAIN' && changesInSops(node.source ?? '')))
      )
        return;
      const fix = node.tag
        ? 'Remove its tag.'
        : 'Put text in quotes. Write a boolean as true or false, and a number in plain decimals.';
      fail(file, lineCounter.linePos(node.range?.[0] ?? 0).line, 'sops would change this value.', fix);
    });
  }
}

function refuseIniChanges(file: string, text: string): void {
  const seen = new Set<string>();
  let section = '';
  for (const [index, line] of text.split('\n').entries()) {
    section = /^\s*\[(.*)\]/.exec(line)?.[1] ?? section;
    const [, key, value = ''] = /^\s*([^#;[=:][^=:]*?)\s*[=:]\s*(.*)$/.exec(line) ?? [];
    if (key === undefined) continue;
    if (seen.has(`${section} ${key}`) || /^[^`].*[#;]|^[#;"']/.test(value)) {
      const message = 'sops would change this entry: it drops quotes, repeated keys, and what follows "#" or ";".';
      fail(file, index + 1, message, 'Give the file an extension that sops does not parse, such as ".conf".');
    }
    seen.add(`${section} ${key}`);
  }
}

function checkSecret(file: string, line: number, secret: Record<string, unknown>): void {
  const stray = secret.kind === 'Secret' ? Object.keys(secret).find((key) => !SECRET_KEYS.includes(key)) : undefined;
  if (stray !== undefined) {
    const message = `A Secret has no field "${stray}", so it would stay readable.`;
    fail(file, line, message, 'Put values under "stringData" or "data".');
  }
  if (!textAt(secret, 'metadata', 'name')) fail(file, line, 'This Secret has no name.', 'Set "metadata.name".');
  if (at(secret, 'metadata', 'annotations', LAST_APPLIED) !== undefined) {
    fail(file, line, `The annotation ${LAST_APPLIED} repeats the values, and would stay readable.`, 'Remove it.');
  }
  for (const [field, key, value] of secretEntries(secret)) {
    if (key === '') fail(file, line, `"${field}" is not a map.`, 'Write "key: value", with a space.');
    if (isMistypedKey(key, { ...TOP, isData: true })) {
      const message = `A key in "${field}" is not valid, so the cluster would reject it.`;
      fail(file, line, message, 'Write "key: value", with a space. A key has only letters, digits and "-_.".');
    }
    if (typeof value !== 'string')
      fail(file, line, `${field}.${key} is not text, so the cluster would reject it.`, 'Put it in quotes.');
    if (
      field === 'data' &&
      !/^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/.test(value.replace(/[\r\n]/g, ''))
    ) {
      fail(file, line, `data.${key} is not base64, so the cluster would reject it.`, 'Move it to "stringData".');
    }
  }
}

const isSecret = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && ((value.kind === 'Secret' && value.apiVersion === 'v1') || value.kind === 'SopsSecret');

export function readPlaintext(file: string, bytes: Uint8Array): Plaintext {
  const format = formatOf(file);
  if (format === 'binary') return { file, content: bytes, secrets: [] };
  const content = textForSops(bytes, { path: '', file });
  if (format === 'yaml') refuseYamlChanges(file, content);
  if (format === 'ini') refuseIniChanges(file, content);
  if (format === 'dotenv' || format === 'ini') return { file, content, secrets: [] };
  const documents = readYaml(content, (line) => ({ path: '', file, line }));
  if (documents.length === 0 || !documents.every(({ value }) => isRecord(value) && !('sops' in value))) {
    const message = 'sops takes only maps here, and none with the key "sops".';
    fail(file, undefined, message, 'Make it one, or give it an extension that sops does not parse.');
  }
  for (const { value, line } of documents) if (isSecret(value)) checkSecret(file, line, value);
  const values = documents.map(({ value }) => value);
  // sops would give an empty document, such as one after a last "---", an envelope of its own.
  const withoutEmpty = content.replace(/^---[ \t]*\n\s*(?=^---|(?![^]))/gm, '');
  return { file, content: withoutEmpty, secrets: values.every(isSecret) ? values : [] };
}

function holdsEncryptedValue(documents: readonly unknown[]): boolean {
  return documents.some((document) => JSON.stringify({ ...(document as object), sops: null }).includes('"ENC['));
}

function readableLeaves(value: unknown, key: string): string[] {
  if (typeof value === 'object')
    return Object.entries(value ?? {}).flatMap(([inner, child]) => readableLeaves(child, inner));
  return value === '' || isEncryptedValue(value) ? [] : [key];
}

/** Why a ciphertext is not fit for Git, if it is not. */
export function exposureOf({ documents, encryptedRegex, unencryptedRegex }: Ciphertext): string | undefined {
  const [key] = documents.flatMap((document) =>
    unencryptedRegex === NO_KEY ? readableLeaves({ ...(document as object), sops: null }, '') : readableKeys(document),
  );
  if (key !== undefined) return `The value of "${key}" is readable.`;
  const isBlank = documents.every((document) => at(document, 'kind') === 'Secret');
  return encryptedRegex === undefined || isBlank || holdsEncryptedValue(documents)
    ? undefined
    : `No key matches ${encryptedRegex}, so all of it is readable.`;
}

export function refuseExposure({ file, content }: Plaintext, ciphertext: Ciphertext): void {
  const exposure = exposureOf(ciphertext);
  if (exposure) {
    const message = `${exposure.slice(0, -1)} after encryption.`;
    fail(file, undefined, message, 'Widen the encrypted_regex of its rule, or remove that.');
  }
  if (typeof content !== 'string' || ciphertext.encryptedRegex === undefined) return;
  // sops leaves a comment readable unless it takes it for part of an encrypted map.
  const lines = content.split('\n');
  const start = lines.findIndex((line) => /^\w/.test(line));
  const index = lines.findIndex(
    (line, number) =>
      number > start &&
      /^\s*#\s*(?!yaml-|Source:|renovate:)[-\w.]+:\s+\S+\s*$/.test(line) &&
      ciphertext.text.includes(line.trim()),
  );
  if (index >= 0) {
    const message = 'This commented-out entry would stay readable.';
    fail(file, index + 1, message, 'Delete it, or move it between the encrypted entries.');
  }
}
