import {
  type ChartHandling,
  HELM_HANDLING,
  HOOK,
  isMarked,
  phasesOf,
  runsToCompletion,
} from '../../model/charts/handling';
import type { ChartObject, RenderedChart } from '../../model/charts/render';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather, groupBy, uniqueBy } from '../../model/collections';
import { error, type Finding, lowered, warning } from '../../model/findings/finding';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, kindOf, Ref, refKey } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { isInCrdsFolder } from '../charts/facts';
import { objectsInChart } from '../charts/objects';
import { Providers } from '../order/providers';
import { objectProvides } from '../order/provides';
import { comesAfter, FIRST_INSTALL, startNeeds, type Step, stepOf } from './steps';

// The order inside a release: its hooks, and the CRDs among its templates.

const DELETED_AFTER_RUN = { 'helm.sh/hook-delete-policy': 'hook-succeeded' };

/** Helm deletes such a hook at the end of each of its phases. */
function isGoneBy([phase]: Step, { metadata }: Manifest, handling: ChartHandling): boolean {
  if (!handling.isRelease || !isMarked(metadata, DELETED_AFTER_RUN)) return false;
  const phases = phasesOf(metadata, handling)?.map((one) => FIRST_INSTALL.indexOf(one)) ?? [];
  return phases.includes(0) && !phases.includes(phase);
}

/** An object that waits, what for, and who creates that in the chart. */
type Wait = readonly [object: ChartObject, ref: Ref, maker?: ChartObject];

/** Without a maker, the object is a hook that runs before all other objects and needs something from outside the chart. */
function findWaits({ objects }: RenderedChart, handling: ChartHandling): Wait[] {
  const makers = groupBy(
    objects.flatMap((object) => objectProvides(object.manifest).map((ref) => ({ ref, object }))),
    ({ ref }) => refKey(ref),
  );
  return objects.flatMap((object): Wait[] => {
    const { manifest } = object;
    const step = stepOf(manifest, handling);
    if (!step) return [];
    const makersOf = (ref: Ref): ChartObject[] => makers.get(refKey(ref))?.map((maker) => maker.object) ?? [];
    // Helm looks up the kinds of all ordinary objects before it runs the first hook.
    const crds = handling.isRelease && !phasesOf(manifest.metadata, handling) ? makersOf(kindOf(manifest)) : [];
    if (crds[0] && !crds.some(isInCrdsFolder)) return [[object, kindOf(manifest), crds[0]]];
    const isHook = phasesOf(manifest.metadata, handling) !== undefined;
    if (isHook ? !runsToCompletion(manifest.kind) : manifest.kind === 'CronJob') return [];
    return startNeeds(manifest).flatMap((ref): Wait[] => {
      const all = makersOf(ref);
      if (all.length === 0) return step[0] === 0 ? [[object, ref]] : [];
      const isLate = (maker: ChartObject): boolean =>
        comesAfter(stepOf(maker.manifest, handling) ?? [Infinity, 0], step) || isGoneBy(step, maker.manifest, handling);
      return all.every(isLate) ? [[object, ref, all[0]]] : [];
    });
  });
}

const waitsIn = memoized((render: RenderedChart) => memoized((handling: ChartHandling) => findWaits(render, handling)));

function checkOrder(release: Release, render: RenderedChart, unit: ResolvedUnit, cluster: AnyCluster): Finding[] {
  const findings = waitsIn(render)(release.handling).flatMap(([waiting, ref, maker]): Finding[] => {
    const [object] = objectsInChart(release, (one) => one === waiting);
    // An engine that renders the chart itself applies the unit's own objects with the chart's.
    const own =
      maker || release.handling.isRelease
        ? undefined
        : unit.objects.find(({ manifest }) => objectProvides(manifest).some((one) => refKey(one) === refKey(ref)));
    if (!object || !(maker ?? own) || new Providers(cluster).isOutsideGit(ref)) return [];
    const name = describeObject(object.manifest);
    if (ref.name === undefined) {
      const message = `${name} needs ${describeRef(ref)}, whose CRD is a template of the same chart. Helm refuses the first install.`;
      const fix = 'Turn the object off in the values, and put it into the unit itself.';
      return new Providers(cluster).of(ref).some((by) => by.release !== release)
        ? []
        : [error('hook-order', object, message, fix)];
    }
    if (
      own &&
      !comesAfter(
        stepOf(own.manifest, release.handling) ?? [0, -Infinity],
        stepOf(object.manifest, release.handling) ?? [0, 0],
      )
    )
      return [];
    const step = stepOf(object.manifest, release.handling) ?? [0, 0];
    if (maker && isGoneBy(step, maker.manifest, release.handling)) {
      const message = `${name} needs ${describeRef(ref)}, a hook that Helm has deleted by then.`;
      return [error('hook-order', object, message, `Have it use a ${ref.kind ?? ''} that is no hook.`)];
    }
    if (maker && !phasesOf(object.manifest.metadata, release.handling)) {
      const message = `${name} needs ${describeRef(ref)}, which is not created until ${name} is ready. A first install never ends.`;
      const finding = error('hook-order', object, message, `Have it use a ${ref.kind ?? ''} from an earlier unit.`);
      const isOnlyLater = release.handling.isRelease && stepOf(maker.manifest, release.handling) !== undefined;
      return [isOnlyLater ? lowered(finding, 'Helm can be told not to wait') : finding];
    }
    const message = `${name} is a hook that needs ${describeRef(ref)}, which is created only after the hook has finished. A first install never ends.`;
    const fix = own
      ? `Move ${describeRef(ref)} into a unit of its own.`
      : `Turn the hook off in the values, or have it use a ${ref.kind ?? ''} from an earlier unit.`;
    return [error('hook-order', object, message, fix)];
  });
  return uniqueBy(findings, ({ message }) => message);
}

const hooksIn = memoized(({ objects }: RenderedChart) =>
  objects.filter(({ manifest }) => runsToCompletion(manifest.kind) && phasesOf(manifest.metadata, HELM_HANDLING)),
);

/** For an engine that knows no hooks, and applies them like any other object. */
function checkPlainHooks(release: Release, render: RenderedChart): Finding[] {
  const hooks = hooksIn(render);
  return objectsInChart(release, (one) => hooks.includes(one)).flatMap((object) => {
    const { metadata } = object.manifest;
    const [phases = [], what] = [
      phasesOf(metadata, HELM_HANDLING),
      `${describeObject(object.manifest)} is a ${metadata.annotations?.[HOOK] ?? ''} hook`,
    ];
    const fix = 'Turn it off in the values. If it does no harm, suppress "unsupported" for its kind and name.';
    if (phases.includes('delete') && !phases.some((phase) => FIRST_INSTALL.includes(phase)))
      return [
        error(
          'unsupported',
          object,
          `${what}. This engine knows no hooks, and would run it as soon as the chart is installed.`,
          fix,
        ),
      ];
    if (isMarked(metadata, release.handling.frozenBy)) return [];
    const message = `${what}. This engine knows no hooks: it runs it at once, and fails on any upgrade that changes it.`;
    return [(phases.every((phase) => phase === 'never') ? warning : error)('unsupported', object, message, fix)];
  });
}

export function checkHooks(cluster: AnyCluster): Finding[] {
  return gather(cluster.units, (unit) =>
    gather(unit.releases, (release) => {
      const { render, handling } = release;
      if (!render) return [];
      return Object.keys(handling.hooks).length > 0
        ? checkOrder(release, render, unit, cluster)
        : checkPlainHooks(release, render);
    }),
  );
}
