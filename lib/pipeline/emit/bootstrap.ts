import type { BootstrapSpec, UnitObjects } from '../../model/cluster/bootstrap';
import type { EngineDriver, EngineOutput } from '../../model/cluster/driver';
import type { ReleasePlan } from '../../model/cluster/engine-view';
import { objectsOf, reposOf } from '../../model/cluster/queries';
import type { PlacedCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import type { Takeover } from '../../model/cluster/takeover';
import { repositoryLocation } from '../../model/git/git-url';
import { isKind, type Manifest } from '../../model/kubernetes/manifest';
import { distinctSecrets, writtenName } from '../../model/secrets/secret';

/** Without what the lock knows, which Terraform does not need. */
const forTerraform = ({ name, namespace, chart, values, valuesFrom, controlledFields }: Release): ReleasePlan => ({
  name,
  namespace,
  chart,
  values,
  valuesFrom,
  controlledFields,
});

function takeoverOf(spec: Omit<BootstrapSpec, 'takeover'>, drivers: readonly EngineDriver[]): Takeover {
  const engines = drivers.flatMap(({ installation }) => installation ?? []);
  const rootKinds = engines.map(({ rootKind }) => rootKind);
  const root = spec.rootObjects.find((object) => rootKinds.some(({ kind }) => kind === object.kind));
  return {
    // Many fleets have a "staging", so the name alone would not do.
    identity: `${spec.cluster} of ${repositoryLocation(spec.repo.url)}`,
    root: root && {
      apiVersion: root.apiVersion,
      kind: root.kind,
      name: root.metadata.name,
      namespace: root.metadata.namespace ?? spec.engineNamespace,
      labels: root.metadata.labels,
      release: 'keelson-root',
    },
    syncKinds: [...(root ? rootKinds : []), ...engines.flatMap((engine) => engine.rivalKinds?.(spec.engine) ?? [])],
    secrets: spec.secrets.map((secret) => ({ namespace: secret.namespace, name: writtenName(secret) })),
    engineNamespace: spec.engineNamespace,
    images: engines.flatMap((engine) => engine.plannedImages(spec.engine, spec.install)),
  };
}

function stepsBeforeEngine({ name, beforeEngine, releases, objects }: ResolvedUnit): BootstrapSpec['beforeEngine'] {
  // Namespaces are a step of their own.
  const manifests = beforeEngine
    ? objects.map(({ manifest }) => manifest).filter((manifest) => !isKind(manifest, '', 'Namespace'))
    : [];
  const step = (unit: string, chosen: Manifest[]): UnitObjects[] =>
    chosen.length > 0 ? [{ unit, objects: chosen }] : [];
  // Each step waits until it is ready, so what the pods of a chart may read goes ahead of the chart.
  const goesAhead = (manifest: Manifest): boolean =>
    releases.length > 0 && ['ConfigMap', 'Secret', 'ServiceAccount'].some((kind) => isKind(manifest, '', kind));
  const early = releases.filter((release) => release.beforeEngine).map(forTerraform);
  const rest = manifests.filter((manifest) => !goesAhead(manifest));
  return [...step(`${name}.settings`, manifests.filter(goesAhead)), ...early, ...step(name, rest)];
}

export function bootstrapSpec(
  cluster: PlacedCluster,
  output: EngineOutput,
  drivers: readonly EngineDriver[],
): BootstrapSpec {
  const engineUnit = cluster.units.find(({ name }) => name === cluster.engineUnit);
  const engine = output.install ? [] : (engineUnit?.releases ?? []).map(forTerraform);
  const beforeEngine = cluster.units.filter((unit) => unit !== engineUnit).flatMap(stepsBeforeEngine);
  const secrets = distinctSecrets([output, ...cluster.units]);
  const placed = beforeEngine.flatMap((step): { namespace?: string }[] =>
    'objects' in step ? step.objects.map(({ metadata }) => metadata) : [step],
  );
  const used = new Set([...secrets, ...placed, ...engine].map(({ namespace }) => namespace));
  const engineNamespace = engineUnit?.namespace ?? 'default';
  // Git does not hold the namespace of such an engine, and its Secrets go there before its manifest does.
  const outsideGit = output.install
    ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: engineNamespace } }]
    : [];
  const spec = {
    cluster: cluster.name,
    repo: cluster.repo,
    repos: output.bootstrapObjects.length > 0 ? reposOf(cluster) : [],
    namespaces: objectsOf(cluster)
      .map(({ manifest }) => manifest)
      .filter((manifest) => isKind(manifest, '', 'Namespace') && used.has(manifest.metadata.name))
      .concat(outsideGit),
    secrets,
    beforeEngine,
    install: output.install,
    engine,
    ...(output.isUpgradedByDeploy && { upgradesEngine: true }),
    engineNamespace,
    rootObjects: output.bootstrapObjects,
  };
  return { ...spec, takeover: takeoverOf(spec, drivers) };
}
