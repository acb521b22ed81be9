import { hasVariable, objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, lowered, withCause } from '../../model/findings/finding';
import {
  backendsOf,
  certificatesOf,
  classOf,
  isRoute,
  listenersFor,
  parentOf,
} from '../../model/kubernetes/gateway-api';
import type { Lookup } from '../../model/kubernetes/lookup';
import { at, isKind, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import {
  describeObject,
  describeRef,
  ENVOY_GATEWAY_API,
  GATEWAY_API,
  Ref,
  refKey,
  refOf,
} from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { withChartObjects } from '../charts/objects';

const NAME_LABEL = 'kubernetes.io/metadata.name';

function admits(listener: unknown, gateway: Manifest, namespace: string, lookup: Lookup): boolean {
  const rule = at(listener, 'allowedRoutes', 'namespaces');
  const from = textAt(rule, 'from') ?? 'Same';
  if (from !== 'Selector') return from === 'All' || namespace === gateway.metadata.namespace;
  const selector = at(rule, 'selector');
  const known = lookup(Ref.namespace(namespace));
  const keys = [
    ...Object.keys(at(selector, 'matchLabels') ?? {}),
    ...listAt(selector, 'matchExpressions').map((expression) => textAt(expression, 'key')),
  ];
  // Of a namespace made outside Git only the name is known.
  if (!known && keys.some((key) => key !== NAME_LABEL)) return true;
  return selects(selector, { ...known?.metadata.labels, [NAME_LABEL]: namespace });
}

function sharesHostname(listener: unknown, route: Manifest): boolean {
  const covers = (pattern: string, host: string): boolean =>
    pattern === host || isPlaceholder(pattern) || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));
  const own = textAt(listener, 'hostname');
  const wanted = textsAt(route, 'spec', 'hostnames');
  return own === undefined || wanted.length === 0 || wanted.some((host) => covers(own, host) || covers(host, own));
}

/** The listeners that the route is attached to through one parent reference. */
export function attachedListeners(route: Manifest, parent: unknown, lookup: Lookup): unknown[] {
  const gateway = lookup(parentOf(parent, route));
  const isOpen = (listener: unknown): boolean =>
    gateway !== undefined &&
    admits(listener, gateway, route.metadata.namespace ?? '', lookup) &&
    sharesHostname(listener, route);
  return listenersFor(parent, gateway).filter(isOpen);
}

function refusedBackends(route: PlannedObject, lookup: Lookup): Finding[] {
  const { manifest } = route;
  const isOnEnvoy = (parent: unknown): boolean =>
    textAt(classOf(lookup(parentOf(parent, manifest)), lookup), 'spec', 'controllerName')?.startsWith(
      ENVOY_GATEWAY_API,
    ) === true;
  return backendsOf(manifest)
    .filter(
      (ref) =>
        at(lookup(ref), 'spec', 'type') === 'ExternalName' && listAt(manifest, 'spec', 'parentRefs').some(isOnEnvoy),
    )
    .map((ref) => {
      const message = `${describeObject(manifest)} sends traffic to ${describeRef(ref)}, which is an ExternalName. Envoy Gateway refuses that, and answers with an error.`;
      return error(
        'route-rejected',
        route,
        message,
        "Use a Service without a selector, and an EndpointSlice with the host's address.",
      );
    });
}

function checkParent(route: PlannedObject, parent: unknown, lookup: Lookup): Finding[] {
  const gateway = lookup(parentOf(parent, route.manifest));
  if (gateway?.kind !== 'Gateway') return [];
  const fail = (cause: string, fix: string): Finding[] => {
    const message = `${describeObject(gateway)} would ignore ${describeObject(route.manifest)}: ${cause}.`;
    return [error('route-rejected', route, message, fix)];
  };
  const [all, named] = [listAt(gateway, 'spec', 'listeners'), listenersFor(parent, gateway)];
  const describe = (listeners: unknown[]): string =>
    listeners.map((listener) => `"${textAt(listener, 'name') ?? ''}"`).join(', ');
  if (named.length === 0) return fail('no listener has that sectionName and port', `Choose from ${describe(all)}.`);
  const { namespace = '' } = route.manifest.metadata;
  const open = named.filter((listener) => admits(listener, gateway, namespace, lookup));
  if (open.length === 0) {
    const cause = `listener ${describe(named)} does not admit routes from "${namespace}"`;
    return fail(cause, `Add the namespace to the listener's allowedRoutes; on an EnvoyGateway, to "routeNamespaces".`);
  }
  if (open.some((listener) => sharesHostname(listener, route.manifest))) return [];
  return fail(`none of its hostnames fits listener ${describe(open)}`, "Use a hostname that the listener's covers.");
}

/** Each reference counts alone, so a route with a stale one still serves through the others. */
function checkParents(route: PlannedObject, lookup: Lookup, cluster: AnyCluster): Finding[] {
  const parents = listAt(route.manifest, 'spec', 'parentRefs');
  const findings = gather(parents, (parent) =>
    hasVariable(cluster, route.manifest.metadata.namespace, JSON.stringify(parent))
      ? []
      : checkParent(route, parent, lookup),
  );
  if (findings.length === 0 || !cluster.isOpenWorld) return findings;
  const isServed = parents.some((parent) => attachedListeners(route.manifest, parent, lookup).length > 0);
  return isServed ? findings.map((finding) => lowered(finding, 'another of its parentRefs does fit')) : findings;
}

function isGranted(from: Manifest, to: Ref, grants: readonly Manifest[]): boolean {
  const allowsSource = (entry: unknown): boolean =>
    at(entry, 'kind') === from.kind && at(entry, 'namespace') === from.metadata.namespace;
  const allowsTarget = (entry: unknown): boolean =>
    at(entry, 'kind') === to.kind &&
    (textAt(entry, 'group') ?? '') === to.group &&
    (at(entry, 'name') ?? to.name) === to.name;
  return grants.some(
    (grant) =>
      grant.metadata.namespace === to.namespace &&
      listAt(grant, 'spec', 'from').some(allowsSource) &&
      listAt(grant, 'spec', 'to').some(allowsTarget),
  );
}

/** Routes that apply cleanly and then serve nothing. */
export function checkRoutes(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const consulted = objects.filter(({ manifest }) =>
    ['Gateway', 'GatewayClass', 'Namespace', 'ReferenceGrant', 'Service'].includes(manifest.kind),
  );
  const byKey = new Map(consulted.map(({ manifest }) => [refKey(refOf(manifest)), manifest]));
  // If two units write one Namespace, which has a finding of its own, the labels of either may be there.
  for (const { manifest } of consulted.filter((object) => object.manifest.kind === 'Namespace')) {
    const key = refKey(refOf(manifest));
    const labels = { ...manifest.metadata.labels, ...byKey.get(key)?.metadata.labels };
    byKey.set(key, { ...manifest, metadata: { ...manifest.metadata, labels } });
  }
  const lookup: Lookup = (ref) => byKey.get(refKey(ref));
  const ofNeighbours = objectsOf(
    withChartObjects({ ...cluster, units: (isRepository(cluster) && cluster.neighbours) || [] }),
  );
  const grants = [...consulted, ...ofNeighbours]
    .map(({ manifest }) => manifest)
    .filter((manifest) => isKind(manifest, GATEWAY_API, 'ReferenceGrant'));
  const grantedOutsideGit = (to: Ref): boolean =>
    cluster.existing.some(({ kind, namespace }) => kind === 'ReferenceGrant' && namespace === to.namespace);
  const checkGrants = (object: PlannedObject, targets: readonly Ref[]): Finding[] =>
    targets
      .filter((to) => to.namespace !== object.manifest.metadata.namespace)
      .filter((to) => !hasVariable(cluster, refKey(to), object.manifest.metadata.namespace))
      .filter((to) => !isGranted(object.manifest, to, grants) && !grantedOutsideGit(to))
      .map((to) => {
        const message = `${describeObject(object.manifest)} refers to ${describeRef(to)} in another namespace, which no ReferenceGrant allows.`;
        const fix = `Add a ReferenceGrant in "${to.namespace ?? ''}", or put both in one namespace.`;
        return withCause(error('missing-grant', object, message, fix), refKey(to));
      });

  return gather(objects, (object) => {
    const { manifest } = object;
    if (isKind(manifest, GATEWAY_API, 'Gateway')) return checkGrants(object, certificatesOf(manifest));
    if (!isRoute(manifest)) return [];
    return [
      ...checkParents(object, lookup, cluster),
      ...checkGrants(object, backendsOf(manifest)),
      ...refusedBackends(object, lookup),
    ];
  });
}
