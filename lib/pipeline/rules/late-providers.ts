import { isMarked } from '../../model/charts/handling';
import { lacksKind } from '../../model/charts/known-charts';
import type { Release, RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import {
  error,
  type Finding,
  folderOfOrigin,
  linked,
  lowered,
  type Unchecked,
  warning,
  withCause,
} from '../../model/findings/finding';
import { describeRef, type Ref, refKey } from '../../model/kubernetes/ref';
import { isWithin } from '../../model/text/paths';
import { needingObject } from '../charts/objects';
import type { Graph } from '../order/graph';
import { type Need, unitNeeds } from '../order/needs';
import { type Provider, Providers, refsThatMeet } from '../order/providers';
import { crdsOfProject, namedAfterKind, unreadWith } from './gaps';
import { aboutNamespace, isNamespace, onAllClusters, orderOf, type Race, raceFindings } from './races';
import { applied, installed, ready, started } from './timeline';
import { crdChartsOf, mayBringGroup, operatorsOf } from './unread-charts';

// Needs that an existing repository meets, but too late.

const isKindRef = ({ name }: Ref): boolean => name === undefined;
const codeFor = (ref: Ref): Code =>
  isKindRef(ref) ? 'crd-order' : isNamespace(ref) ? 'namespace-order' : 'reference-order';

/** Charts are named after their project, as its API groups are; others bring foreign CRDs only if they say so. */
function mayBring(chart: string, { group }: Ref): boolean {
  return chart
    .split('-')
    .some((word) => /^crds?$|^(stack|platform|bootstrap)$/.test(word) || (word.length > 2 && group.includes(word)));
}

function momentOf({ unit, release, ref }: Provider): string {
  if (release) return installed(release, unit);
  return isKindRef(ref) || isNamespace(ref) ? started(unit) : applied(unit);
}

/** Another unit applies the same release, and whichever comes first installs it. */
const hasTwin = ({ unit, release }: Provider, all: readonly Provider[]): boolean =>
  release?.installation !== undefined &&
  all.some((other) => other.unit !== unit && other.release?.installation?.key === release.installation?.key);

/** The moment that does not come while the need is unmet, if there is one. */
function stalledMoment({ ref, subject, release }: Need, unit: RepositoryUnit): string | undefined {
  if (release?.installation) return installed(release, unit);
  const { blockedBy, startsWithDryRun, waitsForHealth } = unit.order;
  const skipsDryRun = (): boolean =>
    release
      ? isMarked(needingObject(release, ref)?.manifest.metadata ?? {}, release.handling.mayLackKind)
      : subject.marks?.skipsDryRun === true;
  const isBlocked = isKindRef(ref)
    ? blockedBy.includes('kinds') && !skipsDryRun()
    : isNamespace(ref) && blockedBy.includes('namespaces');
  if (isBlocked) return startsWithDryRun ? started(unit) : applied(unit);
  return waitsForHealth ? ready(unit) : undefined;
}

function isHealthyWithout({ ref, subject }: Need, { order }: RepositoryUnit): boolean {
  const kind = subject.manifest?.kind;
  const isRouting = ref.kind === 'Gateway' || /^(Gateway|(HTTP|GRPC|TLS|TCP|UDP)Route)$/.test(kind ?? '');
  return kind === 'CronJob' || kind === 'Ingress' || (isRouting && !order.waitsForRoutes);
}

/** The values of a chart that was not read mostly name a certificate for a route, which no pod waits for. */
function whyNotAwaited({ optional, release }: Need, { object }: Provider): string | undefined {
  return optional && release && !release.render && object?.manifest.kind === 'Certificate'
    ? 'the chart was not read, and may need that certificate only for a route'
    : undefined;
}

function laterWaveInUnit(need: Need, unit: RepositoryUnit, found: readonly Provider[]): Finding[] {
  const own = need.subject.marks?.wave;
  // The engine itself moves kinds and namespaces ahead of what needs them.
  if (own === undefined || need.optional || isKindRef(need.ref) || isNamespace(need.ref)) return [];
  const waves = found.map((by) => (by.unit === unit ? by.object?.marks?.wave : undefined) ?? -Infinity);
  if (waves.some((wave) => wave <= own)) return [];
  const message = `${need.by} is in sync wave ${own}, but needs ${describeRef(need.ref)} of wave ${Math.min(...waves)}.`;
  const finding = warning(codeFor(need.ref), need.subject, message, 'Give it a later wave.');
  return [withCause(finding, `${unit.name} ${need.ref.kind ?? ''}`)];
}

class OrderReview {
  readonly findings: Finding[] = [];
  races: Race[] = [];
  /** The units that apply nothing until another has installed a kind. */
  private readonly failedDryRuns: Race[] = [];
  private readonly providers: Providers;
  private ofNeighbours?: Providers;

  constructor(
    private readonly cluster: RepositoryCluster,
    /** With and without the waves that do not wait. */
    private readonly intended: Graph,
    private readonly actual: Graph,
    private readonly unchecked: Unchecked[],
  ) {
    this.providers = new Providers(cluster);
  }

  /** Something unread that can be installed in time, and might bring it too. */
  private unreadRival(ref: Ref, blocked: ReadonlySet<string>): string | undefined {
    const mayInstall = (release: Release): boolean =>
      isKindRef(ref) && !release.listsAll && mayBringGroup(release, ref.group) && mayBring(release.chart.name, ref);
    const [rival] = this.cluster.units.flatMap((unit) => [
      ...(blocked.has(started(unit)) ? [] : unreadWith(ref, unit)),
      ...unit.releases
        .filter((release) => mayInstall(release) && !blocked.has(installed(release, unit)))
        .map(({ chart }) => `the chart ${chart.name}`),
    ]);
    return rival;
  }

  private installerOf(ref: Ref, mustBeKnown = false): string | undefined {
    const keys = refsThatMeet(ref).map(refKey);
    const { file } =
      this.cluster.seemsPreinstalled.find(
        (one) =>
          (one.isKnown === true || !mustBeKnown) &&
          keys.includes(refKey(one.ref)) &&
          !lacksKind(one.chart ?? '', ref.kind ?? ''),
      ) ?? {};
    if (file !== undefined) return `${file} seems to install it first`;
    return this.cluster.isOpenWorld && ref.group === 'cilium.io' && isKindRef(ref)
      ? 'the engine needs a CNI, so Cilium is usually installed first'
      : undefined;
  }

  /** Less sure than an installer, because a guide may only tell how to repair or test something. */
  private madeByHand(ref: Ref, { object }: Provider): string | undefined {
    const { isOpenWorld, traceOf } = this.cluster;
    const trace = isOpenWorld ? traceOf?.(ref, object?.origin.file) : undefined;
    // A design document shows many objects that Git has too.
    const isTold = trace?.basis === undefined && (isKindRef(ref) || isNamespace(ref) || ref.kind === 'Secret');
    return isTold || trace?.basis === 'file' ? trace?.why : undefined;
  }

  /** A set-up step applies the very file that brings the kind. */
  private appliedByHand(ref: Ref, { object, release }: Provider): string | undefined {
    const file = (object ?? release)?.origin.file;
    const trace = this.cluster.isOpenWorld && isKindRef(ref) ? this.cluster.traceOf?.(ref, file) : undefined;
    return trace?.basis === 'file' ? trace.why : undefined;
  }

  /** An unread file that is named after the kind and can come in time, or one of its project that comes first or ends a deadlock. */
  private fileWithKind(ref: Ref, stalled: string, isDeadlock: boolean): string | undefined {
    const blocked = this.actual.waitingFor(stalled);
    const addressesIn = (unit: RepositoryUnit): string[] => [
      ...namedAfterKind(ref, unit),
      ...[...crdsOfProject(ref, unit), ...crdChartsOf(ref, unit)].filter(
        () => isKindRef(ref) && (isDeadlock || this.intended.waitingFor(started(unit)).has(stalled)),
      ),
    ];
    const [address] = this.cluster.units.flatMap((unit) => (blocked.has(started(unit)) ? [] : addressesIn(unit)));
    return address && `${address} was not read, and seems to install it`;
  }

  /** Somebody applies it and starts each sync, or starts it once the provider has synced by itself. */
  private isSyncedByHand({ order, parent }: RepositoryUnit, provider: Provider): boolean {
    return (
      order.isManual === true &&
      (orderOf(provider).isManual === false ||
        this.cluster.units.some(({ name, isByHand }) => name === parent && isByHand))
    );
  }

  /** A Namespace is applied at once, while a release takes time. */
  private whyAhead({ ref }: Need, unit: RepositoryUnit, { unit: other, object }: Provider): string | undefined {
    const { parent = '', order, isSuspended } = other as RepositoryUnit;
    const startsAtOnce = order.dependsOn.length === 0 && order.sourceFrom === undefined && !isSuspended;
    if (!this.cluster.isOpenWorld || !isNamespace(ref) || !object || !startsAtOnce) return undefined;
    const isBetween = (moment: string): boolean =>
      this.actual.waitingFor(applied({ name: parent })).has(moment) &&
      this.actual.waitingFor(moment).has(started(unit));
    return this.cluster.units.some((one) =>
      one.releases.some((release) => release.installation && isBetween(installed(release, one))),
    )
      ? `"${other.name}" starts at once, and what needs the Namespace waits for a release first`
      : undefined;
  }

  /** Why a deadlock may not happen after all. */
  private doubtAbout({ ref, optional }: Need, unit: RepositoryUnit, stalled: string): string | undefined {
    const installer = this.installerOf(ref);
    if (installer !== undefined) return installer;
    const trace = this.cluster.isOpenWorld && isKindRef(ref) ? this.cluster.traceOf?.(ref) : undefined;
    if (trace?.why !== undefined && trace.basis !== 'mention') return trace.why;
    if (optional) return 'it may do without that';
    // A root inside its own chart has no file that somebody could apply alone.
    const isInOwnChart = unit.releases.some(
      ({ local }) => local?.folder && isWithin(local.folder, unit.origin.file ?? ''),
    );
    if (this.cluster.isOpenWorld && unit.sync && isInOwnChart)
      return 'whoever starts the cluster applies that whole chart by hand, which starts the other units too';
    this.ofNeighbours ??= new Providers({ ...this.cluster, units: this.cluster.neighbours ?? [] });
    if (this.ofNeighbours.has(ref)) return 'it may come from another entry first';
    // A Secret that Git takes over later is often made by hand first.
    if (this.cluster.isOpenWorld && !isKindRef(ref) && !isNamespace(ref)) return 'it may have been made by hand first';
    const rival = this.unreadRival(ref, this.actual.waitingFor(stalled));
    if (rival !== undefined) return `${rival} was not read, and may install it in time`;
    return this.providers.has(ref) ? undefined : 'that chart was not read, and only its name says that it has the kind';
  }

  /** The need for which a provider waits in turn, if no declared order makes it wait. */
  private otherHalfOf(deadlock: string, { unit }: Provider): Race | undefined {
    const blocked = this.actual.waitingFor(deadlock);
    return this.failedDryRuns.find((race) => race.unit === unit && blocked.has(momentOf(race.provider)));
  }

  /** `deadlock` is the moment that never comes, if there is one. */
  private late(need: Need, unit: RepositoryUnit, provider: Provider, deadlock: string | undefined): Finding {
    const { release, unit: other } = provider;
    const source = release && `the chart ${release.chart.name}`;
    const half = deadlock === undefined ? undefined : this.otherHalfOf(deadlock, provider);
    const inTurn = half
      ? ` "${other.name}" applies nothing until "${half.provider.unit.name}" has installed ${describeRef(half.need.ref)}.`
      : '';
    const [cause, fix] =
      other === unit
        ? [
            `which ${source ?? 'a later object'} of the same unit installs. The engine's dry run fails on it, so the release is never applied.`,
            isNamespace(need.ref)
              ? `Add ${describeRef(need.ref)} to "${unit.name}" as an object of its own.`
              : `Move ${need.by} to a unit that depends on "${unit.name}".`,
          ]
        : [
            `which ${source ? `${source} of ` : ''}"${other.name}" installs only afterwards.${inTurn}${deadlock ? ' On a new cluster each waits for the other.' : ''}`,
            `Install ${describeRef(need.ref)} in "${unit.name}" or in an earlier unit, or change the order.`,
          ];
    const found = withCause(
      onAllClusters(
        error(codeFor(need.ref), need.subject, `${need.by} needs ${describeRef(need.ref)}, ${cause}`, fix),
        need,
      ),
      this.installerOf(need.ref) ?? other.name,
    );
    // A chart in the same unit brings a kind and a namespace too late.
    const beside = other === unit && release ? linked(found, 'beside', unit.name, release.name) : found;
    // To move the unit, or its objects, mends all that it needs too early.
    const finding =
      other === unit ? beside : linked(beside, 'too early', unit.name, folderOfOrigin(need.subject.origin));
    const doubt = deadlock === undefined ? 'the engine tries again' : this.doubtAbout(need, unit, deadlock);
    const tied = linked(finding, 'not waiting for', release?.chart.name ?? other.name);
    return aboutNamespace(doubt === undefined ? finding : lowered(tied, doubt), need);
  }

  private leaveUnchecked(ref: Ref, why: string): void {
    this.unchecked.push({ what: `whether ${describeRef(ref)} is there in time`, why });
  }

  /** The source of a unit's variables may come only from that unit, or from one that waits for it. */
  reviewInput(ref: Ref, unit: RepositoryUnit): void {
    const found = this.providers.of(ref);
    const isLate = ({ unit: other }: Provider): boolean =>
      other === unit || this.actual.waitingFor(applied(unit)).has(started(other));
    if (!found[0] || !found.every(isLate)) return;
    const why = this.installerOf(ref) ?? this.cluster.traceOf?.(ref, found[0].object?.origin.file)?.why;
    if (why !== undefined) return this.leaveUnchecked(ref, why);
    const message = `"${unit.name}" takes its variables from ${describeRef(ref)}, which ${found[0].unit === unit ? 'only it applies' : `"${found[0].unit.name}" applies only afterwards`}. On a new cluster it never builds.`;
    const fix = 'Move that object to an earlier unit. If it is applied by hand first, suppress this.';
    this.findings.push(withCause(warning('reference-order', unit, message, fix), `inputs of ${unit.name}`));
  }

  review(need: Need, unit: RepositoryUnit): void {
    const { ref, optional } = need;
    const { isOpenWorld } = this.cluster;
    const known = this.providers
      .allOf(ref)
      .filter((by) => by.ref.kind !== undefined || !lacksKind(by.release?.chart.name ?? '', ref.kind ?? ''));
    const found = known.length === 0 && isOpenWorld && isKindRef(ref) ? operatorsOf(ref, this.cluster.units) : known;
    // Of those that create a namespace, advice names the likeliest: an object before a chart, and not the stuck unit.
    const others = isNamespace(ref) ? found.filter((by) => by.unit !== unit) : [];
    const first = others.find(({ object }) => object) ?? others[0] ?? found[0];
    // Keelson's own order leaves out an optional need that would make a cycle.
    if (!first || this.providers.isOutsideGit(ref) || (optional && (!isOpenWorld || ref.name?.startsWith('(')))) return;
    // The unit would not exist without the namespace that holds its sync.
    if (isOpenWorld && isNamespace(ref) && !this.cluster.destination && unit.sync?.metadata.namespace === ref.name)
      return;
    const isBasic = isKindRef(ref) || isNamespace(ref);
    if (
      found.some((by) => by.unit === unit && (!by.release?.installation || !isBasic || by.release === need.subject))
    ) {
      const late = laterWaveInUnit(need, unit, found);
      const why = late.length > 0 ? this.madeByHand(ref, first) : undefined;
      return why === undefined ? void this.findings.push(...late) : this.leaveUnchecked(ref, why);
    }
    if (!isBasic && isHealthyWithout(need, unit)) return;
    const stalled = stalledMoment(need, unit);
    // A pod or a Gateway waits for what it lacks, and nothing waits for those.
    if (!isBasic && stalled === undefined && isOpenWorld) return;
    const comesAfter = (graph: Graph, moment: string): boolean =>
      found.every((by) => graph.waitingFor(moment).has(hasTwin(by, found) ? applied(by.unit) : momentOf(by)));
    const isDeadlock = stalled !== undefined && comesAfter(this.actual, stalled);
    const installer = (): string | undefined =>
      this.installerOf(ref) ??
      this.fileWithKind(ref, stalled ?? ready(unit), isDeadlock) ??
      this.appliedByHand(ref, first);
    if (isDeadlock || comesAfter(this.intended, stalled ?? ready(unit))) {
      // To install a CNI or the CRDs before the engine is the usual way round this.
      const why = isKindRef(ref)
        ? installer()
        : (this.installerOf(ref, true) ??
          (isNamespace(ref) && isDeadlock ? undefined : (this.madeByHand(ref, first) ?? whyNotAwaited(need, first))));
      if (why !== undefined) return this.leaveUnchecked(ref, why);
      this.findings.push(this.late(need, unit, first, isDeadlock ? stalled : undefined));
      // No retry ends the other half of a deadlock.
      const half = isDeadlock ? this.otherHalfOf(stalled, first) : undefined;
      if (half) this.races = this.races.filter((race) => race !== half);
    } else if (isBasic && !optional && stalled !== undefined) {
      const waitsFor = (by: Provider): boolean => {
        const awaited = by.release?.installation && !orderOf(by).checksHealth ? momentOf(by) : started(by.unit);
        if (this.intended.waitingFor(awaited).has(stalled)) return true;
        // A parent's health checks may name the workloads of its child.
        const parent = this.cluster.units.find(({ name }) => name === (by.unit as RepositoryUnit).parent);
        return parent?.order.checksHealth === true && this.intended.waitingFor(ready(parent)).has(stalled);
      };
      const isAccepted = unit.order.retries === true || this.isSyncedByHand(unit, first);
      if (known.length === 0 || found.some(waitsFor) || (isAccepted && stalled !== started(unit))) return;
      const why = installer() ?? this.madeByHand(ref, first) ?? this.whyAhead(need, unit, first);
      if (why !== undefined) return isAccepted ? undefined : this.leaveUnchecked(ref, why);
      const race = { need, unit, provider: first };
      if (!isAccepted) this.races.push(race);
      if (stalled === started(unit)) this.failedDryRuns.push(race);
      // With this edge, two units that each need the other's kinds show as the deadlock that they are.
      if (found.length === 1)
        for (const graph of [this.actual, this.intended])
          graph.addWherePossible(stalled, [{ unit: momentOf(first), reason: '' }]);
    }
  }
}

export function checkLateProviders(
  cluster: RepositoryCluster,
  intended: Graph,
  actual: Graph,
  unchecked: Unchecked[],
): Finding[] {
  const review = new OrderReview(cluster, intended, actual, unchecked);
  // The engine reads a unit's variables on its own cluster.
  if (cluster.isOpenWorld && !cluster.destination)
    for (const unit of cluster.units) for (const ref of unit.order.inputs ?? []) review.reviewInput(ref, unit);
  for (const unit of cluster.units) {
    for (const need of uniqueBy(unitNeeds(unit), ({ ref, subject }) => `${refKey(ref)} ${subject.marks?.wave ?? ''}`))
      review.review(need, unit);
  }
  // A unit that waits for another with the same need starts only once that need is met. A chart installs its kinds together.
  const isSame = (one: Race, other: Race): boolean =>
    refKey(other.need.ref) === refKey(one.need.ref) ||
    (isKindRef(one.need.ref) &&
      isKindRef(other.need.ref) &&
      one.provider.release !== undefined &&
      one.provider.release === other.provider.release);
  const isBehind = (race: Race): boolean =>
    review.races.some(
      (other) =>
        other.unit !== race.unit &&
        race.unit.order.dependsOn.includes(other.unit.name) &&
        other.need.release === undefined &&
        isSame(race, other),
    );
  return [...review.findings, ...raceFindings(review.races.filter((race) => !isBehind(race)))];
}
