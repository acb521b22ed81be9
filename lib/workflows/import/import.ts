import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { quote } from 'shell-quote';
import { GitRepo } from '../../constructs/core/git-repo';
import type { Move } from '../../engines/importer';
import { Git } from '../../io/git/git';
import { GitTree } from '../../io/git/git-tree';
import { writeFilesInto } from '../../io/tree/write-files';
import { repeats } from '../../model/collections';
import { aboutFile, error, isProblem, refuse } from '../../model/findings/finding';
import { folded } from '../../model/findings/fold';
import type { User } from '../../model/findings/listener';
import { formatLock, LOCK_FILE, unionOf } from '../../model/formats/lock';
import { parseGitUrl, repositoryLocation } from '../../model/git/git-url';
import { DEFAULT_BRANCH, DEFAULT_TREE } from '../../model/git/repo';
import { describeRef } from '../../model/kubernetes/ref';
import { counted } from '../../model/text/markup';
import { toDnsLabel } from '../../model/text/names';
import { isWithin, isWithinOnDisk } from '../../model/text/paths';
import { type LoadedRepository, loadRepository } from '../../repository/load';
import { compareOwnership, type Comparisons } from '../../repository/ownership';
import { withLastingParents } from '../../repository/parents';
import { type ReadEntry, unitsOfEntry } from '../../repository/read-entry';
import type { ReadOptions } from '../../repository/settings';
import { clusterNameOf, importerOf, onlyEntry, readTree } from '../against';
import { requireEntry } from '../check';
import { storeOf } from '../entry-objects';
import { inspectCheckout } from '../init/checkout';
import { CLUSTER_INDEX, FLEET_FILE, fleetFile } from '../init/code';
import {
  acceptAddress,
  type InitOptions,
  installPackages,
  requireKeelsonSpec,
  valid,
  writeSkeleton,
} from '../init/init';
import { ProjectFolder } from '../init/project-folder';
import { hostKeysOf, needsHostKeys } from '../init/repository';
import { UsageError } from '../usage-error';
import { convertEntry, type Form, FORMS } from './convert';
import { ImportedFiles, YAML_FOLDER } from './files';
import { APPS_FOLDER, printProject } from './print';
import { printValue } from './print-value';
import { definedPart, type ImportedCluster } from './program';
import { renovateForImport } from './renovate';
import { type Settled, Workshop } from './settle';
import { TYPED_PACKAGE } from './typed';

export interface ImportOptions extends InitOptions, Pick<ReadOptions, 'root' | 'values' | 'source'> {
  readonly into: string;
  readonly yaml?: boolean;
}

interface Source {
  readonly loaded: LoadedRepository;
  readonly entry: ReadEntry;
  readonly cluster: string;
}

interface Imported {
  readonly cluster: ImportedCluster;
  readonly settled: Settled;
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly comparison: Comparisons;
}

const [MAX_ATTEMPTS, MAX_REPORTED] = [6, 10];

async function readSources(paths: readonly string[], options: ImportOptions): Promise<Source[]> {
  const sources: Source[] = [];
  for (const path of paths) {
    requireEntry(path, options);
    const loaded = await loadRepository(path, { root: options.root, values: options.values, source: options.source });
    const entries = loaded.entries.filter(({ entry }) => entry.doubt === undefined);
    for (const entry of entries.every((one) => !one.entry.isPartial)
      ? entries.map(withLastingParents)
      : [onlyEntry(loaded, path)]) {
      const name = clusterNameOf(join(loaded.opened.clone, entry.entry.path), loaded.opened.clone);
      sources.push({
        loaded,
        entry,
        cluster:
          options.cluster ??
          (sources.some(({ cluster }) => cluster === name) ? toDnsLabel(entry.entry.path, 53) : name),
      });
    }
  }
  const [first] = sources;
  if (!first || sources.some(({ loaded }) => loaded.opened.clone !== first.loaded.opened.clone))
    throw new UsageError('Name the entries of one repository.');
  if (repeats(sources, ({ cluster }) => cluster).length > 0)
    throw new UsageError('Two entries would give clusters of one name. --cluster is for a single entry.');
  if (isWithinOnDisk(first.loaded.opened.clone, resolve(options.into)))
    throw new UsageError(
      '--into is inside the old repository, which an import never changes. Name a folder beside it.',
    );
  return sources;
}

/** Tries each unit as code, and in a plainer form if the cluster would not get the same. */
async function importCluster(
  { loaded, entry, cluster: name }: Source,
  earlier: ReadonlyMap<string, Uint8Array>,
  repo: GitRepo,
  url: Move['url'],
  keepsYaml: boolean,
): Promise<Imported> {
  const [{ engine, importer }, { repository, texts }] = [importerOf(entry), loaded.opened];
  const [forms, store] = [new Map<string, { form: Form; why: string }>(), storeOf(loaded)];
  for (let attempt = 1; ; attempt++) {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-import-')));
    try {
      const files = new ImportedFiles(repository);
      for (const [path, bytes] of earlier) files.all.set(path, bytes);
      const cluster = convertEntry(
        { entry, engine, cluster: name, files, texts, store, url, forms, keepsYaml },
        importer,
      );
      writeFilesInto(folder, files.all);
      Git.temporary(folder).run(['remote', 'add', 'origin', '--', url.fresh]);
      const settled = await new Workshop(folder, repo).settle(cluster);
      const tree = settled.files && (await readTree(folder, `${DEFAULT_TREE}/${name}`, settled.files));
      const comparison =
        tree && compareOwnership({ entry, store }, { entry: onlyEntry(tree, name), store: storeOf(tree) }, importer);
      const units = [cluster.root, ...cluster.units];
      const differing =
        comparison?.differences.map(
          ({ unit, what, lines }) =>
            [unit, `${what} would not be the same${lines[0] ? ` (${lines[0].slice(2)})` : ''}`] as const,
        ) ?? [];
      const failures = [...new Map([...differing, ...settled.failed])].filter(([old]) =>
        units.some((unit) => unit.old === old),
      );
      // A parent's objects include the syncs below it, so those are tried first.
      const lowest = failures.filter(([old]) => old !== cluster.root.old || !forms.has(old));
      if (comparison && (lowest.length === 0 || attempt === MAX_ATTEMPTS))
        return { cluster, settled, files: files.all, comparison };
      if (lowest.length === 0 || attempt === MAX_ATTEMPTS * 2)
        refuse(
          'unsupported',
          aboutFile(repository.display(entry.entry.path)),
          `This entry cannot be imported: ${failures[0]?.[1] ?? ''}`,
          'Change that in the old repository, and try again.',
        );
      for (const [old, why] of lowest) forms.set(old, { form: FORMS[forms.has(old) ? 2 : 1], why });
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}

function originOf({ loaded, entry }: Source): { url?: string; branch: string } {
  const found = importerOf(entry).importer.originOf(unitsOfEntry(entry), entry.isOwnUrl);
  const git = GitTree.around(loaded.opened.clone)?.git;
  const ask = (...args: string[]): string | undefined =>
    [git?.attempt(args)].map((answer) => (answer?.ok ? answer.output : undefined))[0];
  return {
    url: found?.url ?? ask('remote', 'get-url', 'origin'),
    branch:
      found?.branch ??
      ask('symbolic-ref', '--short', 'refs/remotes/origin/HEAD')?.replace('origin/', '') ??
      DEFAULT_BRANCH,
  };
}

function report({ cluster, settled, comparison }: Imported, user: User): void {
  const { name, units, carried, existing } = cluster;
  const lines = [
    `${name}: ${counted(units.length + 1, 'unit')}, ${counted(comparison.objects, 'object')}, ${comparison.differences.length === 0 ? 'no real difference' : counted(comparison.differences.length, 'real difference')}`,
    ...[...carried].map(([sync, why]) => `"${sync}" stays as it is, because ${why}.`),
    ...comparison.unchecked.map(({ what, why }) => `not compared: ${what} (${why})`),
    ...(existing.length > 0
      ? [
          `declared as existing, because nothing in Git is known to provide them: ${existing.map(describeRef).join(', ')}`,
        ]
      : []),
    ...folded(settled.findings).map(
      ({ code, path = '', message }) => `suppressed ${code} in ${path}: ${message.replace(/\n.*/s, '')}`,
    ),
  ];
  user.say(`\n${lines.join('\n  ')}`);
  for (const { what, unit, lines: fields } of comparison.differences.slice(0, MAX_REPORTED))
    user.found(
      error(
        'import-differs',
        { origin: { path: `${name}/${unit}` } },
        [`${what} is not the same as in the old repository.`, ...fields.slice(0, 5)].join('\n'),
        'Correct the code before you adopt the cluster.',
      ),
    );
}

/** Nothing is written until every cluster has been built and compared. */
export async function importRepository(paths: readonly string[], options: ImportOptions, user: User): Promise<void> {
  const [sources, folder] = [await readSources(paths, options), new ProjectFolder(resolve(options.into), user)];
  const [first] = sources as [Source];
  const taken = [FLEET_FILE, CLUSTER_INDEX, YAML_FOLDER, APPS_FOLDER].find((path) => folder.has(path));
  if (taken !== undefined) throw new UsageError(`${options.into} has a ${taken} already. Import into an empty folder.`);
  const keelson = requireKeelsonSpec(folder, options);
  const { url: old, branch } = originOf(first);
  const usable = old !== undefined && !isProblem(parseGitUrl(old)) ? old : undefined;
  const address = await user.ask(acceptAddress, options.repo ?? usable, 'Clone URL of the Git repository', '--repo');
  const knownHosts = needsHostKeys(address)
    ? valid(hostKeysOf(address, options.knownHosts), '--known-hosts').join('\n')
    : undefined;
  const repoOptions = definedPart({ branch: branch === DEFAULT_BRANCH ? undefined : branch, knownHosts });
  const isSame = old !== undefined && repositoryLocation(old) === repositoryLocation(address.url);
  const [url, repo] = [
    { old: old ?? address.url, fresh: isSame ? old : address.url },
    GitRepo.url(address.url, repoOptions),
  ];
  const checkout = { ...inspectCheckout(folder.root, address.url), branch };
  if (checkout.prefix !== '' && checkout.remote !== undefined)
    throw new UsageError('--into must be the top of its Git repository.');

  const all: Imported[] = [];
  for (const source of sources)
    all.push(await importCluster(source, all.at(-1)?.files ?? new Map(), repo, url, options.yaml === true));
  const [files, code] = [
    new Map(all.at(-1)?.files),
    printProject(
      all.map(({ cluster }) => cluster),
      options.context,
    ),
  ];
  const clash = [...files.keys()].find(
    (path) =>
      code.has(path) ||
      folder.has(path) ||
      all.some(({ cluster }) => isWithin(`${DEFAULT_TREE}/${cluster.name}`, path)),
  );
  if (clash !== undefined)
    throw new UsageError(
      `A sync needs ${clash} to stay where it is, but the new project has that path too. Choose another name with --cluster.`,
    );

  const quiet = new ProjectFolder(folder.root, { ...user, say: () => undefined });
  const fleet = fleetFile(
    `GitRepo.url(${[address.url, ...(Object.keys(repoOptions).length > 0 ? [repoOptions] : [])].map((value) => printValue(value)).join(', ')})`,
    false,
  );
  writeSkeleton(
    quiet,
    {
      checkout,
      keelson,
      terraform: options.terraform,
      fleet,
      renovate: renovateForImport([...files.keys()]),
      packages: [...code.values()].some((text) => text.includes(TYPED_PACKAGE)) ? [TYPED_PACKAGE] : [],
    },
    user,
  );
  const { repository } = first.loaded.opened;
  if (repository.kindOf('.sops.yaml') === 'file') files.set('.sops.yaml', repository.bytes('.sops.yaml'));
  writeFilesInto(folder.root, files);

  for (const [path, text] of code) quiet.create(path, text);
  const lock = all.map(({ settled }) => settled.lock).reduce(unionOf);
  if (Object.keys({ ...lock.folders, ...lock.releases }).length > 0) quiet.create(LOCK_FILE, formatLock(lock));
  user.say(`created ${options.into}: ${code.size} files of code, and ${files.size} that stay as they are`);
  if (options.install) installPackages(folder.root);
  for (const imported of all) report(imported, user);
  const [{ cluster }, entry] = [first, relative(folder.root, join(repository.root, first.entry.entry.path))];
  const steps = [
    `cd ${quote([options.into])}`,
    !options.install && 'npm install',
    'npx keelson synth',
    `npx keelson diff --against ${quote([entry])} --cluster ${cluster}`,
    isSame &&
      repository.kindOf('.sourceignore') === 'file' &&
      `# If .sourceignore in the old repository leaves out all but some folders, add the line !/${DEFAULT_TREE}/ to it.`,
    isSame ? 'npx keelson publish' : '# Commit and push.',
    `npx keelson adopt ${cluster} --dry-run`,
  ];
  user.say(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
