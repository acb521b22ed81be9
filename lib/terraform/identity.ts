// Keeps a stack off a Kubernetes cluster that is another's. Its root would prune what runs there.

import type { Release } from '@cdktf/provider-helm/lib/release';
import { IDENTITY_RECORD, type Takeover } from '../model/cluster/takeover';
import { allowances } from './allowances';
import type { Context, Prerequisites } from './context';
import { firstDeployValues, ownRelease } from './releases';
import { encodedJson, inertYaml } from './text';

/** What is said before and after the identity that the cluster has. */
export function refusalOf({ identity }: Takeover): [before: string, after: string] {
  return [
    'This Kubernetes cluster was deployed as "',
    `", not as "${identity}". Check the kubeContext or the connection. If you renamed the cluster or moved its repository, run: kubectl delete configmap ${IDENTITY_RECORD.name} -n ${IDENTITY_RECORD.namespace}`,
  ];
}

/** Records the identity, after the checks of the chart. All else must depend on it. */
export function claimCluster(context: Context, takeover: Takeover, after: Prerequisites): Release {
  const { identity, root, secrets, syncKinds, images } = takeover;
  const values = { record: IDENTITY_RECORD.name, identity, refusal: refusalOf(takeover), root };
  // With the cluster's name in its own, a refresh misses the release on another cluster, and so checks again.
  const role = ['identity', context.cluster];
  return ownRelease(context, role, after, {
    chart: 'identity',
    namespace: IDENTITY_RECORD.namespace,
    values: [inertYaml(values)],
    ...firstDeployValues({
      first: encodedJson({ cluster: context.cluster, secrets, syncKinds, images }),
      allowed: `base64encode(jsonencode(${allowances(context.scope)}))`,
    }),
  });
}
