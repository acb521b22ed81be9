import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, lowered, withCause } from '../../model/findings/finding';
import { backendReferences, parentOf } from '../../model/kubernetes/gateway-api';
import { type Lookup, lookupIn } from '../../model/kubernetes/lookup';
import { at, isKind, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import {
  CERT_MANAGER_API,
  describeObject,
  describeRef,
  GATEWAY_API,
  type Ref,
  refKey,
} from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { attachedListeners } from './routes';

// Routes that a gateway with TLS would serve unencrypted, or with a certificate for other names.

interface Attachment {
  readonly route: PlannedObject;
  readonly parent: unknown;
  readonly gateway: Ref;
  readonly listeners: readonly unknown[];
}

function attachmentsOf(route: PlannedObject, lookup: Lookup): Attachment[] {
  return listAt(route.manifest, 'spec', 'parentRefs').map((parent) => ({
    route,
    parent,
    gateway: parentOf(parent, route.manifest),
    listeners: attachedListeners(route.manifest, parent, lookup),
  }));
}

const redirectsAll = ({ spec }: Manifest): boolean =>
  listAt(spec, 'hostnames').length === 0 &&
  listAt(spec, 'rules').some((rule) =>
    listAt(rule, 'filters').some((filter) => at(filter, 'requestRedirect', 'scheme') === 'https'),
  );

/** A route with a host name comes before a redirect without one. Naming the listener says that this is meant. */
function bypasses({ route, parent, gateway, listeners }: Attachment, redirected: ReadonlySet<unknown>): Finding[] {
  const { manifest } = route;
  const secure = listeners.find((listener) => at(listener, 'protocol') === 'HTTPS');
  const isNamed = (at(parent, 'sectionName') ?? at(parent, 'port')) !== undefined;
  if (isNamed || !secure || backendReferences(manifest).length === 0 || !listeners.some((one) => redirected.has(one)))
    return [];
  const message = `${describeObject(manifest)} also attaches to the HTTP listener of ${describeRef(gateway)}, where it can come before the redirect to HTTPS.`;
  const fix = `Add "sectionName: ${textAt(secure, 'name') ?? ''}" to its parentRef.`;
  return [withCause(error('plain-http', route, message, fix), refKey(gateway))];
}

function uncertified({ route, gateway, listeners }: Attachment, certificates: readonly Manifest[]): Finding[] {
  const issued = listeners
    .flatMap((listener) => listAt(listener, 'tls', 'certificateRefs'))
    .map((secret) =>
      certificates.find(
        ({ metadata, spec }) =>
          at(spec, 'secretName') === at(secret, 'name') &&
          metadata.namespace === (at(secret, 'namespace') ?? gateway.namespace),
      ),
    );
  const names = issued.flatMap((certificate) => textsAt(certificate, 'spec', 'dnsNames'));
  if (names.length === 0 || issued.includes(undefined) || names.some(isPlaceholder)) return [];
  // A listener with a host name serves only the route's names below it.
  const isServed = (host: string): boolean =>
    listeners.some((one) => at(one, 'tls') && host.endsWith(textAt(one, 'hostname')?.replace('*', '') ?? ''));
  return textsAt(route.manifest, 'spec', 'hostnames')
    .filter(
      (host) =>
        !isPlaceholder(host) && isServed(host) && !names.includes(host) && !names.includes(host.replace(/^[^.]+/, '*')),
    )
    .map((host) => {
      const message = `${describeObject(route.manifest)} serves ${host}, but the certificate of ${describeRef(gateway)} is not for that name.`;
      return error(
        'certificate-names',
        route,
        message,
        `Add it to the Certificate's dnsNames; on an EnvoyGateway, to "tls.hostnames".`,
      );
    });
}

export function checkHttps(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const routes = objects.filter(({ manifest }) => isKind(manifest, GATEWAY_API, 'HTTPRoute'));
  if (routes.length === 0) return [];
  const manifests = objects.map(({ manifest }) => manifest);
  const lookup = lookupIn(manifests.filter(({ kind }) => kind === 'Gateway' || kind === 'Namespace'));
  const certificates = manifests.filter((manifest) => isKind(manifest, CERT_MANAGER_API, 'Certificate'));
  const attachments = gather(routes, (route) => attachmentsOf(route, lookup));
  const redirected = new Set(
    attachments.flatMap(({ route, listeners }) => (redirectsAll(route.manifest) ? listeners : [])),
  );
  return gather(attachments, (one) =>
    [...bypasses(one, redirected), ...uncertified(one, certificates)].map((finding) =>
      cluster.isOpenWorld
        ? withCause(
            lowered(finding, 'a proxy in front of the gateway may see to HTTPS'),
            finding.code === 'plain-http' ? '' : refKey(one.gateway),
          )
        : finding,
    ),
  );
}
