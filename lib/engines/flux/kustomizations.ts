import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { extended } from '../../model/collections';
import type { Manifest } from '../../model/kubernetes/manifest';
import { isOperatorSecret } from '../../model/secrets/ciphertext';
import { healthFields } from './health';
import { type FluxSettings, type FluxUnitOptions, timingOf } from './options';
import { sourceKindOf } from './sources';
import { postBuildOf } from './substitution';
import { hasOwnAccount, serviceAccountOf } from './tenancy';

/** The name of the root's GitRepository and Kustomization, as with `flux bootstrap`. */
export const ROOT = 'flux-system';
const OWN_SOURCE = { kind: 'GitRepository', name: ROOT };

function kustomization(name: string, source: object, path: string, flux: FluxSettings, spec: object): Manifest {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: flux.namespace },
    spec: { sourceRef: source, path: `./${path}`, ...spec },
  };
}

/** It does not wait, because it contains itself. Deleting it deletes nothing else. */
export function rootKustomization(cluster: PlacedCluster, flux: FluxSettings): Manifest {
  return kustomization(ROOT, OWN_SOURCE, cluster.repoPath, flux, {
    ...timingOf({}, flux),
    prune: true,
    deletionPolicy: 'Orphan',
    serviceAccountName: flux.multiTenant ? 'kustomize-controller' : undefined,
  });
}

/** A Kustomization inherits no decryption, so each one that may meet ciphertext gets its own. */
function decryptionOf(
  { copiedFiles, objects, remote, tenant }: PlacedUnit,
  { ageKey }: PlacedCluster,
): object | undefined {
  if (tenant) return tenant.ageKey && { provider: 'sops', secretRef: { name: tenant.ageKey.secretName } };
  if (!ageKey) return undefined;
  // Flux would decrypt the operator's objects too, and leave them readable in the cluster.
  const forOperator = new Set(
    objects.flatMap(({ manifest, copiedFile }) => (isOperatorSecret(manifest) ? [copiedFile] : [])),
  );
  const isNeeded =
    remote ?? copiedFiles.some(({ path, content }) => !forOperator.has(path) && Buffer.from(content).includes('ENC['));
  return isNeeded ? { provider: 'sops', secretRef: { name: ageKey.secret.name } } : undefined;
}

/** `objects` are all that the unit's folder holds, the engine's own too. */
export function unitKustomization(
  unit: PlacedUnit,
  objects: readonly Manifest[],
  cluster: PlacedCluster,
  flux: FluxSettings,
  options: FluxUnitOptions,
): Manifest {
  const { name, remote, dependsOn, prune } = unit;
  // What the user waits for may be made from the second half of a split unit, which waits for the first.
  const isFirstHalf = cluster.units.some(({ splitFrom }) => splitFrom === name);
  const source = remote ? { kind: sourceKindOf(remote), name } : OWN_SOURCE;
  const fields = extended(timingOf(options, flux), {
    dependsOn: dependsOn.length > 0 ? dependsOn.map((edge) => ({ name: edge.unit })) : undefined,
    prune,
    suspend: unit.isSuspended || undefined,
    deletionPolicy: unit.policy.cascades ? 'Delete' : 'Orphan',
    // It would override the namespace of every object.
    targetNamespace: (unit.tenant?.namespaces.length ?? 1) > 1 ? undefined : remote && unit.namespace,
    serviceAccountName: hasOwnAccount(unit, flux) ? serviceAccountOf(unit) : undefined,
    decryption: decryptionOf(unit, cluster),
    postBuild: postBuildOf(options),
    ...healthFields(unit, objects, cluster, isFirstHalf ? { ...options, healthChecks: [] } : options),
  });
  return kustomization(name, source, remote?.path ?? `${cluster.repoPath}/${name}`, flux, fields);
}
