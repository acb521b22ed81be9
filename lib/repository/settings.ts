import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import * as v from 'valibot';
import { sourcePath } from '../io/source/sources';
import { Repository } from '../io/source/tree';
import { aboutFile, collecting, error, type Finding, refuse, type Suppression } from '../model/findings/finding';
import { kubernetesVersionOf } from '../model/kubernetes/version';
import { quoted } from '../model/secrets/secret-data';
import { isWithinOnDisk } from '../model/text/paths';
import { readYaml } from '../model/text/yaml-reader';

// How to read a repository: from its settings file, and from the command line, which wins.

/** YAML, but without the extension that would make an engine try to apply it. */
export const SETTINGS_FILE = '.keelsonrc';

const text = v.pipe(v.string(), v.regex(/\S/));
const Settings = v.strictObject({
  entries: v.nullish(v.array(v.union([text, v.strictObject({ path: text, values: v.nullish(v.array(text)) })]))),
  sources: v.nullish(v.record(text, text)),
  schemas: v.nullish(v.array(text)),
  base: v.nullish(text),
  kubernetesVersion: v.nullish(
    v.pipe(
      v.string(),
      v.check((version) => kubernetesVersionOf(version) !== undefined),
    ),
  ),
  suppress: v.nullish(
    v.array(
      v.strictObject({
        code: text,
        reason: text,
        kind: v.optional(text),
        namespace: v.optional(text),
        name: v.optional(text),
      }),
    ),
  ),
});

const SHAPES: Record<string, string> = {
  entries: 'a list of paths, or of maps with a "path" and a list of "values" files',
  sources: 'a map from addresses to folders',
  schemas: 'a list of folders',
  base: 'a Git revision',
  kubernetesVersion: 'a version in quotes, like "1.31"',
  suppress: 'a list of entries with a code, a reason, and optionally a kind, a namespace and a name',
};

/** Where a walk starts. Its paths are from the top of the repository. */
export interface Entry {
  readonly path: string;
  /** The values files of a chart. */
  readonly values?: readonly string[];
  /** Set if only these files of the folder are meant. */
  readonly files?: readonly string[];
  /** Other entries may add to its cluster. */
  readonly isPartial?: boolean;
  /** A kustomization lists the files beside it, but not its own. */
  readonly isLeftOff?: boolean;
  /** Why it may not be in use. It is checked in full, but gives only warnings. */
  readonly draft?: string;
  /** A draft that is most likely no longer in use. Only the secrets that it exposes are reported. */
  readonly isLeftOver?: boolean;
  /** Why it may not be what any cluster gets. */
  readonly doubt?: string;
}

/** What the command line says. Its paths are from the working folder. */
export interface ReadOptions {
  readonly root?: string;
  readonly values?: readonly string[];
  /** An address and a folder. */
  readonly source?: readonly (readonly [string, string])[];
  readonly schemas?: readonly string[];
  readonly kubernetesVersion?: string;
  readonly base?: string;
}

export interface RepositorySettings {
  readonly entries: readonly Entry[];
  /** Folders of this machine, by address. */
  readonly sources: ReadonlyMap<string, string>;
  /** Folders of this machine. */
  readonly schemas: readonly string[];
  readonly suppress: readonly Suppression[];
  readonly kubernetesVersion?: string;
  readonly base?: string;
}

function parse(repository: Repository): v.InferOutput<typeof Settings> {
  if (repository.kindOf(SETTINGS_FILE) !== 'file') return {};
  const file = repository.display(SETTINGS_FILE);
  const [document] = readYaml(repository.text(SETTINGS_FILE), (line) => aboutFile(file, line).origin);
  const { success, output, issues } = v.safeParse(Settings, document?.value ?? {});
  if (success) return output;
  const path = v.getDotPath(issues[0]) ?? 'The file';
  const [field = ''] = path.split('.');
  const fix = Object.hasOwn(SHAPES, field)
    ? `"${field}" takes ${SHAPES[field] ?? ''}.`
    : `It takes ${quoted(Object.keys(SHAPES))}.`;
  return refuse('invalid-prop', aboutFile(file), `${path} is missing, unknown or of the wrong type.`, fix);
}

/** `clone` is the user's own folder, of which `repository` may be an earlier commit. */
export function readSettings(
  repository: Repository,
  clone: string,
  options: ReadOptions,
  findings: Finding[],
): RepositorySettings {
  // A commit from before the file was added is read with today's settings.
  const holder = repository.kindOf(SETTINGS_FILE) || repository.root === clone ? repository : new Repository(clone);
  const stored = collecting(findings, () => parse(holder)) ?? {};
  const complain = (message: string, fix: string): [] => {
    findings.push(error('missing-file', aboutFile(repository.display(SETTINGS_FILE)), message, fix));
    return [];
  };
  const inside = (path: string): string[] =>
    ['file', 'folder'].includes(repository.kindOf(sourcePath(path)) ?? '')
      ? [sourcePath(path)]
      : complain(`The repository has no ${path}.`, 'Correct the path. It starts at the top of the repository.');
  const inCommit = (folder: string): string =>
    isWithinOnDisk(clone, folder) && existsSync(repository.absolute(relative(clone, folder)))
      ? repository.absolute(relative(clone, folder))
      : folder;
  // The file may be a stranger's, so it must not open just any folder of this machine.
  const folderOf = (path: string): string[] => {
    if (!sourcePath(path).startsWith('..')) return inside(path).map((found) => repository.absolute(found));
    return existsSync(resolve(clone, path, '.git'))
      ? [resolve(clone, path)]
      : complain(
          `${path} is outside the repository, and is no Git clone.`,
          'Clone it there, or name the folder on the command line.',
        );
  };
  // If one of today's entries had another name, the earlier commit is searched.
  const isThere = (entry: string | { path: string }): boolean =>
    repository.kindOf(sourcePath(typeof entry === 'string' ? entry : entry.path)) !== undefined;
  const given = (folder: string): string => inCommit(realpathSync(folder));
  // Read for the earlier commit too, such a folder would hide all that has changed in it.
  const isOnlyOfToday = (folder: string): boolean =>
    repository.root !== clone && isWithinOnDisk(clone, folder) && !existsSync(resolve(folder, '.git'));
  return {
    entries: (holder === repository || stored.entries?.every(isThere) ? (stored.entries ?? []) : []).flatMap(
      (entry) => {
        const { path, values } = typeof entry === 'string' ? { path: entry, values: [] } : entry;
        return inside(path).map((found) => ({ path: found, values: values?.flatMap(inside) }));
      },
    ),
    sources: new Map([
      ...Object.entries(stored.sources ?? {}).flatMap(([url, path]) =>
        folderOf(path).map((folder) => [url, folder] as const),
      ),
      ...(options.source ?? [])
        .map(([url, folder]) => [url, given(folder)] as const)
        .filter(([, folder]) => !isOnlyOfToday(folder)),
    ]),
    schemas: [...(options.schemas ?? []).map(given), ...(stored.schemas ?? []).flatMap(folderOf)],
    suppress: stored.suppress ?? [],
    kubernetesVersion: kubernetesVersionOf(options.kubernetesVersion ?? stored.kubernetesVersion ?? undefined),
    base: options.base ?? stored.base ?? undefined,
  };
}
