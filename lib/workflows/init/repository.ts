// From a clone URL to the code that names the repository.

import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { hostAt } from '../../hosts';
import type { GitHost } from '../../hosts/host';
import { pathOnHost, PUBLISHED_KEYS } from '../../hosts/index';
import { isProblem, type Problem } from '../../model/findings/finding';
import type { GitUrl } from '../../model/git/git-url';
import { keyscanCommand, knownHostName, selectKnownHosts } from '../../model/git/known-hosts';
import { DEFAULT_BRANCH, DEFAULT_TREE, repositoryStackName } from '../../model/git/repo';
import { decodeText } from '../../model/text/yaml-reader';
import type { Checkout } from './checkout';
import { literal } from './code';

export interface RepositoryCode {
  readonly expression: string;
  /** The first argument in `expression`. */
  readonly name: string;
  readonly host?: GitHost;
  readonly create: boolean;
  /** The stack that creates it. */
  readonly stack?: string;
  /** Clusters log in with one token, and not with a key each. */
  readonly hasToken: boolean;
}

export const TOKEN_VARIABLE = 'git_token';

export function needsHostKeys(address: GitUrl): boolean {
  return address.protocol === 'ssh' && isProblem(selectKnownHosts(PUBLISHED_KEYS, address));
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

/** What the user has said about the server. */
export interface HostChoice {
  readonly host?: GitHost;
  /** Its web address, where that is not the name in the clone URL. */
  readonly webHost?: string;
  readonly create: boolean;
  readonly hostKeys: readonly string[];
}

function tokenCode(host: GitHost | undefined): string {
  const token = `SecretValue.fromVariable('${TOKEN_VARIABLE}')`;
  return host?.tokenUser === undefined
    ? `GitCredentials.token(${token})`
    : `GitCredentials.basic('${host.tokenUser}', ${token})`;
}

export function repositoryCode(
  address: GitUrl,
  { host, webHost, create, hostKeys }: HostChoice,
  { prefix, branch, remote }: Checkout,
): RepositoryCode {
  const isPublic = host !== undefined && host === hostAt(address.host);
  // Where Keelson registers keys and knows the server's, each cluster gets a key whatever the URL.
  const hasToken = address.protocol !== 'ssh' && !(isPublic && host.automation && host.knownHosts.length > 0);
  const path = host ? pathOnHost(host, address) : '';
  const name = isPublic ? path : address.url;
  const expression = factoryCall(host?.type ?? 'url', name, [
    webHost !== undefined && `host: ${literal(webHost)}`,
    create && 'create: true',
    branch !== DEFAULT_BRANCH && `branch: ${literal(branch)}`,
    prefix !== '' && remote !== undefined && `path: ${literal(prefix + DEFAULT_TREE)}`,
    hasToken && `credentials: ${tokenCode(host)}`,
    hostKeys.length > 0 && `knownHosts: [\n${hostKeys.map((key) => `    ${literal(key)},\n`).join('')}  ].join('\\n')`,
  ]);
  const place = { create, teams: [], owner: posix.dirname(path), name: posix.basename(path) };
  const stack = host?.automation?.by === 'terraform' ? repositoryStackName(place) : undefined;
  return { name, stack, expression, host, hasToken, create };
}
