import { CHART_PINS } from '../charts/chart-pins';
import { repositoryLocation } from '../git/git-url';
import type { RepoPlan } from '../git/repo';
import type { Manifest } from '../kubernetes/manifest';
import { writtenName, type BootstrapSecretPlan } from '../secrets/secret';
import { engineImages } from './engine-images';
import type { ManifestInstall, ReleasePlan } from './plan';
import type { SyncKind, Takeover } from './takeover';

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

const ROOT_KINDS: readonly SyncKind[] = [
  { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', plural: 'kustomizations' },
  { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', plural: 'applications' },
  { apiVersion: 'configsync.gke.io/v1beta1', kind: 'RootSync', plural: 'rootsyncs' },
];
/** Its operator would undo whatever a chart installs. */
const FLUX_INSTANCE = { apiVersion: 'fluxcd.controlplane.io/v1', kind: 'FluxInstance', plural: 'fluxinstances' };

export function takeoverOf(spec: BootstrapSpec): Takeover {
  const root = spec.rootObjects.find((object) => ROOT_KINDS.some(({ kind }) => kind === object.kind));
  const installsFluxChart = spec.engine.some(({ chart }) => chart.name === CHART_PINS.flux.name);
  return {
    // Many fleets have a "staging", so the name alone would not do.
    identity: `${spec.cluster} of ${repositoryLocation(spec.repo.url)}`,
    root: root && {
      apiVersion: root.apiVersion,
      kind: root.kind,
      name: root.metadata.name,
      namespace: root.metadata.namespace ?? spec.engineNamespace,
      labels: root.metadata.labels,
      release: 'keelson-root',
    },
    syncKinds: [...(root ? ROOT_KINDS : []), ...(installsFluxChart ? [FLUX_INSTANCE] : [])],
    secrets: spec.secrets.map((secret) => ({ namespace: secret.namespace, name: writtenName(secret) })),
    engineNamespace: spec.engineNamespace,
    images: engineImages(spec.engine, spec.install),
  };
}
