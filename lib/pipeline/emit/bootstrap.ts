import type { BootstrapSpec, UnitObjects } from '../../model/cluster/bootstrap';
import {
  objectsOf,
  reposOf,
  type ClusterPlan,
  type EngineOutput,
  type OrderedCluster,
  type UnitPlan,
} from '../../model/cluster/plan';
import { uniqueBy } from '../../model/collections';
import { isKind, type Manifest } from '../../model/kubernetes/manifest';
import type { BootstrapSecretPlan } from '../../model/secrets/secret';

/** Units that share a namespace may each ask for the same Secret, such as the pull secret. */
export function bootstrapSecrets(cluster: ClusterPlan, output: EngineOutput): BootstrapSecretPlan[] {
  const all = [...output.secrets, ...cluster.units.flatMap((unit) => unit.secrets)];
  return uniqueBy(all, ({ origin, ...secret }) => JSON.stringify(secret));
}

function stepsBeforeEngine({ name, beforeEngine, releases, objects }: UnitPlan): BootstrapSpec['beforeEngine'] {
  // Namespaces are a step of their own.
  const manifests = beforeEngine
    ? objects.map(({ manifest }) => manifest).filter((manifest) => !isKind(manifest, '', 'Namespace'))
    : [];
  const step = (unit: string, chosen: Manifest[]): UnitObjects[] =>
    chosen.length > 0 ? [{ unit, objects: chosen }] : [];
  // Each step waits until it is ready, so what the pods of a chart may read goes ahead of the chart.
  const goesAhead = (manifest: Manifest): boolean =>
    releases.length > 0 && ['ConfigMap', 'Secret', 'ServiceAccount'].some((kind) => isKind(manifest, '', kind));
  return [
    ...step(`${name}.settings`, manifests.filter(goesAhead)),
    ...releases.filter((release) => release.beforeEngine),
    ...step(
      name,
      manifests.filter((manifest) => !goesAhead(manifest)),
    ),
  ];
}

export function bootstrapSpec(cluster: OrderedCluster, output: EngineOutput): BootstrapSpec {
  const engineUnit = cluster.units.find(({ name }) => name === cluster.engineUnit);
  const engine = output.install ? [] : (engineUnit?.releases ?? []);
  const beforeEngine = cluster.units.filter((unit) => unit !== engineUnit).flatMap(stepsBeforeEngine);
  const secrets = bootstrapSecrets(cluster, output);
  const placed = beforeEngine.flatMap((step): { namespace?: string }[] =>
    'objects' in step ? step.objects.map(({ metadata }) => metadata) : [step],
  );
  const used = new Set([...secrets, ...placed, ...engine].map(({ namespace }) => namespace));
  const engineNamespace = engineUnit?.namespace ?? 'default';
  // Git does not hold the namespace of such an engine, and its Secrets go there before its manifest does.
  const outsideGit = output.install
    ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: engineNamespace } }]
    : [];
  return {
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
    engineNamespace,
    rootObjects: output.bootstrapObjects,
  };
}
