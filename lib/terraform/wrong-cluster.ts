// Stops a plan that has reached another Kubernetes cluster than its own, before it deletes anything.

import { Release } from '@cdktf/provider-helm/lib/release';
import { DataKubernetesConfigMapV1 } from '@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1';
import { DataKubernetesNamespaceV1 } from '@cdktf/provider-kubernetes/lib/data-kubernetes-namespace-v1';
import { SecretV1 } from '@cdktf/provider-kubernetes/lib/secret-v1';
import { DataResource, type TerraformProvider } from 'cdktf';
import { IDENTITY_RECORD, type Takeover } from '../model/takeover';
import { howToAllow, isAllowed } from './allowances';
import { addressed, addressOf, type Context } from './context';
import { refusalOf } from './identity';
import { addChecks, failIf, foundInPlan } from './refusals';
import { isNewInPlan } from './releases';
import { interpolate, literal, quoted } from './text';

const CHECK_CONNECTION = 'Check the kubeContext or the connection.';

/**
 * Terraform knows a release or a Secret by its name alone, and would take someone else's for its own. On its own cluster
 * it also finds the claim, because everything else is created after the claim and deleted before it.
 */
export function refuseNamesakes(context: Context, claim: Release): void {
  const isElsewhere = `${isNewInPlan(addressOf(claim))} && !${isAllowed(context.scope, 'other-cluster')}`;
  const message = `This state was not deployed to this Kubernetes cluster, which has a release or a Secret with a name that the state has too. ${CHECK_CONNECTION} If it is the right cluster, ${howToAllow('other-cluster')}.`;
  const found = foundInPlan(
    context,
    (resource) =>
      resource instanceof SecretV1 || (resource instanceof Release && resource !== claim && !resource.count),
  );
  addChecks(
    context,
    'no_namesakes',
    found.map((isFound) => failIf(`${isElsewhere} && ${isFound}`, message)),
  );
}

function refuseOtherIdentity(context: Context, takeover: Takeover): void {
  const record = addressed(
    [context.cluster, 'identity'],
    (id) =>
      new DataKubernetesConfigMapV1(context.scope, id, { provider: context.kubernetes, metadata: IDENTITY_RECORD }),
  );
  const own = quoted(takeover.identity);
  const foundIn = (address: string): string => `try(${address}.data["identity"], ${own})`;
  record.addOverride('lifecycle.postcondition', [
    {
      condition: interpolate(`${foundIn('self')} == ${own}`),
      error_message: refusalOf(takeover)
        .map(literal)
        .join(interpolate(foundIn('self'))),
    },
  ]);
  const message = `This Kubernetes cluster was not deployed as ${takeover.identity}. ${CHECK_CONNECTION}`;
  addChecks(context, 'same_identity', [failIf(`${foundIn(`data.${addressOf(record)}`)} != ${own}`, message)]);
}

/**
 * A deploy may go to a rebuilt cluster, but a destroy only to the cluster of the last deploy. A provider's settings tell
 * the two apart: they see the planned value of a resource in a deploy, and its stored value in a destroy.
 */
function refuseDestroyElsewhere(context: Context, claim: Release): void {
  const { scope, cluster } = context;
  const readUid = (role: string, provider: TerraformProvider): string => {
    const config = { provider, metadata: { name: 'kube-system' } };
    const namespace = addressed([cluster, role], (id) => new DataKubernetesNamespaceV1(scope, id, config));
    return `data.${addressOf(namespace)}.metadata[0].uid`;
  };
  const live = readUid('live_cluster', context.kubernetes);
  const last = addressed(
    [cluster, 'last_cluster'],
    (id) => new DataResource(scope, id, { input: { uid: interpolate(live) }, dependsOn: [claim] }),
  );
  const check = failIf(
    `${addressOf(last)}.input.uid != ${live} && !${isAllowed(scope, 'other-cluster')}`,
    `This state was last deployed to another Kubernetes cluster, so nothing is destroyed. ${CHECK_CONNECTION} If the cluster was rebuilt, ${howToAllow('other-cluster')}.`,
  );
  const spare = context.spareKubernetes();
  spare.addOverride('ignore_labels', [interpolate(`tostring(${check})`)]);
  // Terraform configures only the providers that something uses.
  readUid('destroy_check', spare);
}

/** The claim alone is late: by then Terraform has refreshed its state against that cluster, and begun to delete. */
export function checkClusterInPlan(context: Context, takeover: Takeover, claim: Release): void {
  refuseOtherIdentity(context, takeover);
  refuseDestroyElsewhere(context, claim);
}
