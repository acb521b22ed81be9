import { posix } from 'node:path';
import picomatch from 'picomatch';
import { Content } from '../../../io/source/content';
import { sourcePath, Sources } from '../../../io/source/sources';
import { filesBelow } from '../../../io/source/tree';
import { collecting } from '../../../model/findings/finding';
import { NOT_FETCHED } from '../../../model/git/remote-source';
import { at, isRecord, listAt, textAt, type Values } from '../../../model/kubernetes/manifest';
import { isMadeUp } from '../../../model/text/made-up';
import { foldersAbove } from '../../../model/text/paths';
import { isGuide, isSetAside } from '../../../model/text/unused-paths';
import { readGoYaml } from '../../../model/text/yaml-go';

import { treeOfSource } from './source-tree';
import { flattened, Templates } from './template';

export const normalized = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^-a-z0-9.]/g, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '');

/** With this setting of Argo CD, only two stars cross folders in the `files` of a generator. */
const NEW_GLOBBING = /^[^#\n]*enable[-._]new[-._]git[-._]file[-._]globbing["']?(\s+value)?[:=] *["']?true/im;

/** A star crosses folders here, as in Git's own patterns. */
export function matchesAcrossFolders(path: string, glob: string): boolean {
  const [text = '', pattern = ''] = [path, glob].map((one) => one.replaceAll('/', '\u2215'));
  return picomatch.isMatch(text, pattern.replace(/\*+/g, '*'), { dot: true });
}

function pathParameters(folder: string, filename: string | undefined, isGo: boolean): Values {
  const [basename, segments] = [posix.basename(folder), folder.split('/')];
  const names = {
    basename,
    basenameNormalized: normalized(basename),
    ...(filename !== undefined && { filename, filenameNormalized: normalized(filename) }),
  };
  if (isGo) return { path: { path: folder, segments, ...names } };
  return {
    path: folder,
    ...flattened({ path: names }),
    ...Object.fromEntries(segments.map((segment, index) => [`path[${index}]`, segment])),
  };
}

/** Undefined if the repository is not at hand. */
export function gitParameters(
  git: unknown,
  templates: Templates,
  sources: Sources,
  content: Content,
): Values[] | undefined {
  const isForFolders = listAt(git, 'directories').length > 0;
  const globs = (exclude: boolean): string[] =>
    listAt(git, isForFolders ? 'directories' : 'files')
      .flatMap((entry) => ((at(entry, 'exclude') === true) === exclude && textAt(entry, 'path')) || [])
      .map((glob) => glob.replace(/^\.\//, ''));
  const [included, excluded] = [globs(false), globs(true)];
  const { base, isGlob } = picomatch.scan(included[0] ?? '');
  const tree = treeOfSource(
    sources,
    textAt(git, 'repoURL'),
    textAt(git, 'revision'),
    sourcePath(isGlob || isForFolders ? base : posix.dirname(base)),
  );
  const url = textAt(git, 'repoURL') ?? '';
  if (!tree && /^\w[^{]*$/.test(url) && !isMadeUp(url)) content.skip(`${included.join(', ')} of ${url}`, NOT_FETCHED);
  if (!tree || isMadeUp(included) || included.some((glob) => glob.includes('{{'))) return undefined;

  const prefix = textAt(git, 'pathParamPrefix');
  const pathOf = (folder: string, filename?: string): Values => {
    const path = pathParameters(folder, filename, templates.isGo);
    return templates.shaped(prefix ? { [prefix]: path } : path);
  };
  const chosen = (paths: readonly string[], matches: (path: string, glob: string) => boolean): string[] =>
    paths
      .filter((path) => included.some((glob) => matches(path, glob)) && !excluded.some((glob) => matches(path, glob)))
      .sort();

  const folders: string[] = [];
  const enters = (folder: string): boolean =>
    !posix.basename(folder).startsWith(isForFolders ? '.' : '.keelson') && folders.push(folder) > 0;
  const files = filesBelow(tree, '.', enters);
  // For folders Argo CD uses Go's path.Match, in which two stars are no more than one. Git holds no empty folder.
  if (isForFolders) {
    const inGit = new Set(files.flatMap(foldersAbove));
    const matches = (path: string, glob: string): boolean =>
      picomatch.isMatch(path, glob.replace(/\*+/g, '*'), { nobrace: true, noextglob: true });
    return chosen(
      folders.filter((folder) => inGit.has(folder)),
      matches,
    ).map((folder) => pathOf(folder));
  }
  const isExact = sources.texts.find(NEW_GLOBBING).some((file) => !isGuide(file) && !isSetAside(file));
  const matches = isExact
    ? (path: string, glob: string) => picomatch.isMatch(path, glob, { dot: true })
    : matchesAcrossFolders;
  return chosen(files, matches).flatMap((path) => {
    const file = tree.origin(path);
    content.files.add(file);
    const [document = {}] =
      collecting(content.findings, () => readGoYaml(content.repository.text(file), content.originOf(file))) ?? [];
    return [document]
      .flat()
      .filter(isRecord)
      .map((own) => ({ ...templates.shaped(own), ...pathOf(posix.dirname(path), posix.basename(path)) }));
  });
}
