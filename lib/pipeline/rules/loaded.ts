import { objectsOf, type ClusterContent } from '../../model/cluster/plan';
import { lowered, type Finding, type Unchecked } from '../../model/findings/finding';
import { hiderOf, reworded } from '../../model/secrets/hide';
import { settleScopes } from '../order/scope';
import { unmetNeeds } from '../order/unmet';
import { unreadSources } from '../order/unread';
import { checkContent, withoutPlaceholders } from './cluster';
import { checkDeclaredOrder, wavesWait } from './declared-order';
import { checkLateProviders } from './late-providers';
import { checkUnmetInOpenWorld, UNCERTAIN_IN_OPEN_WORLD } from './open-world';
import { checkOwners } from './owners';
import { timelineOf } from './timeline';

/** A cluster of an existing repository. It has the rules of synth, but its order is declared and not inferred. */
export function checkLoaded(loaded: ClusterContent, unchecked: Unchecked[]): Finding[] {
  const findings: Finding[] = [];
  const cluster = settleScopes(loaded, findings);
  const waits = wavesWait(cluster);
  const actual = timelineOf(cluster, waits);
  const declared = checkDeclaredOrder(cluster, actual, waits);
  findings.push(
    ...declared,
    // On a cycle, everything comes after everything else.
    ...(declared.some(({ code }) => code === 'cycle')
      ? []
      : checkLateProviders(cluster, timelineOf(cluster, true), actual)),
    ...(cluster.isOpenWorld ? checkUnmetInOpenWorld(cluster) : unmetNeeds(cluster).map(({ finding }) => finding)),
    ...checkContent(cluster, unchecked),
    ...checkOwners(
      cluster,
      cluster.units.flatMap(({ secrets }) => secrets),
    ),
  );
  // Flux may have substituted the data of a Secret into anything.
  const hide = hiderOf(objectsOf(cluster));
  unchecked.push(
    ...cluster.units.flatMap(unreadSources).map(({ what, why }) => ({ what: hide(what), why: hide(why) })),
  );
  const approximate = new Set(cluster.units.filter(({ sync }) => sync?.isApproximate).map(({ origin }) => origin.path));
  const isUncertain = ({ code, path = '' }: Finding): boolean =>
    approximate.has(path) || (cluster.isOpenWorld === true && UNCERTAIN_IN_OPEN_WORLD.has(code));
  return withoutPlaceholders(findings, cluster).map((finding) =>
    reworded(isUncertain(finding) ? lowered(finding, 'a guess') : finding, hide),
  );
}
