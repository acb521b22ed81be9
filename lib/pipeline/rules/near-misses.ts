import { releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryCluster } from '../../model/cluster/stages';
import { type Finding, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { conventionalReferences } from '../../model/kubernetes/conventional-references';
import {
  isMiddleware,
  MIDDLEWARES_FIELD,
  middlewaresOf,
  middlewaresWithoutProvider,
  nameInTraefik,
} from '../../model/kubernetes/middlewares';
import { textAt } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, Ref } from '../../model/kubernetes/ref';
import type { Reference } from '../../model/kubernetes/references';
import { isMisspelt } from '../../model/text/misspelt';
import { aboutField } from '../charts/objects';
import { objectNeeds } from '../order/needs';
import { mayMakeSecret } from '../order/operator-products';
import { podSpecOf } from '../order/pod-needs';
import { Providers } from '../order/providers';
import { unitsWithSureNeeds } from './gaps';
import { needOf, referenceNeeds } from './references';
import { slipIn } from './slips';
import { warnOfUnmet } from './unmet-needs';
import { unreadCharts } from './unread-charts';

// References that are not certain to be needs, or that can be read in several ways.

/** Kubernetes creates these ClusterRoles, and Authentik those middlewares. */
const BUILTIN_ROLE = /^(admin|edit|view|cluster-admin|system:.*)$/;
const OF_OUTPOST = '-ak-outpost-';

/** Only the name of its field shows such a reference, so it counts only if it misses an object narrowly. */
function narrowMisses(object: PlannedObject, providers: Providers, releases: readonly Release[]): Reference[] {
  const { manifest } = object;
  const isKnown = ({ kind, name }: Ref): boolean =>
    [...objectNeeds(object), ...referenceNeeds(object)].some(({ ref }) => ref.kind === kind && ref.name === name);
  const mayExist = ({ kind, name = '' }: Ref): boolean =>
    (kind === 'ClusterRole' && BUILTIN_ROLE.test(name)) ||
    releases.some((release) => !release.listsAll && name === release.name);
  return (podSpecOf(manifest) ? [] : conventionalReferences(manifest)).filter(
    ({ ref }) =>
      !providers.has(ref) &&
      !providers.has({ ...ref, namespace: undefined }) &&
      slipIn(ref, providers) !== undefined &&
      !mayExist(ref) &&
      !mayMakeSecret(manifest, ref) &&
      !isKnown(ref),
  );
}

/** A hyphen joins the namespace and the name, and both may have hyphens too. The longest known namespace counts. */
function likeliestReading(joined: string, home: string | undefined, providers: Providers): Ref {
  const words = joined.split('-');
  const reading = (length: number): Ref =>
    Ref.object('traefik.io', 'Middleware', words.slice(0, length).join('-'), words.slice(length).join('-'));
  const isKnown = ({ namespace = '' }: Ref): boolean => namespace === home || providers.has(Ref.namespace(namespace));
  return (
    words
      .slice(1)
      .map((_, index) => reading(index + 1))
      .findLast(isKnown) ?? reading(1)
  );
}

function lackingProvider(object: PlannedObject, middlewares: readonly Ref[]): Finding[] {
  const { metadata, spec } = object.manifest;
  if (/nginx|cilium|haproxy/.test(textAt(spec, 'ingressClassName') ?? '')) return [];
  return middlewaresWithoutProvider(object.manifest).map((name) => {
    const alike = middlewares.filter((one) => [one.name, nameInTraefik(one)].includes(name));
    const meant = alike.length === 1 ? alike[0] : alike.find(({ namespace }) => namespace === metadata.namespace);
    const message = `${describeObject(object.manifest)} names the middleware "${name}" without its provider. Traefik does not find it, and turns the route off.`;
    const fix = `Write "${meant ? nameInTraefik(meant) : 'NAMESPACE-NAME'}@kubernetescrd".`;
    return withCause(warning('missing-reference', aboutField(object, MIDDLEWARES_FIELD), message, fix), 'provider');
  });
}

export function checkNearMisses(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  if (!cluster.isOpenWorld) return [];
  const [providers, releases] = [new Providers(cluster), releasesOf(cluster)];
  const objects = unitsWithSureNeeds(cluster).flatMap((unit) => unit.objects);
  const unmet = objects.flatMap((object) =>
    narrowMisses(object, providers, releases).map((one) => needOf(object, one)),
  );
  const middlewares = providers.all.flatMap(({ ref }) => (isMiddleware(ref) ? ref : []));
  const misnamed = objects.flatMap((object) =>
    middlewaresOf(object.manifest).flatMap((joined) => {
      if (joined.includes(OF_OUTPOST) || middlewares.some((one) => nameInTraefik(one) === joined)) return [];
      const meant = middlewares.find((one) => one.name === joined || isMisspelt(joined, nameInTraefik(one)));
      const ref = likeliestReading(joined, object.manifest.metadata.namespace, providers);
      if (!meant || unreadCharts(releases, ref).length > 0) {
        if (ref.name) unmet.push(needOf(object, { ref, keys: MIDDLEWARES_FIELD }));
        return [];
      }
      const message = `${describeObject(object.manifest)} names the middleware "${joined}", which Traefik does not know.`;
      const fix = `For ${describeRef(meant)}, write "${nameInTraefik(meant)}@kubernetescrd".`;
      return withCause(warning('missing-reference', aboutField(object, MIDDLEWARES_FIELD), message, fix), joined);
    }),
  );
  return [
    ...misnamed,
    ...objects.flatMap((object) => lackingProvider(object, middlewares)),
    ...warnOfUnmet(unmet, cluster, providers, unchecked),
  ];
}
