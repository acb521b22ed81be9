// Needs that an existing repository meets, but too late.

import { groupsOfChart } from '../../model/charts/known-charts';
import { SYNC_OPTIONS, waveOf } from '../../model/cluster/engine-kinds';
import type { ClusterContent, UnitPlan } from '../../model/cluster/plan';
import { groupBy, uniqueBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import { error, warning, type Finding } from '../../model/findings/finding';
import { describeRef, refKey, type Ref } from '../../model/kubernetes/ref';
import type { Graph } from '../order/graph';
import { unitNeeds, type Need } from '../order/needs';
import { Providers, type Provider } from '../order/providers';
import { applied, installed, ready, started } from './timeline';

const isKindRef = ({ name }: Ref): boolean => name === undefined;
const isNamespace = ({ kind, group }: Ref): boolean => kind === 'Namespace' && group === '';
const codeFor = (ref: Ref): Code =>
  isKindRef(ref) ? 'crd-order' : isNamespace(ref) ? 'namespace-order' : 'reference-order';

/** Charts are named after their project, as its API groups are; others bring foreign CRDs only if they say so. */
function mayBring(chart: string, { group }: Ref): boolean {
  return chart
    .split('-')
    .some(
      (word) => /^crds?$|^(stack|platform|bootstrap|gateway)$/.test(word) || (word.length > 2 && group.includes(word)),
    );
}

function momentOf({ unit, release, ref }: Provider): string {
  if (release) return installed(release, unit);
  return isKindRef(ref) || isNamespace(ref) ? started(unit) : applied(unit);
}

/** The moment that does not come while the need is unmet, if there is one. */
function stalledMoment({ ref, subject }: Need, unit: UnitPlan): string | undefined {
  const release = unit.releases.find((candidate) => candidate === subject);
  if (release?.declared) return installed(release, unit);
  const { engine, skipsDryRun, waitsForHealth } = unit.sync ?? {};
  const skips =
    skipsDryRun === true ||
    subject.manifest?.metadata.annotations?.[SYNC_OPTIONS]?.includes('SkipDryRunOnMissingResource=true');
  if (engine === 'flux' ? isKindRef(ref) || isNamespace(ref) : isKindRef(ref) && !skips) return applied(unit);
  return waitsForHealth ? ready(unit) : undefined;
}

function laterWaveInUnit(need: Need, unit: UnitPlan, found: readonly Provider[]): Finding[] {
  const { manifest } = need.subject;
  const isHook = manifest?.metadata.annotations?.['argocd.argoproj.io/hook'] !== undefined;
  if (unit.sync?.engine !== 'argo' || !manifest || isHook || need.optional) return [];
  // Argo CD itself moves these ahead of what needs them.
  if (isKindRef(need.ref) || isNamespace(need.ref)) return [];
  const waves = found.map((by) => (by.unit === unit && by.object ? waveOf(by.object.manifest) : -Infinity));
  if (waves.some((wave) => wave <= waveOf(manifest))) return [];
  const message = `${need.by} is in sync wave ${waveOf(manifest)}, but needs ${describeRef(need.ref)} of wave ${Math.min(...waves)}.`;
  return [warning(codeFor(need.ref), need.subject, message, 'Give it a later wave.')];
}

class OrderReview {
  readonly findings: Finding[] = [];
  readonly races: { need: Need; unit: UnitPlan; provider: Provider }[] = [];
  private readonly providers: Providers;

  constructor(
    private readonly cluster: ClusterContent,
    /** With and without the waves that do not wait. */
    private readonly intended: Graph,
    private readonly actual: Graph,
  ) {
    this.providers = new Providers(cluster);
  }

  /** Whether something unread, which can be installed in time, might bring it too. */
  private hasUnreadRival(ref: Ref, blocked: ReadonlySet<string>): boolean {
    return this.cluster.units.some(
      (unit) =>
        (Boolean(unit.unread?.length) && !blocked.has(started(unit))) ||
        unit.releases.some(
          (release) =>
            isKindRef(ref) &&
            !release.provides &&
            !groupsOfChart(release.chart) &&
            mayBring(release.chart.name, ref) &&
            !blocked.has(installed(release, unit)),
        ),
    );
  }

  private late(need: Need, unit: UnitPlan, provider: Provider, willFail: boolean, isDeadlock: boolean): Finding {
    const source = provider.release ? `the chart ${provider.release.chart.name}` : undefined;
    const [message, fix] =
      provider.unit === unit
        ? [
            `which ${source ?? 'a later object'} of the same Kustomization brings. ${willFail ? '' : 'Unless something else has brought it, '}Flux's dry run fails on it, so the release is never applied.`,
            `Move it to a Kustomization that depends on "${unit.name}".`,
          ]
        : [
            `which ${source ? `${source} of ` : ''}"${provider.unit.name}" brings only afterwards.${isDeadlock ? ` On a new cluster each waits for the other${willFail ? '' : ', unless something else has brought it'}.` : ''}`,
            `Move it to "${unit.name}" or to something earlier, or change the order.`,
          ];
    return (willFail ? error : warning)(
      codeFor(need.ref),
      need.subject,
      `${need.by} needs ${describeRef(need.ref)}, ${message}`,
      fix,
    );
  }

  review(need: Need, unit: UnitPlan): void {
    const { ref, optional } = need;
    const { isOpenWorld } = this.cluster;
    const found = this.providers.allOf(ref);
    const [first] = found;
    // Keelson's own order leaves out an optional need that would make a cycle.
    if (!first || this.providers.isOutsideGit(ref) || (optional && (!isOpenWorld || ref.name?.startsWith('(')))) return;
    const isBasic = isKindRef(ref) || isNamespace(ref);
    if (found.some((by) => by.unit === unit && (!by.release?.declared || !isBasic || by.release === need.subject))) {
      this.findings.push(...laterWaveInUnit(need, unit, found));
      return;
    }
    const stalled = stalledMoment(need, unit);
    const comesAfter = (graph: Graph, moment: string): boolean =>
      found.every((by) => graph.waitingFor(moment).has(momentOf(by)));
    const isDeadlock = stalled !== undefined && comesAfter(this.actual, stalled);
    if (isDeadlock || comesAfter(this.intended, stalled ?? ready(unit))) {
      // A Secret that Git takes over later is often made by hand first.
      const isCertain =
        isDeadlock &&
        !optional &&
        (isBasic || !isOpenWorld) &&
        !this.hasUnreadRival(ref, this.actual.waitingFor(stalled));
      this.findings.push(this.late(need, unit, first, isCertain, isDeadlock));
    } else if (isBasic && !optional && stalled !== undefined) {
      const waitsFor = (by: Provider): boolean => {
        const awaited = by.release?.declared && !by.unit.sync?.checksHealth ? momentOf(by) : started(by.unit);
        return this.intended.waitingFor(awaited).has(stalled);
      };
      if (found.some(waitsFor)) return;
      this.races.push({ need, unit, provider: first });
      // With this edge, two units that each need the other's kinds show as the deadlock that they are.
      if (found.length === 1)
        for (const graph of [this.actual, this.intended])
          graph.addWherePossible(stalled, [{ unit: momentOf(first), reason: '' }]);
    }
  }
}

export function checkLateProviders(cluster: ClusterContent, intended: Graph, actual: Graph): Finding[] {
  const review = new OrderReview(cluster, intended, actual);
  for (const unit of cluster.units) {
    for (const need of uniqueBy(
      unitNeeds(unit),
      ({ ref, subject }) => `${refKey(ref)} ${subject.manifest ? waveOf(subject.manifest) : ''}`,
    ))
      review.review(need, unit);
  }
  const races = [...groupBy(review.races, ({ provider }) => provider.unit.name).values()].map((group) => {
    const [{ need, provider }] = group;
    const others = new Set(group.map(({ unit }) => unit)).size - 1;
    const more = others > 0 ? ` The same goes for ${others} more ${others === 1 ? 'unit' : 'units'}.` : '';
    const message = `${need.by} needs ${describeRef(need.ref)}, but does not wait for "${provider.unit.name}". On a new cluster it fails until a retry.${more}`;
    return warning(
      'unordered',
      need.subject,
      message,
      provider.unit.sync?.engine === 'flux'
        ? 'Add it to dependsOn, and give it "wait: true".'
        : 'Give that an earlier wave.',
    );
  });
  return [...review.findings, ...races];
}
