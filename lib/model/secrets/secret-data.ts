import { posix } from 'node:path';
import { collecting } from '../findings/finding';
import { at, isKind, listAt, type Manifest, textAt, textsAt } from '../kubernetes/manifest';
import { KUSTOMIZATION_NAMES, toObjects } from '../kubernetes/objects';
import { readGoYaml } from '../text/yaml-go';
import { parseJson } from '../text/yaml-reader';
import { isEncryptedValue, isOperatorSecret, secretEntries } from './ciphertext';
import { HIDDEN } from './text';
import { isMistypedKey, TOP } from './values';

// What Secrets hold that anyone could read, as objects and as the files of a kustomize folder.

/** "kubectl apply" repeats the whole object in this annotation. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** Flux fills these in from the cluster. */
const VARIABLE = /\$\{\w+/;

export function isSecretObject(manifest: Manifest): boolean {
  return isKind(manifest, '', 'Secret') || isOperatorSecret(manifest);
}

/** Argo CD takes the address and the settings of a repository or a cluster only as a Secret, even if there is no login. */
export const isRepositorySecret = ({ metadata }: Manifest): boolean =>
  /^(repo|cluster)/.test(textAt(metadata.labels, 'argocd.argoproj.io/secret-type') ?? '');
export const REPOSITORY_SETTING = /^(name|url|server|namespaces|type|project|enableOCI|enableLfs|insecure)$/;

/** From an encrypted dotenv file, kustomize makes a key of each line, also of those that only sops reads. */
export const SOPS_SETTING = /^sops_(\w+__\w+|lastmodified|version|mac\w*|(un)?encrypted_\w+|shamir_threshold)$/;

/** The Argo CD Vault Plugin replaces each `<key>` in an object with this annotation, and `<path:…#key>` in any. */
export const isFilledFromVault = ({ metadata, data }: Manifest): boolean =>
  textAt(metadata.annotations, 'avp.kubernetes.io/path') !== undefined ||
  Object.values(data ?? {}).some((value) => /^<path:\S+#/.test(String(value)));

/** The keys of a Secret whose values are neither empty nor encrypted. None for any other object. */
export function plaintextKeys(manifest: Manifest, substitutes = false): string[] {
  if (!isSecretObject(manifest)) return [];
  const describesRepository = isRepositorySecret(manifest);
  const repeated = parseJson(textAt(manifest, 'metadata', 'annotations', LAST_APPLIED) ?? '');
  const keys = [manifest, repeated].flatMap(secretEntries).flatMap(([field, key, given]) => {
    if (isMistypedKey(key, { ...TOP, isData: true })) return HIDDEN;
    if (SOPS_SETTING.test(key)) return [];
    const mayHoldLogin = /:\/\/[^/]*@/.test(
      field === 'data' ? Buffer.from(String(given), 'base64').toString() : String(given),
    );
    if (
      describesRepository &&
      (REPOSITORY_SETTING.test(key) ||
        (field === 'stringData' && key === 'config' && !/token|password|key|env/i.test(String(given)))) &&
      !mayHoldLogin
    )
      return [];
    const value = typeof given === 'number' ? String(given) : given;
    if (typeof value !== 'string' || value === '' || isEncryptedValue(value)) return [];
    const text = field === 'data' ? Buffer.from(value, 'base64').toString() : value;
    const isFilledIn = isFilledFromVault(manifest) && /<[^<>]+>/.test(value + text);
    return isFilledIn || text.includes('ENC[AES256_GCM,') || (substitutes && VARIABLE.test(value + text)) ? [] : key;
  });
  return [...new Set(keys)];
}

export function quoted(keys: readonly string[]): string {
  return keys.map((key) => `"${key}"`).join(', ');
}

type Reader = (path: string) => Uint8Array | undefined;

/** The Secret that a generator makes, near enough to tell what is readable. */
function generated(generator: unknown, folder: string, read: Reader): Manifest {
  const textOf = (path: string): string => Buffer.from(read(posix.join(folder, path)) ?? '').toString();
  const split = (pair: string, keyless = pair): [string, string] =>
    pair.includes('=') ? [pair.slice(0, pair.indexOf('=')).trim(), pair.slice(pair.indexOf('=') + 1)] : [keyless, pair];
  const lines = [...textsAt(generator, 'envs'), textAt(generator, 'env') ?? []]
    .flat()
    .flatMap((path) => textOf(path).split(/\r?\n/))
    .filter((line) => /^\s*(?!sops_)[^#\s].*=/.test(line));
  const entries = [
    ...[...textsAt(generator, 'literals'), ...lines].map((pair) => split(pair, HIDDEN)),
    ...textsAt(generator, 'files')
      .map((source) => split(source, posix.basename(source)))
      .map(([key, path]): [string, string] => [key, textOf(path)]),
  ];
  const name = textAt(generator, 'name') ?? textAt(generator, 'metadata', 'name') ?? '';
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData: Object.fromEntries(entries) };
}

/** The Secrets that a file holds or generates. `read` gives the file and its neighbours. */
export function secretsInFile(path: string, read: Reader): Manifest[] {
  const text = Buffer.from(read(path) ?? '').toString();
  if (!/kind["']?\s*:\s*["']?(Sops)?Secret(Generator)?\b|secretGenerator/.test(text)) return [];
  const isKustomization = KUSTOMIZATION_NAMES.includes(posix.basename(path));
  // A password that starts with "!" reads as a tag with no value, and is in the file all the same.
  const withoutTags = text.replace(/(?<=: +)![^\s!]\S*(?= *(#.*)?\r?$)/gm, (tag) => JSON.stringify(tag));
  return (
    collecting([], () => readGoYaml(withoutTags, { path })) ??
    collecting([], () => readGoYaml(text, { path })) ??
    []
  ).flatMap((document) => {
    const own = at(document, 'kind') === 'SecretGenerator' ? [document] : [];
    const generators = isKustomization ? listAt(document, 'secretGenerator') : own;
    const patches = [
      ...textsAt(document, 'patchesStrategicMerge'),
      ...listAt(document, 'patches').flatMap((entry) => textAt(entry, 'patch') ?? []),
    ];
    return [
      ...generators.map((generator) => generated(generator, posix.dirname(path), read)),
      ...patches.flatMap((patch) => secretsInFile('', () => Buffer.from(patch))),
      ...(collecting([], () => toObjects(document, { path })) ?? [])
        .map(({ manifest }) => manifest)
        .filter(isSecretObject),
    ];
  });
}
