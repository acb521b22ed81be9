import { ENGINES } from '../engines';
import { ChartStore } from '../io/charts/cache';
import { Puller } from '../io/charts/pull';
import { renderInto } from '../io/charts/update-lock';
import { LOCK_IT } from '../model/charts/not-locked';
import { chartFolderOf, releasesOf } from '../model/cluster/queries';
import type { ClusterOutput } from '../model/cluster/result';
import type { ChartInput } from '../model/cluster/spec';
import { collectingLater, type Finding, type Unchecked } from '../model/findings/finding';
import { NOT_CACHED } from '../model/formats/lock';
import { parsePlanRecord, PLAN_FILE, type PlanRecord, type ReleaseRecord } from '../model/formats/plan-record';
import type { Manifest } from '../model/kubernetes/manifest';
import { remember } from '../model/memo';
import { isTest } from '../pipeline/charts/facts';
import type { Change } from '../pipeline/diff/changes';
import { chartChanges, type ChartChanges } from '../pipeline/diff/chart-changes';
import { Folder } from '../pipeline/guard/baseline';
import { releaseKeyOf } from '../pipeline/guard/inventory';
import { upgradedRecord, writtenReleases } from '../pipeline/guard/upgrade-record';

// Finds what each release of a cluster rendered before a change, and what it renders now.

type Side = { readonly release: ReleaseRecord; readonly unit: string };

const releasesIn = (plan: PlanRecord | undefined): Map<string, Side> =>
  new Map(
    plan?.units.flatMap(({ name, releases }) =>
      releases.map((release) => [releaseKeyOf(release), { release, unit: name }] as const),
    ),
  );

export function planOf({ files, directory }: ClusterOutput): PlanRecord {
  return parsePlanRecord(Buffer.from(files.get(PLAN_FILE) ?? ''), directory);
}

/** Without tests, which no engine needs. Undefined if the cache lacks the release. */
export function renderedObjects({ rendered }: ReleaseRecord, store: ChartStore): Manifest[] | undefined {
  const render = rendered && store.render(rendered.key, rendered.content);
  if (!render || 'failure' in render) return undefined;
  return render.objects.filter(({ manifest }) => !isTest(manifest)).map((object) => store.whole(object));
}

export class ChartDiffer {
  private readonly stores = new Map<string, ChartStore>();
  /** A change that many clusters share is compared once. */
  private readonly known = new Map<string, Promise<ChartChanges | string>>();
  private puller?: Puller;

  close(): void {
    this.puller?.close();
  }

  /** A new clone has only the charts of the present lock, so an earlier one is pulled again. */
  private async renderEarlier(
    { release, unit }: Side,
    folder: Folder,
    cluster: ClusterOutput,
    store: ChartStore,
  ): Promise<void> {
    const [{ rendered, name, namespace }, files] = [release, folder.files()];
    const isIt = (one: ChartInput): boolean => one.name === name && one.namespace === namespace;
    const input = writtenReleases(files, ENGINES).find(isIt);
    if (!rendered || !input) return;
    const prefix = `${unit}/${chartFolderOf(release)}/`;
    const copied = [...files].flatMap(([path, content]) =>
      path.startsWith(prefix) ? [[path.slice(prefix.length), content] as const] : [],
    );
    if (copied.length > 0) store.addPackage(new Map(copied));
    const current = releasesOf(cluster).find(({ chart }) => chart.repository === input.chart.repository)?.chart;
    if (!store.package(rendered.content) && input.chart.repository !== '') {
      const chart = {
        ...current,
        ...input.chart,
        version: input.chart.version.startsWith('sha256:') ? input.chart.version : rendered.version,
      };
      store.addPackage((await (this.puller ??= new Puller(() => undefined)).pull(chart, cluster)).files);
    }
    const target = { kubernetesVersion: folder.record?.kubernetesVersion, apis: rendered.apis?.split(' ') };
    await renderInto(store, rendered.content, { release: input, target, key: rendered.key });
  }

  /** Gives why, if it cannot. */
  private async compare(
    was: Side | undefined,
    now: Side,
    folder: Folder | undefined,
    cluster: ClusterOutput,
  ): Promise<ChartChanges | string> {
    const store =
      this.stores.get(cluster.lockFile) ?? remember(this.stores, cluster.lockFile, new ChartStore(cluster.lockFile));
    const after = renderedObjects(now.release, store);
    if (!after) return now.release.rendered ? NOT_CACHED : LOCK_IT;
    const failures: Finding[] = [];
    if (was && folder && !renderedObjects(was.release, store))
      await collectingLater(failures, this.renderEarlier(was, folder, cluster, store));
    const before = was ? renderedObjects(was.release, store) : [];
    if (before) return chartChanges(before, after, `${now.unit}, release ${now.release.name}`);
    return was?.release.rendered
      ? `the earlier chart is not in the cache. ${failures[0]?.message.replaceAll('\n', ' ') ?? ''}`.trim()
      : 'it was not locked before';
  }

  /** Pulls the charts of an earlier folder that the cache lacks. What cannot be pulled stays unread. */
  async fillCache(cluster: ClusterOutput, folder: Folder): Promise<void> {
    const store = new ChartStore(cluster.lockFile);
    for (const was of releasesIn(upgradedRecord(folder, ENGINES)).values())
      if (!renderedObjects(was.release, store))
        await collectingLater([], this.renderEarlier(was, folder, cluster, store));
  }

  /** A release that goes is left out: the guard says what that deletes. */
  async changesOf(
    cluster: ClusterOutput,
    folder: Folder | undefined,
  ): Promise<ChartChanges & { unchecked: Unchecked[] }> {
    const before = releasesIn(folder && upgradedRecord(folder, ENGINES));
    const result = { images: [] as string[], changes: [] as Change[], unchecked: [] as Unchecked[] };
    for (const [key, now] of releasesIn(planOf(cluster))) {
      const was = before.get(key);
      const [old, fresh] = [was?.release.rendered, now.release.rendered];
      if (
        old && fresh ? old.key === fresh.key && old.content === fresh.content : was?.release.input === now.release.input
      )
        continue;
      const id = JSON.stringify([was !== undefined, old, fresh, now.unit]);
      const found = await (this.known.get(id) ?? remember(this.known, id, this.compare(was, now, folder, cluster)));
      if (typeof found === 'string')
        result.unchecked.push({ what: `the objects of the Helm release "${now.release.name}"`, why: found });
      else {
        result.changes.push(...found.changes);
        result.images.push(...found.images.map((image) => `${now.release.name}: ${image}`));
      }
    }
    return result;
  }
}
