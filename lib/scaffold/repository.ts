// From a clone URL to the code that names the repository.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { isProblem, type Problem } from '../model/finding';
import { keyscanCommand, knownHostName, selectKnownHosts } from '../model/known-hosts';
import type { GitUrl } from '../model/git-url';
import { repositoryStackName, type HostedRepo } from '../model/repo';
import { decodeText } from '../model/yaml-reader';
import { literal } from './code';

export type Host = HostedRepo['type'];

export interface RepositoryCode {
  readonly expression: string;
  readonly host?: Host;
  /** The stack that creates it. */
  readonly stack?: string;
  /** Clusters log in with one token, and not with a key each. */
  readonly hasToken: boolean;
}

export const TOKEN_VARIABLE = 'git_token';

export function hostOf({ host }: GitUrl): Host | undefined {
  return (['github', 'gitlab'] as const).find((name) => host === `${name}.com`);
}

export function needsHostKeys(address: GitUrl): boolean {
  return address.protocol === 'ssh' && hostOf(address) === undefined;
}

/** Only keys that the user has accepted already: a scan would trust whoever answers. */
export function hostKeysOf(address: GitUrl, given: string | undefined): string[] | Problem {
  const file = given ?? join(homedir(), '.ssh/known_hosts');
  const lines = existsSync(file) ? decodeText(readFileSync(file), { path: '', file }).split('\n') : [];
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

export function repositoryCode(address: GitUrl, create: boolean, hostKeys: readonly string[]): RepositoryCode {
  const host = hostOf(address);
  if (host) {
    const path = new URL(address.url).pathname.slice(1).replace(/\.git$/, '');
    const stack = repositoryStackName({ create, teams: [], owner: posix.dirname(path), name: posix.basename(path) });
    return {
      stack,
      expression: `GitRepo.${host}(${literal(path)}${create ? ', { create: true }' : ''})`,
      host,
      hasToken: false,
    };
  }
  const hasToken = address.protocol !== 'ssh';
  const option = hasToken
    ? `credentials: GitCredentials.token(SecretValue.fromVariable('${TOKEN_VARIABLE}'))`
    : `knownHosts: [\n${hostKeys.map((key) => `    ${literal(key)},\n`).join('')}  ].join('\\n')`;
  return { expression: `GitRepo.url(${literal(address.url)}, {\n  ${option},\n})`, hasToken };
}
