import { TerraformStack, type TerraformProvider, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import type { HostedRepo } from '../../model/git/repo';

export interface DeployKey {
  readonly title: string;
  /** An expression. */
  readonly publicKey: string;
  readonly write: boolean;
  /** The user supplied it, so the host may have it from a deploy whose state is lost. */
  readonly isSupplied: boolean;
}

/** What Terraform creates on a Git host. The file that has the name of the host's type exports it as `resources`. */
export interface HostResources {
  /**
   * Any change replaces the registration, and the old one must go first: a host has each key only once. Asked for a key
   * that it has, GitHub refuses, and GitLab answers with the old registration, which Terraform would then delete.
   */
  addDeployKey(scope: Construct, id: string, repo: HostedRepo, key: DeployKey): TerraformResource;
  /** The repository if it is to be created, and who may use it. */
  addRepository(stack: TerraformStack, repo: HostedRepo): void;
}

/** Once it exists, its settings belong to the people who use it. */
export const CREATED_REPOSITORY = { preventDestroy: true, ignoreChanges: 'all' } as const;

/** One provider per stack and alias. */
export function sharedProvider(
  scope: Construct,
  alias: string,
  create: (stack: TerraformStack) => TerraformProvider,
): TerraformProvider {
  const stack = TerraformStack.of(scope);
  return (stack.node.tryFindChild(alias) as TerraformProvider | undefined) ?? create(stack);
}
