import type { PlannedObject } from '../../model/cluster/spec';
import type { RepositoryCluster } from '../../model/cluster/stages';
import type { Finding, Unchecked } from '../../model/findings/finding';
import { conventionalReferences, middlewareReadings } from '../../model/kubernetes/conventional-references';
import { Ref } from '../../model/kubernetes/ref';
import type { Reference } from '../../model/kubernetes/references';
import { objectNeeds } from '../order/needs';
import { mayMakeSecret } from '../order/operator-products';
import { podSpecOf } from '../order/pod-needs';
import { Providers } from '../order/providers';
import { hasOpenGaps } from './gaps';
import { needOf, referenceNeeds } from './references';
import { slipIn } from './slips';
import { warnOfUnmet } from './unmet-needs';

// References that are not certain to be needs, or that can be read in several ways.

/** Only the name of its field shows such a reference, so it counts only if it misses an object narrowly. */
function narrowMisses(object: PlannedObject, providers: Providers): Reference[] {
  const { manifest } = object;
  const isKnown = ({ kind, name }: Ref): boolean =>
    [...objectNeeds(object), ...referenceNeeds(object)].some(({ ref }) => ref.kind === kind && ref.name === name);
  return (podSpecOf(manifest) ? [] : conventionalReferences(manifest)).filter(
    ({ ref }) =>
      !providers.has(ref) &&
      !providers.has({ ...ref, namespace: undefined }) &&
      slipIn(ref, providers) !== undefined &&
      !mayMakeSecret(manifest, ref) &&
      !isKnown(ref),
  );
}

function missingMiddlewares({ manifest }: PlannedObject, providers: Providers): Reference[] {
  // Traefik turns each dot into a hyphen, and had another API group before.
  const joined = ({ namespace = '', name = '' }: Ref): string => `${namespace}-${name}`.replaceAll('.', '-');
  const exists = ({ ref }: Reference): boolean =>
    providers.all.some((one) => one.ref.kind === ref.kind && joined(one.ref) === joined(ref));
  const isInKnownNamespace = ({ ref: { namespace = '' } }: Reference): boolean =>
    namespace === manifest.metadata.namespace || providers.has(Ref.namespace(namespace));
  return middlewareReadings(manifest).flatMap((readings) =>
    readings.some(exists) ? [] : (readings.findLast(isInKnownNamespace) ?? []),
  );
}

export function checkNearMisses(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  if (!cluster.isOpenWorld) return [];
  const providers = new Providers(cluster);
  const unmet = cluster.units
    .flatMap((unit) => (hasOpenGaps(unit) || unit.isSuspended ? [] : unit.objects))
    .flatMap((object) =>
      [...narrowMisses(object, providers), ...missingMiddlewares(object, providers)].map((one) => needOf(object, one)),
    );
  return warnOfUnmet(unmet, cluster, providers, unchecked);
}
