import { ageKey, type AgeKey } from '../core/age-key';
import { gitRepo, type GitRepo } from '../core/git-repo';
import { rule, shape } from '../core/props';
import { REMOTE_SOURCE_RULES, type RemoteSource } from '../core/remote-source';
import { annotations, dnsLabel, dnsName, labels, listOf, mapOf, nonEmptyListOf, optional, text } from '../core/rules';
import { UNIT_OPTION_RULES, type UnitOptions, type UnitProps } from '../core/unit';

/** The props of `Tenant`. Give at most one revision. */
export interface TenantProps
  extends
    Omit<UnitOptions, 'patches'>,
    Pick<RemoteSource, 'path' | 'branch' | 'tag' | 'semver' | 'commit'>,
    Pick<UnitProps, 'namespaceLabels' | 'namespaceAnnotations'> {
  /** The team's repository. */
  readonly repo: GitRepo;
  /**
   * Keelson creates them, with the Pod Security level "baseline". Config Sync takes only one.
   * @default the id
   */
  readonly namespaces?: readonly string[];
  /**
   * The `spec.hard` of a ResourceQuota in each namespace, such as `{ pods: 20, 'requests.memory': '8Gi' }`.
   * @default no quota
   */
  readonly quota?: Readonly<Record<string, string | number>>;
  /**
   * More API groups whose namespaced kinds the team may use, such as `postgresql.cnpg.io`.
   * @default those of workloads, networking and certificates
   */
  readonly apiGroups?: readonly string[];
  /**
   * The file that `keelson secrets add-tenant` has made for this cluster. It has the tenant's age key and its deploy key,
   * and reaches the cluster by a commit.
   * @default none: the tenant cannot use SOPS, and the login is that of `repo`
   */
  readonly keys?: string;
  /**
   * An age key of the tenant's own that does not come from `keys`. Flux only.
   * @default the one in `keys`
   */
  readonly ageKey?: AgeKey;
}

const { patches, ...UNIT_RULES } = UNIT_OPTION_RULES;
const { path, branch, tag, semver, commit } = REMOTE_SOURCE_RULES;
const amount = rule(
  (value) => ['string', 'number'].includes(typeof value),
  'It is not an amount.',
  'Write it like 20 or "8Gi".',
);

export const TENANT_PROPS = shape<TenantProps>({
  ...UNIT_RULES,
  ...{ path, branch, tag, semver, commit },
  repo: gitRepo,
  namespaces: optional(nonEmptyListOf(dnsLabel)),
  namespaceLabels: optional(labels),
  namespaceAnnotations: optional(annotations),
  quota: optional(mapOf(text, amount)),
  apiGroups: optional(listOf(dnsName)),
  keys: optional(text),
  ageKey: optional(ageKey),
});
