import { TerraformStack, type TerraformProvider, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import type { HostedRepo } from '../../model/repo';

export interface DeployKey {
  readonly title: string;
  readonly publicKey: string;
  readonly write: boolean;
}

/** A Git host whose API Terraform can call. */
export interface GitHost {
  addDeployKey(scope: Construct, id: string, repo: HostedRepo, key: DeployKey): TerraformResource;
  /** The repository if it is to be created, and who may use it. */
  addRepository(stack: TerraformStack, repo: HostedRepo): void;
}

/** Once it exists, its settings belong to the people who use it. */
export const CREATED_REPOSITORY = { preventDestroy: true, ignoreChanges: 'all' } as const;

/** The new key is registered before the old one goes, so that a rotation never locks the cluster out. */
export const ROTATING_KEY = { createBeforeDestroy: true } as const;

/** One provider per stack and alias. */
export function sharedProvider(
  scope: Construct,
  alias: string,
  create: (stack: TerraformStack) => TerraformProvider,
): TerraformProvider {
  const stack = TerraformStack.of(scope);
  return (stack.node.tryFindChild(alias) as TerraformProvider | undefined) ?? create(stack);
}
