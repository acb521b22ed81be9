import type { Finding } from '../model/finding';
import type { ClusterPlan } from '../model/plan';
import { checkAddressClaims } from './address-claims';
import { checkBeforeEngine } from './before-engine';
import { checkCommittable } from './committable';
import { checkPools } from './pools';
import { checkRoutes } from './routes';
import { checkSources } from './sources';
import { checkStorage } from './storage';

const RULES = [
  checkCommittable,
  checkSources,
  checkBeforeEngine,
  checkPools,
  checkAddressClaims,
  checkRoutes,
  checkStorage,
];

export function checkCluster(cluster: ClusterPlan): Finding[] {
  return RULES.flatMap((rule) => rule(cluster));
}
