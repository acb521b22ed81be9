import { ENGINES } from '../engines';
import { ChartStore } from '../io/charts/cache';
import { lockReleases } from '../io/charts/update-lock';
import { textOfFile } from '../model/charts/files';
import { releasesOf } from '../model/cluster/queries';
import type { ClusterBase, PlannedObject, ReleaseSpec, UnitSpec } from '../model/cluster/spec';
import type { Release } from '../model/cluster/stages';
import { chartKey, type Lock } from '../model/formats/lock';
import type { Manifest } from '../model/kubernetes/manifest';
import { isTemplate } from '../pipeline/charts/apis';
import { chartsOf, withTargets } from '../pipeline/charts/cluster-charts';
import { isTest } from '../pipeline/charts/facts';
import { objectsInChart } from '../pipeline/charts/objects';
import { type Known, resolveUnit } from '../pipeline/resolve/resolve';

// Renders the charts of a repository: its own, and those that "keelson lock" has put into the cache. It writes nothing.

const SYNC_KINDS = '(Kustomization|ResourceSet|Application|ApplicationSet)';
const SYNC_IN_TEMPLATE = new RegExp(`(^[- ]*|[{,] *)"?kind"?: *["']?${SYNC_KINDS}\\b`, 'm');
/** An object of such a kind, and not its CRD. */
const SYNC_KEY = new RegExp(`/${SYNC_KINDS}/[^/]*/[^ ]`);

export class RepositoryCharts {
  private readonly store: ChartStore;
  private readonly chartsWithSyncs: ReadonlySet<string>;

  constructor(
    lockFile: string,
    private readonly lock: Lock,
    private readonly kubernetesVersion: string | undefined,
  ) {
    this.store = new ChartStore(lockFile, true);
    const withSyncs = Object.values(lock.releases).filter(({ provides }) => provides.some((one) => SYNC_KEY.test(one)));
    this.chartsWithSyncs = new Set(withSyncs.map(({ chart }) => chart));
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

  /** Quick to tell, so that most charts are rendered only once. */
  mayRenderSyncs(release: ReleaseSpec): boolean {
    const { local, values } = release;
    if (SYNC_IN_TEMPLATE.test(JSON.stringify(values))) return true;
    if (!local) return this.chartsWithSyncs.has(chartKey(release));
    return [...local.files.keys()].some(
      (path) =>
        (isTemplate(path) || path === 'values.yaml') && SYNC_IN_TEMPLATE.test(textOfFile(local.files, path) ?? ''),
    );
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
