import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import type { Construct } from 'constructs';
import { type Privacy, PrivateFiles } from '../../io/sops/private-files';
import type { CopiedFile, PlannedObject } from '../../model/cluster/spec';
import { uniqueBy } from '../../model/collections';
import { messageOf, type Origin, refuse } from '../../model/findings/finding';
import { referencesOf } from '../../model/kubernetes/kustomization-fields';
import { KUSTOMIZATION_NAMES, toObjects } from '../../model/kubernetes/objects';
import { isWithin, isWithinOnDisk, portablePath } from '../../model/text/paths';
import { readManifestYaml } from '../../model/text/yaml-kustomize';
import { decodeText, MAX_FILE_BYTES, type YamlDocument } from '../../model/text/yaml-reader';

export const MANIFEST_NAME = /\.(ya?ml|json)$/i;

function onDisk<Result>(origin: Origin, read: () => Result): Result {
  try {
    return read();
  } catch (thrown) {
    const message = `${messageOf(thrown)}.`;
    return refuse('unreadable-file', { origin }, message, "A relative path starts at the project's folder.");
  }
}

/** For a path in a prop. `origin` is the line of that prop, and `fix` says how to get what is missing. */
export function requirePath(
  path: string,
  type: 'file' | 'folder',
  origin: Origin,
  fix = "Correct the path. A relative path starts at the project's folder.",
): void {
  if (!existsSync(path)) refuse('unreadable-file', { origin }, `The ${type} ${path} does not exist.`, fix);
  if (statSync(path).isDirectory() !== (type === 'folder'))
    refuse('unreadable-file', { origin }, `${path} is not a ${type}.`, `Give the path of a ${type}.`);
}

export function readBytes(file: string, path: string): Uint8Array {
  const origin = { path, file };
  if (onDisk(origin, () => statSync(file).size) > MAX_FILE_BYTES) {
    refuse('unreadable-file', { origin }, `The file is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`, 'Split it.');
  }
  return onDisk(origin, () => readFileSync(file));
}

/** A file or folder that a copy leaves out, by its path in the copied folder. */
export interface LeftOut extends Privacy {
  readonly path: string;
}

export interface FolderContent {
  readonly files: CopiedFile[];
  readonly leftOut: LeftOut[];
}

const privateFilesByApp = new WeakMap<object, PrivateFiles>();

function privateFilesOf({ node: { root } }: Construct): PrivateFiles {
  const known = privateFilesByApp.get(root) ?? new PrivateFiles();
  privateFilesByApp.set(root, known);
  return known;
}

/** Refuses a file or folder that is private, or that is a link to one. */
export function requirePublic(file: string, construct: Construct): void {
  const origin = { path: construct.node.path, file };
  onDisk(origin, () => statSync(file));
  const privacy = privateFilesOf(construct).of(file);
  if (privacy)
    refuse('private-file', { origin }, `${file} cannot go into the tree, because ${privacy.cause}.`, privacy.fix);
}

/** Every file below a folder that a clone would have too. Hidden ones stay behind: they are Git's or an editor's. */
export function readFolder(top: string, construct: Construct): FolderContent {
  const { path } = construct.node;
  const content: FolderContent = { files: [], leftOut: [] };
  const read = (inner: string, ancestors: readonly string[]): void => {
    const folder = join(top, inner);
    const origin = { path, file: folder };
    const real = onDisk(origin, () => realpathSync(folder));
    if (ancestors.includes(real))
      refuse('unreadable-file', { origin }, 'This link leads back to a folder above it.', 'Remove the link.');
    const names = onDisk(origin, () => readdirSync(folder)).filter((name) => !name.startsWith('.'));
    const privacies = privateFilesOf(construct).among(folder, names);
    for (const name of names.sort()) {
      const [entry, below, privacy] = [join(folder, name), posix.join(inner, name), privacies.get(name)];
      if (privacy) {
        content.leftOut.push({ ...privacy, path: below });
        continue;
      }
      // In another clone such a link leads nowhere, which is refused too.
      if (lstatSync(entry).isSymbolicLink()) requirePublic(entry, construct);
      if (statSync(entry).isDirectory()) read(below, [...ancestors, real]);
      else content.files.push({ path: below, content: readBytes(entry, path) });
    }
  };
  requirePublic(top, construct);
  read('', []);
  return content;
}

/** Whether a file, or any file below a folder, seems to hold a Kubernetes object. */
export function seemsToHoldObjects(entry: string): boolean {
  const stats = statSync(entry, { throwIfNoEntry: false });
  if (lstatSync(entry).isDirectory())
    return (
      basename(entry) !== 'node_modules' && readdirSync(entry).some((name) => seemsToHoldObjects(join(entry, name)))
    );
  return MANIFEST_NAME.test(entry) && stats?.isFile() === true && readFileSync(entry).includes('apiVersion');
}

export function documentsOf(bytes: Uint8Array, file: string, path: string, isCopied = false): YamlDocument[] {
  return readManifestYaml(decodeText(bytes, { path, file }), (line) => ({ path, file, line }), isCopied);
}

/** Refuses to find nothing: a failed export leaves an empty file, and the engine would prune all that it held. */
export function objectsIn(documents: readonly YamlDocument[], originAt: (line: number) => Origin): PlannedObject[] {
  const objects = documents.flatMap(({ value, line }) => toObjects(value, originAt(line)));
  if (objects.length > 0) return objects;
  return refuse('invalid-object', { origin: originAt(1) }, 'There is no object here.', 'Restore it, or take it out.');
}

/** A folder with all that its kustomizations take from outside it. The paths start at `top`, the folder around all of that. */
export function readWithBases(folder: string, construct: Construct): FolderContent & { top: string; inner: string } {
  const [parts, { path }] = [new Map([[resolve(folder), readFolder(folder, construct)]]), construct.node];
  const isKustomized = parts.get(resolve(folder))?.files.some((file) => KUSTOMIZATION_NAMES.includes(file.path));
  for (const [place, { files }] of isKustomized ? parts : []) {
    for (const file of files.filter((one) => KUSTOMIZATION_NAMES.includes(posix.basename(one.path)))) {
      const references = documentsOf(file.content, join(place, file.path), path).flatMap(({ value }) =>
        referencesOf(value),
      );
      for (const target of references
        .filter((one) => !posix.isAbsolute(one))
        .map((one) => resolve(place, posix.dirname(file.path), one))) {
        if (
          [...parts.keys()].some((known) => isWithinOnDisk(known, target)) ||
          !existsSync(target) ||
          basename(target).startsWith('.')
        )
          continue;
        requirePublic(target, construct);
        parts.set(
          target,
          statSync(target).isDirectory()
            ? readFolder(target, construct)
            : { files: [{ path: '', content: readBytes(target, path) }], leftOut: [] },
        );
      }
    }
  }
  let top = resolve(folder);
  while (![...parts.keys()].every((place) => isWithinOnDisk(top, place))) top = dirname(top);
  const fromTop = <Item extends { path: string }>(itemsOf: (content: FolderContent) => Item[]): Item[] =>
    uniqueBy(
      [...parts].flatMap(([place, content]) =>
        itemsOf(content).map((item) => ({ ...item, path: portablePath(top, join(place, item.path)) })),
      ),
      (item) => item.path,
    );
  return {
    top: join(folder, relative(folder, top)),
    inner: portablePath(top, resolve(folder)),
    files: fromTop(({ files }) => files),
    leftOut: fromTop(({ leftOut }) => leftOut),
  };
}

/** Refuses a folder whose kustomization needs something that the copy lacks. */
export function refuseLostReferences(folder: string, { files, leftOut }: FolderContent, path: string): void {
  const isKustomization = (file: { path: string }): boolean => KUSTOMIZATION_NAMES.includes(posix.basename(file.path));
  const lostKustomization = leftOut.find(isKustomization);
  if (lostKustomization) {
    const file = join(folder, lostKustomization.path);
    const message = `${file} cannot go into the tree, because ${lostKustomization.cause}.`;
    refuse('private-file', { origin: { path, file } }, message, lostKustomization.fix);
  }
  for (const file of files.filter(isKustomization)) {
    const origin = { path, file: join(folder, file.path) };
    for (const reference of documentsOf(file.content, origin.file, path).flatMap(({ value }) => referencesOf(value))) {
      const target = posix.join(posix.dirname(file.path), reference);
      const lost = leftOut.find((entry) => isWithin(entry.path, target));
      if (lost) {
        const message = `It needs ${reference}, which is not copied, because ${lost.cause}.`;
        refuse('private-file', { origin }, message, lost.fix);
      }
      if (/(^|\/)\.[^/]/.test(target) || posix.isAbsolute(reference)) {
        const message = `It refers to ${reference}, which is hidden or outside ${folder}, and so would not be copied.`;
        const fix =
          'Give "folder" a kustomization file of its own, and refer to no hidden file. Or point the unit\'s "source" at the repository.';
        refuse('outside-folder', { origin }, message, fix);
      }
    }
  }
}
