import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { isChart, renderLocalChart } from '../../../io/source/local-chart';
import { sourcePath, sourceRefOf, type Sources } from '../../../io/source/sources';
import type { Stage } from '../../../io/source/stage';
import { valuesAt, valuesText } from '../../../io/source/values';
import { plainRelease, type ChartPlan, type PlannedObject, type ReleasePlan } from '../../../model/cluster/plan';
import {
  at,
  isKind,
  isRecord,
  listAt,
  mergeValues,
  textAt,
  type Manifest,
  type Values,
} from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import { factsOf } from '../../../pipeline/resolve/facts';
import { entriesOf } from './variables';

export function isHelmRelease(manifest: Manifest): boolean {
  return isKind(manifest, 'helm.toolkit.fluxcd.io', 'HelmRelease');
}

function chartOf({ spec, metadata }: Manifest, sources: Sources): { chart: ChartPlan; source: Ref } {
  const reference = sourceRefOf(at(spec, 'chartRef'), metadata.namespace);
  const holder = at(spec, 'chartRef') ? sources.find(reference) : undefined;
  if (at(spec, 'chartRef') && holder?.kind !== 'HelmChart') {
    const url = (textAt(holder, 'spec', 'url') ?? reference.name ?? '').replace(/\/+$/, '');
    const version = ['tag', 'semver'].map((field) => textAt(holder, 'spec', 'ref', field)).find(Boolean) ?? '*';
    return {
      chart: { repository: holder ? url.slice(0, url.lastIndexOf('/')) : '', name: posix.basename(url), version },
      source: reference,
    };
  }
  const template = holder?.spec ?? at(spec, 'chart', 'spec');
  const source = sourceRefOf(at(template, 'sourceRef'), (holder?.metadata ?? metadata).namespace);
  const repository = source.kind === 'HelmRepository' ? (textAt(sources.find(source), 'spec', 'url') ?? '') : '';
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
function layersOf({ spec, metadata }: Manifest, sources: Sources): (Values | undefined)[] {
  const layers = listAt(spec, 'valuesFrom').map((entry) => {
    const holder = sources.find(
      Ref.object('', textAt(entry, 'kind') ?? '', metadata.namespace, textAt(entry, 'name') ?? ''),
    );
    const text = holder && entriesOf(holder).get(textAt(entry, 'valuesKey') ?? 'values.yaml');
    const target = textAt(entry, 'targetPath');
    if (text === undefined) return undefined;
    return target === undefined ? valuesText(text) : valuesAt(target, text);
  });
  const own = at(spec, 'values');
  return [...layers, isRecord(own) ? own : {}];
}

export async function fluxRelease(
  { manifest, origin }: PlannedObject,
  sources: Sources,
  stage: Stage,
  into: Content,
): Promise<ReleasePlan> {
  const { spec, metadata } = manifest;
  const target = textAt(spec, 'targetNamespace');
  const namespace = target ?? metadata.namespace ?? 'default';
  const { chart, source } = chartOf(manifest, sources);
  const layers = layersOf(manifest, sources);
  const keyOf = (entry: unknown): string =>
    `${textAt(entry, 'namespace') ?? metadata.namespace ?? ''}/${textAt(entry, 'name') ?? ''}`;
  const values = mergeValues(...layers);
  const declared = {
    key: keyOf(metadata),
    dependsOn: listAt(spec, 'dependsOn').map(keyOf),
    createsNamespace: at(spec, 'install', 'createNamespace') === true,
    skipsCrds: at(spec, 'install', 'crds') === 'Skip',
  };
  const release: ReleasePlan = {
    ...plainRelease({
      name: textAt(spec, 'releaseName') ?? (target ? `${target}-${metadata.name}` : metadata.name),
      namespace,
      chart: { ...chart, name: posix.basename(chart.name) },
      values,
      origin,
    }),
    hasHiddenValues: layers.includes(undefined) || /\$\{\w+\}/.test(JSON.stringify(values)),
    declared,
  };
  const elsewhere =
    textAt(spec, 'kubeConfig', 'secretRef', 'name') ?? textAt(spec, 'kubeConfig', 'configMapRef', 'name');
  // What it installs in another cluster neither needs nor provides anything in this one.
  if (elsewhere !== undefined)
    return {
      ...release,
      name: keyOf(metadata),
      namespace: 'default',
      values: {},
      declared: { ...declared, createsNamespace: false, skipsCrds: true },
    };
  const folder = sourcePath(chart.name);
  const tree = ['GitRepository', 'ExternalArtifact'].includes(source.kind ?? '')
    ? sources.treeOf(source, folder)
    : undefined;
  if (!tree || !isChart(tree, folder)) return release;
  const content = new Content(into.repository, origin);
  const documents = await renderLocalChart(stage, tree, folder, release, content);
  into.findings.push(...content.findings);
  const { provides, crds } = factsOf(
    documents.map(({ document }) => document),
    release,
  );
  const isWhole = content.unread.length + content.releases.length === 0 && !release.hasHiddenValues;
  return { ...release, crds, ...(isWhole ? { provides } : { likelyProvides: provides }) };
}
