import { envelopesIn, isEncryptedValue, isOperatorSecret, secretEntries } from '../model/ciphertext';
import { gather } from '../model/collections';
import { error, warning, type Finding } from '../model/finding';
import { isKind } from '../model/manifest';
import type { ClusterContent, PlannedObject, UnitPlan } from '../model/plan';
import { describeObject } from '../model/ref';

/** Flux fills these in from the cluster. */
const VARIABLE = /\$\{\w+/;

function plaintext(object: PlannedObject, unit: UnitPlan): Finding[] {
  const { manifest } = object;
  const keys = secretEntries(manifest).flatMap(([field, key, value]) => {
    if (typeof value !== 'string' || value === '' || isEncryptedValue(value)) return [];
    const text = field === 'data' ? Buffer.from(value, 'base64').toString() : value;
    return text.includes('ENC[AES256_GCM,') || (unit.substitutes && VARIABLE.test(value + text)) ? [] : key;
  });
  if (keys.length === 0) return [];
  return [
    error(
      'plaintext-secret',
      object,
      `${describeObject(manifest)} would put ${keys.map((key) => `"${key}"`).join(', ')} into Git unencrypted.`,
      'Encrypt it. If nothing in it is secret, suppress "plaintext-secret" with that reason.',
    ),
  ];
}

function undecryptable(
  object: PlannedObject,
  unit: UnitPlan,
  { name, ageKey, decryptsSops }: ClusterContent,
): Finding[] {
  const envelopes = envelopesIn(object.manifest);
  if (envelopes.length === 0) return [];
  const what = describeObject(object.manifest);
  const { sync } = unit;
  if (sync?.decrypts === false && !isOperatorSecret(object.manifest)) {
    const fix =
      sync.engine === 'flux'
        ? 'Set "decryption" on this very Kustomization; none inherits it.'
        : 'Use the sops-secrets-operator, or a plug-in.';
    // A whole file inside a Secret is applied as it is, and the workload may hold the key.
    return [
      (object.manifest.sops ? error : warning)(
        'no-decryption',
        object,
        `${what} is encrypted, but "${unit.name}" does not decrypt.`,
        fix,
      ),
    ];
  }
  if (sync && !ageKey) return [];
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
  if (!sync && !decryptsSops && !isOperatorSecret(object.manifest)) {
    return [
      error(
        'no-decryption',
        object,
        `This engine would apply ${what} without decrypting it.`,
        'Add its file with SopsSecret.',
      ),
    ];
  }
  const opens = envelopes.every(
    ({ recipients, isShared }) => !isShared && recipients.some(({ key }) => key === ageKey.recipient),
  );
  if (opens) return [];
  const fix = `Add ${ageKey.recipient} to the file's rule in sops.yaml, and run "keelson secrets encrypt".`;
  return [error('wrong-recipients', object, `${what} is not encrypted to the recipient of "${name}".`, fix)];
}

export function checkSecrets(cluster: ClusterContent): Finding[] {
  return gather(cluster.units, (unit) =>
    gather(unit.objects, (object) => {
      const { manifest } = object;
      const isSecret = isKind(manifest, '', 'Secret') || isOperatorSecret(manifest);
      if (!isSecret && manifest.sops === undefined) return [];
      return [...(isSecret ? plaintext(object, unit) : []), ...undecryptable(object, unit, cluster)];
    }),
  );
}
