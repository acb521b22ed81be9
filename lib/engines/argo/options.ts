import { type ObjectPatch, objectPatches } from '../../constructs/core/patches';
import { shape } from '../../constructs/core/props';
import {
  anyText,
  dnsLabel,
  flag,
  listOf,
  matching,
  nonEmptyListOf,
  optional,
  plainMap,
  text,
  wholeNumber,
} from '../../constructs/core/rules';
import { EXISTING_SYNC_RULES, type ExistingSyncOptions } from '../../constructs/core/templates';

/** Fields in which a live object may differ from Git. */
export interface ArgoIgnoredDifference {
  /** @default the core group */
  readonly group?: string;
  readonly kind: string;
  /** @default objects of any name */
  readonly name?: string;
  /** @default any namespace */
  readonly namespace?: string;
  /** @default none */
  readonly jsonPointers?: readonly string[];
  /** @default none */
  readonly jqPathExpressions?: readonly string[];
  /**
   * Every field that these managers own.
   * @default none
   */
  readonly managedFieldsManagers?: readonly string[];
}

/** How Argo CD treats one unit. */
export interface ArgoUnitOptions extends ExistingSyncOptions {
  /** @default 'default' */
  readonly project?: string;
  /**
   * If false, a person starts each sync.
   * @default true
   */
  readonly automated?: boolean;
  /**
   * Revert changes made in the cluster.
   * @default true
   */
  readonly selfHeal?: boolean;
  /**
   * How often a failed sync is retried, with growing pauses.
   * @default 20
   */
  readonly retryLimit?: number;
  /**
   * Such as `PruneLast=true`. Each replaces a default of the same name.
   * @default RespectIgnoreDifferences=true; also ServerSideApply=true, unless Terraform installs the unit first
   */
  readonly syncOptions?: readonly string[];
  /** @default none */
  readonly ignoreDifferences?: readonly ArgoIgnoredDifference[];
  /**
   * Delete the unit's objects when the unit is removed.
   * @default false: they stay, unmanaged
   */
  readonly cascadeDelete?: boolean;
  /**
   * Changes to the unit's Application.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
}

/** What the units of an AppProject may do. */
export interface ArgoProjectOptions {
  /** @default none */
  readonly description?: string;
  /** @default the sources of the project's units */
  readonly sourceRepos?: readonly string[];
  /** @default the namespaces that the project's units use */
  readonly namespaces?: readonly string[];
  /** @default the cluster-scoped kinds among the objects of the project's units; those inside charts are not known */
  readonly clusterResourceWhitelist?: readonly { readonly group: string; readonly kind: string }[];
  /**
   * Changes to the AppProject, for roles, sync windows and the like.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
}

const texts = optional(nonEmptyListOf(text));

export const UNIT_OPTIONS = shape<ArgoUnitOptions>({
  ...EXISTING_SYNC_RULES,
  project: optional(dnsLabel),
  automated: optional(flag),
  selfHeal: optional(flag),
  retryLimit: optional(wholeNumber(0, 1000)),
  syncOptions: optional(
    listOf(matching(/^[A-Z]\w+=\w+$/, 'It is not a sync option.', 'Write it like "PruneLast=true".')),
  ),
  ignoreDifferences: optional(
    listOf(
      shape<ArgoIgnoredDifference>({
        group: optional(anyText),
        kind: text,
        name: optional(text),
        namespace: optional(text),
        jsonPointers: texts,
        jqPathExpressions: texts,
        managedFieldsManagers: texts,
      }),
    ),
  ),
  cascadeDelete: optional(flag),
  patches: optional(objectPatches),
});

export const PROJECT_PROPS = shape<ArgoProjectOptions & { name: string }>({
  name: dnsLabel,
  description: optional(text),
  sourceRepos: texts,
  namespaces: texts,
  clusterResourceWhitelist: optional(listOf(plainMap)),
  patches: optional(objectPatches),
});
