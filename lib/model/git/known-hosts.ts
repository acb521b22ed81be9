import { createHmac } from 'node:crypto';
import type { Problem } from '../findings/finding';
import type { GitUrl } from './git-url';

const ENTRY = /^(?<marker>@\S+\s+)?(?<names>\S+)\s+(?<type>(ssh|ecdsa|sk)-\S+)\s+(?<key>[A-Za-z0-9+/]+=*)(\s|$)/;

/** How OpenSSH writes a server's name in known_hosts. */
export function knownHostName({ host, port }: Pick<GitUrl, 'host' | 'port'>): string {
  const bare = host.replace(/^\[|\]$/g, '');
  return port === undefined ? bare : `[${bare}]:${port}`;
}

export function keyscanCommand({ host, port }: GitUrl): string {
  return `ssh-keyscan ${port ? `-p ${port} ` : ''}${host}`;
}

function matchesPattern(pattern: string, name: string): boolean {
  const source = pattern
    .replace(/[.[\]\\+^$(){}|]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, 'i').test(name);
}

function namesHost(names: string, name: string): boolean {
  if (names.startsWith('|1|')) {
    const [salt = '', hash] = names.slice(3).split('|');
    return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  }
  const matching = names.split(',').filter((pattern) => matchesPattern(pattern.replace(/^!/, ''), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

/** A key is a run of length-prefixed fields, so a cut or wrapped one does not add up. */
function isWholeKey(key: string): boolean {
  const bytes = Buffer.from(key, 'base64');
  let [offset, fields] = [0, 0];
  for (; offset + 4 <= bytes.length; fields++) offset += 4 + bytes.readUInt32BE(offset);
  return offset === bytes.length && fields > 1;
}

/** The entries of a known_hosts text that concern one server. */
export function selectKnownHosts(text: string, server: GitUrl): string[] | Problem {
  const name = knownHostName(server);
  const fix = `Run "${keyscanCommand(server)}", compare the fingerprints with the server's, and pass the output as knownHosts.`;
  const selected: string[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const entry = line.trim();
    if (!entry || entry.startsWith('#')) continue;
    const { marker = '', names, type = '', key = '' } = ENTRY.exec(entry)?.groups ?? {};
    if (names === undefined || !isWholeKey(key)) {
      return { cause: `Line ${index + 1} of knownHosts is not a whole "host type key" entry.`, fix };
    }
    if (namesHost(names, name)) selected.push(`${marker.trim()} ${names} ${type} ${key}`.trim());
  }
  const trusted = selected.some((entry) => !entry.startsWith('@revoked'));
  return trusted ? selected : { cause: `knownHosts has no entry for ${name}.`, fix };
}
