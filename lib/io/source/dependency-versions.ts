import satisfies from 'semver/functions/satisfies';
import valid from 'semver/functions/valid';
import validRange from 'semver/ranges/valid';
import { documentIn, subchartsIn } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { error, type Finding, linked, lowered, type Origin, originAt, warning } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';

// The versions that Chart.yaml asks for, against those that the repository has.

const misses = (version: string | undefined, range: string): boolean =>
  valid(version) !== null &&
  validRange(range) !== null &&
  !satisfies(version ?? '', range, { includePrerelease: true });

/** Helm and the engines fetch only a dependency that `charts` lacks, and go by its name alone. */
export function staleDependencies(files: ChartFiles, origin: Origin): Finding[] {
  const subcharts = subchartsIn(files);
  const listed = listAt(documentIn(files, 'Chart.yaml'), 'dependencies');
  return listed.flatMap((dependency, index) => {
    const [name = '', range = '', repository = ''] = ['name', 'version', 'repository'].map((field) =>
      textAt(dependency, field),
    );
    const folder = subcharts.get(name);
    const version = folder && textAt(documentIn(files, `${folder}Chart.yaml`), 'version');
    // Several versions of one chart may lie there.
    const copies = [...files.keys()].filter((path) => /^charts\/[^/]+\/Chart\.yaml$/.test(path));
    const fits = (path: string): boolean => {
      const other = documentIn(files, path);
      return (
        at(other, 'name') === name && satisfies(textAt(other, 'version') ?? '', range, { includePrerelease: true })
      );
    };
    if (!version || !valid(version) || repository === '' || !validRange(range) || copies.some(fits)) return [];
    const message = `Chart.yaml asks for ${name} ${range}, but the folder "charts" has ${version}, and that version is installed.`;
    const fix = 'Run "helm dependency update" and commit the result, or take that copy out of Git.';
    return linked(
      warning('no-effect', { origin: originAt(origin, ['dependencies', index]) }, message, fix),
      'stale dependencies',
    );
  });
}

/** By their path from the chart. */
interface Folders {
  readonly versionAt: (path: string) => string | undefined;
  readonly isAbsent: (path: string) => boolean;
}

/** What "helm dependency build" refuses. `pinned` is the list in Chart.lock. */
export function unmetDependencies(
  files: ChartFiles,
  origin: Origin,
  pinned: readonly unknown[],
  { versionAt, isAbsent }: Folders,
): Finding[] {
  const [listed, subcharts] = [listAt(documentIn(files, 'Chart.yaml'), 'dependencies'), subchartsIn(files)];
  if (listed.every((one) => subcharts.has(textAt(one, 'name') ?? ''))) return [];
  return listed.flatMap((dependency, index) => {
    const [name = '', range = '', repository = ''] = ['name', 'version', 'repository'].map((field) =>
      textAt(dependency, field),
    );
    const refusal = (holder: string, fix: string): Finding =>
      error(
        'build-failed',
        { origin: originAt(origin, ['dependencies', index]) },
        `Chart.yaml asks for ${name} ${range}, but ${holder}. "helm dependency build" fails on that.`,
        fix,
      );
    const path = repository.startsWith('file://') ? repository.slice('file://'.length) : undefined;
    if (path !== undefined && !subcharts.has(name) && isAbsent(path))
      return refusal(`${repository} is no folder`, 'Correct the path.');
    const local = path === undefined ? undefined : versionAt(path);
    if (misses(local, range)) return refusal(`${repository} has ${local ?? ''}`, 'Make the two versions agree.');
    const locked = pinned.filter((one) => at(one, 'name') === name).map((one) => textAt(one, 'version'));
    if (pinned.length === 0 || !locked.every((version) => misses(version, range))) return [];
    const stale = refusal(
      `Chart.lock has ${locked[0] ?? 'no such chart'}`,
      'Run "helm dependency update", and commit Chart.lock.',
    );
    return linked(lowered(stale, 'some engines install what Chart.lock lists instead'), 'stale Chart.lock');
  });
}
