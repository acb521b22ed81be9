import { applyPatches, unusedPatches } from '../../constructs/core/patches';
import { parentName, reviewExistingSync } from '../../constructs/core/templates';
import type { EngineOutput } from '../../model/cluster/driver';
import { gitSecretName, objectsOf, releasesOf, secondHalfOf, withPolicy } from '../../model/cluster/queries';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import type { Finding, Origin, Subject } from '../../model/findings/finding';
import { type Lookup, lookupIn } from '../../model/kubernetes/lookup';
import { type Manifest, withAnnotations } from '../../model/kubernetes/manifest';
import { existingKustomization, type OptionsOf, reviewTemplates } from './existing';
import { reviewImageAutomation } from './image-automation';
import { ROOT, rootKustomization, unitKustomization } from './kustomizations';
import { type FluxSettings, timingOf } from './options';
import { isFluxKustomization, kustomizationSync } from './read';
import { chartSecrets, releaseObjects } from './releases';
import { reviewUnit } from './review';
import { sourceIgnoreOf } from './source-ignore';
import { sourceObject, sourceSecrets } from './sources';
import { needsOptOut, NO_SUBSTITUTION, postBuildOf, undefinedVariables } from './substitution';
import { accessObjects, checkRootAccess, hasOwnAccount, KEEP, namespaceOwners, serviceAccountOf } from './tenancy';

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
  optionsOf: OptionsOf,
  findings: Finding[],
): RenderedUnit {
  const options = optionsOf(unit);
  const own = unit.objects.map(({ manifest }) => manifest);
  const releases = (flux.hasHelm ? unit.releases : []).flatMap((release) =>
    releaseObjects(release, {
      flux,
      cluster,
      unit: unit.name,
      timing: timingOf(options, flux),
      serviceAccountName: flux.multiTenant ? serviceAccountOf(unit) : undefined,
      driftDetection: options.driftDetection ?? flux.driftDetection,
      fromTerraform: release.beforeEngine || unit.name === cluster.engineUnit,
    }).map((manifest) => ({ manifest, origin: release.origin })),
  );
  const inner = releases.map(({ manifest }) => manifest);
  const usual = unitKustomization(unit, [...own, ...inner], cluster, flux, options);
  const outer = [
    ...(unit.remote ? [sourceObject({ name: unit.name, namespace: flux.namespace }, unit.remote, cluster, flux)] : []),
    flux.root ? existingKustomization(usual, unit, cluster, flux, optionsOf) : usual,
  ];

  const substitutes = postBuildOf(options) !== undefined;
  const checked: (Subject & { manifest: Manifest })[] = substitutes ? [...unit.objects, ...releases] : [];
  const { patches = [] } = options;
  const patch = (manifest: Manifest): Manifest => applyPatches(manifest, patches, unit.origin, findings);
  const patched = outer.map(patch);
  findings.push(...reviewExistingSync(unit, options, flux.root?.unit));
  if (!unit.hasTemplate)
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
  optionsOf: OptionsOf,
  origin: Origin,
): EngineOutput {
  const findings: Finding[] = [];
  const { repo } = cluster;
  const sync = flux.root
    ? []
    : [
        sourceObject(
          { name: ROOT, namespace: flux.namespace },
          { url: repo.url, repo, revision: { type: 'branch', value: repo.branch } },
          cluster,
          flux,
        ),
        rootKustomization(cluster, flux),
      ];
  const rendered = new Map(
    cluster.units.map((unit) => [unit.name, renderUnit(unit, cluster, flux, optionsOf, findings)]),
  );
  const rootObjects = [...sync];
  let lookup: Lookup | undefined;
  const find = (): Lookup =>
    (lookup ??= lookupIn([
      ...objectsOf(cluster).map(({ manifest }) => manifest),
      ...gather(rendered.values(), ({ inner }) => inner),
    ]));
  for (const unit of cluster.units) {
    const [{ outer = [], inner = [] } = {}, parent] = [
      rendered.get(unit.name),
      parentName(optionsOf(unit), flux.root?.unit ?? ''),
    ];
    if (flux.root) findings.push(...reviewTemplates(unit, inner, find));
    if (parent !== undefined)
      ((parent !== flux.root?.unit && rendered.get(parent)?.inner) || rootObjects).push(...outer);
  }

  for (const unit of cluster.units.filter(({ splitFrom }) => splitFrom === undefined)) {
    const halves = gather([unit.name, secondHalfOf(unit.name)], (name) => rendered.get(name)?.unpatched ?? []);
    findings.push(...unusedPatches(halves, optionsOf(unit).patches ?? [], unit.origin));
  }

  findings.push(...reviewImageAutomation(cluster));
  const owners = namespaceOwners(cluster, flux);
  for (const unit of cluster.units.filter((one) => hasOwnAccount(one, flux))) {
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
      .filter(
        (unit) =>
          optionsOf(unit).patches ??
          unit.releases.some(({ valuesFrom, templates }) => valuesFrom.length > 0 || templates),
      )
      .map(({ name }) => name),
    keepAnnotations: KEEP,
    isUpgradedByDeploy: !flux.hasHelm,
    files: new Map(gather(cluster.units, sourceIgnoreOf)),
    syncs:
      flux.root &&
      new Map(
        [...rendered].flatMap(([name, { outer }]) =>
          outer.filter(isFluxKustomization).map((one) => [name, one] as const),
        ),
      ),
    rootFolders: flux.root && [flux.root.unit],
    bootstrapObjects: sync,
    secrets: [
      // A Flux that runs has its own login to the cluster's repository.
      ...sourceSecrets(cluster, flux.namespace, origin).filter(
        ({ name }) => !flux.root || name !== gitSecretName(cluster.repo, cluster),
      ),
      ...releasesOf(cluster).flatMap((release) => chartSecrets(release, cluster, flux)),
    ],
    findings,
  };
}
