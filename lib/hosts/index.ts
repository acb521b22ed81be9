import type { GitUrl } from '../model/git/git-url';
import type { RepoPlan } from '../model/git/repo';
import { azureDevOps } from './azure-devops';
import { bitbucket } from './bitbucket';
import { forgejo } from './forgejo';
import { gitea } from './gitea';
import { github } from './github';
import { gitlab } from './gitlab';
import type { GitHost } from './host';

export const HOSTS: readonly GitHost[] = [github, gitlab, gitea, forgejo, bitbucket, azureDevOps];

export const PUBLISHED_KEYS = HOSTS.flatMap(({ knownHosts }) => knownHosts).join('\n');

/** The host whose public service has this domain. */
export function hostAt(domain: string): GitHost | undefined {
  return HOSTS.find((host) => host.domain === domain || host.aliases?.test(domain));
}

/** For any server, going by its name. Most that have no telling name read GitHub's workflows. */
export function likelyHostOf(url: string): GitHost {
  const server = url.toLowerCase().replace(/^(\w+:\/\/)?([^@/]*@)?|[/:].*/g, '');
  return hostAt(server) ?? HOSTS.find(({ type }) => server.includes(type)) ?? github;
}

/** Undefined for a repository that was given by its URL alone. */
export function hostOfRepo({ hosted, atHost = hosted }: RepoPlan): GitHost | undefined {
  return HOSTS.find(({ type }) => type === atHost?.type);
}

/** The path by which the host's factory names the repository. */
export function pathOnHost(host: GitHost, { url }: GitUrl): string {
  const address = new URL(url.replace(/\.git$/, ''));
  return host.pathIn?.(address) ?? address.pathname.slice(1);
}

/** A sentence that ends where the key follows. */
export function howToRegister(repo: RepoPlan): string {
  const [host, { hosted, atHost = hosted, credentials, url }] = [hostOfRepo(repo), repo];
  const access = credentials?.type !== 'basic' && credentials?.write ? 'write' : 'read';
  return host && atHost
    ? `Add this key, with ${access} access, ${host.keyPlace(atHost)}:`
    : `Give this key ${access} access to ${url}:`;
}
