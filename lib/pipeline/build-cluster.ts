import { type BoundEngine, type EngineOutput, withEngineObject } from '../model/cluster/driver';
import { chartInputOf, releasesOf } from '../model/cluster/queries';
import type { ClusterResult, Files, LockInputs, Review } from '../model/cluster/result';
import type { ClusterFolder } from '../model/cluster/result';
import { type ChartInput, type ClusterSpec, emptyUnit, type ReleaseSpec } from '../model/cluster/spec';
import type { PlacedCluster, ResolvedUnit } from '../model/cluster/stages';
import { type Finding, hasErrors, type Origin } from '../model/findings/finding';
import { chartsOf, withTargets } from './charts/cluster-charts';
import { keyOf } from './charts/entries';
import { emitCluster } from './emit/emit';
import type { Rendered } from './emit/files';
import { applyMoves } from './guard/declared-moves';
import { prepareRemovals } from './guard/declared-removals';
import { releaseKeyOf } from './guard/inventory';
import { orderCluster } from './order/order';
import { isRenderable } from './resolve/release';
import { filesOfFolder, type Known, resolveUnit } from './resolve/resolve';
import { withVariables } from './resolve/variables';
import { checkCommittable } from './rules/committable';
import { runRules } from './rules/run';
import { unsuppressed } from './rules/suppress';

// One cluster, from what its constructs declare to all that it will get: resolve, order, render, check, emit.

interface Draft {
  readonly cluster: PlacedCluster;
  /** Absent if the cluster has no engine, or two units of one name. */
  readonly output?: EngineOutput;
  readonly findings: readonly Finding[];
}

function draft(spec: ClusterSpec, engine: BoundEngine | undefined, known: Known): Draft {
  const findings: Finding[] = [];
  const units = withTargets(spec, known.lock).units.map((unit) => resolveUnit(unit, spec.name, known, findings));
  const resolved = { ...spec, units };
  const ordered = orderCluster(applyMoves(resolved, findings));
  const cluster = prepareRemovals(ordered.cluster, findings);
  const output = ordered.findings.some(({ code }) => code === 'duplicate-unit') ? undefined : engine?.render(cluster);
  return { cluster, output, findings: [...findings, ...ordered.findings, ...(output?.findings ?? [])] };
}

/** The engine's own objects as a unit, so that rules can read them like any others. */
function engineUnitOf({ cluster, output }: Draft, { drivers }: Known): ResolvedUnit {
  const originOf = (name: string): Origin => (cluster.units.find((unit) => unit.name === name) ?? cluster).origin;
  const objects = [[cluster.engineUnit, output?.rootObjects ?? []] as const, ...(output?.unitObjects ?? [])].flatMap(
    ([unit, manifests]) => manifests.map((manifest) => withEngineObject({ manifest, origin: originOf(unit) }, drivers)),
  );
  return { ...emptyUnit('', originOf(cluster.engineUnit)), objects, secrets: output?.secrets ?? [] };
}

/** Marks the releases that the user's patches have changed. It gives `spec` itself if there are none. */
function withPatchedReleases(spec: ClusterSpec, { cluster, output }: Draft, { driver }: BoundEngine): ClusterSpec {
  const patched = new Map<string, ChartInput>();
  for (const unit of cluster.units) {
    const applied = output?.patchedUnits?.includes(unit.name) ? driver.readUnit(unit, output, cluster).releases : [];
    for (const [index, release] of unit.releases.entries()) {
      const read = applied[index];
      if (!read || (keyOf(read) === keyOf(release) && read.hasHiddenValues === release.hasHiddenValues)) continue;
      const isSameSource = read.chart.repository === release.chart.repository;
      const { credentials, loginSecret, caCertificate } = release.chart;
      const chart = isSameSource ? { ...read.chart, credentials, loginSecret, caCertificate } : read.chart;
      patched.set(releaseKeyOf(release), { ...chartInputOf(read), chart });
    }
  }
  if (patched.size === 0) return spec;
  const mark = (release: ReleaseSpec): ReleaseSpec => ({ ...release, patched: patched.get(releaseKeyOf(release)) });
  return { ...spec, units: spec.units.map((unit) => ({ ...unit, releases: unit.releases.map(mark) })) };
}

function lockInputsOf(spec: ClusterSpec): LockInputs {
  const { lockFile, globs, units } = spec;
  const folders = units.flatMap((unit) =>
    unit.kustomizeFolders.map((folder) => ({
      folder,
      files: new Map(filesOfFolder(unit, folder).map(({ path, content }) => [path, content])),
    })),
  );
  const tenants = units.flatMap(({ tenant, remote, origin }) => (tenant && remote ? { remote, origin } : []));
  return { ...chartsOf(spec), lockFile, globs, folders, tenants };
}

/** No rule can read values that are not plain data. */
function refusal(spec: ClusterSpec, unwritable: readonly Finding[]): ClusterResult {
  const findings = unsuppressed([...spec.findings, ...unwritable], [spec]);
  return {
    findings,
    unchecked: [],
    objects: 0,
    lacksRenders: false,
    lockInputs: lockInputsOf({ ...spec, units: [] }),
  };
}

/** What the rules and the emitter have made of a cluster without errors. */
export interface Sound {
  readonly files: Files;
  /** Absent if there were warnings, which name lines of the user's code and may quote its values. */
  readonly clean?: Omit<Review, 'findings'>;
}

/** Gives the place where the outcome for these inputs is kept, if it can be. */
export type Reuse = (
  spec: ClusterSpec,
  rendered: Rendered,
  earlier: readonly Finding[],
) => { readonly found?: Sound; keep(outcome: Sound): void } | undefined;

function folderOf({ name, directory, origin, units, repo }: PlacedCluster, files: Files): ClusterFolder {
  return { name, directory, origin, units, files, url: repo.url, pushUrl: repo.pushUrl, branch: repo.branch };
}

export function buildCluster(
  declared: ClusterSpec,
  engine: BoundEngine | undefined,
  known: Known,
  reuse?: Reuse,
): ClusterResult {
  const unwritable = checkCommittable(declared);
  if (unwritable.length > 0) return refusal(declared, unwritable);
  const first = draft(declared, engine, known);
  const firstEngineUnit = engineUnitOf(first, known);
  const patchedIn = checkCommittable({ units: [firstEngineUnit] });
  if (patchedIn.length > 0) return refusal(declared, patchedIn);

  // A patch can change a chart's values, and with them its facts and the order. Then all of it is done once more.
  const spec = engine ? withPatchedReleases(declared, first, engine) : declared;
  const final = spec === declared ? first : draft(spec, engine, known);
  const { cluster, output, findings } = final;
  const earlier = [...spec.findings, ...findings];
  const wanted = {
    lockInputs: lockInputsOf(spec),
    lacksRenders:
      cluster.units.some(({ kustomizeFolders }) => kustomizeFolders.length > 0) ||
      releasesOf(cluster).some((release) => isRenderable(release, known)),
  };
  const rendered = engine && output && { ...known, cluster, output, driver: engine.driver };
  const kept = rendered && reuse?.(spec, rendered, earlier);
  const review = kept?.found?.clean
    ? { ...kept.found.clean, findings: [] }
    : runRules(
        engine && output ? withVariables(cluster, output, engine.driver, earlier) : cluster,
        earlier,
        known.drivers,
        final === first ? firstEngineUnit : engineUnitOf(final, known),
      );
  if (!rendered || hasErrors(review.findings)) return { ...review, ...wanted };
  if (kept?.found) return { ...review, ...wanted, reused: folderOf(cluster, kept.found.files) };
  const [emitted, { findings: warnings, ...counts }] = [emitCluster(rendered), review];
  kept?.keep({ files: emitted.files, clean: warnings.length === 0 ? counts : undefined });
  return { ...review, ...wanted, output: emitted };
}
