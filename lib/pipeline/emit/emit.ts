import { chartInputOf } from '../../model/cluster/queries';
import { type ClusterOutput, originKey } from '../../model/cluster/result';
import { gather } from '../../model/collections';
import { bootstrapSpec } from './bootstrap';
import { addUnitFiles, GENERATED_MARKER, type Rendered, topFiles, writtenObjects } from './files';
import { planRecord } from './plan-record';
import { prerequisitesOf } from './prerequisites';
import { unitRecord } from './unit-record';

/** Turns a cluster without errors into files, objects and the work for Terraform. */
export function emitCluster(rendered: Rendered): ClusterOutput {
  const { cluster, output, driver, drivers, lock } = rendered;
  const { name, directory, origin, kubeContext, stages, repo, lockFile } = cluster;
  const all = cluster.units.map((unit) => ({
    unit,
    applied: driver.readUnit(unit, output, cluster),
    written: writtenObjects(unit, rendered),
  }));
  const records = all.map(({ unit, applied }) => unitRecord(unit, applied, rendered));
  const files = topFiles(rendered, planRecord(rendered, records));
  for (const { unit, written } of all) addUnitFiles(files, unit, written, rendered);
  for (const [path, text] of output.files ?? []) files.set(path, GENERATED_MARKER + text);
  const bootstrap = bootstrapSpec(cluster, output, drivers);
  const units = all.map(({ unit, applied, written }) => ({
    name: unit.name,
    origin: unit.origin,
    splitFrom: unit.splitFrom,
    isTenant: unit.tenant && true,
    wave: unit.wave,
    dependsOn: unit.dependsOn,
    objects: [...written, ...unit.objects.flatMap(({ manifest, copiedFile }) => (copiedFile ? manifest : []))],
    releases: applied.releases.map(chartInputOf),
  }));
  return {
    ...{ name, directory, origin, kubeContext, stages, files, units, bootstrap, lockFile },
    ...{ url: repo.url, pushUrl: repo.pushUrl, branch: repo.branch, inCluster: repo.inCluster !== undefined },
    engine: driver.title,
    environment: cluster.environment,
    treePath: cluster.repoPath.slice(0, -directory.length),
    rootObjects: output.rootObjects,
    origins: gather(cluster.units, ({ objects, releases }) => [
      ...objects.map(
        ({ manifest: { kind, metadata }, origin: own }) =>
          [originKey({ kind, name: metadata.name, namespace: metadata.namespace }), own] as const,
      ),
      ...releases.map(
        (release) =>
          [originKey({ kind: '', name: release.name, namespace: release.namespace }), release.origin] as const,
      ),
    ]),
    syncs: output.syncs && [...output.syncs].map(([unit, object]) => ({ unit, object })),
    prerequisites: prerequisitesOf(cluster, bootstrap, lock),
  };
}
