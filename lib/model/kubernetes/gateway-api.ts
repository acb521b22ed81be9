import { gather } from '../collections';
import { groupOf, listAt, textAt, type Manifest } from './manifest';
import { GATEWAY_API, Ref } from './ref';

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
