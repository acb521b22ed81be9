import exactVersion from 'semver/functions/valid';
import { chartSecretName, isOci } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import type { Manifest } from '../../model/kubernetes/manifest';
import { lineEntry, textEntry, type BootstrapSecretPlan } from '../../model/secrets/secret';
import { shortHash } from '../../model/text/names';
import { toYaml } from '../../model/text/yaml-text';
import type { FluxSettings, FluxTiming } from './options';
import { FLUX_SOURCE_API_VERSION } from './sources';

type Place = Required<Pick<Manifest['metadata'], 'name' | 'namespace'>>;

export interface ReleaseContext {
  readonly flux: FluxSettings;
  readonly timing: Required<FluxTiming>;
  readonly serviceAccountName?: string;
  /** Terraform installed the release first. */
  readonly fromTerraform: boolean;
}

/** Beside what it installs, unless Flux watches only its own namespace. */
export function placeOf({ name, namespace }: ReleaseSpec, flux: FluxSettings): Place {
  const isWatched = flux.watchAllNamespaces || namespace === flux.namespace;
  return isWatched ? { name, namespace } : { name: `${namespace}.${name}`, namespace: flux.namespace };
}

export function chartSecret(release: ReleaseSpec, flux: FluxSettings): BootstrapSecretPlan[] {
  const { chart, origin } = release;
  if (!chart.credentials) return [];
  const data = { username: textEntry(chart.credentials.username), password: lineEntry(chart.credentials.password) };
  return [{ name: chartSecretName(chart), namespace: placeOf(release, flux).namespace, data, origin }];
}

function chartSource(
  { chart }: ReleaseSpec,
  metadata: Place,
  { timing, fromTerraform }: ReleaseContext,
): { source: Manifest; reference: object } {
  const { interval } = timing;
  const secretRef = chart.credentials && { name: chartSecretName(chart) };
  // With an OCIRepository, Flux adds a digest to the chart's version, which Terraform would then look for in vain.
  // An OCIRepository also takes its login only as a Docker config.
  if (!isOci(chart) || fromTerraform || secretRef) {
    const spec = { type: isOci(chart) ? 'oci' : undefined, url: chart.repository, interval, secretRef };
    const sourceRef = { kind: 'HelmRepository', name: metadata.name };
    return {
      source: { apiVersion: FLUX_SOURCE_API_VERSION, kind: sourceRef.kind, metadata, spec },
      reference: { chart: { spec: { chart: chart.name, version: chart.version, sourceRef } } },
    };
  }
  // A tag cannot hold "+", so Helm pushes it as "_".
  const ref = exactVersion(chart.version) ? { tag: chart.version.replace('+', '_') } : { semver: chart.version };
  const layerSelector = { mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', operation: 'copy' };
  const spec = { url: `${chart.repository}/${chart.name}`, ref, layerSelector, interval };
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

/** The HelmRelease, after the objects that it reads. */
export function releaseObjects(release: ReleaseSpec, context: ReleaseContext): Manifest[] {
  const metadata = placeOf(release, context.flux);
  const { source, reference } = chartSource(release, metadata, context);
  const configMap = valuesAsText(release, metadata);
  const valuesFrom = [
    ...release.valuesFrom.map(({ kind, name, key, optional }) => ({ kind, name, valuesKey: key, optional })),
    ...(configMap ? [{ kind: configMap.kind, name: configMap.metadata.name }] : []),
  ];
  const { interval, retryInterval, timeout } = context.timing;
  // Flux's other way of retrying an install uninstalls first. Helm alone would never upgrade a chart's crds folder.
  const action = { crds: 'CreateReplace', strategy: { name: 'RetryOnFailure', retryInterval } };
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
    valuesFrom: valuesFrom.length > 0 ? valuesFrom : undefined,
    values: configMap || Object.keys(release.values).length === 0 ? undefined : release.values,
  };
  return [
    source,
    ...(configMap ? [configMap] : []),
    { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata, spec },
  ];
}
