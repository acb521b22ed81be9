import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { integersAmong, type Parameter, withParameters } from '../../model/charts/set-values';
import { mergedLayers, valuesText } from '../../model/charts/values';
import { describeFields, type NestedSync } from '../../model/cluster/driver';
import type { ChartPlan } from '../../model/cluster/engine-view';
import { renderOptions } from '../../model/cluster/queries';
import type { ChartInput } from '../../model/cluster/spec';
import type { Problem } from '../../model/findings/finding';
import { entriesOf, type Lookup } from '../../model/kubernetes/lookup';
import { at, isKind, isRecord, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import { Ref, refOf } from '../../model/kubernetes/ref';
import { ROOT } from './kustomizations';
import { FLUX_SOURCE_API, sourceRefOf } from './sources';

// What Flux's own objects say, in Keelson's output and in any repository.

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

export const dependenciesOf = (manifest: Manifest): Ref[] =>
  listAt(manifest.spec, 'dependsOn').map((entry) => ({
    ...refOf(manifest),
    namespace: textAt(entry, 'namespace') ?? manifest.metadata.namespace,
    name: textAt(entry, 'name') ?? '',
  }));

/** With "wait", Flux ignores the health checks. */
export const healthChecksOf = ({ spec }: Manifest): Ref[] =>
  (at(spec, 'wait') === true || at(spec, 'kubeConfig') ? [] : listAt(spec, 'healthChecks')).map((check) => {
    const [apiVersion = 'apps/v1', kind = '', name = '', namespace] = ['apiVersion', 'kind', 'name', 'namespace'].map(
      (field) => textAt(check, field),
    );
    return refOf({ apiVersion, kind, metadata: { name, namespace } });
  });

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

function chartAndSource(
  { spec, metadata }: Manifest,
  find: Lookup,
): { chart: ChartPlan; source: Ref; template?: unknown } {
  const reference = sourceRefOf(at(spec, 'chartRef'), metadata.namespace);
  const holder = at(spec, 'chartRef') ? find(reference) : undefined;
  if (at(spec, 'chartRef') && holder?.kind !== 'HelmChart') {
    const url = (textAt(holder, 'spec', 'url') ?? reference.name ?? '').replace(/\/+$/, '');
    // A tag cannot hold "+", so Helm pushes it as "_".
    const [digest, semver, tag] = ['digest', 'semver', 'tag'].map((field) => textAt(holder, 'spec', 'ref', field));
    const version = digest ?? semver ?? tag?.replace('_', '+') ?? '*';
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
    template,
  };
}

/** The object and the key that an entry of "valuesFrom" names. */
export function valuesEntry(entry: unknown, { metadata }: Manifest): { ref: Ref; key: string } {
  return {
    ref: Ref.object('', textAt(entry, 'kind') ?? '', metadata.namespace, textAt(entry, 'name') ?? ''),
    key: textAt(entry, 'valuesKey') ?? 'values.yaml',
  };
}

/** The text of such an entry, if Git has it in the clear. */
export function valuesEntryText(entry: unknown, release: Manifest, find: Lookup): string | undefined {
  const { ref, key } = valuesEntry(entry, release);
  const holder = find(ref);
  return holder && entriesOf(holder).get(key);
}

/** An entry with a "targetPath" wins over all others, and over the inline values. */
function valuesOf(
  manifest: Manifest,
  find: Lookup,
): Pick<ChartInput, 'values' | 'hasHiddenValues'> & { integers: string[] } {
  const { spec } = manifest;
  const parameters: Parameter[] = [];
  const layers = listAt(spec, 'valuesFrom').map((entry) => {
    const text = valuesEntryText(entry, manifest, find);
    const path = textAt(entry, 'targetPath');
    if (text === undefined || !path) return text === undefined ? undefined : valuesText(text);
    const as = at(entry, 'literal') === true ? 'literal' : /^(".*"|'.*')$/s.test(text) ? 'string' : 'typed';
    parameters.push({ path, as, value: as === 'string' ? text.replace(/^["']+|["']+$/g, '') : text });
    return {};
  });
  const own = at(spec, 'values');
  const { values, hasHiddenValues } = mergedLayers([...layers, isRecord(own) ? own : {}]);
  return { values: withParameters(values, parameters), hasHiddenValues, integers: integersAmong(parameters) };
}

const MAX_RELEASE_NAME = 53;

function shortened(name: string): string {
  return name.length <= MAX_RELEASE_NAME
    ? name
    : `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

/** For a chart in a Git repository, the name of the chart is its path there, and `valuesFiles` start at the top. */
export function readHelmRelease(manifest: Manifest, find: Lookup): ChartInput & { readonly source: Ref } {
  const { releaseName, targetNamespace: namespace = 'default' } = releaseIdentity(manifest);
  const [{ chart, source, template }, { integers, ...values }] = [
    chartAndSource(manifest, find),
    valuesOf(manifest, find),
  ];
  const [install, suffix] = [
    at(manifest.spec, 'install'),
    at(template, 'ignoreMissingValuesFiles') === true ? '?' : '',
  ];
  const valuesFiles = textsAt(template, 'valuesFiles').map((file) => file + suffix);
  const options = renderOptions({
    skipsCrds: at(install, 'crds') === 'Skip' || at(install, 'skipCRDs') === true,
    skipsSchema: at(install, 'disableSchemaValidation') === true,
    skipsHooks: at(install, 'disableHooks') === true,
    valuesFiles,
    replacesDefaults: valuesFiles.length > 0,
    integers,
    postRenderers: listAt(manifest.spec, 'postRenderers')
      .map((step) => at(step, 'kustomize'))
      .filter(isRecord),
  });
  return { name: shortened(releaseName), namespace, chart, source, ...values, options };
}

export const FLUX_OPERATOR_API = 'fluxcd.controlplane.io';

/** Where the Flux Operator is told to read the cluster: in a FluxInstance, or in the values of the chart that makes one. */
export function instanceSyncOf(manifest: Manifest): unknown {
  if (isKind(manifest, FLUX_OPERATOR_API, 'FluxInstance')) return at(manifest, 'spec', 'sync');
  return isHelmRelease(manifest) ? at(manifest, 'spec', 'values', 'instance', 'sync') : undefined;
}

/** Flux puts the name of a Kustomization or a HelmRelease into a label of each object that it applies. */
export const MAX_NAME = 63;

export function nameProblems({ metadata: { name } }: Manifest): Problem[] {
  const cause = `Its name has ${name.length} characters. Flux puts it into a label, which takes ${MAX_NAME}.`;
  return name.length > MAX_NAME && !name.includes('${') ? [{ cause, fix: 'Shorten the name.' }] : [];
}

/** What a live Kustomization or HelmRelease has applied. */
export function inventoryOf(live: Manifest): Ref[] {
  return listAt(live, 'status', 'inventory', 'entries').map((entry) => {
    // Flux writes a colon in a name as two underscores.
    const [, namespace, name = '', group = '', kind = ''] =
      /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(textAt(entry, 'id') ?? '') ?? [];
    return Ref.object(group, kind, namespace === '' ? undefined : namespace, name.replaceAll('__', ':'));
  });
}
