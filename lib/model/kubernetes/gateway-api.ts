import { gather } from '../collections';
import type { Lookup } from './lookup';
import { at, groupOf, listAt, type Manifest, textAt } from './manifest';
import { ENVOY_GATEWAY_API, GATEWAY_API, Ref } from './ref';

export function isRoute(manifest: Manifest): boolean {
  return manifest.kind.endsWith('Route') && groupOf(manifest) === GATEWAY_API;
}

/** A Gateway API reference with the API's defaults filled in. */
function target(reference: unknown, from: Manifest, group: string, kind: string): Ref {
  return Ref.object(
    textAt(reference, 'group') ?? group,
    textAt(reference, 'kind') ?? kind,
    textAt(reference, 'namespace') ?? from.metadata.namespace,
    textAt(reference, 'name') ?? '',
  );
}

export function parentOf(reference: unknown, route: Manifest): Ref {
  return target(reference, route, GATEWAY_API, 'Gateway');
}

export function backendReferences(route: Manifest): unknown[] {
  return gather(listAt(route, 'spec', 'rules'), (rule) => listAt(rule, 'backendRefs'));
}

export function backendsOf(route: Manifest): Ref[] {
  return backendReferences(route).map((reference) => target(reference, route, '', 'Service'));
}

export function certificatesOf(gateway: Manifest): Ref[] {
  return listAt(gateway, 'spec', 'listeners')
    .flatMap((listener) => listAt(listener, 'tls', 'certificateRefs'))
    .map((reference) => target(reference, gateway, '', 'Secret'));
}

export function classOf(gateway: Manifest | undefined, lookup: Lookup): Manifest | undefined {
  return lookup(Ref.gatewayClass(textAt(gateway, 'spec', 'gatewayClassName') ?? ''));
}

/** The EnvoyProxy that shapes a Gateway's Service: its own, or else its class's. */
export function proxyOf(gateway: Manifest, lookup: Lookup): Manifest | undefined {
  const reference =
    at(gateway, 'spec', 'infrastructure', 'parametersRef') ?? at(classOf(gateway, lookup), 'spec', 'parametersRef');
  const namespace = textAt(reference, 'namespace') ?? gateway.metadata.namespace;
  return lookup(Ref.object(ENVOY_GATEWAY_API, 'EnvoyProxy', namespace, textAt(reference, 'name') ?? ''));
}

/** The listeners that a route's parent reference names. */
export function listenersFor(parent: unknown, gateway: Manifest | undefined): unknown[] {
  const [section, port] = [textAt(parent, 'sectionName'), at(parent, 'port')];
  return listAt(gateway, 'spec', 'listeners').filter(
    (listener) =>
      (section === undefined || at(listener, 'name') === section) &&
      (port === undefined || at(listener, 'port') === port),
  );
}
