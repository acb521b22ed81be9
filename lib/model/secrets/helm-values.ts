import { at, groupOf, listAt, type Manifest } from '../kubernetes/manifest';

/** The parts of an object that give values to Helm, whichever engine reads it. */
export function helmValuesOf(manifest: Manifest): unknown[] {
  const { kind, spec } = manifest;
  if (kind === 'HelmRelease') return [at(spec, 'values')];
  if (kind === 'HelmChart' || kind === 'HelmChartConfig') return [at(spec, 'valuesContent'), at(spec, 'set')];
  if (kind === 'RootSync' || kind === 'RepoSync') return [at(spec, 'helm', 'values')];
  if (groupOf(manifest) !== 'argoproj.io') return [];
  const application = kind === 'ApplicationSet' ? at(spec, 'template', 'spec') : spec;
  return [at(application, 'source'), ...listAt(application, 'sources')].flatMap((source) =>
    ['values', 'valuesObject', 'parameters'].map((field) => at(source, 'helm', field)),
  );
}
