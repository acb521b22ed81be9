import type { RepoPlan } from '../git/repo';
import type { Manifest } from '../kubernetes/manifest';
import type { BootstrapSecretPlan, SecretReference } from '../secrets/secret';
import type { AgeKeyPlan, ReleasePlan } from './engine-view';
import type { Takeover } from './takeover';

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
  /** Git does not take over the engine's releases. */
  readonly upgradesEngine?: boolean;
  readonly engineNamespace: string;
  readonly rootObjects: readonly Manifest[];
  readonly takeover: Takeover;
}

/** A file of objects that Terraform reads when it plans. */
export interface InstallManifest {
  readonly from: 'url' | 'file';
  readonly location: string;
  readonly sha256?: string;
}

/** For an engine that has no chart. Terraform goes on owning it and its `bootstrapObjects`. */
export interface ManifestInstall {
  readonly manifest: InstallManifest;
  /** Valid, idle namesakes of objects that the engine creates and that a destroy must delete. */
  readonly leftovers: readonly Manifest[];
}

/** What deploying a cluster takes besides programs. */
export interface Prerequisites {
  readonly secrets: readonly SecretReference[];
  readonly repositoryStacks: readonly string[];
  /** Terraform creates the cluster's repository, so it need not exist yet. */
  readonly createsRepository: boolean;
  /** Each chart's range of Kubernetes versions, where that is known. */
  readonly versionRanges: readonly { readonly chart: string; readonly range: string }[];
  /** The user's own deploy keys in files whose public half Terraform registers; by default that is the ".pub" file. */
  readonly keyPairs: readonly { readonly location: string; readonly publicKey?: string }[];
  readonly ageKey?: AgeKeyPlan;
  /** A chart installs the CRDs of the Gateway API's experimental channel. */
  readonly installsGatewayApi: boolean;
}
