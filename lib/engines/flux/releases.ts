import exactVersion from 'semver/functions/valid';
import type { ChartPlan } from '../../model/cluster/engine-view';
import { chartFolderOf, chartSecretName, isOci } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import type { Manifest } from '../../model/kubernetes/manifest';
import { type BootstrapSecretPlan, loginEntries, textEntry } from '../../model/secrets/secret';
import { shortHash, toDnsLabel } from '../../model/text/names';
import { toYaml } from '../../model/text/yaml-text';
import { existingRelease, rootSourceFrom } from './existing';
import type { FluxDriftDetection, FluxSettings, FluxTiming } from './options';
import { MAX_NAME } from './read';
import { FLUX_SOURCE_API_VERSION, gitSecret, sourceObject } from './sources';
import { isOlder } from './versions';

type Place = Required<Pick<Manifest['metadata'], 'name' | 'namespace'>>;

export interface ReleaseContext {
  readonly flux: FluxSettings;
  readonly cluster: PlacedCluster;
  readonly unit: string;
  readonly timing: Required<FluxTiming>;
  readonly serviceAccountName?: string;
  readonly driftDetection?: FluxDriftDetection;
  /** Terraform installed the release first. */
  readonly fromTerraform: boolean;
}

/** Flux labels each object with the name of its HelmRelease. */
const asLabelValue = (name: string): string => (name.length > MAX_NAME ? toDnsLabel(name, MAX_NAME) : name);

/** Beside what it installs, unless Flux watches only its own namespace. */
export function placeOf(
  { name, namespace }: ReleaseSpec,
  flux: Pick<FluxSettings, 'namespace' | 'watchAllNamespaces'>,
): Place {
  const isWatched = flux.watchAllNamespaces || namespace === flux.namespace;
  return isWatched ? { name, namespace } : { name: asLabelValue(`${namespace}.${name}`), namespace: flux.namespace };
}

const caSecretName = (chart: ChartPlan): string => `${chartSecretName(chart)}-ca`;

export function chartSecrets(release: ReleaseSpec, cluster: PlacedCluster, flux: FluxSettings): BootstrapSecretPlan[] {
  const [{ chart, origin }, { namespace }] = [release, placeOf(release, flux)];
  if (chart.git?.repo) return gitSecret(chart.git.repo, cluster, namespace, origin);
  const { credentials, caCertificate } = chart;
  return [
    ...(credentials ? [{ name: chartSecretName(chart), namespace, data: loginEntries(credentials), origin }] : []),
    ...(caCertificate
      ? [{ name: caSecretName(chart), namespace, data: { 'ca.crt': textEntry(caCertificate) }, origin }]
      : []),
  ];
}

interface ChartSource {
  readonly source?: Manifest;
  readonly reference: object;
}

function folderSource(
  release: ReleaseSpec,
  { name, namespace }: Place,
  { cluster, unit, flux }: ReleaseContext,
): ChartSource {
  const { git } = release.chart;
  if (!git) {
    const sourceRef = rootSourceFrom(undefined, flux);
    return {
      reference: { chart: { spec: { chart: `./${cluster.repoPath}/${unit}/${chartFolderOf(release)}`, sourceRef } } },
    };
  }
  // In Flux's own namespace, a unit's source may have the name of the release.
  const source = sourceObject({ name: `${name}-chart`, namespace }, git, cluster, flux);
  const sourceRef = { kind: source.kind, name: source.metadata.name };
  return {
    source,
    reference: { chart: { spec: { chart: `./${git.path}`, reconcileStrategy: 'Revision', sourceRef } } },
  };
}

function chartSource(
  { chart }: ReleaseSpec,
  metadata: Place,
  { timing, fromTerraform, flux }: ReleaseContext,
): ChartSource {
  const { interval } = timing;
  const certSecretRef = chart.caCertificate && { name: caSecretName(chart) };
  const secretRef = chart.loginSecret
    ? { name: chart.loginSecret.name }
    : chart.credentials && { name: chartSecretName(chart) };
  // With an OCIRepository, Flux adds a digest to the chart's version, which Terraform would then look for in vain.
  // An OCIRepository also takes its login only as a Docker config.
  if (!isOci(chart) || fromTerraform || secretRef || isOlder(flux, '2.6.0')) {
    const spec = { type: isOci(chart) ? 'oci' : undefined, url: chart.repository, interval, secretRef, certSecretRef };
    const sourceRef = { kind: 'HelmRepository', name: metadata.name };
    return {
      source: { apiVersion: FLUX_SOURCE_API_VERSION, kind: sourceRef.kind, metadata, spec },
      reference: { chart: { spec: { chart: chart.name, version: chart.version, sourceRef } } },
    };
  }
  // A tag cannot hold "+", so Helm pushes it as "_".
  const ref = exactVersion(chart.version) ? { tag: chart.version.replace('+', '_') } : { semver: chart.version };
  const layerSelector = { mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', operation: 'copy' };
  const spec = { url: `${chart.repository}/${chart.name}`, ref, layerSelector, interval, certSecretRef };
  return {
    source: { apiVersion: FLUX_SOURCE_API_VERSION, kind: 'OCIRepository', metadata, spec },
    reference: { chartRef: { kind: 'OCIRepository', name: metadata.name } },
  };
}

/** A null does not survive the way to the cluster inside an object, but it does as text. */
function valuesAsText({ values }: ReleaseSpec, { name, namespace }: Place): Manifest | undefined {
  if (!/[:,[]null[,}\]]/.test(JSON.stringify(values))) return undefined;
  const text = toYaml(values);
  // A new name for new values makes the release upgrade at once, and its unit wait for that.
  const metadata = { name: `${name}-values-${shortHash(text)}`, namespace };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'values.yaml': text } };
}

function driftDetectionOf({ controlledFields }: ReleaseSpec, { driftDetection }: ReleaseContext): object | undefined {
  if (!driftDetection || driftDetection === 'disabled') return undefined;
  const ignore = controlledFields.map(({ jsonPointers, group, kind, name }) => ({
    paths: jsonPointers,
    target: { group: group || undefined, kind, name },
  }));
  return { mode: driftDetection === true ? 'enabled' : driftDetection, ignore: ignore.length > 0 ? ignore : undefined };
}

/** The HelmRelease, after the objects that it reads. */
export function releaseObjects(release: ReleaseSpec, context: ReleaseContext): Manifest[] {
  if (release.templates) return existingRelease(release, release.templates, context);
  const metadata = placeOf(release, context.flux);
  const { source, reference } = ((release.local ?? release.chart.git) ? folderSource : chartSource)(
    release,
    metadata,
    context,
  );
  const configMap = valuesAsText(release, metadata);
  const valuesFrom = [
    ...release.valuesFrom.map(({ kind, name, key, optional }) => ({ kind, name, valuesKey: key, optional })),
    ...(configMap ? [{ kind: configMap.kind, name: configMap.metadata.name }] : []),
  ];
  const { interval, retryInterval, timeout } = context.timing;
  // Flux's other way of retrying an install uninstalls first. Helm alone would never upgrade a chart's crds folder.
  const retry = isOlder(context.flux, '2.7.0')
    ? { remediation: { retries: -1 } }
    : { strategy: { name: 'RetryOnFailure', retryInterval } };
  const action = { crds: 'CreateReplace', ...retry };
  const spec = {
    // A change to one of these three reinstalls the release, so none is left to a default.
    releaseName: release.name,
    targetNamespace: release.namespace,
    storageNamespace: release.namespace,
    ...reference,
    interval,
    timeout,
    serviceAccountName: context.serviceAccountName,
    install: action,
    upgrade: action,
    driftDetection: driftDetectionOf(release, context),
    valuesFrom: valuesFrom.length > 0 ? valuesFrom : undefined,
    values: configMap || Object.keys(release.values).length === 0 ? undefined : release.values,
    postRenderers: release.options?.postRenderers?.map((kustomize) => ({ kustomize })),
  };
  return [
    ...(source ? [source] : []),
    ...(configMap ? [configMap] : []),
    { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata, spec },
  ];
}
