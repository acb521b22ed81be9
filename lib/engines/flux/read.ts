// What Flux's own objects say, in Keelson's output and in any repository.

import { posix } from 'node:path';
import { mergedLayers, valuesAt, valuesText } from '../../model/charts/values';
import { describeFields, type NestedSync } from '../../model/cluster/driver';
import type { ChartPlan } from '../../model/cluster/engine-view';
import type { ChartInput } from '../../model/cluster/spec';
import { entriesOf, type Lookup } from '../../model/kubernetes/lookup';
import { at, isKind, isRecord, listAt, textAt, type Manifest, type Values } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { ROOT } from './kustomizations';
import { FLUX_SOURCE_API, sourceRefOf } from './sources';

export const isFluxKustomization = (manifest: Manifest): boolean =>
  isKind(manifest, 'kustomize.toolkit.fluxcd.io', 'Kustomization');
export const isHelmRelease = (manifest: Manifest): boolean => isKind(manifest, 'helm.toolkit.fluxcd.io', 'HelmRelease');

export function fluxNeeds({ spec, metadata: { namespace } }: Manifest): Ref[] {
  const target = (group: string, reference: unknown): Ref[] => {
    const [kind, name] = [textAt(reference, 'kind'), textAt(reference, 'name')];
    if (!kind || !name || at(reference, 'optional') === true) return [];
    // An ArtifactGenerator makes the one, and bootstrapping the other.
    if (kind === 'ExternalArtifact' || name === ROOT) return [];
    return [Ref.object(group, kind, textAt(reference, 'namespace') ?? namespace, name)];
  };
  const sources = [at(spec, 'sourceRef'), at(spec, 'chartRef'), at(spec, 'chart', 'spec', 'sourceRef')];
  const holders = [...listAt(spec, 'valuesFrom'), ...listAt(spec, 'postBuild', 'substituteFrom')];
  return [
    ...sources.flatMap((source) => target(FLUX_SOURCE_API, source)),
    ...holders.flatMap((one) => target('', one)),
  ];
}

export const PLACEMENT_FIELDS = ['targetNamespace', 'namePrefix', 'nameSuffix'];

export function kustomizationSync(spec: unknown): NestedSync {
  const [prunes, policy = 'MirrorPrune'] = [at(spec, 'prune') === true, textAt(spec, 'deletionPolicy')];
  return {
    prunes,
    cascades: policy === 'MirrorPrune' ? prunes : policy !== 'Orphan',
    content: describeFields(spec, 'path', ...PLACEMENT_FIELDS),
  };
}

/** A change to one of these makes Flux uninstall the release first. */
export function releaseIdentity({
  spec,
  metadata,
}: Manifest): Record<'releaseName', string> & Record<string, string | undefined> {
  const target = textAt(spec, 'targetNamespace');
  return {
    releaseName: textAt(spec, 'releaseName') ?? (target ? `${target}-${metadata.name}` : metadata.name),
    targetNamespace: target ?? metadata.namespace,
    storageNamespace: textAt(spec, 'storageNamespace') ?? metadata.namespace,
    chart: textAt(spec, 'chart', 'spec', 'chart'),
  };
}

function chartAndSource({ spec, metadata }: Manifest, find: Lookup): { chart: ChartPlan; source: Ref } {
  const reference = sourceRefOf(at(spec, 'chartRef'), metadata.namespace);
  const holder = at(spec, 'chartRef') ? find(reference) : undefined;
  if (at(spec, 'chartRef') && holder?.kind !== 'HelmChart') {
    const url = (textAt(holder, 'spec', 'url') ?? reference.name ?? '').replace(/\/+$/, '');
    // A tag cannot hold "+", so Helm pushes it as "_".
    const version =
      textAt(holder, 'spec', 'ref', 'tag')?.replace('_', '+') ?? textAt(holder, 'spec', 'ref', 'semver') ?? '*';
    return {
      chart: { repository: holder ? url.slice(0, url.lastIndexOf('/')) : '', name: posix.basename(url), version },
      source: reference,
    };
  }
  const template = holder?.spec ?? at(spec, 'chart', 'spec');
  const source = sourceRefOf(at(template, 'sourceRef'), (holder?.metadata ?? metadata).namespace);
  const repository = source.kind === 'HelmRepository' ? (textAt(find(source), 'spec', 'url') ?? '') : '';
  return {
    chart: {
      repository: repository.replace(/\/+$/, ''),
      name: textAt(template, 'chart') ?? '',
      version: textAt(template, 'version') ?? '*',
    },
    source,
  };
}

/** An undefined layer is known only in the cluster. */
function layersOf({ spec, metadata }: Manifest, find: Lookup): (Values | undefined)[] {
  const layers = listAt(spec, 'valuesFrom').map((entry) => {
    const holder = find(Ref.object('', textAt(entry, 'kind') ?? '', metadata.namespace, textAt(entry, 'name') ?? ''));
    const text = holder && entriesOf(holder).get(textAt(entry, 'valuesKey') ?? 'values.yaml');
    const target = textAt(entry, 'targetPath');
    if (text === undefined) return undefined;
    return target === undefined ? valuesText(text) : valuesAt(target, text);
  });
  const own = at(spec, 'values');
  return [...layers, isRecord(own) ? own : {}];
}

/** For a chart in a Git repository, the name of the chart is its path there. */
export function readHelmRelease(manifest: Manifest, find: Lookup): ChartInput & { readonly source: Ref } {
  const { releaseName: name, targetNamespace: namespace = 'default' } = releaseIdentity(manifest);
  return { name, namespace, ...chartAndSource(manifest, find), ...mergedLayers(layersOf(manifest, find)) };
}
