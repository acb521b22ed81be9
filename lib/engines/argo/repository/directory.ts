import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { isChart } from '../../../io/source/local-chart';
import { addPlainFile } from '../../../io/source/plain-files';
import { filesBelow, type Tree } from '../../../io/source/tree';
import { collecting, error, linked, type Problem, warning, withCause } from '../../../model/findings/finding';
import { at, textAt } from '../../../model/kubernetes/manifest';
import { isMadeUp } from '../../../model/text/made-up';
import { readGoYaml } from '../../../model/text/yaml-go';
import { matchesAcrossFolders } from './git-generator';

// A folder of plain files. Argo CD is less forgiving of other files in it than its manual suggests.

const MOVE_OUT = 'Move it out of the folder, or name it in "directory.exclude".';

function strayProblem(file: string, text: string): Problem | undefined {
  if (text.includes('+argocd:skip-file-rendering')) return undefined;
  const documents = collecting([], () => readGoYaml(text, { path: '' })) ?? [];
  if (documents.some((document) => textAt(document, 'apiVersion')?.startsWith('kustomize.config.k8s.io/')))
    return {
      cause:
        'Argo CD applies this folder as plain files, and so takes this kustomization for an object, which no cluster knows.',
      fix: MOVE_OUT,
    };
  const index = documents.findIndex((document) => !textAt(document, 'kind'));
  const looksLikeObjects = ['apiVersion:', 'kind:', 'metadata:'].every((word) => text.includes(word));
  if (index < 0 || (index === 0 && !looksLikeObjects && !file.endsWith('.json'))) return undefined;
  const which = documents.length > 1 ? `document ${index + 1}` : 'it';
  const hasObjects = documents.some((document) => textAt(document, 'kind'));
  return {
    cause: `Argo CD reads this file as objects, and fails because ${which} has no "kind".`,
    fix: hasObjects ? `Complete ${which}, or take it out of the file.` : MOVE_OUT,
  };
}

export function addDirectory(
  settings: unknown,
  tree: Tree,
  folder: string,
  content: Content,
  isOnlySource: boolean,
): void {
  const matches = (field: string, path: string): boolean | undefined => {
    const glob = textAt(settings, field)?.replace(/^\{([^,]*)\}$/, '$1');
    return glob ? matchesAcrossFolders(posix.relative(folder, path), glob) : undefined;
  };
  const countOutcomes = (): number => content.objects.length + content.findings.length + content.unread.length;
  const before = countOutcomes();
  let hasValues = false;
  for (const path of filesBelow(
    tree,
    folder,
    (inner) => at(settings, 'recurse') === true && posix.basename(inner) !== '.keelson',
  )) {
    if (matches('exclude', path) === true || matches('include', path) === false) continue;
    const file = tree.origin(path);
    if (file.endsWith('.jsonnet')) content.skip(file, 'check does not evaluate Jsonnet');
    if (!/\.(ya?ml|json)$/.test(file)) continue;
    const problem = strayProblem(file, collecting([], () => content.repository.text(file)) ?? '');
    if (/^values.*\.ya?ml$|[-.]values\.ya?ml$/.test(posix.basename(file))) hasValues = true;
    if (problem === undefined) addPlainFile(file, content);
    else {
      content.files.add(file);
      const { cause, fix } = problem;
      content.findings.push(
        withCause(error('invalid-object', { origin: content.originOf(file) }, cause, fix), content.origin.path),
      );
    }
  }
  if (countOutcomes() > before) return;
  const include = textAt(settings, 'include');
  const files = filesBelow(tree, folder).filter((path) => /\.(ya?ml|json)$/.test(path));
  // One of several sources may be for files that only some apps have.
  const isRequired = include && !isMadeUp(include) && (isOnlySource || !include.includes('*'));
  if (isRequired && files.length > 0 && !isChart(tree, folder) && !files.some((path) => matches('include', path))) {
    const message = `Argo CD applies nothing from ${tree.origin(folder)}, because no file there matches "${include}".`;
    content.findings.push(warning('no-effect', content, message, 'Correct "directory.include".'));
    return;
  }
  if (!isOnlySource) return;
  if (isChart(tree, folder)) {
    const message = `Argo CD applies nothing from ${tree.origin(folder)}, because "directory" keeps it from rendering the chart there.`;
    content.findings.push(
      withCause(warning('no-effect', content, message, 'Take "directory" out of the source.'), 'no chart'),
    );
    return;
  }
  if (!hasValues) {
    const isFlat = at(settings, 'recurse') !== true && at(settings, 'include') === undefined;
    const places = files.filter((path) => /\.ya?ml$/.test(path)).map((path) => posix.dirname(path));
    // A file at the top that is commented out has been turned off on purpose.
    if (!isFlat || places.length === 0 || places.includes(folder)) return;
    const message = `Argo CD applies nothing from ${tree.origin(folder)}, because it does not read the subfolders.`;
    const fix = 'Correct the path, or set "directory.recurse: true" on the source.';
    content.findings.push(linked(warning('no-effect', content, message, fix), 'subfolders of', tree.origin(folder)));
    return;
  }
  const message = `Argo CD applies nothing from ${tree.origin(folder)}, which has Helm values but neither a chart nor an object.`;
  content.findings.push(
    withCause(
      warning('no-effect', content, message, 'Name the chart in "sources", and these values in its "valueFiles".'),
      'values alone',
    ),
  );
}
