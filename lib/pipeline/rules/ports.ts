import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, Release } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { backendReferences, backendsOf, isRoute } from '../../model/kubernetes/gateway-api';
import { ingressBackends } from '../../model/kubernetes/ingress';
import { at, isKind, listAt, type Manifest, textAt, valueAt } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, type Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { customReferences } from '../../model/kubernetes/references';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isFromOthersChart } from '../charts/objects';
import { ServiceTargets } from './service-targets';

function portsWanted(manifest: Manifest): { service: Ref; port: unknown }[] {
  if (manifest.kind === 'IngressRoute' && manifest.apiVersion.startsWith('traefik.'))
    return customReferences(manifest)
      .filter(({ ref }) => ref.kind === 'Service')
      .map(({ ref, keys }) => ({ service: ref, port: valueAt(manifest, [...keys.slice(0, -1), 'port']) }))
      .filter(({ port }) => !isPlaceholder(textAt(port) ?? ''));
  const redirects = Object.keys(manifest.metadata.annotations ?? {}).some((key) =>
    /\/(permanent|temporal)-redirect$/.test(key),
  );
  if (!isRoute(manifest)) return redirects ? [] : ingressBackends(manifest);
  const references = backendReferences(manifest);
  return backendsOf(manifest).map((service, index) => ({ service, port: at(references[index], 'port') }));
}

/** ingress-nginx also finds a port by its target. */
function takesTargetPort({ kind, spec, metadata }: Manifest, cluster: AnyCluster): boolean {
  const name = textAt(spec, 'ingressClassName') ?? metadata.annotations?.['kubernetes.io/ingress.class'];
  const hasClass = ({ chart, values }: Release): boolean =>
    chart.name === 'ingress-nginx' && textAt(values, 'controller', 'ingressClassResource', 'name') === name;
  return kind === 'Ingress' && name !== undefined && (name.includes('nginx') || releasesOf(cluster).some(hasClass));
}

function missingPorts(object: PlannedObject, services: ReadonlyMap<string, Manifest>, cluster: AnyCluster): Finding[] {
  return gather(portsWanted(object.manifest), ({ service, port }) => {
    const ports = listAt(services.get(refKey(service)), 'spec', 'ports');
    const field = typeof port === 'string' ? 'name' : 'port';
    const named = ports.filter((entry) => at(entry, field) === port);
    const protocol = object.manifest.kind === 'UDPRoute' ? 'UDP' : 'TCP';
    const fits = (entry: unknown): boolean =>
      (textAt(entry, 'protocol') ?? 'TCP') === protocol || isPlaceholder(textAt(entry, 'protocol') ?? '');
    if (port === undefined || ports.length === 0 || named.some(fits)) return [];
    // A variable or a stand-in may be any number, and the schema check reports any other text.
    if (field === 'port' && ports.some((entry) => typeof at(entry, 'port') === 'string')) return [];
    if (named.length > 0) {
      const message = `${describeObject(object.manifest)} sends ${protocol} to port ${JSON.stringify(port)} of ${describeRef(service)}, which takes another protocol.`;
      return [error('missing-port', object, message, `Give the Service a ${protocol} port.`)];
    }
    if (takesTargetPort(object.manifest, cluster) && ports.some((entry) => at(entry, 'targetPort') === port)) return [];
    const message = `${describeObject(object.manifest)} sends traffic to port ${JSON.stringify(port)} of ${describeRef(service)}, which has no such port.`;
    const fix = `Choose from ${ports.map((entry) => JSON.stringify(at(entry, field) ?? at(entry, 'port'))).join(', ')}.`;
    return [error('missing-port', object, message, fix)];
  });
}

export function checkPorts(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const services = objects.filter(({ manifest }) => isKind(manifest, '', 'Service'));
  const byKey = new Map(services.map(({ manifest }) => [refKey(refOf(manifest)), manifest]));
  const knowsAllPods = (namespace: string | undefined): boolean =>
    cluster.isOpenWorld && releasesOf(cluster).every((one) => one.render !== undefined || one.namespace !== namespace);
  let targets: ServiceTargets | undefined;
  return [
    ...gather(objects, (object) => missingPorts(object, byKey, cluster)),
    // A chart's Service often lists the ports of parts that are turned off.
    ...gather(services, (service) =>
      isFromOthersChart(service) ? [] : (targets ??= new ServiceTargets(objects, knowsAllPods)).check(service),
    ),
  ];
}
