import type { Finding } from '../model/finding';
import type { OrderedCluster } from '../model/plan';
import { checkAddressClaims } from './address-claims';
import { checkBeforeEngine, checkEarlyUnits } from './before-engine';
import { checkCommittable } from './committable';
import { checkPools } from './pools';
import { checkRoutes } from './routes';
import { checkSecrets } from './secrets';
import { checkSources } from './sources';
import { checkStorage } from './storage';

const RULES = [
  checkCommittable,
  checkSecrets,
  checkSources,
  checkBeforeEngine,
  checkEarlyUnits,
  checkPools,
  checkAddressClaims,
  checkRoutes,
  checkStorage,
];

export function checkCluster(cluster: OrderedCluster): Finding[] {
  return RULES.flatMap((rule) => rule(cluster));
}
