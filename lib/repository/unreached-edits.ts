import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { groupBy } from '../model/collections';
import { aboutFile, type Finding, warning, withCause } from '../model/findings/finding';
import { isDataKind } from '../model/kubernetes/data-kinds';
import type { Manifest } from '../model/kubernetes/manifest';
import { describeObject, refOf } from '../model/kubernetes/ref';
import { filesWithObjects } from './coverage';
import type { LoadedRepository } from './load';
import { INSTALLERS } from './outside-git';
import { unitsOf } from './pairing';

// Changes to the files to which no entry leads. Only a search finds all entries, and so knows which those are.

const textOf = (file: string, { all }: Texts): string | undefined => all.get(file)?.replaceAll('\r\n', '\n');

function changedFiles({ opened: { texts }, entries }: LoadedRepository, other: Texts): string[] {
  const isUsed = (file: string): boolean =>
    entries.some(({ entry, files }) => entry.doubt === undefined && files.has(file));
  return filesWithObjects(texts, '.').filter(
    (file) => textOf(file, texts) !== textOf(file, other) && !INSTALLERS.test(file) && !isUsed(file),
  );
}

const hasGaps = ({ coverage, entries }: LoadedRepository): boolean =>
  coverage.unitsRead < coverage.units ||
  unitsOf(entries).some(({ isDamaged, order, unread }) => isDamaged || (order.isGenerator && unread.length > 0));

function idleEdits(now: LoadedRepository, before: LoadedRepository): Finding[] {
  const [{ texts }, earlier] = [now.opened, before.opened.texts];
  const wereUnused = new Set(changedFiles(before, texts).map((file) => textOf(file, earlier)));
  return changedFiles(now, earlier)
    .filter((file) => !wereUnused.has(textOf(file, texts)))
    .map((file) => now.opened.repository.display(file))
    .map((file) =>
      warning(
        'no-effect',
        aboutFile(file),
        `${file} changes, but no cluster applies it.`,
        'List it in a kustomization or a sync. If it is applied by hand, do that.',
      ),
    );
}

const dataIn = (file: string, texts: Texts): Manifest[] =>
  texts.objectsIn(file).filter((manifest) => isDataKind(refOf(manifest)));

/** A generator that cannot be followed, for example, may lead to any folder. */
function unjudgedRemovals(now: LoadedRepository, before: LoadedRepository): Finding[] {
  const [{ texts, repository }, earlier] = [now.opened, before.opened.texts];
  const byFolder = groupBy(filesWithObjects(texts, '.'), (file) => posix.dirname(file));
  return changedFiles(before, texts).flatMap((file) => {
    const neighbours = byFolder.get(posix.dirname(file)) ?? [];
    const staying = neighbours.flatMap((one) => dataIn(one, texts)).map(describeObject);
    return dataIn(file, earlier)
      .map(describeObject)
      .filter((what) => !staying.includes(what))
      .map((what) => {
        const message = `${what} is no longer in ${repository.display(file)}. A unit that Keelson could not read may apply that file, and would delete it with its data.`;
        const fix = 'Make sure that no cluster gets it, or that this is meant.';
        return withCause(warning('unjudged-change', aboutFile(repository.display(file)), message, fix), 'unreached');
      });
  });
}

export function unreachedEdits(now: LoadedRepository, before: LoadedRepository): Finding[] {
  return [...(hasGaps(now) ? [] : idleEdits(now, before)), ...(hasGaps(before) ? unjudgedRemovals(now, before) : [])];
}
