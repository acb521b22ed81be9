import { textOfFile } from '../../model/charts/files';
import type { Release } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';

// What the text of a template says about an upgrade, which Keelson does not render. Only for a chart in Git.

const ASKS_FOR_STATE = /\{\{[^}]*(\.Release\.(Is(Install|Upgrade)|Revision)\b|\blookup\s)/;
const NEW_NAME_EACH_TIME =
  /^ {2}name:.*\{\{[^}]*(\.Release\.Revision|\.Chart\.Version|\bnow|\brand[A-Z]\w+|\buuidv4)\b/m;

const textOf = ({ local }: Release, template: string): string => (local && textOfFile(local.files, template)) ?? '';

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

export const asksForState = (release: Release, template: string): boolean =>
  withHelpers(release, template).some((text) => ASKS_FOR_STATE.test(text));

/** People name a Job so, to get a new one with each upgrade. */
export function getsNewName(release: Release, template: string): boolean {
  const source = NEW_NAME_EACH_TIME.exec(textOf(release, template))?.[1];
  const { installation } = release;
  // Only Helm itself counts revisions. A chart that is built for each commit has that commit in its version.
  if (source === '.Chart.Version') return installation !== undefined && installation.editAdvice === undefined;
  return source === '.Release.Revision' ? installation !== undefined : source !== undefined;
}
