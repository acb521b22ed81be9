/* eslint-disable @typescript-eslint/no-require-imports -- A project installs only the bindings of the host that it uses. */
import { providerPackage } from '../../model/cluster/terraform-packages';
import type { HostedRepo } from '../../model/git/repo';
import { requirePeers } from '../peers';
import type { GitHost } from './host';

export function hostOf({ type }: HostedRepo): GitHost {
  requirePeers(`GitRepo.${type}`, [providerPackage(type)]);
  if (type === 'github') return (require('./github') as { github: GitHost }).github;
  return (require('./gitlab') as { gitlab: GitHost }).gitlab;
}
