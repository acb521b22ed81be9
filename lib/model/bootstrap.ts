import type { Manifest } from './manifest';
import type { ManifestInstall, ReleasePlan } from './plan';
import type { RepoPlan } from './repo';
import type { BootstrapSecretPlan } from './secret';

export interface UnitObjects {
  readonly unit: string;
  readonly objects: readonly Manifest[];
}

/** All that Terraform does for one cluster, in the order of these fields. */
export interface BootstrapSpec {
  readonly cluster: string;
  readonly repo: RepoPlan;
  /** Every repository that the cluster reads, its own first. */
  readonly repos: readonly RepoPlan[];
  readonly namespaces: readonly Manifest[];
  readonly secrets: readonly BootstrapSecretPlan[];
  /** Installed one after another, handed over to Git and never uninstalled. */
  readonly beforeEngine: readonly (ReleasePlan | UnitObjects)[];
  readonly install?: ManifestInstall;
  readonly engine: readonly ReleasePlan[];
  readonly engineNamespace: string;
  readonly rootObjects: readonly Manifest[];
}
