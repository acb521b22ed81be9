import { isDeepStrictEqual } from 'node:util';
import { applyPatches, unusedPatches } from '../../constructs/core/patches';
import type { InstallManifest } from '../../model/cluster/bootstrap';
import type { EngineOutput } from '../../model/cluster/driver';
import type { RemotePlan } from '../../model/cluster/engine-view';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import type { Finding, Origin } from '../../model/findings/finding';
import { withAnnotations, type Manifest } from '../../model/kubernetes/manifest';
import { Ref, refKey, refOf } from '../../model/kubernetes/ref';
import type { BootstrapSecretPlan } from '../../model/secrets/secret';
import { dependsOn, KEEP } from './annotations';
import { leftoversOf } from './leftovers';
import { CLUSTER_HOME, isConfigSync, releaseSyncId, ROOT, unitSyncId, type Home } from './names';
import type { ConfigSyncTiming, ConfigSyncUnitOptions } from './options';
import { reviewUnit } from './review';
import { foldersOf, reviewRootUnits } from './root-units';
import { chartSource, folderSource, type Source } from './sources';
import { inApplyOrder, syncObjects, type SyncObjects } from './syncs';

export interface ConfigSyncSettings {
  readonly manifest: InstallManifest;
  readonly timing: ConfigSyncTiming;
  readonly optionsOf: (unit: PlacedUnit) => ConfigSyncUnitOptions;
  readonly origin: Origin;
}

interface RenderedUnit {
  readonly unit: PlacedUnit;
  readonly options: ConfigSyncUnitOptions;
  /** The objects of the root sync that it comes after. */
  readonly after: readonly Manifest[];
  /** For the cluster's folder, unless the unit is in the root. */
  readonly outer: SyncObjects;
  /** For the unit's own folder: the syncs of its releases. */
  readonly inner: readonly Manifest[];
  readonly secrets: readonly BootstrapSecretPlan[];
}

const isInRoot = ({ options }: Pick<RenderedUnit, 'options'>): boolean => options.scope === 'root';

function ownFolder({ repo }: PlacedCluster, path: string): RemotePlan {
  return { url: repo.url, repo, path, revision: { type: 'branch', value: repo.branch } };
}

function secretsOf({ secrets }: Source, { namespace }: Home, origin: Origin): BootstrapSecretPlan[] {
  return secrets.map((secret) => ({ ...secret, namespace, origin }));
}

function homeOf({ namespace }: PlacedUnit, { scope }: ConfigSyncUnitOptions): Home {
  return scope === 'namespace' && namespace !== undefined ? { kind: 'RepoSync', namespace } : CLUSTER_HOME;
}

/**
 * Only a mark on the live object stops pruning. A RootSync prunes even what another has adopted, and adopting rewrites
 * the marks, so what moves carries one in both units.
 */
function mustKeep(ref: Ref, unit: PlacedUnit, { moves, intents }: PlacedCluster): boolean {
  const isAbandoned = intents.abandon.some((one) =>
    [ref, Ref.unit(unit.splitFrom ?? unit.name)].map(refKey).includes(refKey(one)),
  );
  return (
    (!unit.prune && !unit.policy.cascades) ||
    isAbandoned ||
    moves.some(({ what }) => what.some((moving) => refKey(moving) === refKey(ref)))
  );
}

function renderUnit(
  unit: PlacedUnit,
  after: readonly Manifest[],
  cluster: PlacedCluster,
  settings: ConfigSyncSettings,
): RenderedUnit {
  const options = { ...settings.timing, ...settings.optionsOf(unit) };
  const home = homeOf(unit, options);
  const releases = unit.releases.map((release) => {
    const id = releaseSyncId(release, home);
    const source = chartSource(release, id, options);
    const objects = inApplyOrder(syncObjects(id, source, 'Foreground', options), isInRoot({ options }) ? after : []);
    const isKept = mustKeep(Ref.release(release.namespace, release.name), unit, cluster);
    return { source, objects: isKept ? objects.map((manifest) => withAnnotations(manifest, KEEP)) : objects };
  });
  const source = folderSource(unit.remote ?? ownFolder(cluster, `${cluster.repoPath}/${unit.name}`), cluster, options);
  return {
    unit,
    options,
    after,
    outer: syncObjects(unitSyncId(unit, home), source, unit.policy.cascades ? 'Foreground' : 'Orphan', options),
    inner: releases.flatMap(({ objects }) => objects),
    secrets: [source, ...releases.map((release) => release.source)].flatMap((one) => secretsOf(one, home, unit.origin)),
  };
}

/** The engine's own unit is empty unless the user fills it, and each sync costs a pod. */
export function needsSync({ name, objects, releases, kustomizeFolders }: PlacedUnit, cluster: PlacedCluster): boolean {
  return name !== cluster.engineUnit || objects.length + releases.length + kustomizeFolders.length > 0;
}

function stalePatches(rendered: readonly RenderedUnit[]): Finding[] {
  return rendered
    .filter(({ unit }) => unit.splitFrom === undefined)
    .flatMap(({ unit: { name, origin }, options }) => {
      const halves = rendered.filter(({ unit }) => (unit.splitFrom ?? unit.name) === name);
      const objects = halves.flatMap(({ outer, inner }) => [
        ...(isInRoot({ options }) ? [] : [outer.sync, ...outer.support]),
        ...inner,
      ]);
      return unusedPatches(objects, options.patches ?? [], origin);
    });
}

/** What stands for a unit in the root sync. An empty unit passes on what it waits for. */
function presenceOf(one: RenderedUnit): readonly Manifest[] {
  const own = isInRoot(one) ? [...one.unit.objects.map(({ manifest }) => manifest), ...one.inner] : [one.outer.sync];
  return own.length > 0 ? own : one.after;
}

function renderUnits(cluster: PlacedCluster, settings: ConfigSyncSettings): RenderedUnit[] {
  const done = new Map<string, RenderedUnit>();
  for (const unit of cluster.units.filter((one) => needsSync(one, cluster))) {
    const after = unit.dependsOn.flatMap((edge) => done.get(edge.unit) ?? []).flatMap(presenceOf);
    done.set(unit.name, renderUnit(unit, after, cluster, settings));
  }
  return [...done.values()];
}

function annotationsOf(one: RenderedUnit, cluster: PlacedCluster): [Manifest, Record<string, string>][] {
  const order = isInRoot(one) ? dependsOn(one.after) : {};
  return one.unit.objects.map(({ manifest }) => [
    manifest,
    { ...order, ...(mustKeep(refOf(manifest), one.unit, cluster) && KEEP) },
  ]);
}

export function renderConfigSync(cluster: PlacedCluster, settings: ConfigSyncSettings): EngineOutput {
  const rendered = renderUnits(cluster, settings);
  const inRoot = rendered.filter(isInRoot).map(({ unit }) => unit);
  const findings = [
    ...rendered.flatMap(({ unit, inner, options }) => reviewUnit(unit, inner, cluster, options)),
    ...reviewRootUnits(inRoot, cluster),
    ...stalePatches(rendered),
  ];
  const patched = (objects: readonly Manifest[], { unit, options }: RenderedUnit): Manifest[] =>
    objects.map((manifest) => applyPatches(manifest, options.patches ?? [], unit.origin, findings));

  const rootObjects = rendered.flatMap((one) =>
    isInRoot(one) ? [] : patched(inApplyOrder(one.outer, one.after), one),
  );
  const unitObjects = new Map(rendered.map((one) => [one.unit.name, patched(one.inner, one)]));
  const rootSource = folderSource(ownFolder(cluster, cluster.repoPath), cluster, settings.timing);
  const { sync: root } = syncObjects(ROOT, rootSource, 'Orphan', settings.timing);
  return {
    rootObjects,
    unitObjects,
    objectAnnotations: new Map(rendered.flatMap((one) => annotationsOf(one, cluster))),
    rootFolders: foldersOf(inRoot),
    patchedUnits: rendered
      .filter(({ unit, inner }) => !isDeepStrictEqual(unitObjects.get(unit.name), inner))
      .map(({ unit }) => unit.name),
    keepAnnotations: KEEP,
    refusesStrayNamespaces: true,
    install: {
      manifest: settings.manifest,
      leftovers: leftoversOf([root, ...rootObjects, ...[...unitObjects.values()].flat()].filter(isConfigSync)),
    },
    bootstrapObjects: [root],
    secrets: [...secretsOf(rootSource, ROOT, settings.origin), ...rendered.flatMap(({ secrets }) => secrets)],
    findings,
  };
}
