import pLimit from 'p-limit';
import type { Answer } from '../../io/http';
import type {} from '../../io/kubernetes/kube';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import type { AppliedObject, ApplyStep } from '../../model/cluster/applied';
import { groupBy } from '../../model/collections';
import { error, lowered, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { BUILTIN_NAMESPACES, isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { at, groupOf, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, kindOf, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { podSpecOf } from '../../pipeline/order/pod-needs';
import { definedKind } from '../../pipeline/order/provides';
import { forThrowawayServer, isIdle, replicasOf } from '../../pipeline/rehearsal/for-server';
import { about, type ChartFinding, judgeRefusal } from '../../pipeline/rehearsal/refusal';
import { type Filled, withUnknownFilled } from '../../pipeline/rehearsal/unknown-values';
import { Controllers, objectOf } from './controllers';

// Installs the steps of a cluster on an empty API server, or upgrades what an earlier call has installed.

interface Item extends Filled {
  readonly applied: AppliedObject;
  readonly step: string;
  readonly key: string;
}

export interface Outcome {
  readonly findings: ChartFinding[];
  readonly unchecked: Unchecked[];
  /** How many objects the server has judged. */
  objects: number;
}

const MANAGER = 'fieldManager=keelson';
const FIRST_KINDS = ['Namespace', 'CustomResourceDefinition'];
/** Admission consults these when it judges other objects. */
const CONSULTED = /^(ServiceAccount|LimitRange|ResourceQuota|\w+Class|ValidatingAdmissionPolicy(Binding)?)$/;

const tierOf = ({ manifest: { kind } }: Item): number =>
  FIRST_KINDS.includes(kind) ? 0 : CONSULTED.test(kind) ? 1 : 2;
const isAccepted = ({ status }: Answer): boolean => status < 300;
const messageOf = ({ body }: Answer): string => textAt(body, 'message') ?? '';

function itemsOf({ name, objects }: ApplyStep): Item[] {
  return objects.map((applied) => {
    const { manifest, unknown } = withUnknownFilled(applied);
    return { applied, unknown, manifest: forThrowawayServer(manifest), step: name, key: refKey(refOf(manifest)) };
  });
}

/** The keys of what must be there before the server takes an object. */
function prerequisitesOf({ manifest }: Item): string[] {
  const { namespace } = manifest.metadata;
  const account = manifest.kind === 'Pod' ? textAt(manifest, 'spec', 'serviceAccountName') : undefined;
  return [
    kindOf(manifest),
    ...(namespace ? [Ref.namespace(namespace)] : []),
    ...(account ? [Ref.object('', 'ServiceAccount', namespace, account)] : []),
  ].map(refKey);
}

const providedBy = ({ manifest, key }: Item): string => {
  const kind = definedKind(manifest);
  return kind ? refKey(kind) : key;
};

export class Rehearsal {
  private readonly controllers: Controllers;
  private readonly installed = new Map<string, Item & { readonly stored: Manifest }>();
  private readonly namespaces = new Set<string>();
  private outcome: Outcome = { findings: [], unchecked: [], objects: 0 };
  private current: readonly Item[] = [];

  /** `versionDoubt` says why the server may serve other APIs than the cluster. */
  constructor(
    private readonly live: LiveObjects,
    private readonly versionDoubt: string | undefined,
  ) {
    this.controllers = new Controllers(live);
  }

  private skip(what: string, why: string): void {
    this.outcome.unchecked.push({ what, why });
  }

  private report({ applied, unknown }: Item, { body: status }: Answer, madeKind?: string): void {
    const verdict = judgeRefusal({ applied, status, unknown, madeKind });
    if ('why' in verdict) this.outcome.unchecked.push(verdict);
    else this.outcome.findings.push(verdict);
  }

  /** Whether it should be there is for "keelson check" to say. */
  private async ensureNamespace(name: string | undefined): Promise<void> {
    if (name === undefined || this.namespaces.has(name)) return;
    const namespace = objectOf('v1', 'Namespace', name);
    this.namespaces.add(name);
    await this.live.send('POST', namespace);
    await this.controllers.afterApplying(namespace);
  }

  private async reportUnserved({ manifest, applied }: Item): Promise<void> {
    const type = `${manifest.apiVersion} ${manifest.kind}`;
    const [isBuiltin, hasKind] = [
      isBuiltinGroup(groupOf(manifest)),
      (await this.live.isNamespaced(kindOf(manifest))) !== undefined,
    ];
    if (!isBuiltin && !hasKind) {
      this.skip(`the objects of ${type}`, 'the server did not get its CRD');
      return;
    }
    const message = `The API server does not serve ${type}, which ${describeObject(manifest)} uses.`;
    const finding = error('unserved-version', applied.object, message, 'Use a version that it serves.');
    const doubt = applied.unit.doubt ?? (isBuiltin ? this.versionDoubt : undefined);
    this.outcome.findings.push(
      about(applied, withCause(doubt === undefined ? finding : lowered(finding, doubt), type)),
    );
  }

  private async send({ manifest, applied }: Item, isDryRun = false): Promise<Answer> {
    const query = `?${MANAGER}${isDryRun ? '&dryRun=All' : ''}`;
    const answer = await this.live.send('APPLY', manifest, `${query}&force=true`);
    if (isAccepted(answer) || applied.isStrict) return answer;
    // Helm 3 and client-side apply take more than server-side apply does.
    const stored = await this.live.get(refOf(manifest), manifest.apiVersion);
    const metadata = { ...manifest.metadata, resourceVersion: at(stored, 'metadata', 'resourceVersion') };
    const lenient = await this.live.send(
      stored ? 'PUT' : 'POST',
      { ...manifest, metadata },
      `${query}&fieldValidation=Ignore`,
    );
    const field = /(?<=\s\.)\S+(?=: field not declared)/.exec(messageOf(answer))?.[0];
    if (isAccepted(lenient) && field !== undefined) {
      const message = `The API server does not know ${field} of ${describeObject(manifest)}. The engine drops such a field.`;
      this.outcome.findings.push(
        about(
          applied,
          warning('unknown-field', applied.object, message, 'Correct the name of the field, or take it out.'),
        ),
      );
    }
    return isAccepted(lenient) || !stored || field !== undefined ? lenient : answer;
  }

  /** Why a refusal is due to this server alone. */
  private excuseFor({ key }: Item, answer: Answer): string | undefined {
    const className = textAt(this.installed.get(key)?.stored, 'spec', 'storageClassName') ?? '';
    if (messageOf(answer).includes('can be resized') && !this.installed.has(refKey(Ref.storageClass(className))))
      return 'whether it can grow depends on a StorageClass that is not in Git';
    const port = /Invalid value: (\d+): provided port is already allocated/.exec(messageOf(answer))?.[1];
    const asksFor = ({ manifest: { spec } }: Item): boolean =>
      [at(spec, 'healthCheckNodePort'), ...listAt(spec, 'ports').map((one) => at(one, 'nodePort'))].includes(
        Number(port),
      );
    if (port !== undefined && ![...this.installed.values()].some((other) => other.key !== key && asksFor(other)))
      return 'the server happened to give its node port to another Service';
    return /RuntimeClass "[^"]*" not found/.test(messageOf(answer)) ? 'its class is not in Git' : undefined;
  }

  private refused(item: Item, answer: Answer, madeKind?: string): void {
    const why = this.excuseFor(item, answer);
    if (why === undefined) this.report(item, answer, madeKind);
    else this.skip(`${madeKind === undefined ? '' : 'the pods of '}${describeObject(item.manifest)}`, why);
  }

  /** What is not in Git gets a stand-in, so that the server goes on to judge the pod itself. */
  private async ensureReferences({ metadata: { namespace }, spec }: Manifest): Promise<void> {
    const name = textAt(spec, 'serviceAccountName');
    if (name && !this.installed.has(refKey(Ref.object('', 'ServiceAccount', namespace, name))))
      await this.live.send('POST', objectOf('v1', 'ServiceAccount', name, namespace));
    const priority = textAt(spec, 'priorityClassName');
    if (
      priority &&
      !this.current.some(({ manifest }) => manifest.kind === 'PriorityClass' && manifest.metadata.name === priority)
    )
      await this.live.send(
        'POST',
        objectOf('scheduling.k8s.io/v1', 'PriorityClass', priority, undefined, { value: at(spec, 'priority') ?? 0 }),
      );
  }

  private async apply(item: Item): Promise<void> {
    const { manifest, applied, key } = item;
    if (!(await this.live.serves(manifest))) return this.reportUnserved(item);
    const isNamespaced = await this.live.isNamespaced(kindOf(manifest));
    if (isNamespaced && manifest.metadata.namespace === undefined) {
      this.skip(describeObject(manifest), 'it has no namespace');
      return;
    }
    if (isNamespaced) await this.ensureNamespace(manifest.metadata.namespace);
    if (manifest.kind === 'Pod') await this.ensureReferences(manifest);
    const earlier = this.installed.get(key);
    if (earlier && applied.isFrozen) return;
    // Of two units with one object, each is judged as if it came first.
    const isRepeat = earlier !== undefined && this.current.some(({ applied: one }) => one === earlier.applied);
    if ((applied.isHook || isRepeat) && earlier && tierOf(item) > 0) await this.controllers.remove(earlier.manifest);
    if (/WebhookConfiguration$/.test(manifest.kind))
      this.skip(`the webhooks of ${describeObject(manifest)}`, 'no pod runs to answer them');
    // The server would wait for the backend of an APIService whenever it lists its APIs.
    let answer = await this.send(item, manifest.kind === 'APIService');
    if (!isAccepted(answer) && earlier && applied.isRecreated) {
      await this.controllers.remove(earlier.manifest);
      answer = await this.send(item);
    }
    this.outcome.objects++;
    if (!isAccepted(answer)) {
      this.refused(item, answer);
      return;
    }
    const stored = answer.body as Manifest;
    this.installed.set(key, { ...item, stored });
    await this.controllers.afterApplying(stored);
  }

  private async settle(): Promise<void> {
    if (!(await this.controllers.settle()))
      this.skip('the admission policies', 'the server did not put them into force in time');
  }

  private async applyAll(items: readonly Item[]): Promise<void> {
    const tiers = groupBy(items, (item) => String(tierOf(item)));
    for (const tier of [0, 1, 2]) {
      // One by one, it is always the same object that is refused. Only CRDs take long.
      const limit = pLimit(tier === 0 ? 4 : 1);
      await Promise.all((tiers.get(String(tier)) ?? []).map((item) => limit(() => this.apply(item))));
      if (tier < 2) await this.settle();
    }
  }

  private async prune(isDue: (item: Item) => boolean): Promise<void> {
    const wanted = new Set(this.current.map(({ key }) => key));
    // Without controllers, a namespace would never finish going.
    for (const item of [...this.installed.values()].filter(
      (one) => !wanted.has(one.key) && tierOf(one) > 0 && isDue(one),
    )) {
      await this.controllers.remove(item.manifest);
      this.installed.delete(item.key);
    }
  }

  /** Pod Security, LimitRanges and quotas judge pods, and not the workloads that make them. */
  private async tryReplicas(item: Item & { readonly stored: Manifest }): Promise<void> {
    const { stored, applied } = item;
    const counts = this.controllers.limited.has(stored.metadata.namespace) && !applied.isHook && !isIdle(stored);
    for (const made of replicasOf(stored)
      .slice(0, counts ? undefined : 1)
      .flat()) {
      if (made.kind === 'Pod') await this.ensureReferences(made);
      const answer = await this.live.send('POST', made, counts ? '' : '?dryRun=All');
      if (isIdle(stored) && stored.kind !== 'CronJob' && messageOf(answer).includes('exceeded quota')) return;
      if (!isAccepted(answer) && answer.status !== 409) {
        this.refused(item, answer, made.kind);
        return;
      }
    }
  }

  /** The engine applies its objects again and again, so a policy that comes later judges them too. */
  private async tryAgain(item: Item): Promise<void> {
    const answer =
      item.applied.object.source || tierOf(item) === 0
        ? undefined
        : await this.live.send('APPLY', item.manifest, `?${MANAGER}&dryRun=All&force=true`);
    if (answer && messageOf(answer).includes('ValidatingAdmissionPolicy')) this.refused(item, answer);
  }

  /** Tries what follows from the last install. */
  async runWorkloads(): Promise<void> {
    const current = new Set(this.current.map(({ applied }) => applied));
    const items = [...this.installed.values()].filter(({ applied }) => current.has(applied));
    const hasPolicies = items.some(({ manifest }) => manifest.kind === 'ValidatingAdmissionPolicyBinding');
    for (const item of items) {
      if (hasPolicies) await this.tryAgain(item);
      if (podSpecOf(item.stored)) await this.tryReplicas(item);
    }
  }

  /** The outcome also gets what `runWorkloads` finds afterwards. */
  async install(steps: readonly ApplyStep[], onStep: (step: ApplyStep, index: number) => void): Promise<Outcome> {
    const lists = steps.map(itemsOf);
    [this.current, this.outcome] = [lists.flat(), { findings: [], unchecked: [], objects: 0 }];
    for (const name of BUILTIN_NAMESPACES) await this.ensureNamespace(name);
    const [names, units] = [
      new Set(steps.map(({ name }) => name)),
      new Set(this.current.map(({ applied }) => applied.unit.name)),
    ];
    await this.prune(
      ({ step, applied }) =>
        !names.has(step) && (units.has(applied.unit.name) ? applied.isPruned : applied.goesWithUnit),
    );
    // An engine tries again what came before its namespace or its CRD.
    const coming = new Set(this.current.map(providedBy));
    let waiting: Item[] = [];
    for (const [index, step] of steps.entries()) {
      const items = lists[index] ?? [];
      onStep(step, index);
      for (const item of items) coming.delete(providedBy(item));
      const mustWait = (item: Item): boolean => prerequisitesOf(item).some((key) => coming.has(key));
      const due = [...items, ...waiting].filter((item) => !mustWait(item));
      waiting = [...items, ...waiting].filter(mustWait);
      await this.prune((item) => item.step === step.name && item.applied.isPruned && item.applied.isPrunedFirst);
      await this.applyAll(due);
      await this.prune((item) => item.step === step.name && item.applied.isPruned);
    }
    await this.settle();
    return this.outcome;
  }
}
