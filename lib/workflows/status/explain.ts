// Follows a unit that is not healthy through the live objects, to the one that knows why.

import pLimit from 'p-limit';
import { ENGINES } from '../../engines';
import type { Kube } from '../../io/kubernetes/kube';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import type { UnitHealth } from '../../model/cluster/health';
import type { ClusterOutput } from '../../model/cluster/result';
import { failingContainer, troubleOf } from '../../model/cluster/trouble';
import { compareText, uniqueBy } from '../../model/collections';
import { collectingLater } from '../../model/findings/finding';
import { at, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, describeObject, describeRef, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { counted } from '../../model/text/markup';
import { claimNameOf } from '../../pipeline/order/pod-needs';
import { diagnoseLogin, loginsOf } from '../doctor/logins';
import { named } from '../named';
import { blockerOf, syncsOf } from './health';
import { kubectlFor, typeOf } from './kubectl';
import { expectationInCode } from './watch';

const [MAX_LINKS, MAX_EVENTS, PARALLEL_REQUESTS] = [12, 5, 8];
const WITHOUT_HEALTH =
  /^(ConfigMap|Secret|ServiceAccount|Namespace|CustomResourceDefinition|(Cluster)?Role(Binding)?)$/;
const POD = Ref.kind('', 'Pod');
const [JOB, ACME_API] = [Ref.kind('batch', 'Job'), `acme.${CERT_MANAGER_API}`];

/** By kind, the kind of the objects that its controller creates. */
const OWNS: Readonly<Record<string, Ref>> = {
  Deployment: Ref.kind('apps', 'ReplicaSet'),
  ...{ ReplicaSet: POD, StatefulSet: POD, DaemonSet: POD, Job: POD },
  Certificate: Ref.kind(CERT_MANAGER_API, 'CertificateRequest'),
  CertificateRequest: Ref.kind(ACME_API, 'Order'),
  Order: Ref.kind(ACME_API, 'Challenge'),
};
/** A release whose install has failed has no list of its objects, so these are searched. */
const WORKLOADS = [
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => Ref.kind('apps', kind)),
  JOB,
  Ref.kind('', 'PersistentVolumeClaim'),
];

export interface Link {
  /** Such as `HelmRelease shop/web`. */
  readonly object: string;
  readonly message: string;
}

export interface Explanation {
  readonly cluster: string;
  readonly unit: string;
  readonly healthy: boolean;
  /** From the unit to the cause. */
  readonly chain: readonly Link[];
  /** The latest warnings about the last object that has any. */
  readonly events: readonly string[];
  /** What to do, if the cause is a login that its repository refuses. */
  readonly advice?: string;
  readonly command?: string;
}

class Trail {
  private readonly objects: LiveObjects;
  private readonly limit = pLimit(PARALLEL_REQUESTS);

  constructor(private readonly kube: Kube) {
    this.objects = new LiveObjects(kube);
  }

  /** What the user may not read ends the trail, and no more. */
  async get(refs: readonly Ref[]): Promise<Manifest[]> {
    const found = refs.map((ref) => this.limit(() => collectingLater([], this.objects.get(ref))));
    return (await Promise.all(found)).filter((one) => one !== undefined);
  }

  private async list(kinds: readonly Ref[], namespace: string | undefined): Promise<Manifest[]> {
    const lists = await Promise.all(
      kinds.map((kind) => collectingLater([], this.objects.list({ ...kind, namespace }))),
    );
    return lists.flatMap((list) => list ?? []);
  }

  private async partsOf(live: Manifest): Promise<Manifest[]> {
    const [{ kind, metadata, spec }, engine] = [live, ENGINES.find((one) => one.readObject(live))];
    if (!engine) {
      const owned = await this.list([OWNS[kind] ?? []].flat(), metadata.namespace);
      const claims = listAt(spec, 'volumes').flatMap((volume) => claimNameOf(volume) ?? []);
      return [
        ...owned.filter((one) =>
          listAt(one.metadata, 'ownerReferences').some((owner) => at(owner, 'uid') === at(metadata, 'uid')),
        ),
        ...(await this.get(claims.map((name) => Ref.object('', 'PersistentVolumeClaim', metadata.namespace, name)))),
      ];
    }
    const applied = (await collectingLater([], engine.inventoryOf(live, this.objects))) ?? [];
    const listed = await this.get([
      ...(engine.awaitedBy?.(live) ?? []),
      ...applied.filter((ref) => !WITHOUT_HEALTH.test(ref.kind ?? '')),
    ]);
    const workloads = engine.readObject(live)?.identity
      ? await this.list(WORKLOADS, textAt(spec, 'targetNamespace') ?? metadata.namespace)
      : [];
    return [...listed, ...workloads.filter((one) => engine.installation.applierOf(one.metadata) === metadata.name)];
  }

  /** `start` comes first. */
  async from(start: Manifest): Promise<Manifest[]> {
    const trail = [start];
    for (const live of trail) {
      const isNew = (one: Manifest): boolean => trail.every((seen) => refKey(refOf(seen)) !== refKey(refOf(one)));
      const next = trail.length < MAX_LINKS && (await this.partsOf(live)).find((one) => isNew(one) && troubleOf(one));
      if (next) trail.push(next);
    }
    return trail;
  }

  /** The newest first. */
  async warningsAbout({ kind, metadata: { name, namespace = 'default' } }: Manifest): Promise<string[]> {
    const query = new URLSearchParams({
      fieldSelector: `type=Warning,involvedObject.kind=${kind},involvedObject.name=${name}`,
    });
    const events =
      (await collectingLater([], this.kube.list(`/api/v1/namespaces/${namespace}/events?${query.toString()}`))) ?? [];
    const timeOf = (event: unknown): string =>
      textAt(event, 'lastTimestamp') ?? textAt(event, 'metadata', 'creationTimestamp') ?? '';
    // Within one second, the names are in the order of time.
    const orderOf = (event: unknown): string => `${timeOf(event)} ${textAt(event, 'metadata', 'name') ?? ''}`;
    const lines = events
      .sort((a, b) => compareText(orderOf(b), orderOf(a)))
      .map((event) => `${textAt(event, 'reason') ?? ''}: ${textAt(event, 'message') ?? ''}`);
    return uniqueBy(lines, (line) => line);
  }
}

/** The event that tells of the present trouble is in the chain already, and those before it are about what is over. */
function newsIn(warnings: readonly string[], live: Manifest): string[] {
  const trouble = troubleOf(live);
  const present = trouble === undefined ? -1 : warnings.findIndex((line) => line.startsWith(trouble));
  return warnings
    .slice(0, present < 0 ? MAX_EVENTS : Math.min(present + 1, MAX_EVENTS))
    .filter((line) => line !== trouble)
    .map((line) => `${live.kind} ${live.metadata.name}: ${line}`)
    .reverse();
}

/** Each engine and each host has its own words for a refused login, so this tries the login that the object uses. */
async function loginAdvice(kube: Kube, cluster: ClusterOutput, { spec = {} }: Manifest): Promise<string | undefined> {
  const repos = cluster.bootstrap.repos.filter(({ url }) => JSON.stringify(spec).includes(JSON.stringify(url)));
  const logins = await collectingLater([], loginsOf(cluster, kube, repos));
  const refused = logins?.find(({ trial }) => trial?.outcome === 'refused');
  return (
    refused && `The cluster's login cannot read ${refused.repo.url}. ${diagnoseLogin('', refused, false).fix ?? ''}`
  );
}

function commandFor(live: Manifest, context: string): string {
  const [{ name }, container] = [live.metadata, failingContainer(live)];
  return container?.hasRun
    ? kubectlFor(live, context, 'logs', name, '--container', container.name)
    : kubectlFor(live, context, 'describe', typeOf(live), name);
}

export async function explainUnit(
  kube: Kube,
  cluster: ClusterOutput,
  units: readonly UnitHealth[],
  name: string,
  { triesLogin = false } = {},
): Promise<Explanation> {
  const unreachable = units.find(({ unit }) => unit === '(cluster)');
  const asked =
    unreachable ??
    named(
      'unit',
      units.map((one) => ({ ...one, name: one.unit })),
      name,
    );
  const about = { cluster: cluster.name, unit: name, healthy: asked.state === 'healthy' };
  if (about.healthy) return { ...about, chain: [], events: [] };
  // A unit that does not exist yet waits for whatever blocks the cluster.
  const health = (asked.reason === 'not-created' && blockerOf(units)) || asked;
  const [walker, sync] = [
    new Trail(kube),
    syncsOf(expectationInCode(cluster)).find(({ unit }) => unit === health.unit),
  ];
  const [start] = sync ? await walker.get([refOf(sync.object)]) : [];
  const [failure, ...more] = ENGINES.flatMap((engine) => (start && engine.failuresIn?.(start)) ?? []);
  const trail = start ? (failure ? [start] : await walker.from(start)) : [];
  const chain = [
    ...(health === asked && start ? [] : [{ object: `Unit "${name}"`, message: asked.message }]),
    ...trail.map((live) => ({
      object: describeObject(live),
      message: live === start ? health.message : (troubleOf(live) ?? ''),
    })),
    ...(failure
      ? [
          {
            object: describeRef(failure.ref),
            message: failure.message + (more.length > 0 ? ` (and ${counted(more.length, 'other object')})` : ''),
          },
        ]
      : []),
  ];
  const warned = await Promise.all(trail.map(async (live) => ({ live, all: await walker.warningsAbout(live) })));
  const [source, last] = [warned.findLast(({ all }) => all.length > 0), trail.at(-1)];
  const events = source ? newsIn(source.all, source.live) : [];
  const advice =
    triesLogin && last && health.state !== 'rechecking' ? await loginAdvice(kube, cluster, last) : undefined;
  return { ...about, chain, events, advice, command: last && commandFor(last, cluster.kubeContext ?? '') };
}
