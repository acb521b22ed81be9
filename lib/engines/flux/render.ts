import { applyPatches, unusedPatches } from '../../constructs/core/patches';
import type { EngineOutput } from '../../model/cluster/driver';
import { releasesOf, secondHalfOf, withPolicy } from '../../model/cluster/queries';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import type { Finding, Origin, Subject } from '../../model/findings/finding';
import { withAnnotations, type Manifest } from '../../model/kubernetes/manifest';
import { ROOT, rootKustomization, unitKustomization } from './kustomizations';
import { timingOf, type FluxSettings, type FluxUnitOptions } from './options';
import { kustomizationSync } from './read';
import { chartSecrets, releaseObjects } from './releases';
import { reviewUnit } from './review';
import { sourceObject, sourceSecrets } from './sources';
import { needsOptOut, NO_SUBSTITUTION, postBuildOf, undefinedVariables } from './substitution';
import { accessObjects, checkRootAccess, KEEP, namespaceOwners, serviceAccountOf } from './tenancy';

interface RenderedUnit {
  /** For the cluster's folder. */
  readonly outer: Manifest[];
  /** For the unit's own folder. */
  readonly inner: Manifest[];
  readonly unpatched: Manifest[];
  readonly optOuts: Manifest[];
}

function renderUnit(
  unit: PlacedUnit,
  cluster: PlacedCluster,
  flux: FluxSettings,
  options: FluxUnitOptions,
  findings: Finding[],
): RenderedUnit {
  const own = unit.objects.map(({ manifest }) => manifest);
  const releases = unit.releases.flatMap((release) =>
    releaseObjects(release, {
      flux,
      cluster,
      unit: unit.name,
      timing: timingOf(options, flux),
      serviceAccountName: flux.multiTenant ? serviceAccountOf(unit) : undefined,
      fromTerraform: release.beforeEngine || unit.name === cluster.engineUnit,
    }).map((manifest) => ({ manifest, origin: release.origin })),
  );
  const inner = releases.map(({ manifest }) => manifest);
  const outer = [
    ...(unit.remote ? [sourceObject({ name: unit.name, namespace: flux.namespace }, unit.remote, cluster, flux)] : []),
    unitKustomization(unit, [...own, ...inner], cluster, flux, options),
  ];

  const substitutes = postBuildOf(options) !== undefined;
  const checked: (Subject & { manifest: Manifest })[] = substitutes ? [...unit.objects, ...releases] : [];
  const { patches = [] } = options;
  const patch = (manifest: Manifest): Manifest => applyPatches(manifest, patches, unit.origin, findings);
  const patched = outer.map(patch);
  findings.push(
    // A patch can make the deletion cascade too.
    ...reviewUnit(
      withPolicy(unit, { cascades: kustomizationSync(patched.at(-1)?.spec).cascades }),
      cluster,
      flux,
      options,
    ),
    ...checked.flatMap((object) => undefinedVariables(object.manifest, object, unit.name, options)),
  );
  const optOut = (manifest: Manifest): Manifest =>
    substitutes && needsOptOut(manifest) ? withAnnotations(manifest, NO_SUBSTITUTION) : manifest;
  return {
    outer: patched,
    inner: inner.map(patch).map(optOut),
    unpatched: [...outer, ...inner],
    optOuts: substitutes ? own.filter(needsOptOut) : [],
  };
}

export function renderFlux(
  cluster: PlacedCluster,
  flux: FluxSettings,
  optionsOf: (unit: PlacedUnit) => FluxUnitOptions,
  origin: Origin,
): EngineOutput {
  const findings: Finding[] = [];
  const { repo } = cluster;
  const sync = [
    sourceObject(
      { name: ROOT, namespace: flux.namespace },
      { url: repo.url, repo, revision: { type: 'branch', value: repo.branch } },
      cluster,
      flux,
    ),
    rootKustomization(cluster, flux),
  ];
  const rendered = new Map(
    cluster.units.map((unit) => [unit.name, renderUnit(unit, cluster, flux, optionsOf(unit), findings)]),
  );
  const rootObjects = [...sync, ...gather(rendered.values(), ({ outer }) => outer)];

  for (const unit of cluster.units.filter(({ splitFrom }) => splitFrom === undefined)) {
    const halves = gather([unit.name, secondHalfOf(unit.name)], (name) => rendered.get(name)?.unpatched ?? []);
    findings.push(...unusedPatches(halves, optionsOf(unit).patches ?? [], unit.origin));
  }

  const owners = namespaceOwners(cluster, flux);
  for (const unit of flux.multiTenant ? cluster.units : []) {
    const objects = accessObjects(unit, optionsOf(unit), flux);
    const folderOf = ({ metadata }: Manifest): Manifest[] | undefined =>
      rendered.get(owners.get(metadata.namespace) ?? '')?.inner;
    for (const manifest of objects) (folderOf(manifest) ?? rootObjects).push(manifest);
    const inRoot = objects.filter((manifest) => !folderOf(manifest));
    findings.push(...inRoot.flatMap((manifest) => checkRootAccess(manifest, unit, cluster, flux)).slice(0, 1));
  }
  return {
    rootObjects,
    unitObjects: new Map([...rendered].map(([name, { inner }]) => [name, inner])),
    objectAnnotations: new Map(
      gather(rendered.values(), ({ optOuts }) => optOuts).map((manifest) => [manifest, NO_SUBSTITUTION]),
    ),
    patchedUnits: cluster.units
      .filter((unit) => optionsOf(unit).patches ?? unit.releases.some(({ valuesFrom }) => valuesFrom.length > 0))
      .map(({ name }) => name),
    keepAnnotations: KEEP,
    bootstrapObjects: sync,
    secrets: [
      ...sourceSecrets(cluster, flux.namespace, origin),
      ...releasesOf(cluster).flatMap((release) => chartSecrets(release, cluster, flux)),
    ],
    findings,
  };
}
