import { posix } from 'node:path';
import { dependenciesIn, localChartPlan, subchartsIn, withMetadata } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { renderOptions } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import {
  collecting,
  type Finding,
  linked,
  type Origin,
  originAt,
  warning,
  withCause,
} from '../../model/findings/finding';
import { isRange } from '../../model/git/remote-source';
import { at, isRecord, listAt, mergeValues, textAt, type Values } from '../../model/kubernetes/manifest';
import { quoted } from '../../model/secrets/secret-data';
import { foldersAbove, isWithin } from '../../model/text/paths';
import { dependencyKeys, idleKeys } from '../../pipeline/charts/idle-values';
import { withSubchartsUnpacked } from '../charts/package';
import { Content } from './content';
import { staleDependencies, unmetDependencies } from './dependency-versions';
import { FileOrigin } from './file-origin';
import { submoduleAround } from './submodules';
import { filesBelow, resolvePath, type Tree } from './tree';
import { valuesFile } from './values';

// A chart inside the repository that is checked.

const MAX_DEPTH = 5;

export function isChart(tree: Tree, folder: string): boolean {
  return tree.kindOf(posix.join(folder, 'Chart.yaml')) === 'file';
}

export const versionOfChart = (tree: Tree, folder: string, content: Content): string | undefined =>
  textAt(valuesFile(content, tree, posix.join(folder, 'Chart.yaml')), 'version');

interface Gathered {
  readonly files: ChartFiles;
  /** The dependencies that the engine would fetch. */
  readonly missing: readonly unknown[];
  /** As they are in Git. */
  readonly own: ChartFiles;
  /** The dependencies in Chart.lock. */
  readonly pinned: readonly unknown[];
}

/** Helm follows links, so it gets only files that are known to be inside the repository. */
function gatherChart(tree: Tree, folder: string, content: Content, depth = 0): Gathered {
  const read = (path: string): [string, Buffer] => {
    if (folder !== '.' || /^(templates|charts|crds)\/|^[^/]*$/.test(path)) content.files.add(tree.origin(path));
    const bytes = collecting(content.findings, () => content.repository.bytes(tree.origin(path)));
    return [posix.relative(folder, path), bytes ?? Buffer.of()];
  };
  const pinned = listAt(valuesFile(content, tree, posix.join(folder, 'Chart.lock')), 'dependencies');
  const packed = filesBelow(tree, folder)
    .map(read)
    .filter(([path]) => !/^(Chart|requirements)\.lock$/.test(path))
    // A clone without Git LFS has only pointers to the packages, which then count as not fetched.
    .filter(
      ([path, bytes]) =>
        !path.endsWith('.tgz') || !Buffer.from(bytes).toString('latin1', 0, 23).startsWith('version https://git-lfs'),
    );
  const own =
    collecting(content.findings, () => withSubchartsUnpacked(packed, content)) ??
    new Map(packed.filter(([path]) => !path.endsWith('.tgz')));
  const [files, subcharts, listed] = [new Map(own), subchartsIn(own), dependenciesIn(own)];
  const placeOf = (dependency: unknown): [Tree, string] | undefined => {
    const [name = '', repository = '', range = ''] = ['name', 'repository', 'version'].map((field) =>
      textAt(dependency, field),
    );
    if (repository.startsWith('file://')) return [tree, resolvePath(folder, repository.slice('file://'.length))];
    const locked = isRange(range) ? pinned.find((one) => at(one, 'name') === name) : undefined;
    const source = {
      type: 'chart',
      url: `${repository.replace(/\/+$/, '')}/${name}`,
      revision: textAt(locked, 'version') ?? range,
    } as const;
    const fetched = /^(https?|oci):/.test(repository) ? content.remotes?.treeOf(source, '.') : undefined;
    return fetched && [fetched, '.'];
  };
  const missing = listed.filter((dependency) => {
    const name = textAt(dependency, 'name') ?? '';
    if (subcharts.has(name)) return false;
    const place = depth < MAX_DEPTH && /^\w[-\w.]*$/.test(name) ? placeOf(dependency) : undefined;
    const inner = place && isChart(...place) ? gatherChart(...place, content, depth + 1) : undefined;
    if (inner?.missing.length !== 0) return true;
    for (const [path, bytes] of inner.files) files.set(`charts/${name}/${path}`, bytes);
    return false;
  });
  if (missing.length === 0) return { files, missing, own, pinned };
  files.delete('requirements.yaml');
  return {
    files: withMetadata(files, { dependencies: listed.filter((one) => !missing.includes(one)) }),
    missing,
    own,
    pinned,
  };
}

function dependencyRelease(dependency: unknown, parent: ReleaseSpec, all: Values, defaults: Origin): ReleaseSpec[] {
  const [name = '', version = '', repository = '', condition = '', alias] = [
    'name',
    'version',
    'repository',
    'condition',
    'alias',
  ].map((field) => textAt(dependency, field));
  const switches = condition.split(',').map((path) => at(all, ...path.trim().split('.')));
  if (switches.find((value) => typeof value === 'boolean') === false) return [];
  const { enabled, ...own } = mergeValues(
    isRecord(all[alias ?? name]) ? (all[alias ?? name] as Values) : undefined,
    isRecord(all.global) ? { global: all.global } : undefined,
  );
  const { skipsCrds, skipsSchema, skipsHooks, kubernetesVersion, apis } = parent.options ?? {};
  const options = renderOptions({ skipsCrds, skipsSchema, skipsHooks, kubernetesVersion, apis, alias });
  // The switch is the parent's, and the chart itself may not know it.
  const values = enabled === undefined || condition.includes(`${alias ?? name}.enabled`) ? own : { enabled, ...own };
  return [
    {
      ...parent,
      chart: { name, version, repository: repository.replace(/\/+$/, '') },
      values,
      options,
      local: undefined,
      isDependency: true,
      valuesFiles: undefined,
      originOfValue: (keys) =>
        parent.originOfValue?.([alias ?? name, ...keys]) ?? originAt(defaults, [alias ?? name, ...keys]),
    },
  ];
}

/**
 * The release of the chart in `folder`, and one more for each dependency that would have to be fetched.
 * `defaults` takes the place of its values.yaml.
 */
export function localReleases(
  tree: Tree,
  folder: string,
  release: ReleaseSpec,
  content: Content,
  defaults?: Values,
): ReleaseSpec[] {
  const { files: whole, missing, own, pinned } = gatherChart(tree, folder, content);
  const files = defaults ? new Map(whole).set('values.yaml', Buffer.from(JSON.stringify(defaults))) : whole;
  const originOf = (file: string): Origin | undefined => {
    const path = posix.join(folder, file);
    return tree.kindOf(path) === 'file'
      ? { path: release.origin.path, file: content.repository.display(tree.origin(path)) }
      : undefined;
  };
  const parent = {
    ...release,
    chart: localChartPlan(files),
    local: { files, folder: tree.origin(folder), originOf, lacksDependencies: missing.length > 0 },
  };
  const valuesPath = posix.join(folder, 'values.yaml');
  const [base, origin] = [defaults ?? valuesFile(content, tree, valuesPath), content.originOf(tree.origin(valuesPath))];
  const all = mergeValues(base, release.values);
  const metadata = content.originOf(tree.origin(posix.join(folder, 'Chart.yaml')));
  content.findings.push(
    ...idleValues(own, all, origin, parent, content),
    ...misnamedDefaults(tree, folder, all, content),
    ...staleDependencies(own, metadata),
    ...unmetDependencies(own, metadata, pinned, {
      versionAt: (path) => versionOfChart(tree, resolvePath(folder, path), content),
      isAbsent: (path) =>
        !tree.list(posix.join(folder, 'charts')).some((name) => name.startsWith(`${posix.basename(path)}-`)) &&
        !tree.kindOf(resolvePath(folder, path)) &&
        !submoduleAround(tree, resolvePath(folder, path)),
    }),
  );
  return [parent, ...missing.flatMap((dependency) => dependencyRelease(dependency, parent, all, origin))];
}

/** `all` are the values that the chart gets, which have that file's keys if a sync names it. */
function misnamedDefaults(tree: Tree, folder: string, all: Values, content: Content): Finding[] {
  const names = tree.list(folder).filter((name) => /^values\.ya?ml$/i.test(name));
  return (names.includes('values.yaml') ? [] : names).flatMap((name) => {
    const path = posix.join(folder, name);
    if (Object.keys(valuesFile(content, tree, path) ?? {}).every((key) => key in all)) return [];
    const message = `Helm ignores ${name}. It reads a chart's default values only from values.yaml.`;
    return warning('no-effect', { origin: content.originOf(tree.origin(path)) }, message, 'Rename the file.');
  });
}

/** A values file outside the chart's folder, or a sync's own values, may serve other charts too. */
function idleValues(
  files: ChartFiles,
  all: Values,
  defaults: FileOrigin,
  release: ReleaseSpec,
  content: Content,
): Finding[] {
  const originOf = (key: string): Origin => release.originOfValue?.([key]) ?? originAt(defaults, [key]);
  // A generator of syncs may read the same file.
  const isParameter = (key: string): boolean =>
    content.origin instanceof FileOrigin &&
    content.origin.text
      .match(/\{\{.*?\}\}/g)
      ?.join()
      .includes(key) === true;
  const keys = idleKeys(files, all).filter(
    (key) => isWithin(posix.dirname(defaults.file), originOf(key).file ?? '..') && !isParameter(key),
  );
  if (keys[0] === undefined) return [];
  const origin = originOf(keys[0]);
  const message = `Nothing in the chart ${release.chart.name} reads the values ${quoted(keys)}.`;
  const fix = `A dependency gets only the values under its name. Move them under ${quoted(dependencyKeys(files))}, or remove them.`;
  // Charts are copied from each other, with their values.
  const finding = withCause(warning('unknown-value', { origin }, message, fix), message);
  return [keys.reduce((all, key) => linked(all, 'idle value', key), finding)];
}

/** The folder of the chart that a file is a part of. */
export function chartAround(file: string, tree: Tree): string | undefined {
  return ['.', ...foldersAbove(file)].find(
    (folder) =>
      isChart(tree, folder) && /^(templates\/|charts\/|Chart\.yaml$|values[^/]*$)/.test(posix.relative(folder, file)),
  );
}
