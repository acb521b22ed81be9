// Refusals that stop a destroy too. For a destroy, Terraform only warns about a failed precondition or postcondition.

import { TerraformLocal, TerraformResource } from 'cdktf';
import { addressed, addressOf, type Context } from './context';
import { interpolate, quoted } from './text';

/** An expression that is false, or fails with the message. Terraform has no function that raises an error. */
export function failIf(condition: string, message: string): string {
  return `tobool(${condition} ? ${quoted(message)} : "false")`;
}

/** Each check is an expression from `failIf`. They run in every plan, and in the refresh before a destroy. */
export function addChecks({ scope, cluster }: Context, name: string, checks: readonly string[]): void {
  addressed([cluster, name], (id) => new TerraformLocal(scope, `${id}_check`, checks.map(interpolate)));
}

/**
 * For each of these resources, a condition that is true in a plan if the state has the resource and the refresh found
 * it on the cluster. Otherwise its id is unknown, and so is the condition, which `failIf` then lets pass.
 */
export function foundInPlan({ scope }: Context, isMeant: (resource: TerraformResource) => boolean): string[] {
  return scope.node.children
    .filter((child) => TerraformResource.isTerraformResource(child))
    .filter(isMeant)
    .map((resource) => `!terraform.applying && ${addressOf(resource)}.id != ""`);
}
