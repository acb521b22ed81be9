import type { EngineDriver } from '../../model/cluster/driver';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { Review } from '../../model/cluster/result';
import {
  type AnyCluster,
  isRepository,
  type PlacedCluster,
  type RepositoryCluster,
  type ResolvedUnit,
} from '../../model/cluster/stages';
import { gather, uniqueBy } from '../../model/collections';
import { rowOf } from '../../model/findings/codes';
import { type Finding, linked, lowered, type Unchecked } from '../../model/findings/finding';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { hiderOf, reworded } from '../../model/secrets/hide';
import { withoutLogins } from '../../model/secrets/text';
import { withChartObjects } from '../charts/objects';
import { unreadSources } from '../order/unread';
import { checkAddressClaims } from './address-claims';
import { checkAnnouncements } from './announcements';
import { checkBeforeEngine, checkEarlyUnits } from './before-engine';
import { checkContainers } from './containers';
import { checkCopiedFolders } from './copied-folders';
import { checkDeclaredOrder } from './declared-order';
import { checkDottedValues } from './dotted-values';
import { checkEmbeddedFiles } from './embedded-files';
import { checkEngineObjects } from './engine-objects';
import { checkHooks } from './hooks';
import { checkHttps } from './https';
import { checkIdleSettings } from './idle-settings';
import { checkLimitRanges } from './limit-ranges';
import { checkLiteralPasswords } from './literal-passwords';
import { checkNearMisses } from './near-misses';
import { checkNodePorts } from './node-ports';
import { checkObjects } from './objects';
import { checkOwners } from './owners';
import { checkPodSecurity, checkPodSecurityLevels } from './pod-security';
import { checkPools } from './pools';
import { checkPorts } from './ports';
import { checkPostRenderers } from './post-renderers';
import { unusedProtections } from './protections';
import { checkProbes } from './probes';
import { checkReferences } from './references';
import { checkReleases } from './releases';
import { checkRemadeData } from './remade-data';
import { checkRoutes } from './routes';
import { checkSecrets } from './secrets';
import { checkServiceAddresses } from './service-addresses';
import { checkSharedCertificates } from './shared-certificates';
import { checkChartReferences, checkSources } from './sources';
import { checkStages } from './stages';
import { checkStorage } from './storage';
import { unknownCodes, unsuppressed } from './suppress';
import { checkTenantNeighbours, checkTenants } from './tenants';
import { checkTwoWriters } from './two-writers';
import { checkUnmetNeeds } from './unmet-needs';
import { checkUnreadAddresses } from './unread-addresses';
import { checkWaves } from './waves';

// The one place where rules run, for code and for repositories alike.

/** A rule adds to `unchecked` what it could not judge. */
type Rule<Cluster> = (cluster: Cluster, unchecked: Unchecked[]) => Finding[];

/** An object that two units apply exists once, and so cannot clash with itself. */
function eachObjectOnce(rule: Rule<AnyCluster>): Rule<AnyCluster> {
  return (cluster, unchecked) => {
    if (!isRepository(cluster)) return rule(cluster, unchecked);
    const firsts = new Set(uniqueBy(objectsOf(cluster), ({ manifest }) => refKey(refOf(manifest))));
    const units = cluster.units.map((unit) => ({ ...unit, objects: unit.objects.filter((one) => firsts.has(one)) }));
    return rule({ ...cluster, units }, unchecked);
  };
}

/** These read the objects inside charts like any others. */
const FOR_ALL_OBJECTS: readonly Rule<AnyCluster>[] = [
  checkObjects,
  eachObjectOnce(checkPools),
  checkAnnouncements,
  eachObjectOnce(checkAddressClaims),
  checkRoutes,
  checkHttps,
  checkSharedCertificates,
  checkPorts,
  checkContainers,
  checkProbes,
  checkServiceAddresses,
  eachObjectOnce(checkNodePorts),
  checkPodSecurity,
  checkPodSecurityLevels,
  checkLimitRanges,
  checkStorage,
  checkReferences,
  checkUnreadAddresses,
];
/** These are about what is in Git, or read a release as a whole. */
const FOR_ANY: readonly Rule<AnyCluster>[] = [
  checkSecrets,
  checkLiteralPasswords,
  checkOwners,
  checkHooks,
  checkReleases,
  checkPostRenderers,
  checkDottedValues,
  checkChartReferences,
  checkWaves,
  checkTwoWriters,
  checkEmbeddedFiles,
  checkIdleSettings,
  checkTenantNeighbours,
];
const FOR_CODE: readonly Rule<PlacedCluster>[] = [
  checkSources,
  checkCopiedFolders,
  checkBeforeEngine,
  checkEarlyUnits,
  checkStages,
  checkTenants,
  unusedProtections,
];
/** Synth infers the order. A repository declares it, so there the order is checked against the needs. */
const FOR_REPOSITORIES: readonly Rule<RepositoryCluster>[] = [
  checkDeclaredOrder,
  checkUnmetNeeds,
  checkNearMisses,
  checkRemadeData,
];

function withDoubts(finding: Finding, cluster: RepositoryCluster): Finding {
  const ofUnit = cluster.units.find(({ origin, doubt }) => doubt && origin.path === finding.path)?.doubt;
  const doubt = ofUnit ?? (cluster.isOpenWorld ? rowOf(finding.code)?.doubt : undefined);
  // The units that are in doubt for one reason often go wrong in one way.
  if (ofUnit !== undefined && finding.code === 'no-decryption')
    return linked(lowered(finding, ofUnit), finding.code, ofUnit);
  return doubt === undefined ? finding : lowered(finding, doubt);
}

/** `earlier` are the findings of the steps before. `engineUnit` holds the objects that the engine has rendered. */
export function runRules(
  cluster: PlacedCluster | RepositoryCluster,
  earlier: readonly Finding[],
  drivers: readonly EngineDriver[],
  engineUnit?: ResolvedUnit,
): Review {
  const unchecked: Unchecked[] = [];
  const whole = engineUnit ? { ...cluster, units: [engineUnit, ...cluster.units] } : cluster;
  const opened = withChartObjects(whole);
  const found = [
    ...earlier,
    ...(cluster.source === 'code'
      ? FOR_CODE.flatMap((rule) => rule(cluster, unchecked))
      : FOR_REPOSITORIES.flatMap((rule) => rule(cluster, unchecked))),
    ...FOR_ALL_OBJECTS.flatMap((rule) => rule(opened, unchecked)),
    ...FOR_ANY.flatMap((rule) => rule(whole, unchecked)),
    ...checkEngineObjects(whole, drivers, unchecked),
  ].map((finding) => (cluster.source === 'code' ? finding : withDoubts(finding, cluster)));
  const findings = unsuppressed([...found, ...unknownCodes(cluster, found)], [cluster]);
  // An engine may have substituted the data of a Secret into anything.
  const objects = objectsOf(whole);
  const hide = findings.length > 0 || cluster.source === 'repository' ? hiderOf(objects) : withoutLogins;
  return {
    findings: findings.map((finding) => reworded(finding, hide)),
    unchecked: [...unchecked, ...gather<ResolvedUnit, Unchecked>(cluster.units, unreadSources)].map(
      ({ what, why }) => ({ what: hide(what), why: hide(why) }),
    ),
    objects: releasesOf(cluster).reduce((sum, { render }) => sum + (render?.objects.length ?? 0), objects.length),
  };
}
