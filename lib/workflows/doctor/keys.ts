// Whether the keys in the cluster and in the project fit together.

import { existsSync, readFileSync } from 'node:fs';
import type { Kube } from '../../io/kubernetes/kube';
import { isInstalled, run } from '../../io/programs/run';
import { bareKey, publicKeyOf } from '../../io/programs/ssh-keys';
import { expandHome, readSecret } from '../../io/secret-values';
import type { ClusterOutput } from '../../model/cluster/result';
import { textAt } from '../../model/kubernetes/manifest';
import { encryptedName } from '../../model/secrets/ciphertext';
import type { Diagnosis } from './diagnosis';

/** The recipients of the age identities in a text. */
function recipientsIn(text: string): string[] {
  const identities = text.match(/(?<=^\W?)AGE-SECRET-KEY-[-A-Z0-9]+/gm) ?? [];
  return identities.map((input) => run('age-keygen', ['-y'], { input }).stdout.toString().trim());
}

export async function installedAgeKey(kube: Kube, cluster: ClusterOutput): Promise<Diagnosis[]> {
  const { name, prerequisites, bootstrap } = cluster;
  const { ageKey } = prerequisites;
  if (!ageKey) return [];
  const { recipient, secret, privateKey } = ageKey;
  const live = await kube.call('GET', `/api/v1/namespaces/${bootstrap.engineNamespace}/secrets/${secret.name}`);
  const [subject, title] = [name, `the Secret ${bootstrap.engineNamespace}/${secret.name}`];
  if (!live) {
    const fix = 'Create it, or give the "ageKey" a "privateKey".';
    return privateKey ? [] : [{ state: 'warning', subject, message: `${title}, with its age key, is missing`, fix }];
  }
  if (!isInstalled('age-keygen'))
    return [{ state: 'warning', subject, message: `${title} was not checked`, fix: 'Install age.' }];

  const installed = recipientsIn(Buffer.from(textAt(live, 'data', secret.key) ?? '', 'base64').toString());
  const deploy = `run "cdktf deploy ${name}"`;
  if (!installed.includes(recipient)) {
    const message = `${title} cannot decrypt what is encrypted to ${recipient}`;
    const fix = `Add that identity to ${privateKey ? `${privateKey.location}, and ${deploy}` : 'the Secret'} before you push.`;
    return [{ state: 'failed', subject, message, fix, needsDeploy: privateKey !== undefined }];
  }
  const file = privateKey?.from === 'file' ? expandHome(privateKey.location) : undefined;
  const local = file && existsSync(file) ? recipientsIn(readFileSync(file, 'utf8')) : installed;
  const changes = [
    ...local.filter((key) => !installed.includes(key)).map((key) => `add the identity of ${key}`),
    ...installed.filter((key) => !local.includes(key)).map((key) => `remove the identity of ${key}`),
  ];
  if (changes.length === 0) return [{ state: 'ok', subject, message: 'has its age key' }];
  const fix = `If your ${file ?? ''} is up to date, ${deploy}. Otherwise run "keelson secrets decrypt".`;
  return [{ state: 'warning', subject, message: `a deploy would change ${title}: ${changes.join(', ')}`, fix }];
}

/** With halves that do not match, a deploy would register one key and install another. */
export function deployKeyPairs({ prerequisites }: ClusterOutput): Diagnosis[] {
  return prerequisites.keyPairs.flatMap(({ location, publicKey }): Diagnosis[] => {
    const [file, subject] = [expandHome(location), publicKey ? location : `${location}.pub`];
    if (!publicKey && !existsSync(`${file}.pub`))
      return [{ state: 'failed', subject, message: 'is missing', fix: `"ssh-keygen -y -f ${location}" prints it.` }];
    if (!existsSync(file) || !isInstalled('ssh-keygen')) return [];
    const own = publicKeyOf(readSecret({ from: 'file', location, revision: 1 }, 'pem')?.toString() ?? '');
    if (own === undefined || own === bareKey(publicKey ?? readFileSync(`${file}.pub`, 'utf8'))) return [];
    // "keelson bootstrap" decrypts a newer key before it deploys.
    const state = existsSync(encryptedName(file)) ? 'warning' : 'failed';
    const fix = `Run "keelson secrets decrypt", or take the public key from "ssh-keygen -y -f ${location}".`;
    return [{ state, subject, message: 'the public key and the private key are not a pair', fix }];
  });
}
