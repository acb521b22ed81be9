/* eslint-disable @typescript-eslint/no-require-imports -- A project installs only the bindings of the host that it uses. */
import { providerPackage } from '../../model/cluster/terraform-packages';
import type { HostedRepo } from '../../model/git/repo';
import { requirePeers } from '../peers';
import type * as GitHub from './github';
import type * as GitLab from './gitlab';
import type { HostResources } from './host';

export function hostOf({ type }: HostedRepo): HostResources {
  requirePeers(`GitRepo.${type}`, [providerPackage(type)]);
  return (type === 'github' ? (require('./github') as typeof GitHub) : (require('./gitlab') as typeof GitLab))
    .resources;
}
