import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Finding, warning } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isFromOthersChart } from '../charts/objects';
import { containersOf, podSpecOf } from '../order/pod-needs';

// The kubelet looks for the named port of a probe only in the probe's own container.

const PROBES = ['startupProbe', 'readinessProbe', 'livenessProbe'];
const PORT_NAME = /^[a-z][-a-z\d]{0,14}$/;

function blindProbes(object: PlannedObject): Finding[] {
  const { manifest } = object;
  return containersOf(podSpecOf(manifest)).flatMap((container) => {
    const names = listAt(container, 'ports').map((port) => textAt(port, 'name'));
    // A container without an image is merged into another.
    if (!at(container, 'image') || names.some((name) => name !== undefined && !PORT_NAME.test(name))) return [];
    return PROBES.flatMap((probe) => {
      const port = at(container, probe, 'httpGet', 'port') ?? at(container, probe, 'tcpSocket', 'port');
      if (typeof port !== 'string' || !PORT_NAME.test(port) || names.includes(port)) return [];
      if (isFromOthersChart(object)) return [];
      const message = `${describeObject(manifest)} has a ${probe} for the port "${port}", which the container "${textAt(container, 'name') ?? ''}" does not name. The probe never passes.`;
      return warning('missing-port', object, message, 'Name that port in the container, or give its number.');
    });
  });
}

export const checkProbes = (cluster: AnyCluster): Finding[] => gather(objectsOf(cluster), blindProbes);
