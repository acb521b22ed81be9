import { posix } from 'node:path';
import { COMMITS_UNTIL_LEFT_OVER, DroppedItems } from '../io/git/dropped-items';
import { FileOrigin } from '../io/source/file-origin';
import { chartAround, isChart } from '../io/source/local-chart';
import { kustomizationIn } from '../io/source/stage';
import { holdsObjects, isForm } from '../io/source/texts';
import { type Repository } from '../io/source/tree';
import type { RepositoryUnit } from '../model/cluster/stages';
import { type Finding, linked, type Unchecked, warning, withCause } from '../model/findings/finding';
import { textAt } from '../model/kubernetes/manifest';
import { isWithin } from '../model/text/paths';
import { isCopied, isGuide, isNamedAsForm, isScratch, isSetAside } from '../model/text/unused-paths';
import { filesWithObjects, isMost, usedPaths } from './coverage';
import { NAMED_AS_ROOT } from './entries';
import { isKustomizationFile } from './mentions';
import type { OpenRepository } from './open';
import { type ReadEntry, unitsOfEntry } from './read-entry';
import { isRunOnce, isSpare } from './spare-files';

// Objects that lie beside those of a unit, and that nothing names. What is in a comment is left out on purpose.

const ROOT_SYNC = 'gotk-sync.yaml';

/** A comment in the file itself. */
const ON_PURPOSE =
  /^#.*\b(this is an? (template|example)|for reference|not (yet )?(listed|included|applied|used|referenced|in (the )?kustomization)|kubectl (apply|create) -f|appl(y|ied) (it )?(manually|by hand))/im;

const unlisted = (file: string, message: string, repository: Repository): Finding =>
  warning('unlisted-file', { origin: new FileOrigin('', repository, file) }, message, 'List it, or delete it.');

function unlistedFile(file: string, kustomization: string, { texts, mentions, repository }: OpenRepository): Finding[] {
  if (
    !/(^|\/)[^./][^/]*\.ya?ml$/.test(file) ||
    isKustomizationFile(file) ||
    isNamedAsForm(file) ||
    isScratch(file) ||
    /[-_.](recovery|restore)\.ya?ml$/.test(file) ||
    file.endsWith('/gotk-components.yaml')
  )
    return [];
  const [first] = texts.documentsIn(file);
  const [kind, name] = [textAt(first, 'kind'), textAt(first, 'metadata', 'name')];
  // The input of a test tool is not meant for a cluster.
  if (textAt(first, 'apiVersion')?.startsWith('test.')) return [];
  const listed = mentions.included.get(posix.dirname(file)) ?? [];
  const isAmongItsKind = (): boolean =>
    !NAMED_AS_ROOT.test(posix.basename(file)) &&
    (listed.some((other) => other.endsWith(`/${ROOT_SYNC}`)) ||
      listed.filter((other) => texts.all.has(other) && textAt(texts.documentsIn(other)[0], 'kind') === kind).length >
        1);
  // An engine's own objects often lie beside the folder that they point to.
  if (
    !kind ||
    !name ||
    !holdsObjects(file, texts.all.get(file) ?? '') ||
    (['Kustomization', 'Application', 'ApplicationSet'].includes(kind) && !isAmongItsKind()) ||
    (kind === 'Secret' && /: ["']?\$\{/.test(texts.all.get(file) ?? '')) ||
    ON_PURPOSE.test(texts.all.get(file) ?? '') ||
    mentions.isNamed(file)
  )
    return [];
  const message = `${posix.basename(file)}, with ${kind} "${name}", is never applied, because ${repository.display(kustomization)} does not list it.`;
  // Many folders have a file of one sort, such as manual-pvc-*.yaml. A workload may miss what is in it.
  const finding = linked(unlisted(file, message, repository), 'unlisted', kind, posix.basename(file).split(/[-_.]/)[0]);
  return [linked(finding, 'unlisted', file)];
}

/** Only where the kustomization lists the other folders. */
function unlistedFolder(
  folder: string,
  kustomization: string,
  { texts, mentions, repository }: OpenRepository,
): Finding[] {
  const parent = posix.dirname(folder);
  const sync = posix.join(folder, ROOT_SYNC);
  if (texts.all.has(sync) && !texts.all.get(kustomization)?.match(/#.*/g)?.join().includes(posix.basename(folder))) {
    const message = `Flux does not apply its own folder, because ${repository.display(kustomization)} does not list it. Edits there have no effect, and the settings of its root were not checked.`;
    return [{ ...unlisted(sync, message, repository), fix: 'List that folder.' }];
  }
  const listed = mentions.included.get(parent) ?? [];
  const siblings = repository
    .list(parent)
    .map((name) => posix.join(parent, name))
    .filter((path) => repository.kindOf(path) === 'folder');
  const isListed = (path: string): boolean => listed.some((one) => isWithin(path, one));
  // Such as the ks.yaml that each app has.
  const hasListedName = listed.some(
    (one) => posix.dirname(posix.dirname(one)) === parent && texts.all.has(posix.join(folder, posix.basename(one))),
  );
  const [file] =
    (hasListedName || isMost(siblings.filter(isListed).length, siblings.length)) &&
    !isSetAside(`${posix.basename(folder)}/`) &&
    !/^((restore|recovery)[-_]test|test|debug|tmp|temp)$/.test(posix.basename(folder))
      ? filesWithObjects(texts, folder)
      : [];
  if (file === undefined || mentions.isNamed(folder)) return [];
  const message = `The objects in ${repository.display(folder)} reach no cluster, because ${repository.display(kustomization)} does not list that folder.`;
  return [unlisted(file, message, repository)];
}

/** A guide that only describes a folder is a sign that it is meant to be applied. */
const withoutProse = (file: string, text: string): string =>
  isGuide(file) ? (text.match(/^.*\b(kubectl|oc|manual(ly)?|by hand)\b.*/gim) ?? []).join('\n') : text;

/** Argo CD reads only the files directly in a folder, unless it is told otherwise. */
function passedOverFolders(
  { name, sync, paths }: RepositoryUnit,
  isUsed: (folder: string) => boolean,
  opened: OpenRepository,
): Finding[] {
  const { repository, texts, mentions } = opened;
  if (sync?.kind !== 'Application' || /"(recurse":true|include"|plugin")/.test(JSON.stringify(sync.spec))) return [];
  const isPlain = (folder: string): boolean => !kustomizationIn(repository, folder) && !isChart(repository, folder);
  return (paths?.folders ?? [])
    .filter((folder) => folder !== '.' && isPlain(folder))
    .flatMap((parent) =>
      repository.list(parent).flatMap((inner) => {
        const folder = posix.join(parent, inner);
        if (isUsed(folder) || repository.kindOf(folder) !== 'folder' || isSetAside(`${inner}/`)) return [];
        const files = filesWithObjects(texts, folder).filter(
          (file) => !isNamedAsForm(file) && !isForm(file, texts) && !isRunOnce(texts.documentsIn(file)),
        );
        if (
          files[0] === undefined ||
          !files.every((file) => isPlain(posix.dirname(file)) && !chartAround(file, repository)) ||
          mentions.isNamed(folder, withoutProse)
        )
          return [];
        const message = `The objects in ${repository.display(folder)} reach no cluster, because "${name}" does not read the subfolders of ${repository.display(parent)}.`;
        const fix = 'Set "directory.recurse: true" on its source, or delete the folder.';
        return linked(
          withCause({ ...unlisted(files[0], message, repository), fix }, 'recurse'),
          'subfolders of',
          parent,
        );
      }),
    );
}

export function unlistedFiles(read: readonly ReadEntry[], opened: OpenRepository, unchecked: Unchecked[]): Finding[] {
  const { repository, texts, clone } = opened;
  const [used, history] = [usedPaths(read), new DroppedItems(clone)];
  const unlessDropped = (path: string, kustomization: string): Finding[] => {
    const found = (repository.kindOf(path) === 'folder' ? unlistedFolder : unlistedFile)(path, kustomization, opened);
    // To take a line out says as much as to turn it into a comment.
    const mayBeMeant = found.length > 0 && !texts.all.has(posix.join(path, ROOT_SYNC));
    if (!mayBeMeant) return found;
    const commit = history.commitThatDropped(path, kustomization);
    if (commit === undefined && !history.isLeftOver(path, kustomization)) return found;
    const why =
      commit === undefined
        ? `no cluster gets it: its kustomization does not list it, and it has not changed in ${COMMITS_UNTIL_LEFT_OVER} commits`
        : `no cluster gets it, because commit ${commit} took it out of ${repository.display(kustomization)}`;
    unchecked.push({ what: repository.display(path), why });
    return [];
  };
  const units = read.flatMap((one) => (one.clusters[0]?.isOpenWorld ? unitsOfEntry(one) : []));
  // A source that was not read may be this repository under an earlier name.
  const isUsed = (folder: string): boolean =>
    used.has(folder) || units.some(({ unread }) => unread.some(({ what }) => what.startsWith(`${folder} of `)));
  const passedOver = units.flatMap((unit) => passedOverFolders(unit, isUsed, opened));
  const beside = [...new Set(read.flatMap(({ kustomizations }) => kustomizations))]
    .filter((file) => !isCopied(file))
    .flatMap((kustomization) => {
      const folder = posix.dirname(kustomization);
      const units = read
        .filter((one) => one.kustomizations.includes(kustomization))
        .slice(0, 1)
        .flatMap(unitsOfEntry);
      const paths = repository.list(folder).map((name) => posix.join(folder, name));
      const found = paths
        // Such a file is what its listed twin was encrypted from.
        .filter(
          (path) => !['', '.enc', '.sops', '.sealed'].some((mark) => used.has(path.replace(/(?=\.ya?ml$)/, mark))),
        )
        .filter((path) => {
          const files = repository.kindOf(path) === 'folder' ? filesWithObjects(texts, path) : [path];
          return !files.every((file) => isSpare(file, kustomization, units, texts));
        })
        .flatMap((path) => unlessDropped(path, kustomization));
      return found.map((finding) => withCause(finding, kustomization));
    });
  return [...beside, ...passedOver];
}
