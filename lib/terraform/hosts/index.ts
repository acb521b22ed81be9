/* eslint-disable @typescript-eslint/no-require-imports -- A project installs only the bindings of the host that it uses. */
import { providerPackage } from '../../model/cluster/terraform-packages';
import type { HostedRepo } from '../../model/git/repo';
import { requirePeers } from '../peers';
import type { HostResources } from './host';

export function hostOf({ type }: HostedRepo): HostResources {
  requirePeers(`GitRepo.${type}`, [providerPackage(type)]);
  return (require(`./${type}`) as { resources: HostResources }).resources;
}
