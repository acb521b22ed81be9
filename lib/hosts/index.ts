import { github } from './github';
import { gitlab } from './gitlab';
import type { GitHost } from './host';

export const HOSTS: readonly GitHost[] = [github, gitlab];

/** The host whose public service has this domain. */
export function hostAt(domain: string): GitHost | undefined {
  return HOSTS.find((host) => host.domain === domain);
}

/** For any server, going by its name. Most that have no telling name read GitHub's workflows. */
export function likelyHostOf(url: string): GitHost {
  const server = url.toLowerCase().replace(/^\w+:\/\/|[/:].*/g, '');
  return HOSTS.find(({ type }) => server.includes(type)) ?? github;
}
