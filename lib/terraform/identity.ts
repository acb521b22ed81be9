// Keeps a stack off a Kubernetes cluster that is another's. Its root would prune what runs there.

import { DataKubernetesConfigMapV1 } from '@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1';
import type { Release } from '@cdktf/provider-helm/lib/release';
import type { BootstrapSpec } from '../model/bootstrap';
import { repositoryLocation } from '../model/git-url';
import type { Manifest } from '../model/manifest';
import { addressed, type Context, type Prerequisites } from './context';
import { ownRelease, ownReleaseName, ROOT_ROLE } from './releases';
import { inertYaml, interpolate, literal, quoted } from './text';

const RECORD = { name: 'keelson-cluster', namespace: 'kube-system' };
const PRUNING_ROOTS = ['Kustomization', 'Application', 'RootSync'];

/** Many fleets have a "staging", so the name alone would not do. */
const identityOf = ({ cluster, repo }: BootstrapSpec): string => `${cluster} of ${repositoryLocation(repo.url)}`;

/** What is said before and after the identity that the cluster has. */
function refusalOf(spec: BootstrapSpec): [before: string, after: string] {
  return [
    'This Kubernetes cluster was deployed as "',
    `", not as "${identityOf(spec)}". Check the kubeContext or the connection. If you renamed the cluster or moved its repository, run: kubectl delete configmap ${RECORD.name} -n ${RECORD.namespace}`,
  ];
}

function rootToGuard({ apiVersion, kind, metadata: { name, namespace, labels } }: Manifest): object {
  return { apiVersion, kind, name, namespace, labels, release: ownReleaseName(ROOT_ROLE) };
}

/** Records the identity, and refuses another, or someone else's root. All else must depend on it. */
export function claimCluster(context: Context, spec: BootstrapSpec, after: Prerequisites): Release {
  const root = spec.rootObjects.find(({ kind }) => PRUNING_ROOTS.includes(kind));
  const values = {
    record: RECORD.name,
    identity: identityOf(spec),
    refusal: refusalOf(spec),
    root: root && rootToGuard(root),
  };
  // With the cluster's name in its own, a refresh misses the release on another cluster, and so checks again.
  const role = ['identity', context.cluster];
  return ownRelease(context, role, after, {
    chart: 'identity',
    namespace: RECORD.namespace,
    values: [inertYaml(values)],
  });
}

/** The claim alone is late: by then Terraform has refreshed its state against that cluster, and begun to delete. */
export function checkIdentityInPlan(context: Context, spec: BootstrapSpec): void {
  const record = addressed(
    [context.cluster, 'identity'],
    (id) => new DataKubernetesConfigMapV1(context.scope, id, { provider: context.kubernetes, metadata: RECORD }),
  );
  const own = quoted(identityOf(spec));
  const found = `try(self.data["identity"], ${own})`;
  record.addOverride('lifecycle.postcondition', [
    {
      condition: interpolate(`${found} == ${own}`),
      error_message: refusalOf(spec).map(literal).join(interpolate(found)),
    },
  ]);
}
