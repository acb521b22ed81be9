import { textOfFile } from '../../model/charts/files';
import { releasesOf } from '../../model/cluster/queries';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';
import { refKey, refOf } from '../../model/kubernetes/ref';

// What the text of a template says about an upgrade, which Keelson does not render. Only for a chart in Git.

const COMMENT = /\{\{-?\s*\/\*[^]*?\*\/\s*-?\}\}/g;
const STATE = /\.Release\.(Is(Install|Upgrade)|Revision)\b|\blookup\s/g;
const CHANGING = /\{\{[^}]*(\.Release\.Revision|\.Chart\.Version|\bnow|\brand[A-Z]\w+|\buuidv4)\b/;
/** With these, the changing part may not reach the name. */
const MAY_DROP_IT = /\{\{-?\s*(if|with)\s|\b(split\w*|regex\w+|semver|substr)\b/;

const textOf = ({ local }: Release, template: string): string =>
  ((local && textOfFile(local.files, template)) ?? '').replace(COMMENT, '');

/** The text of a template, and of the named templates that it uses. */
function withHelpers(release: Release, template: string): string[] {
  const helpers = [...(release.local?.files.keys() ?? [])]
    .filter((path) => /(^|\/)templates\/(.*\/)?_[^/]+$/.test(path))
    .flatMap((path) => textOf(release, path).split(/(?=\{\{-?\s*define\s)/));
  const usedBy = (text: string): string[] =>
    [...text.matchAll(/\b(?:include|template)\s+("[^"]+")/g)].flatMap(([, name = '']) =>
      helpers.filter((helper) => /^\{\{-?\s*define\s+("[^"]+")/.exec(helper)?.[1] === name),
    );
  return [...reachable([textOf(release, template)], usedBy)];
}

/** How often a template asks what is installed already. */
export const questionsAboutState = (release: Release, template: string): number =>
  withHelpers(release, template)
    .flatMap((text) => text.match(/\{\{[^}]*/g) ?? [])
    .flatMap((action) => action.match(STATE) ?? []).length;

function changesEachTime(nameLine: string, { installation }: Release): boolean {
  const source = MAY_DROP_IT.test(nameLine) ? undefined : CHANGING.exec(nameLine)?.[1];
  // Only Helm itself counts revisions. A chart that is built for each commit has that commit in its version.
  if (source === '.Chart.Version') return installation !== undefined && installation.editAdvice === undefined;
  return source === '.Release.Revision' ? installation !== undefined : source !== undefined;
}

/** People name a Job so, to get a new one with each upgrade. All objects of that kind in the template must be named so. */
export function getsNewName(release: Release, template: string, kind: string): boolean {
  const names = textOf(release, template)
    .split(/^---/m)
    .filter((document) => /^kind: *(\w+)/m.exec(document)?.[1] === kind)
    .map((document) => /^metadata:[^]*?^ {2}name:(.*)/m.exec(document)?.[1] ?? '');
  return names.length > 0 && names.every((name) => changesEachTime(name, release));
}

/** The same for the Job with that key, in any chart of the units. */
export const isJobWithNewName = (key: string, units: readonly RepositoryUnit[]): boolean =>
  releasesOf({ units }).some((release) =>
    release.render?.objects.some(
      ({ manifest, template }) =>
        manifest.kind === 'Job' && refKey(refOf(manifest)) === key && getsNewName(release, template, 'Job'),
    ),
  );
