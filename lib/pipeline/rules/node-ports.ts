import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import { gather, repeats, uniqueBy } from '../../model/collections';
import { error, type Finding, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { at, isKind, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { aboutField } from '../charts/objects';
import type { Keys } from '../schemas/verdict';

/** The API server's default. A cluster may have another. */
const [FIRST, LAST] = [30_000, 32_767];

interface NodePort {
  readonly service: PlannedObject;
  readonly port: number;
  readonly keys: Keys;
}

export function nodePortsOf(service: PlannedObject): NodePort[] {
  const { spec } = service.manifest;
  if (!isKind(service.manifest, '', 'Service') || !['NodePort', 'LoadBalancer'].includes(textAt(spec, 'type') ?? ''))
    return [];
  const ports = listAt(spec, 'ports').flatMap((entry, index) => {
    const port = at(entry, 'nodePort');
    return typeof port === 'number' && port > 0 ? { service, port, keys: ['spec', 'ports', index, 'nodePort'] } : [];
  });
  // One Service may use a number for both TCP and UDP.
  return uniqueBy(ports, ({ port }) => String(port));
}

const SETS_RANGE = /^[^#\n]*service-node-port-range/m;

export function checkNodePorts(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  const all = gather(objectsOf(cluster), nodePortsOf);
  const asks = ({ service, port }: NodePort): string =>
    `${describeObject(service.manifest)} asks for the node port ${port}`;
  const unusual = all.filter(({ port }) => port < FIRST || port > LAST);
  const setting =
    unusual.length > 0 && isRepository(cluster) && cluster.isOpenWorld ? cluster.filesWith?.(SETS_RANGE)[0] : undefined;
  if (setting !== undefined)
    unchecked.push({ what: 'whether the node ports are in range', why: `${setting} sets a range` });
  const outside = (setting === undefined ? unusual : []).map((one) => {
    const message = `${asks(one)}. The API server refuses a port outside ${FIRST}-${LAST}, unless the cluster has another range.`;
    const finding = warning(
      'node-port',
      aboutField(one.service, one.keys),
      message,
      'Choose a port in that range. If your cluster has another, suppress this.',
    );
    // On a cluster that runs, the one cause is most likely another range.
    return cluster.isOpenWorld ? withCause(finding, 'range') : finding;
  });
  const taken = repeats(all, ({ port }) => String(port))
    .filter(([first, again]) => describeObject(first.service.manifest) !== describeObject(again.service.manifest))
    .map(([first, again]) => {
      const message = `${asks(again)}, and so does ${describeObject(first.service.manifest)}. The API server refuses the second.`;
      return error('node-port', aboutField(again.service, again.keys), message, 'Give each Service a port of its own.');
    });
  return [...outside, ...taken];
}
