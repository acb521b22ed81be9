import { objectPatches, type ObjectPatch } from '../../constructs/core/patches';
import { shape } from '../../constructs/core/props';
import { duration, flag, oneOf, optional, text } from '../../constructs/core/rules';

export interface ConfigSyncTiming {
  /**
   * How often Git, or an OCI artifact, is fetched.
   * @default Config Sync's, 15 seconds
   */
  readonly period?: string;
  /**
   * How long a sync waits for applied objects before it skips those that depend on them.
   * @default Config Sync's, 5 minutes
   */
  readonly reconcileTimeout?: string;
}

/** How Config Sync treats one unit. */
export interface ConfigSyncUnitOptions extends ConfigSyncTiming {
  /**
   * With 'namespace' the unit and its releases are RepoSyncs, which can touch the unit's namespace only.
   * With 'root' the unit has no sync of its own: the root applies its objects, in the inferred order.
   * @default the engine's `scope`
   */
  readonly scope?: 'cluster' | 'namespace' | 'root';
  /**
   * With the scope 'namespace': the ClusterRole that the unit has in its namespace.
   * @default 'cluster-admin'
   */
  readonly clusterRole?: string;
  /**
   * Move all objects of the unit's charts into the release's namespace. Without it, a RootSync puts those whose
   * templates name no namespace into "default". With it, the templates see "default" as the release's namespace.
   * @default true only for the pinned charts that need it
   */
  readonly forceChartNamespace?: boolean;
  /**
   * Changes to the unit's RootSyncs, RepoSyncs and RoleBindings.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
}

export const TIMING_RULES = { period: optional(duration), reconcileTimeout: optional(duration) };

export const UNIT_OPTIONS = shape<ConfigSyncUnitOptions>({
  ...TIMING_RULES,
  scope: optional(oneOf(['cluster', 'namespace', 'root'])),
  clusterRole: optional(text),
  forceChartNamespace: optional(flag),
  patches: optional(objectPatches),
});
