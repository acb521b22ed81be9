import { wordInPlaceOfVersion } from '../../model/charts/version-words';
import type { Problem } from '../../model/findings/finding';
import { at, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import { appliedSources } from './read';

// What Argo CD refuses in an Application that its schema allows.

const isFilled = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.values(value).some(isFilled) : Boolean(value);

/** The tools that a source asks for. Empty settings count as none. */
export function toolsOf(source: unknown): string[] {
  return ['plugin', 'kustomize', 'helm', 'directory'].filter((tool) =>
    tool === 'plugin' ? at(source, tool) : isFilled(at(source, tool)),
  );
}

export function sourceProblems(application: Manifest): Problem[] {
  const [sources, isOfSeveral] = [appliedSources(application), listAt(application, 'spec', 'sources').length > 0];
  if (at(application, 'spec', 'sourceHydrator')) return [];
  const refs = sources.flatMap((source) => textAt(source, 'ref') || []);
  const problemOf = (source: unknown): [cause: string, fix: string] | undefined => {
    const [url, path, chart, ref, revision] = ['repoURL', 'path', 'chart', 'ref', 'targetRevision'].map((field) =>
      at(source, field),
    );
    const tools = toolsOf(source);
    const unknown = textsAt(source, 'helm', 'valueFiles')
      .map((file) => /^\$(?!ARGOCD_|KUBE_)([-\w]+)\//.exec(file)?.[1])
      .find((name) => name !== undefined && !refs.includes(name));
    if (!url || !(path || chart || (ref && isOfSeveral)))
      return [
        'A source needs "repoURL", and "path" or "chart".',
        'Add what is missing. The top of a repository is ".".',
      ];
    if (!chart && textAt(source, 'path')?.startsWith('/'))
      return ['Its "path" starts with a slash.', 'Take the slash out. The top of a repository is ".".'];
    if (isOfSeveral && /^[^${]*[^-\w${}][^${]*$/.test(textAt(source, 'ref') ?? ''))
      return ['A "ref" has a character that Argo CD refuses.', 'Use letters, digits, "-" and "_".'];
    if (chart && !revision) return ['A source with a "chart" needs "targetRevision".', "Add the chart's version."];
    if (chart && textsAt(source, 'helm', 'valueFiles').some((file) => file.startsWith('../')))
      return [
        'A values file lies outside the chart, which does not come from Git.',
        'Add your repository to "sources" with "ref: values", and write the path as "$values/PATH".',
      ];
    if (tools.length > 1 && (path || chart))
      return [`A source has both "${tools.join('" and "')}", and Argo CD takes only one.`, 'Take the other out.'];
    if (unknown !== undefined)
      return [
        `A values file starts with $${unknown}, but no source has that "ref".`,
        `Add a source with "ref: ${unknown}" to "sources".`,
      ];
    return ref && refs.filter((other) => other === ref).length > 1
      ? ['Two sources have the same "ref".', 'Give each a name of its own.']
      : undefined;
  };
  return sources.map(problemOf).flatMap((problem) => (problem ? { cause: problem[0], fix: problem[1] } : []));
}

/** A registry may have any tag. */
export const versionProblems = (application: Manifest): Problem[] =>
  appliedSources(application)
    .filter((source) => at(source, 'chart') && /^https?:/.test(textAt(source, 'repoURL') ?? ''))
    .flatMap((source) => wordInPlaceOfVersion(textAt(source, 'targetRevision')));

export function destinationProblems({ spec }: Manifest): Problem[] {
  const given = ['server', 'name'].filter((field) => at(spec, 'destination', field));
  return given.length === 1 || !at(spec, 'destination')
    ? []
    : [{ cause: 'Its destination needs either "server" or "name".', fix: 'Give exactly one of them.' }];
}

const GO_DURATION = /^[-+]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+)$/;

/** A window that Argo CD cannot read stops every sync that it is for. */
export function windowProblems({ spec }: Manifest): Problem[] {
  return listAt(spec, 'syncWindows')
    .flatMap((window) => textAt(window, 'duration') ?? [])
    .filter((duration) => !GO_DURATION.test(duration) && !/[${]/.test(duration))
    .map((duration) => ({
      cause: `Argo CD cannot read the duration "${duration}" of a sync window.`,
      fix: 'Write it in hours and minutes, such as "24h" or "1h30m".',
    }));
}
