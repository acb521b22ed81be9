import type {
  ITerraformDependable,
  TerraformDataSource,
  TerraformElement,
  TerraformProvider,
  TerraformResource,
} from 'cdktf';
import type { Construct } from 'constructs';

/** What the parts of one cluster's bootstrap share. */
export interface Context {
  readonly scope: Construct;
  readonly cluster: string;
  readonly helm: TerraformProvider;
  readonly kubernetes: TerraformProvider;
  /** Declares a second provider for the same cluster. */
  readonly spareKubernetes: () => TerraformProvider;
  readonly timeoutSeconds: number;
}

export type Prerequisites = readonly ITerraformDependable[];

/** Creates an element whose address is made of `parts` alone, so that moving a construct never replaces a resource. */
export function addressed<Element extends TerraformElement>(
  parts: readonly string[],
  create: (id: string) => Element,
): Element {
  const id = ['keelson', ...parts].join('_').replaceAll('.', '_');
  const element = create(id);
  element.overrideLogicalId(id);
  return element;
}

export function addressOf(resource: TerraformResource | TerraformDataSource): string {
  return `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
}
