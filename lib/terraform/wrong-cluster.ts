// Stops a plan that has reached another Kubernetes cluster than its own, before it deletes anything.

import { Release } from '@cdktf/provider-helm/lib/release';
import { DataKubernetesConfigMapV1 } from '@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1';
import { DataKubernetesNamespaceV1 } from '@cdktf/provider-kubernetes/lib/data-kubernetes-namespace-v1';
import { Labels } from '@cdktf/provider-kubernetes/lib/labels';
import { SecretV1 } from '@cdktf/provider-kubernetes/lib/secret-v1';
import { DataResource } from 'cdktf';
import { howToAllow, IDENTITY_RECORD, type Takeover } from '../model/cluster/takeover';
import { isAllowed } from './allowances';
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
  const checks = found.map((isFound) => failIf(`${isElsewhere} && ${isFound}`, message));
  addChecks(context, 'no_namesakes', checks);
}

function refuseOtherIdentity(context: Context, takeover: Takeover): void {
  const record = addressed(
    [context.cluster, 'identity'],
    (id) =>
      new DataKubernetesConfigMapV1(context.scope, id, { provider: context.kubernetes, metadata: IDENTITY_RECORD }),
  );
  const own = quoted(takeover.identity);
  const foundIn = (address: string): string => `try(${address}.data["identity"], ${own})`;
  const condition = interpolate(`${foundIn('self')} == ${own}`);
  const parts = refusalOf(takeover).map(literal);
  const refusal = parts.join(interpolate(foundIn('self')));
  record.addOverride('lifecycle.postcondition', [{ condition, error_message: refusal }]);
  const message = `This Kubernetes cluster was not deployed as ${takeover.identity}. ${CHECK_CONNECTION}`;
  addChecks(context, 'same_identity', [failIf(`${foundIn(`data.${addressOf(record)}`)} != ${own}`, message)]);
}

/**
 * A deploy may go to a rebuilt cluster, but a destroy only to the cluster of the last deploy. A provider's settings tell
 * the two apart: they see the planned value of a resource in a deploy, and its stored value in a destroy.
 */
function refuseDestroyElsewhere(context: Context, claim: Release): void {
  const { scope, cluster } = context;
  const metadata = { name: 'kube-system' };
  const namespace = addressed(
    [cluster, 'live_cluster'],
    (id) => new DataKubernetesNamespaceV1(scope, id, { provider: context.kubernetes, metadata }),
  );
  const live = `data.${addressOf(namespace)}.metadata[0].uid`;
  const last = addressed(
    [cluster, 'last_cluster'],
    (id) => new DataResource(scope, id, { input: { uid: interpolate(live) }, dependsOn: [claim] }),
  );
  const message = `This state was last deployed to another Kubernetes cluster, so nothing is destroyed. ${CHECK_CONNECTION} If the cluster was rebuilt, ${howToAllow('other-cluster')}.`;
  const check = failIf(`${addressOf(last)}.input.uid != ${live} && !${isAllowed(scope, 'other-cluster')}`, message);
  const spare = context.spareKubernetes();
  spare.addOverride('ignore_labels', [interpolate(`tostring(${check})`)]);
  // This sets no label, and a refresh finds it on any cluster. A destroy takes it before `last`, and so configures the
  // provider while `last` still has its value.
  const config = { provider: spare, apiVersion: 'v1', kind: 'Namespace', metadata, labels: {}, dependsOn: [last] };
  addressed([cluster, 'destroy_check'], (id) => new Labels(scope, id, { ...config, fieldManager: 'keelson' }));
}

/** The claim alone is late: by then Terraform has refreshed its state against that cluster, and begun to delete. */
export function checkClusterInPlan(context: Context, takeover: Takeover, claim: Release): void {
  refuseOtherIdentity(context, takeover);
  refuseDestroyElsewhere(context, claim);
}
