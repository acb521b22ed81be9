import exactVersion from 'semver/functions/valid';
import type { ObjectTemplate } from '../../model/cluster/engine-view';
import { chartFolderOf } from '../../model/cluster/queries';
import type { ChartInput, ReleaseSpec, SyncPolicy, UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import type { Lookup } from '../../model/kubernetes/lookup';
import { listAt, type Manifest, textAt, type Values } from '../../model/kubernetes/manifest';
import { fromTemplate } from '../../model/kubernetes/template';
import { namedDependencies } from '../../pipeline/order/nested';
import { ROOT } from './kustomizations';
import type { FluxSettings, FluxUnitOptions } from './options';
import { isHelmRelease, kustomizationSync, readHelmRelease } from './read';
import type { ReleaseContext } from './releases';
import { FLUX_SOURCE_API_VERSION } from './sources';

// Kustomizations and HelmReleases from the templates of a Flux that was running before Keelson.

export type OptionsOf = (unit: UnitSpec) => FluxUnitOptions;

function placeOfSync(
  unit: UnitSpec,
  { template }: FluxUnitOptions,
  flux: FluxSettings,
): { name: string; namespace: string } {
  const [name = unit.name === flux.root?.unit ? ROOT : unit.name, namespace = flux.namespace] = [
    'name',
    'namespace',
  ].map((field) => textAt(template?.metadata, field));
  return { name, namespace };
}

/** The root's source, as an object in `namespace` names it. */
export function rootSourceFrom(namespace: string | undefined, { root, namespace: home }: FluxSettings): Values {
  const { namespace: its = home, ...source } = root?.source ?? { kind: 'GitRepository', name: ROOT };
  return its === namespace ? source : { ...source, namespace: its };
}

export function templatePolicy({ spec }: ObjectTemplate, prune: boolean): Partial<SyncPolicy> {
  return { substitutes: spec?.postBuild !== undefined, cascades: kustomizationSync({ ...spec, prune }).cascades };
}

/** `usual` is the Kustomization that Keelson would write on a cluster of its own. */
export function existingKustomization(
  usual: Manifest,
  unit: PlacedUnit,
  cluster: PlacedCluster,
  flux: FluxSettings,
  optionsOf: OptionsOf,
): Manifest {
  const [{ template }, place] = [optionsOf(unit), placeOfSync(unit, optionsOf(unit), flux)];
  const awaited = namedDependencies(unit, cluster).map((other) => {
    const { name, namespace } = placeOfSync(other, optionsOf(other), flux);
    return namespace === place.namespace ? { name } : { name, namespace };
  });
  const all = uniqueBy(
    [...listAt(template?.spec, 'dependsOn'), ...awaited],
    (one) => `${textAt(one, 'namespace') ?? place.namespace}/${textAt(one, 'name') ?? ''}`,
  );
  const [dependsOn, sourceRef] = [all.length > 0 ? all : undefined, rootSourceFrom(place.namespace, flux)];
  const isRoot = unit.name === flux.root?.unit;
  if (!template && !isRoot)
    return { ...usual, spec: { ...(usual.spec as object), dependsOn, ...(!unit.remote && { sourceRef }) } };
  const own = template ?? { spec: { interval: '10m' } };
  // A declared removal turns the cascade on or off.
  const deletion =
    templatePolicy(own, unit.prune).cascades === unit.policy.cascades
      ? {}
      : { deletionPolicy: unit.policy.cascades ? 'Delete' : 'Orphan' };
  const path = `./${cluster.repoPath}${isRoot ? '' : `/${unit.name}`}`;
  return fromTemplate(
    own,
    { ...usual, metadata: place },
    {
      path,
      prune: unit.prune,
      ...(dependsOn && { dependsOn }),
      ...(!own.spec?.sourceRef && { sourceRef }),
      ...deletion,
    },
  );
}

function ociSource({ chart }: ReleaseSpec, template: ObjectTemplate, metadata: Manifest['metadata']): Manifest {
  const ref = exactVersion(chart.version) ? { tag: chart.version.replace('+', '_') } : { semver: chart.version };
  return fromTemplate(
    template,
    { apiVersion: FLUX_SOURCE_API_VERSION, kind: 'OCIRepository', metadata },
    { url: `${chart.repository}/${chart.name}`, ref },
  );
}

/** The HelmRelease, after its source if Keelson writes that. */
export function existingRelease(
  release: ReleaseSpec,
  templates: NonNullable<ReleaseSpec['templates']>,
  { cluster, unit }: ReleaseContext,
): Manifest[] {
  const { name, namespace, chart, values, local, options } = release;
  const usual = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata: { name, namespace } };
  const { metadata } = fromTemplate(templates.release, usual, {});
  const source =
    templates.source && ociSource(release, templates.source, { name: metadata.name, namespace: metadata.namespace });
  const named = local
    ? { chart: `./${cluster.repoPath}/${unit}/${chartFolderOf(release)}` }
    : { chart: chart.name, ...(chart.version !== '*' && { version: chart.version }) };
  const valuesFrom = [
    ...listAt(templates.release.spec, 'valuesFrom'),
    ...release.valuesFrom.map(({ key, ...rest }) => ({ ...rest, valuesKey: key })),
  ];
  const postRenderers = [
    ...listAt(templates.release.spec, 'postRenderers'),
    ...(options?.postRenderers?.map((kustomize) => ({ kustomize })) ?? []),
  ];
  const filled = {
    ...(source
      ? { chartRef: { kind: source.kind, name: source.metadata.name } }
      : templates.release.spec?.chartRef
        ? {}
        : { chart: { spec: named } }),
    ...Object.fromEntries(
      Object.entries({ values, valuesFrom, postRenderers }).filter(([, value]) => Object.keys(value).length > 0),
    ),
  };
  return [...(source ? [source] : []), fromTemplate(templates.release, usual, filled)];
}

/** A template names its own source and its own namespaces, which must say what the props say. */
export function reviewTemplates(unit: PlacedUnit, written: readonly Manifest[], all: () => Lookup): Finding[] {
  const objects = written.filter(isHelmRelease);
  return unit.releases.flatMap((release, index) => {
    const object = objects[index];
    if (!release.templates || !object) return [];
    const read = readHelmRelease(object, all());
    const [name, chart] = [
      ({ namespace, name: own }: ChartInput) => `${namespace}/${own}`,
      ({ chart: one }: ChartInput) => `${one.repository.replace(/\/+$/, '')}/${one.name} ${one.version}`,
    ];
    const differing = [name, ...(release.local || read.chart.repository === '' ? [] : [chart])].find(
      (describe) => describe(read) !== describe(release),
    );
    if (!differing) return [];
    const message = `The props of "${release.name}" say ${differing(release)}, but its template and the source that it names give ${differing(read)}.`;
    return error('invalid-prop', release, message, 'Change both.');
  });
}
