import { installedAs, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, Release } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { backendReferences, backendsOf, isRoute } from '../../model/kubernetes/gateway-api';
import { ingressBackends } from '../../model/kubernetes/ingress';
import { at, isKind, isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, type Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isUsersOwn } from '../charts/facts';
import { podSpecOf } from '../order/pod-needs';

function portsWanted(manifest: Manifest): { service: Ref; port: unknown }[] {
  if (!isRoute(manifest)) return ingressBackends(manifest);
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

/** Only a warning: an injected sidecar may have the port. */
function unnamedTargets(service: PlannedObject, objects: readonly PlannedObject[]): Finding[] {
  const { spec, metadata } = service.manifest;
  const matchLabels = at(spec, 'selector');
  const wanted = listAt(spec, 'ports').flatMap((port) => textAt(port, 'targetPort') ?? []);
  if (wanted.length === 0 || !isRecord(matchLabels)) return [];
  const pods = objects.flatMap(({ manifest }) => {
    const labels = at(manifest.kind === 'Pod' ? manifest : at(manifest, 'spec', 'template'), 'metadata', 'labels');
    const isSelected =
      manifest.metadata.namespace === metadata.namespace &&
      isRecord(labels) &&
      selects({ matchLabels }, labels as Record<string, string>);
    // A custom workload, such as a Rollout, has its pods in the same place as a Deployment.
    return isSelected ? [podSpecOf(manifest) ?? at(manifest, 'spec', 'template', 'spec')] : [];
  });
  const containers = pods.flatMap((pod) => [...listAt(pod, 'containers'), ...listAt(pod, 'initContainers')]);
  const names = containers
    .flatMap((container) => listAt(container, 'ports'))
    .flatMap((port) => textAt(port, 'name') ?? []);
  return (containers.length > 0 ? wanted.filter((name) => !names.includes(name)) : []).map((name) => {
    const message = `${describeObject(service.manifest)} targets the port "${name}", which none of its pods names.`;
    return warning('missing-port', service, message, 'Name that port in the container, or give its number.');
  });
}

export function checkPorts(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const services = objects.filter(({ manifest }) => isKind(manifest, '', 'Service'));
  const byKey = new Map(services.map(({ manifest }) => [refKey(refOf(manifest)), manifest]));
  return [
    ...gather(objects, (object) => missingPorts(object, byKey, cluster)),
    // A chart's Service often lists the ports of parts that are turned off.
    ...gather(services, (service) =>
      service.source && !isUsersOwn(service.source, installedAs(service.source.release))
        ? []
        : unnamedTargets(service, objects),
    ),
  ];
}
