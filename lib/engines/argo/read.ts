import { posix } from 'node:path';
import { integersAmong, type Parameter, withParameters } from '../../model/charts/set-values';
import { mergedLayers, valuesText } from '../../model/charts/values';
import { describeFields, type NestedSync } from '../../model/cluster/driver';
import type { ChartPlan } from '../../model/cluster/engine-view';
import { renderOptions } from '../../model/cluster/queries';
import type { ChartInput } from '../../model/cluster/spec';
import {
  at,
  isKind,
  isRecord,
  listAt,
  type Manifest,
  textAt,
  textsAt,
  type Values,
} from '../../model/kubernetes/manifest';
import { kubernetesVersionOf } from '../../model/kubernetes/version';

// What Argo CD's own objects say, in Keelson's output and in any repository.

export const ARGO_API = 'argoproj.io';

export const isApplication = (manifest: Manifest): boolean => isKind(manifest, ARGO_API, 'Application');
export const isApplicationSet = (manifest: Manifest): boolean => isKind(manifest, ARGO_API, 'ApplicationSet');

/** Argo CD ignores "source" beside "sources". */
export function appliedSources(application: Manifest): unknown[] {
  const several = listAt(application, 'spec', 'sources');
  return several.length > 0 ? several : [at(application, 'spec', 'source') ?? {}];
}

export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
export const isCascading = (finalizer: string): boolean => finalizer.startsWith('resources-finalizer');

export const isAutomated = ({ spec }: Manifest): boolean =>
  isRecord(at(spec, 'syncPolicy', 'automated')) && at(spec, 'syncPolicy', 'automated', 'enabled') !== false;

export function applicationSync(application: Manifest): NestedSync {
  const { spec } = application;
  return {
    prunes: isAutomated(application) && at(spec, 'syncPolicy', 'automated', 'prune') === true,
    cascades: textsAt(application, 'metadata', 'finalizers').some(isCascading),
    content: [
      ...appliedSources(application).flatMap((source) => describeFields(source, 'path', 'chart', 'helm.releaseName')),
      ...describeFields(spec, 'destination.namespace'),
    ],
  };
}

/** Stands for the chart in a folder that is not read yet. */
export const NO_CHART: ChartPlan = { repository: '', name: '', version: '' };

/** Undefined for a folder of a Git repository. */
export function chartOfSource(source: unknown): ChartPlan | undefined {
  const [url = '', name = '', version = ''] = ['repoURL', 'chart', 'targetRevision'].map((field) =>
    textAt(source, field),
  );
  const address = (url.includes('://') ? url : `oci://${url}`).replace(/\/+$/, '');
  // An address with its scheme is that of the chart itself, even beside "chart".
  if (name !== '' && !(url.startsWith('oci://') && posix.basename(address) === name))
    return { repository: address, name, version };
  const repository = address.slice(0, address.lastIndexOf('/'));
  return url.startsWith('oci://') ? { repository, name: posix.basename(address), version } : undefined;
}

/** Each gives undefined for a file that is not at hand. */
export interface SourceFiles {
  values(helm: unknown, entry: string): Values | undefined;
  text(entry: string): string | undefined;
}

/** An undefined parameter is known only to Argo CD. */
function parametersOf(
  helm: unknown,
  { spec, metadata }: Manifest,
  files: SourceFiles | undefined,
): (Parameter | undefined)[] {
  const known: Partial<Record<string, string>> = {
    $: '$',
    ARGOCD_APP_NAME: metadata.name,
    ARGOCD_APP_NAMESPACE: textAt(spec, 'destination', 'namespace'),
  };
  const given = listAt(helm, 'parameters')
    .filter((entry) => at(entry, 'name'))
    .map((entry): Parameter | undefined => {
      const value = (textAt(entry, 'value') ?? '').replace(
        /\$(?:\{(\w+)\}|(\w+|\$))/g,
        (whole, braced?: string, bare?: string) => {
          const name = braced ?? bare ?? '';
          return known[name] ?? (/^(ARGOCD|KUBE)_/.test(name) ? whole : '');
        },
      );
      const as = at(entry, 'forceString') === true ? 'string' : 'typed';
      return /\$\{?(ARGOCD|KUBE)_/.test(value) ? undefined : { path: textAt(entry, 'name') ?? '', value, as };
    });
  const fromFiles = listAt(helm, 'fileParameters').map((entry): Parameter | undefined => {
    const value = files?.text(textAt(entry, 'path') ?? '');
    return value === undefined ? undefined : { path: textAt(entry, 'name') ?? '', value, as: 'literal' };
  });
  // Helm applies them in this order, whatever their order on the command line.
  return [...given.filter((one) => one?.as !== 'string'), ...given.filter((one) => one?.as === 'string'), ...fromFiles];
}

export function helmInputOf(application: Manifest, source: unknown, files?: SourceFiles): Omit<ChartInput, 'chart'> {
  const { spec, metadata } = application;
  const single = at(spec, 'source');
  // The values of an ignored "source" still tell what the chart is meant to use.
  const helm = at(source, 'helm') ?? (at(single, 'chart') === at(source, 'chart') ? at(single, 'helm') : undefined);
  const [inline, entries, all] = [
    at(helm, 'valuesObject'),
    textsAt(helm, 'valueFiles'),
    parametersOf(helm, application, files),
  ];
  // A packaged chart has its own files, which Helm can be given as long as they come before all others.
  const count = chartOfSource(source) ? [...entries, '$'].findIndex((entry) => /^\/|[$*]|:\/\//.test(entry)) : 0;
  const parameters = all.filter((one) => one !== undefined);
  const { values, hasHiddenValues } = mergedLayers([
    ...entries.slice(count).map((entry) => files?.values(helm, entry)),
    isRecord(inline) ? inline : valuesText(textAt(helm, 'values') ?? ''),
  ]);
  return {
    name: textAt(helm, 'releaseName') ?? metadata.name,
    namespace: textAt(helm, 'namespace') ?? textAt(spec, 'destination', 'namespace') ?? 'default',
    values: withParameters(values, parameters),
    hasHiddenValues: hasHiddenValues || parameters.length < all.length,
    options: renderOptions({
      skipsCrds: at(helm, 'skipCrds') === true,
      skipsSchema: at(helm, 'skipSchemaValidation') === true,
      valuesFiles: entries
        .slice(0, count)
        .map((entry) => entry + (at(helm, 'ignoreMissingValueFiles') === true ? '?' : '')),
      integers: integersAmong(parameters),
      kubernetesVersion: kubernetesVersionOf(textAt(helm, 'kubeVersion')),
      apis: textsAt(helm, 'apiVersions'),
    }),
  };
}

/** Argo CD takes an empty name for "default" too. */
export const projectNameOf = (spec: unknown): string => (textAt(spec, 'project') ?? '') || 'default';
