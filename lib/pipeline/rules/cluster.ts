import { objectsOf, type ClusterContent, type OrderedCluster } from '../../model/cluster/plan';
import type { Finding, Unchecked } from '../../model/findings/finding';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { hiderOf, reworded } from '../../model/secrets/hide';
import { checkAddressClaims } from './address-claims';
import { checkBeforeEngine, checkEarlyUnits } from './before-engine';
import { checkLiteralPasswords } from './literal-passwords';
import { checkObjects } from './objects';
import { checkPools } from './pools';
import { checkPorts } from './ports';
import { checkRoutes } from './routes';
import { checkSecrets } from './secrets';
import { checkSources } from './sources';
import { checkStages } from './stages';
import { checkStorage } from './storage';

const CONTENT_RULES = [
  checkObjects,
  checkSecrets,
  checkLiteralPasswords,
  checkPools,
  checkAddressClaims,
  checkRoutes,
  checkPorts,
  checkStorage,
];
const CONSTRUCT_RULES = [checkSources, checkBeforeEngine, checkEarlyUnits, checkStages];

/** The rules for any cluster, whoever wrote it. */
export function checkContent(cluster: ClusterContent, unchecked: Unchecked[]): Finding[] {
  const findings = CONTENT_RULES.flatMap((rule) => rule(cluster, unchecked));
  if (findings.length === 0) return findings;
  const hide = hiderOf(objectsOf(cluster));
  return findings.map((finding) => reworded(finding, hide));
}

/** The rules for what only constructs can say. */
export function checkConstructs(cluster: OrderedCluster): Finding[] {
  return CONSTRUCT_RULES.flatMap((rule) => rule(cluster));
}

/** Nothing can be said against a name or an address that only the cluster knows. */
export function withoutPlaceholders(findings: readonly Finding[], { units }: ClusterContent): Finding[] {
  if (!units.some(({ substitutes }) => substitutes)) return [...findings];
  return findings.filter(
    ({ code, message, fix }) =>
      !/^(missing-(?!field)|pool-|address-|route-|two-|dangling-|unordered|\w+-order$)/.test(code) ||
      !isPlaceholder(message + fix),
  );
}
