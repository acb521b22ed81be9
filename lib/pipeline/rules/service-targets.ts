import type { PlannedObject } from '../../model/cluster/spec';
import { groupBy } from '../../model/collections';
import { type Finding, warning } from '../../model/findings/finding';
import { entriesOf } from '../../model/kubernetes/lookup';
import { at, isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isMisspelt } from '../../model/text/misspelt';
import { containersOf, podNeeds, podSpecOf } from '../order/pod-needs';

// Whether a Service reaches its pods. These are only warnings, because an injected sidecar may have a port or add a label.

type Labels = Readonly<Record<string, string>>;

function labelsOfPods(manifest: Manifest): Labels {
  const labels = at(manifest.kind === 'Pod' ? manifest : at(manifest, 'spec', 'template'), 'metadata', 'labels');
  return isRecord(labels) ? (labels as Labels) : {};
}

const selectorOf = ({ spec }: Manifest): Labels =>
  isRecord(at(spec, 'selector')) ? (at(spec, 'selector') as Labels) : {};

/** A custom workload, such as a Rollout, has its pods in the same place as a Deployment. */
const podOf = (manifest: Manifest): unknown => podSpecOf(manifest) ?? at(manifest, 'spec', 'template', 'spec');

const SET_AT_RUN_TIME = /pod-name|pod-index|hash|role|leader|active|primary|master/;

const stemOf = (name: string): string => name.replace(/-(svc|service|deploy(ment)?|sts)$/, '');

const AGREE = 'Make the selector and the labels of the pods agree.';

/** A targetPort of 0 counts as none. */
const targetsOf = ({ spec }: Manifest): unknown[] =>
  listAt(spec, 'ports').map((port) => [at(port, 'targetPort'), at(port, 'port')].find(Boolean));

const portsOf = (pods: readonly unknown[]): unknown[] =>
  pods.flatMap(containersOf).flatMap((container) => listAt(container, 'ports'));

const probedPortsOf = (pods: readonly unknown[]): unknown[] =>
  pods
    .flatMap(containersOf)
    .flatMap((container) => [at(container, 'livenessProbe'), at(container, 'readinessProbe')])
    .map((probe) => at(probe, 'httpGet', 'port') ?? at(probe, 'tcpSocket', 'port'));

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

export class ServiceTargets {
  private readonly manifests: readonly Manifest[];
  /** By namespace and one label of their pods. */
  private readonly workloads: ReadonlyMap<string, readonly { manifest: Manifest }[]>;
  private byRef?: ReadonlyMap<string, Manifest>;

  constructor(
    objects: readonly PlannedObject[],
    /** Whether nothing unread may have pods in a namespace. */
    private readonly knowsAllPods: (namespace: string | undefined) => boolean,
  ) {
    this.manifests = objects.map(({ manifest }) => manifest);
    const labelled = this.manifests.flatMap((manifest) =>
      Object.entries(labelsOfPods(manifest)).map((label) => ({ manifest, label })),
    );
    this.workloads = groupBy(labelled, ({ manifest, label }) => [manifest.metadata.namespace, ...label].join());
  }

  private podsOf(service: Manifest): unknown[] {
    const matchLabels = selectorOf(service);
    const [fewest = []] = Object.entries(matchLabels)
      .map((label) => this.workloads.get([service.metadata.namespace, ...label].join()) ?? [])
      .sort((a, b) => a.length - b.length);
    return fewest.flatMap(({ manifest }) =>
      selects({ matchLabels }, labelsOfPods(manifest)) ? [podOf(manifest)] : [],
    );
  }

  /** The pods, and the ConfigMaps and Secrets that they read, as text. */
  private settingsOf(pods: readonly unknown[], namespace: string | undefined): string {
    const byRef = (this.byRef ??= new Map(this.manifests.map((one) => [refKey(refOf(one)), one])));
    const read = pods.flatMap((pod) => podNeeds(pod, namespace)).flatMap((ref) => byRef.get(refKey(ref)) ?? []);
    const decoded = read.flatMap((one) => (one.kind === 'Secret' ? [...entriesOf(one).values()] : []));
    return JSON.stringify([pods, read, decoded]);
  }

  private hasTwin(service: Manifest): boolean {
    const selector = JSON.stringify(selectorOf(service));
    return this.manifests.some(
      (one) =>
        one !== service &&
        one.kind === 'Service' &&
        one.metadata.namespace === service.metadata.namespace &&
        JSON.stringify(selectorOf(one)) === selector,
    );
  }

  /** A container need not declare its ports. So this takes a Service that misses them all, with a number that no setting has. */
  private missedPorts(service: PlannedObject, pods: readonly unknown[]): Finding[] {
    const { manifest } = service;
    const targets = targetsOf(manifest);
    const declared = portsOf(pods).map((port) => at(port, 'containerPort'));
    const isMissed =
      targets.length > 0 &&
      [...targets, ...declared].every(Number.isInteger) &&
      !targets.some((target) => declared.includes(target)) &&
      pods.flatMap((pod) => listAt(pod, 'containers')).every((one) => listAt(one, 'ports').length > 0);
    if (!isMissed || at(manifest.spec, 'clusterIP') === 'None' || pods.some((pod) => at(pod, 'hostNetwork'))) return [];
    // A second Service or a probe is often for a port that nobody declares. Port 80 is rather left over from a copy.
    const probesOther = probedPortsOf(pods).some((port) => Number.isInteger(port) && !declared.includes(port));
    if (!targets.includes(80) && (probesOther || this.hasTwin(manifest))) return [];
    if (new RegExp(`(?<!\\d)(${targets.join('|')})(?!\\d)`).test(this.settingsOf(pods, manifest.metadata.namespace)))
      return [];
    const message = `${describeObject(manifest)} targets port ${targets.join(', ')}, but its pods declare only ${[...new Set(declared)].join(', ')}.`;
    const fix = 'Correct "targetPort". If the container listens there too, declare that port.';
    return [warning('missing-port', service, message, fix)];
  }

  private namesakesOf({ metadata: { name, namespace } }: Manifest): Manifest[] {
    return this.manifests.filter(
      ({ kind, metadata }) =>
        /^(Deployment|StatefulSet|DaemonSet)$/.test(kind) &&
        metadata.namespace === namespace &&
        `-${stemOf(metadata.name)}`.endsWith(`-${stemOf(name)}`),
    );
  }

  private readonly lacksService = (workload: Manifest): boolean =>
    this.knowsAllPods(workload.metadata.namespace) &&
    !this.manifests.some((one) => one.kind === 'Service' && this.podsOf(one).includes(podOf(workload)));

  /** A copied Service may still select the pods of its original. */
  private otherPods(service: PlannedObject, pods: readonly unknown[]): Finding[] {
    const hasTarget = (some: readonly unknown[]): boolean =>
      portsOf(some).some((port) => targetsOf(service.manifest).includes(at(port, 'containerPort')));
    const namesake = hasTarget(pods)
      ? undefined
      : this.namesakesOf(service.manifest).find((one) => hasTarget([podOf(one)]) && this.lacksService(one));
    if (!namesake) return [];
    const message = `${describeObject(service.manifest)} selects other pods than those of ${describeObject(namesake)}, which alone declare its port.`;
    return [warning('missing-reference', service, message, AGREE)];
  }

  private nearlySelected(service: Manifest): Manifest | undefined {
    if (!this.knowsAllPods(service.metadata.namespace)) return undefined;
    const selector = Object.entries(selectorOf(service));
    const isNear = (labels: Labels): boolean =>
      selector.every(([key, value]) => labels[key] === value || isMisspelt(textAt(value) ?? '', textAt(labels[key])));
    return this.manifests.find(
      (one) =>
        one.metadata.namespace === service.metadata.namespace && selector.length > 0 && isNear(labelsOfPods(one)),
    );
  }

  /** Other pods may come from anywhere, so this takes only a workload with the Service's name, or with nearly its labels. */
  private missedNamesake(service: PlannedObject): Finding[] {
    const [{ name }, alike, { lacksService }] = [service.manifest.metadata, this.namesakesOf(service.manifest), this];
    const namesake =
      alike.find(({ metadata }) => metadata.name === name) ??
      alike.find(lacksService) ??
      this.nearlySelected(service.manifest);
    const labels = namesake ? labelsOfPods(namesake) : {};
    // A label that the pods lack may be set at run time. Flagger copies a workload, and adds "-primary".
    const differs = ([key, value]: [string, string]): boolean =>
      labels[key] !== undefined &&
      ![labels[key], `${labels[key]}-primary`].includes(value) &&
      !isPlaceholder(`${labels[key]} ${value}`);
    const selector = Object.entries(selectorOf(service.manifest));
    const [key] = selector.find(differs) ?? [];
    const sharesNone = selector.every(([one]) => labels[one] === undefined && !SET_AT_RUN_TIME.test(one));
    // The pods of a database may write the endpoints for their leader.
    if (selector.length === 0 && namesake?.kind === 'StatefulSet') return [];
    if (!namesake || (key === undefined && !(sharesNone && lacksService(namesake)))) return [];
    const cause =
      selector.length === 0
        ? 'It has no selector, and Git has no endpoints for it.'
        : `The pods of ${describeObject(namesake)} have ${key === undefined ? 'none of its labels' : `another value for the label "${key}"`}.`;
    const message = `${describeObject(service.manifest)} selects no pod. ${cause}`;
    return [warning('missing-reference', service, message, AGREE)];
  }

  check(service: PlannedObject): Finding[] {
    const { manifest } = service;
    if (at(manifest.spec, 'type') === 'ExternalName') return [];
    const isItsEndpoints = ({ kind, metadata }: Manifest): boolean =>
      kind.startsWith('Endpoint') &&
      [metadata.name, metadata.labels?.['kubernetes.io/service-name']].includes(manifest.metadata.name);
    if (Object.keys(selectorOf(manifest)).length === 0 && this.manifests.some(isItsEndpoints)) return [];
    const pods = this.podsOf(manifest);
    if (pods.length === 0) return this.missedNamesake(service);
    if (pods.flatMap(containersOf).length === 0) return [];
    const misdirected = this.otherPods(service, pods);
    return misdirected.length > 0
      ? misdirected
      : [...unnamedTargets(service, pods), ...this.missedPorts(service, pods)];
  }
}
