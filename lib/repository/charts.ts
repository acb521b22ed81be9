import { ENGINES } from '../engines';
import { ChartStore } from '../io/charts/cache';
import { lockReleases } from '../io/charts/update-lock';
import { releasesOf } from '../model/cluster/queries';
import type { ClusterBase, PlannedObject, UnitSpec } from '../model/cluster/spec';
import type { Release } from '../model/cluster/stages';
import { chartKey, type Lock } from '../model/formats/lock';
import type { Manifest } from '../model/kubernetes/manifest';
import { chartsOf, withTargets } from '../pipeline/charts/cluster-charts';
import { isTest } from '../pipeline/charts/facts';
import { objectsInChart } from '../pipeline/charts/objects';
import { type Known, resolveUnit } from '../pipeline/resolve/resolve';

// Renders the charts of a repository: its own, and those that "keelson lock" has put into the cache. It writes nothing.

export class RepositoryCharts {
  private readonly store: ChartStore;

  constructor(
    lockFile: string,
    private readonly lock: Lock,
    private readonly kubernetesVersion: string | undefined,
  ) {
    this.store = new ChartStore(lockFile, true);
  }

  /** What is known once the charts of these clusters are rendered. Without Helm, that is what the lock and the cache have. */
  async known(clusters: readonly ClusterBase[]): Promise<Known> {
    const { lock } = await lockReleases(clusters.map(chartsOf), this.lock, {
      store: this.store,
      pulls: 'none',
      drivers: ENGINES,
    });
    return { lock: { ...lock, folders: this.lock.folders }, cache: this.store, drivers: ENGINES };
  }

  /** The objects in the unit's charts, which may tell the engine to apply more. The rest of the cluster is not known yet. */
  async objectsIn(unit: UnitSpec): Promise<PlannedObject[]> {
    const releases = unit.releases.filter(
      (release) => release.local ?? Object.hasOwn(this.lock.charts, chartKey(release)),
    );
    if (releases.length === 0) return [];
    const lists = { existing: [], preinstalled: [], suppress: [], network: { nodes: [], reserved: [] } };
    const { kubernetesVersion } = this;
    const cluster = {
      ...lists,
      source: 'repository',
      name: '',
      origin: unit.origin,
      isOpenWorld: true,
      kubernetesVersion,
      units: [{ ...unit, releases }],
    } as const;
    const known = await this.known([cluster]);
    const resolved = withTargets(cluster, known.lock).units.map((one) => resolveUnit(one, '', known, []));
    return releasesOf({ units: resolved }).flatMap((release) =>
      objectsInChart(release).map(({ manifest, origin }) => ({ manifest, origin })),
    );
  }
}

/** All that a release of an existing repository renders, without its tests. Undefined if it could not be rendered. */
export function objectsOfRelease({ render }: Release, store: ChartStore): Manifest[] | undefined {
  return render?.objects.filter(({ manifest }) => !isTest(manifest)).map((object) => store.whole(object));
}
