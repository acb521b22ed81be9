import { isDeepStrictEqual } from 'node:util';
import type { PlannedObject } from '../../model/cluster/spec';
import { type Finding, warning } from '../../model/findings/finding';
import { at, isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { containersOf, podNeeds, podSpecOf } from '../order/pod-needs';

// Whether a Service reaches its pods. These are only warnings, because an injected sidecar may have a port or add a label.

const labelsOfPods = (manifest: Manifest): unknown =>
  at(manifest.kind === 'Pod' ? manifest : at(manifest, 'spec', 'template'), 'metadata', 'labels');

/** A custom workload, such as a Rollout, has its pods in the same place as a Deployment. */
const podOf = (manifest: Manifest): unknown => podSpecOf(manifest) ?? at(manifest, 'spec', 'template', 'spec');

const portsOf = (pods: readonly unknown[]): unknown[] =>
  pods.flatMap(containersOf).flatMap((container) => listAt(container, 'ports'));

function unnamedTargets(service: PlannedObject, pods: readonly unknown[]): Finding[] {
  const names = portsOf(pods).map((port) => textAt(port, 'name'));
  return listAt(service.manifest.spec, 'ports')
    .flatMap((port) => textAt(port, 'targetPort') ?? [])
    .filter((name) => !names.includes(name))
    .map((name) => {
      const message = `${describeObject(service.manifest)} targets the port "${name}", which none of its pods names.`;
      return warning('missing-port', service, message, 'Name that port in the container, or give its number.');
    });
}

/** A container need not declare its ports. So this takes a Service that misses them all, with a number that no setting has. */
function missedPorts(service: PlannedObject, pods: readonly unknown[], around: readonly Manifest[]): Finding[] {
  const targets = listAt(service.manifest.spec, 'ports').map((port) => at(port, 'targetPort') ?? at(port, 'port'));
  const declared = portsOf(pods).map((port) => at(port, 'containerPort'));
  const declaresAll = pods.flatMap((pod) => listAt(pod, 'containers')).every((one) => listAt(one, 'ports').length > 0);
  if (targets.length === 0 || !declaresAll || ![...targets, ...declared].every(Number.isInteger)) return [];
  // A second Service is often for a port that nobody declares. Port 80 is rather left over from a copy.
  const isSecond = around.some(
    (one) =>
      one !== service.manifest &&
      one.kind === 'Service' &&
      isDeepStrictEqual(at(one.spec, 'selector'), at(service.manifest.spec, 'selector')),
  );
  if ((isSecond && !targets.includes(80)) || pods.some((pod) => at(pod, 'hostNetwork') === true)) return [];
  const read = pods.flatMap((pod) => podNeeds(pod, undefined));
  const settings = around.filter(({ kind, metadata }) =>
    read.some((ref) => ref.kind === kind && ref.name === metadata.name),
  );
  if (new RegExp(`(?<!\\d)(${targets.join('|')})(?!\\d)`).test(JSON.stringify([pods, settings]))) return [];
  const message = `${describeObject(service.manifest)} targets port ${targets.join(', ')}, but its pods declare only ${[...new Set(declared)].join(', ')}.`;
  return [
    warning(
      'missing-port',
      service,
      message,
      'Correct "targetPort". If the container listens there too, declare that port.',
    ),
  ];
}

/** Other pods may come from anywhere, so this takes only a Service with the name of a workload. */
function missedNamesake(service: PlannedObject, around: readonly Manifest[]): Finding[] {
  const { metadata, spec } = service.manifest;
  const namesake = around.find(
    (one) => one.metadata.name === metadata.name && isRecord(labelsOfPods(one)) && podSpecOf(one),
  );
  const labels = namesake && labelsOfPods(namesake);
  // A label that the pods lack may be set at run time, as for the leader of a database.
  const [key] =
    Object.entries(at(spec, 'selector') ?? {}).find(
      ([name, value]) => at(labels, name) !== undefined && at(labels, name) !== value,
    ) ?? [];
  if (!namesake || key === undefined) return [];
  const message = `${describeObject(service.manifest)} selects no pod. The pods of ${describeObject(namesake)} have another value for the label "${key}".`;
  return [warning('missing-reference', service, message, 'Make the selector and the labels of the pods agree.')];
}

export function checkTargets(service: PlannedObject, objects: readonly PlannedObject[]): Finding[] {
  const { spec, metadata } = service.manifest;
  const matchLabels = at(spec, 'selector');
  if (!isRecord(matchLabels)) return [];
  const around = objects.flatMap(({ manifest }) =>
    manifest.metadata.namespace === metadata.namespace ? manifest : [],
  );
  const pods = around
    .filter((manifest) => {
      const labels = labelsOfPods(manifest);
      return isRecord(labels) && selects({ matchLabels }, labels as Record<string, string>);
    })
    .map(podOf);
  if (pods.length === 0) return missedNamesake(service, around);
  if (pods.flatMap(containersOf).length === 0) return [];
  return [...unnamedTargets(service, pods), ...missedPorts(service, pods, around)];
}
