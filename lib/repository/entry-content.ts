import { posix } from 'node:path';
import { ENGINES } from '../engines/index';
import type { RepositoryReader } from '../engines/kit';
import { Content } from '../io/source/content';
import { isChart, localReleases } from '../io/source/local-chart';
import { addPlainFile } from '../io/source/plain-files';
import { kustomizationIn } from '../io/source/stage';
import { Texts } from '../io/source/texts';
import { filesBelow, Repository } from '../io/source/tree';
import { valuesFile } from '../io/source/values';
import { plainRelease } from '../model/cluster/spec';
import { type Origin, originAt } from '../model/findings/finding';
import { mergeValues, textAt, valueAt } from '../model/kubernetes/manifest';
import { isMadeUp } from '../model/text/made-up';
import { toDnsLabel } from '../model/text/names';
import { isWithin } from '../model/text/paths';
import { openValues } from './open-values';
import type { Entry } from './settings';

// The objects at an entry, before any sync is followed.

const ANY_SYNC = /^kind: *Application\s/m;

/** Without an Application, nothing says which values file a chart gets. */
function mayGetOtherValues(repository: Repository, path: string): boolean {
  return filesBelow(repository, path, (folder) => !/\/(templates|charts|crds|ci)$/.test(`/${folder}`)).some(
    (file) => /values.*\.ya?ml$/.test(posix.relative(path, file)) && file !== posix.join(path, 'values.yaml'),
  );
}

/** `namespace` is that of the engine, where such a chart is installed. */
function addChart(
  { path, values: files = [], isPartial }: Entry,
  content: Content,
  namespace: string,
  texts: Texts,
): void {
  const { repository } = content;
  const layers = files.map((file) => ({ file, values: valuesFile(content, repository, file) }));
  const name = toDnsLabel(
    textAt(valuesFile(content, repository, posix.join(path, 'Chart.yaml')), 'name') ?? 'entry',
    53,
  );
  const open = isPartial
    ? openValues(path, valuesFile(content, repository, posix.join(path, 'values.yaml')), texts)
    : {};
  const input = {
    name,
    namespace,
    chart: { repository: '', name, version: '' },
    values: mergeValues(open, ...layers.map(({ values }) => values)),
    hasHiddenValues: isMadeUp(open) || (isPartial === true && mayGetOtherValues(repository, path)),
  };
  const originOfValue = (keys: readonly (string | number)[]): Origin | undefined => {
    const layer = layers.findLast(({ values }) => valueAt(values, keys) !== undefined);
    return layer && originAt(content.originOf(layer.file), keys);
  };
  content.releases.push(
    ...localReleases(
      repository,
      path,
      { ...plainRelease(input, content.originOf(posix.join(path, 'Chart.yaml'))), originOfValue },
      content,
    ),
  );
}

const isChartEntry = (repository: Repository, path: string): boolean =>
  isChart(repository, path) && !kustomizationIn(repository, path);

export async function addEntry(
  entry: Entry,
  content: Content,
  readers: readonly RepositoryReader[],
  assumed: RepositoryReader,
  texts: Texts,
): Promise<void> {
  const [{ repository }, { path }] = [content, entry];
  const files = repository.kindOf(path) === 'file' ? [path] : entry.files;
  if (files) for (const file of files) addPlainFile(file, content);
  else if (isChartEntry(repository, path)) {
    const reader =
      readers[ENGINES.findIndex(({ syncText }) => texts.find(syncText).some((file) => isWithin(path, file)))];
    // A root that applies its own chart says where that is installed.
    const plain = texts.objects(ANY_SYNC).filter(({ file }) => isWithin(path, file));
    const syncs = plain.flatMap(({ manifest }) =>
      reader?.syncsOf(manifest) ? { manifest, origin: content.origin } : [],
    );
    const { self, home } = reader?.start(syncs) ?? {};
    addChart(entry, content, (self ? home : reader?.start([]).home) ?? 'default', texts);
  } else await assumed.readFolder?.(path, content);
}
