import type { PlannedObject } from '../../model/cluster/spec';
import {
  type AnyCluster,
  isRepository,
  type RepositoryCluster,
  type RepositoryUnit,
  type ResolvedUnit,
} from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { blankIn } from '../../model/findings/blanks';
import { error, type Finding, linked, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import {
  ENCRYPTED_PATCH,
  envelopesIn,
  isDecryptedInCluster,
  isOperatorSecret,
  readableKeys,
  secretEntries,
} from '../../model/secrets/ciphertext';
import { isSecretObject, plaintextKeys, quoted, secretsInFile } from '../../model/secrets/secret-data';
import { hasStockWord, isSetting } from '../../model/secrets/settings';
import { hasStandIns } from '../../model/secrets/stand-ins';
import { wordPattern } from '../../model/text/names';
import { STOCK_PASSWORDS } from './password-finding';

function plaintext(secret: PlannedObject, keys: readonly string[]): Finding[] {
  if (keys.length === 0) return [];
  const message = `${describeObject(secret.manifest)} would put ${quoted(keys)} into Git unencrypted.`;
  const fix = 'Encrypt it. If nothing in it is secret, suppress "plaintext-secret" with that reason.';
  return [error('plaintext-secret', secret, message, fix)];
}

/** A word such as "admin" has not leaked, and to encrypt it would not help. */
function asGuessable(finding: Finding, manifest: Manifest, keys: readonly string[]): Finding {
  const message = `${describeObject(manifest)} has a password in ${quoted(keys)} that anyone can guess.`;
  const fix =
    'Choose another password, and encrypt it. If it protects nothing, suppress "plaintext-secret" with that reason.';
  return linked({ ...finding, message, fix }, STOCK_PASSWORDS);
}

const FORM = /[-_.](example|sample|template|tmpl|dist)\.ya?ml$/;

/** People copy such a file, fill it in and apply the copy by hand. An engine that reads the whole folder applies the form. */
function appliedForm(
  secret: PlannedObject,
  { name, sync }: Pick<RepositoryUnit, 'name' | 'sync'>,
  keys: readonly string[],
): Finding[] {
  const { manifest, origin } = secret;
  const blank = blankIn(keys.map((key) => textAt(manifest, 'stringData', key)).join('\n'));
  if (!sync || blank === undefined || !FORM.test(origin.file ?? '')) return [];
  const message = `"${name}" applies this example, so ${describeObject(manifest)} gets placeholders in place of its real values.`;
  const fix = 'Give the file another ending, such as ".yaml.example", and take it out of any kustomization.';
  return [withCause(warning('two-writers', secret, message, fix), 'applied example')];
}

/** A copied folder reaches Git whole, also where it is not locked and where its kustomization does not list a file. */
function plaintextInCopies(unit: ResolvedUnit): Finding[] {
  const applied = new Set(unit.objects.map(({ copiedFile }) => copiedFile));
  const files = new Map(unit.copiedFiles.map(({ path, content }) => [path, content]));

  // It is judged as kustomize builds it, which may add to its name.
  const isReported = ({ metadata: { name } }: Manifest, path: string): boolean =>
    unit.objects.some(
      ({ manifest, copiedFile }) =>
        copiedFile !== undefined &&
        (copiedFile === path || !files.has(copiedFile)) &&
        manifest.metadata.name.includes(name) &&
        plaintextKeys(manifest, unit.policy.substitutes).length > 0,
    );
  // The objects of an applied file lack what reads as a YAML tag.
  return [...files.keys()]
    .filter((path) => !applied.has(path) || Buffer.from(files.get(path) ?? '').includes(': !'))
    .flatMap((path) =>
      secretsInFile(path, (other) => files.get(other))
        .filter((manifest) => !isReported(manifest, path))
        .flatMap((manifest) =>
          plaintext({ manifest, origin: unit.origin }, plaintextKeys(manifest, unit.policy.substitutes)),
        )
        .map((finding) => ({ ...finding, message: `${finding.message} It is in the copied file ${path}.` })),
    );
}

function standInsBeforeEngine(unit: ResolvedUnit): Finding[] {
  return (unit.beforeEngine ? unit.objects : [])
    .filter(({ manifest }) => hasStandIns(manifest))
    .map((object) => {
      const message = `Terraform installs "${unit.name}" from the lock, which does not contain the data of ${describeObject(object.manifest)}.`;
      const fix =
        'Run "keelson lock". If that does not help, take it out of the kustomize folder: use a BootstrapSecret, or Manifests with "file".';
      return error('bootstrap-need', object, message, fix);
    });
}

const hasPlugin = ({ unread }: ResolvedUnit): boolean => unread.some(({ what }) => what.includes('plug-in'));

function undecryptable(object: PlannedObject, unit: ResolvedUnit, { name, ageKey, source }: AnyCluster): Finding[] {
  const envelopes = envelopesIn(object.manifest);
  if (envelopes.length === 0) return [];
  const what = describeObject(object.manifest);
  const { decryption } = unit.policy;
  if (source === 'repository' && decryption !== 'on' && !isDecryptedInCluster(object.manifest)) {
    if (hasPlugin(unit)) return [];
    const fix =
      decryption === 'off'
        ? 'Set "decryption" on this very unit, because it does not inherit that from its parent.'
        : 'Use the sops-secrets-operator, or a plug-in.';
    // A whole file inside a Secret is applied as it is, and the workload may hold the key.
    const message = `${what} is encrypted, but "${unit.name}" does not decrypt.`;
    return [withCause((object.manifest.sops ? error : warning)('no-decryption', object, message, fix), unit.name)];
  }
  if ((source === 'repository' && !ageKey) || (unit.hasOwnKey && object.copiedFile !== undefined)) return [];
  if (object.copiedFile === undefined) {
    const message = `${what} is encrypted, and writing it out again would break its integrity check.`;
    return [error('no-decryption', object, message, 'Add its file with SopsSecret.')];
  }
  if (unit.beforeEngine) {
    const message = `Terraform installs "${unit.name}" before the engine, and cannot decrypt ${what}.`;
    return [error('bootstrap-need', object, message, 'Use a BootstrapSecret.')];
  }
  if (!ageKey) {
    const fix = `Run "keelson secrets add-cluster ${name}", and set the cluster's "ageKey".`;
    return [error('no-decryption', object, `${what} is encrypted, but "${name}" has no key.`, fix)];
  }
  if (decryption !== 'on' && !isOperatorSecret(object.manifest)) {
    const message = `This engine would apply ${what} without decrypting it.`;
    return [error('no-decryption', object, message, 'Add its file with SopsSecret.')];
  }
  const opens = envelopes.every(
    ({ recipients, isShared }) => !isShared && recipients.some(({ key }) => key === ageKey.recipient),
  );
  if (opens) return [];
  const fix = `Add ${ageKey.recipient} to the file's rule in sops.yaml, and run "keelson secrets encrypt".`;
  return [error('wrong-recipients', object, `${what} is not encrypted to the recipient of "${name}".`, fix)];
}

const HAS_ENVELOPE = /^sops:|"sops":/m;

/** sops fails on a plain value in a field that it expects to be encrypted. */
function editedByHand(object: PlannedObject, { policy }: ResolvedUnit, { filesWith }: RepositoryCluster): Finding[] {
  const { manifest, copiedFile = '' } = object;
  if (policy.decryption !== 'on' && !isDecryptedInCluster(manifest)) return [];
  const fields: string[] = textAt(manifest, 'sops', 'encrypted_regex')?.match(/\w+/g) ?? [];
  const plain = readableKeys(manifest);
  const isInFile = (pattern: RegExp): boolean => filesWith?.(pattern).includes(copiedFile) === true;
  // An encrypted patch for a plain Secret is decrypted before the build.
  const isOfPlainBase = (key: string): boolean => !isInFile(HAS_ENVELOPE) && isInFile(new RegExp(wordPattern(key)));
  const keys = secretEntries(manifest).flatMap(([field, key]) =>
    fields.includes(field) && plain.includes(key) && !isOfPlainBase(key) ? key : [],
  );
  if (keys.length === 0) return [];
  const message = `${describeObject(manifest)} is encrypted, but has ${quoted(keys)} in plain text. sops cannot decrypt it.`;
  return [error('damaged-ciphertext', object, message, 'Take that out, and add it with "sops edit".')];
}

function undecryptedPatches(unit: ResolvedUnit): Finding[] {
  const mayDecrypt = unit.policy.decryption === 'on' || hasPlugin(unit);
  return (mayDecrypt ? [] : unit.unread)
    .filter(({ why }) => why === ENCRYPTED_PATCH)
    .map(({ what }) => {
      const message = `"${unit.name}" does not decrypt, so kustomize fails on ${what}, which is encrypted.`;
      return error(
        'no-decryption',
        unit,
        message,
        'Turn on decryption for this unit, or keep the secret out of the patch.',
      );
    });
}

export function checkSecrets(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  return gather(cluster.units, (unit) => [
    ...gather(unit.objects, (object) => {
      const { manifest } = object;
      if (!isSecretObject(manifest) && manifest.sops === undefined) return [];
      const damaged = isRepository(cluster) && cluster.isOpenWorld ? editedByHand(object, unit, cluster) : [];
      if (damaged.length > 0) return damaged;
      const all = plaintextKeys(manifest, unit.policy.substitutes);
      const keys = all.filter((key) => cluster.source !== 'repository' || !isSetting(manifest, key));
      const asForm = keys.length === 0 && cluster.isOpenWorld ? appliedForm(object, unit, all) : [];
      if (asForm.length > 0) return asForm;
      if (all.length > 0 && keys.length === 0)
        unchecked.push({
          what: `whether ${describeObject(manifest)} must be encrypted`,
          why: 'it seems to hold only settings or placeholders',
        });
      // Each environment has its copy.
      const asCopy = (finding: Finding): Finding => {
        if (cluster.isOpenWorld && keys.every((key) => hasStockWord(manifest, key)))
          return asGuessable(finding, manifest, keys);
        const copy = withCause(finding, `${manifest.metadata.name} ${keys.join()}`);
        // sops encrypts a whole file.
        return cluster.isOpenWorld ? linked(copy, 'unencrypted', finding.file) : copy;
      };
      return [...plaintext(object, keys).map(asCopy), ...undecryptable(object, unit, cluster)];
    }),
    ...undecryptedPatches(unit),
    ...(unit.copiedFiles.length > 0 ? [...plaintextInCopies(unit), ...standInsBeforeEngine(unit)] : []),
  ]);
}
