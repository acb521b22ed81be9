import { posix } from 'node:path';
import picomatch from 'picomatch';
import { sourcePath } from '../../../io/source/sources';
import { filesBelow, resolvePath, type Tree } from '../../../io/source/tree';
import { listAt, textAt, textsAt } from '../../../model/kubernetes/manifest';

/** The files that an ArtifactGenerator copies together. */
class Artifact implements Tree {
  private readonly folders = new Map<string, Set<string>>();

  constructor(
    readonly id: string,
    private readonly files: ReadonlyMap<string, string>,
  ) {
    for (const file of files.keys()) {
      for (let path = file; path !== '.'; path = posix.dirname(path)) {
        const folder = posix.dirname(path);
        this.folders.set(folder, (this.folders.get(folder) ?? new Set<string>()).add(posix.basename(path)));
      }
    }
  }

  kindOf(path: string): ReturnType<Tree['kindOf']> {
    if (this.files.has(path)) return 'file';
    return this.folders.has(path) ? 'folder' : undefined;
  }

  list(folder: string): string[] {
    return [...(this.folders.get(folder) ?? [])].sort();
  }

  origin(path: string): string {
    return this.files.get(path) ?? path;
  }
}

/** Each file that one copy operation takes, with where it puts it. The rules are those of `cp -r`. */
function copies(tree: Tree, from: string, to: string): [target: string, source: string][] {
  const target = resolvePath('/', to.replace(/^\/*/, './')).slice(1) || '.';
  const { base, isGlob } = picomatch.scan(from);
  const source = resolvePath('.', base || '.');
  if (!isGlob && tree.kindOf(source) === 'file') {
    return [[to === '' || to.endsWith('/') ? posix.join(target, posix.basename(source)) : target, source]];
  }
  const matches = isGlob ? picomatch(from, { dot: true }) : () => true;
  const start = isGlob ? source : posix.dirname(source);
  return filesBelow(tree, source).flatMap((file) =>
    matches(file) ? [[posix.join(target, posix.relative(start, file)), file] as [string, string]] : [],
  );
}

/** Undefined if the artifact takes anything from a source that is not at hand, or merges files. */
export function assembleArtifact(
  id: string,
  artifact: unknown,
  treeOf: (alias: string) => Tree | undefined,
): Tree | undefined {
  const files = new Map<string, string>();
  for (const operation of listAt(artifact, 'copy')) {
    const [, alias = '', from = ''] = /^@([^/]+)\/(.*)$/.exec(textAt(operation, 'from') ?? '') ?? [];
    const tree = treeOf(alias);
    if (!tree || (textAt(operation, 'strategy') ?? 'Overwrite') !== 'Overwrite') return undefined;
    const excluded = picomatch(
      textsAt(operation, 'exclude').flatMap((glob) => [glob, `**/${glob}`]),
      { dot: true },
    );
    for (const [target, source] of copies(tree, from, (textAt(operation, 'to') ?? '').replace(/^@artifact\/?/, ''))) {
      if (!excluded(source)) files.set(target, tree.origin(source));
    }
  }
  return new Artifact(id, files);
}

/** With the "include" of a GitRepository. Undefined if one of those is not at hand. */
export function withIncluded(
  own: Tree,
  includes: readonly unknown[],
  treeOf: (name: string) => Tree | undefined,
): Tree | undefined {
  const files = new Map(
    filesBelow(own, '.', (folder) => folder !== '.keelson').map((file) => [file, own.origin(file)]),
  );
  for (const include of includes) {
    const name = textAt(include, 'repository', 'name') ?? '';
    const [tree, from, to] = [treeOf(name), sourcePath(textAt(include, 'fromPath')), textAt(include, 'toPath') || name];
    if (!tree) return undefined;
    for (const file of tree.kindOf(from) === 'file'
      ? [from]
      : filesBelow(tree, from, (folder) => folder !== '.keelson'))
      files.set(sourcePath(posix.join(to, posix.relative(from, file))), tree.origin(file));
  }
  return new Artifact(`${own.id} ${JSON.stringify(includes)}`, files);
}
