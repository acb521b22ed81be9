import type { LoginSecret } from '../../model/cluster/engine-view';
import type { Origin } from '../../model/findings/finding';
import { knownHostsEntry, privateKeyEntry } from '../../model/git/repo';
import { lineEntry, textEntry, type BootstrapSecretPlan, type SecretEntry } from '../../model/secrets/secret';

function entriesOf(source: LoginSecret['source']): Partial<Record<LoginSecret['keys'][string], SecretEntry>> {
  const { credentials } = source;
  const login = credentials &&
    'password' in credentials && {
      username: textEntry(credentials.username),
      password: lineEntry(credentials.password),
    };
  if ('repository' in source) return { ...login };
  if (source.protocol === 'ssh') return { privateKey: privateKeyEntry(source), knownHosts: knownHostsEntry([source]) };
  return { ...login, ...(source.caCertificate !== undefined && { caCertificate: textEntry(source.caCertificate) }) };
}

export function planLoginSecret(login: LoginSecret, engineNamespace: string, origin: Origin): BootstrapSecretPlan {
  const { name, namespace = engineNamespace, labels, source, keys } = login;
  const entries = entriesOf(source);
  const data = Object.entries(keys).flatMap(([key, field]) => (entries[field] ? [[key, entries[field]] as const] : []));
  return { name, namespace, labels, data: Object.fromEntries(data), origin };
}
