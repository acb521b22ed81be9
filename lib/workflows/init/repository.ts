// From a clone URL to the code that names the repository.

import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { hostAt } from '../../hosts';
import type { GitHost } from '../../hosts/host';
import { isProblem, type Problem } from '../../model/findings/finding';
import type { GitUrl } from '../../model/git/git-url';
import { keyscanCommand, knownHostName, selectKnownHosts } from '../../model/git/known-hosts';
import { DEFAULT_BRANCH, DEFAULT_TREE, repoKey, repositoryStackName } from '../../model/git/repo';
import { decodeText } from '../../model/text/yaml-reader';
import type { Checkout } from './checkout';
import { literal } from './code';

export interface RepositoryCode {
  readonly expression: string;
  /** The first argument in `expression`. */
  readonly name: string;
  readonly host?: GitHost;
  /** The stack that creates it. */
  readonly stack?: string;
  /** Clusters log in with one token, and not with a key each. */
  readonly hasToken: boolean;
}

export const TOKEN_VARIABLE = 'git_token';

export function needsHostKeys(address: GitUrl): boolean {
  return address.protocol === 'ssh' && hostAt(address.host) === undefined;
}

/** Only keys that the user has accepted already: a scan would trust whoever answers. */
export function hostKeysOf(address: GitUrl, given: string | undefined): string[] | Problem {
  const file = given ?? join(homedir(), '.ssh/known_hosts');
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  const lines = isFile ? decodeText(readFileSync(file), { path: '', file }).split('\n') : [];
  // One by one, because a personal file may have other lines in any state.
  const keys = lines.map((line) => selectKnownHosts(line, address)).flatMap((found) => (isProblem(found) ? [] : found));
  const isRevoked = lines.some(
    (line) => line.startsWith('@revoked') && keys.some((key) => line.includes(key.split(' ').at(-1) ?? '')),
  );
  if (keys.length > 0 && !isRevoked) return keys;
  return {
    cause: `${file} has ${isRevoked ? 'a revoked' : 'no'} key of ${knownHostName(address)}.`,
    fix: `Run "${keyscanCommand(address)} > known_hosts", compare the fingerprints with the server's, and pass --known-hosts known_hosts.`,
  };
}

function factoryCall(factory: string, name: string, options: readonly (string | false)[]): string {
  const lines = options.flatMap((option) => (option ? `  ${option},\n` : []));
  return `GitRepo.${factory}(${literal(name)}${lines.length > 0 ? `, {\n${lines.join('')}}` : ''})`;
}

export function repositoryCode(
  address: GitUrl,
  create: boolean,
  hostKeys: readonly string[],
  { prefix, branch, remote }: Checkout,
): RepositoryCode {
  const place = [
    branch !== DEFAULT_BRANCH && `branch: ${literal(branch)}`,
    prefix !== '' && remote !== undefined && `path: ${literal(prefix + DEFAULT_TREE)}`,
  ];
  const host = hostAt(address.host);
  if (host) {
    const name = new URL(repoKey(address)).pathname.slice(1);
    const stack = repositoryStackName({ create, teams: [], owner: posix.dirname(name), name: posix.basename(name) });
    return {
      name,
      stack,
      expression: factoryCall(host.type, name, [create && 'create: true', ...place]),
      host,
      hasToken: false,
    };
  }
  const hasToken = address.protocol !== 'ssh';
  const login = hasToken
    ? `credentials: GitCredentials.token(SecretValue.fromVariable('${TOKEN_VARIABLE}'))`
    : `knownHosts: [\n${hostKeys.map((key) => `    ${literal(key)},\n`).join('')}  ].join('\\n')`;
  return { name: address.url, expression: factoryCall('url', address.url, [...place, login]), hasToken };
}
