// The sops-secrets-operator reads a kind of its own. That form is a second file, made from the ciphertext.

import { aboutFile, refuse } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import {
  formatOf,
  OPERATOR_API,
  operatorName,
  readCiphertext,
  SOURCE_ANNOTATION,
  type Ciphertext,
} from '../../model/secrets/ciphertext';
import { shortHash } from '../../model/text/names';
import { toYamlDocuments } from '../../model/text/yaml-text';
import type { Pair } from './pair';
import { readPlaintext, SECRET_FIELDS, type Plaintext } from './plaintext';
import { compareRecipients } from './recipients';

function wantsOperatorForm({ rule, plainPath }: Pair, { documents }: Ciphertext): boolean {
  return (
    rule.recipients.some(({ operator }) => operator) &&
    formatOf(plainPath) === 'yaml' &&
    documents.every((document) => at(document, 'kind') === 'Secret')
  );
}

export function operatorFormState(pair: Pair, source = pair.ciphertext): 'in step' | 'outdated' | 'unwanted' {
  const file = operatorName(pair.plainPath);
  const bytes = pair.workspace.read(file);
  if (bytes && !bytes.includes(SOURCE_ANNOTATION)) {
    const message = "Its name is that of the operator's form of a Secret, but Keelson did not write it.";
    refuse('foreign-file', aboutFile(file), message, 'Rename it.');
  }
  if (!source || !wantsOperatorForm(pair, source)) return bytes ? 'unwanted' : 'in step';
  // It is derived, so a merge conflict in it is settled by writing it again.
  const form = bytes && !bytes.includes('\n=======') ? readCiphertext(bytes, { path: '', file }) : undefined;
  if (!form) return 'outdated';
  const { missing, extra } = compareRecipients(pair.rule.recipients, form.recipients);
  const madeFrom = textAt(form.documents[0], 'metadata', 'annotations', SOURCE_ANNOTATION);
  return madeFrom === shortHash(source.mac) && missing.length + extra.length === 0 ? 'in step' : 'outdated';
}

function operatorObject({ metadata, type, data, stringData }: Record<string, unknown>, source: Ciphertext): object {
  const [name, namespace, labels, annotations] = ['name', 'namespace', 'labels', 'annotations'].map(
    (field) => at(metadata, field) ?? undefined,
  );
  return {
    apiVersion: `${OPERATOR_API}/v1alpha3`,
    kind: 'SopsSecret',
    metadata: { name, namespace, annotations: { [SOURCE_ANNOTATION]: shortHash(source.mac) } },
    spec: {
      secretTemplates: [
        { name, labels, annotations, type, data: data ?? undefined, stringData: stringData ?? undefined },
      ],
    },
  };
}

/** Gives what it did to the file, if anything. `plaintext` spares the decryption. */
export function updateOperatorForm(
  pair: Pair,
  source: Ciphertext | undefined,
  plaintext?: Plaintext,
): 'encrypted' | 'removed' | undefined {
  const file = operatorName(pair.plainPath);
  const state = operatorFormState(pair, source);
  if (state === 'in step') return undefined;
  if (state === 'unwanted' || !source) {
    pair.workspace.remove(file);
    return 'removed';
  }
  const { secrets } = plaintext ?? readPlaintext(pair.plainPath, pair.decrypted());
  const content = toYamlDocuments(secrets.map((secret) => operatorObject(secret, source)));
  pair.workspace.write(file, pair.seal({ file, content, secrets }, SECRET_FIELDS).text);
  return 'encrypted';
}
