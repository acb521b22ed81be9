import pLimit from 'p-limit';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import { Scratch } from '../../io/scratch';
import { objectsOf } from '../../model/cluster/queries';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { hiderOf, reworded } from '../../model/secrets/hide';
import type { ClusterDiff } from '../../pipeline/diff/format';
import { definedKind } from '../../pipeline/order/provides';
import { unsuppressed } from '../../pipeline/rules/suppress';
import { stepsOf, unreadIn } from '../../repository/applied';
import { storeOf } from '../entry-objects';
import { named } from '../named';
import { loadClusters } from '../project/app';
import { inCode, projectTop, readAsEngine } from '../project/as-engine';
import { loadTreesWithCharts } from '../project/fresh-charts';
import { reviewStrays } from '../status/strays';
import { Watcher } from '../status/watch';
import { driftOf } from './drift';
import { Pruning } from './pruned';

const PARALLEL_REQUESTS = 8;

/** Compares the code with the running cluster. It only reads, and asks for dry runs. */
export function diffLive(name: string): Promise<ClusterDiff[]> {
  return Scratch.during(async (scratch) => {
    const cluster = named('cluster', loadClusters([name], await loadTreesWithCharts([name])), name);
    const objects = new LiveObjects(await new Watcher().connect(cluster));
    const loaded = await readAsEngine(cluster, cluster.files, projectTop(), scratch.newFolder());
    const units = loaded.clusters.flatMap((one) => (one.destination ? [] : one.units));
    const all = stepsOf(units, storeOf(loaded)).flatMap((step) =>
      step.objects.map((applied) => ({ applied, step: step.name })),
    );
    const declared = new Set(
      all.flatMap(({ applied: { manifest } }) => [refOf(manifest), definedKind(manifest) ?? []].flat().map(refKey)),
    );

    const limit = pLimit(PARALLEL_REQUESTS);
    const drifts = await Promise.all(
      all
        .filter(({ applied }) => !applied.isHook)
        .map(({ applied, step }) => limit(() => driftOf(applied, step, declared, objects))),
    );
    const pruning = new Pruning(objects, declared);
    // Terraform may create a root that is in no folder.
    for (const unit of units) await pruning.addUnit(unit, unit.sync ?? cluster.bootstrap.rootObjects.at(-1));

    const strays = await reviewStrays(objects, cluster, declared);

    const hide = hiderOf(objectsOf({ units }));
    const findings = [
      ...loaded.findings.filter(({ severity }) => severity === 'error'),
      ...drifts.flatMap(({ refusal }) => refusal ?? []),
    ];
    return [
      {
        cluster: name,
        dangers: unsuppressed(findings, loaded.clusters).map((finding) => reworded(inCode(finding, cluster), hide)),
        changes: [
          ...drifts.flatMap(({ change }) => (change ? { ...change, lines: change.lines.map(hide) } : [])),
          ...pruning.leaving.map(({ what, unit }) => ({ action: 'remove' as const, what, unit, lines: [] })),
        ],
        staying: pruning.leaving.flatMap(({ what, stays }) => (stays ? what : [])),
        unchecked: [
          ...unreadIn(units),
          ...drifts.flatMap(({ unchecked }) => unchecked ?? []),
          ...pruning.unchecked,
          ...strays.unchecked,
        ],
        warnings: strays.warnings,
      },
    ];
  });
}
