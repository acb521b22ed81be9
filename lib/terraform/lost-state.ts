// Gives a new state the Secrets that a lost one created. Importing them would put their values into the state.

import { Token } from 'cdktf';
import type { Release } from '@cdktf/provider-helm/lib/release';
import { SecretV1 } from '@cdktf/provider-kubernetes/lib/secret-v1';
import type { BootstrapSpec } from '../model/cluster/bootstrap';
import { isAllowed } from './allowances';
import { addressOf, type Context, type Prerequisites } from './context';
import { addChecks, failIf, foundInPlan } from './refusals';
import { firstDeployValues, isNewInPlan, ownRelease } from './releases';
import { encodedJson, interpolate } from './text';

/** If the user allows it, deletes the Secrets just before Terraform creates them. They must depend on the result. */
export function reclaimSecrets(context: Context, spec: BootstrapSpec, after: Prerequisites): Release[] {
  const { secrets } = spec.takeover;
  if (secrets.length === 0) return [];
  const count = Token.asNumber(Token.asAny(interpolate(`${isAllowed(context.scope, 'lost-state')} ? 1 : 0`)));
  const values = firstDeployValues({ secrets: encodedJson(secrets) });
  return [ownRelease(context, ['reclaim'], after, { chart: 'reclaim', namespace: 'kube-system', count, ...values })];
}

/** Terraform would not create again a Secret that its state has. */
export function refuseReclaimWithState(context: Context, reclaim: Release): void {
  const willReclaim = `anytrue([for one in ${addressOf(reclaim)} : ${isNewInPlan('one')}])`;
  const message =
    'This state is not lost: it has Secrets of this cluster. Deploy without lost-state. If the state is out of date and there is no newer one, move it away first.';
  const found = foundInPlan(context, (resource) => resource instanceof SecretV1);
  const checks = found.map((isFound) => failIf(`${willReclaim} && ${isFound}`, message));
  addChecks(context, 'state_is_lost', checks);
}
