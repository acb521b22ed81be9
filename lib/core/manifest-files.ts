import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { messageOf, refuse, type Origin } from '../model/finding';
import { listAt, textAt, textsAt } from '../model/manifest';
import { KUSTOMIZATION_NAMES, toObjects } from '../model/objects';
import type { CopiedFile, PlannedObject } from '../model/plan';
import { decodeText, MAX_FILE_BYTES, readYaml, type YamlDocument } from '../model/yaml-reader';

const PATH_FIELDS = ['resources', 'bases', 'components', 'crds', 'patchesStrategicMerge', 'configurations'];

function onDisk<Result>(origin: Origin, read: () => Result): Result {
  try {
    return read();
  } catch (thrown) {
    return refuse(
      'unreadable-file',
      { origin },
      `${messageOf(thrown)}.`,
      "A relative path starts at the project's folder.",
    );
  }
}

export function readBytes(file: string, path: string): Uint8Array {
  const origin = { path, file };
  if (onDisk(origin, () => statSync(file).size) > MAX_FILE_BYTES) {
    refuse('unreadable-file', { origin }, `The file is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`, 'Split it.');
  }
  return onDisk(origin, () => readFileSync(file));
}

/** Every file below a folder. Hidden ones stay behind: they are Git's, an editor's, or local secrets. */
export function readFolder(folder: string, path: string, ancestors: readonly string[] = []): CopiedFile[] {
  const origin = { path, file: folder };
  const real = onDisk(origin, () => realpathSync(folder));
  if (ancestors.includes(real))
    refuse('unreadable-file', { origin }, 'This link leads back to a folder above it.', 'Remove the link.');
  return onDisk(origin, () => readdirSync(folder))
    .filter((name) => !name.startsWith('.'))
    .sort()
    .flatMap((name) => {
      const entry = join(folder, name);
      if (!onDisk(origin, () => statSync(entry)).isDirectory()) return { path: name, content: readBytes(entry, path) };
      return readFolder(entry, path, [...ancestors, real]).map((file) => ({ ...file, path: `${name}/${file.path}` }));
    });
}

export function documentsOf(bytes: Uint8Array, file: string, path: string): YamlDocument[] {
  return readYaml(decodeText(bytes, { path, file }), (line) => ({ path, file, line }));
}

/** Refuses to find nothing: a failed export leaves an empty file, and the engine would prune all that it held. */
export function objectsIn(documents: readonly YamlDocument[], originAt: (line: number) => Origin): PlannedObject[] {
  const objects = documents.flatMap(({ value, line }) => toObjects(value, originAt(line)));
  if (objects.length > 0) return objects;
  return refuse('invalid-object', { origin: originAt(1) }, 'There is no object here.', 'Restore it, or take it out.');
}

/** A copy of the folder would lose whatever its kustomization reaches outside it. */
export function refuseOutsideReferences(folder: string, files: readonly CopiedFile[], path: string): void {
  for (const file of files.filter((candidate) => KUSTOMIZATION_NAMES.includes(posix.basename(candidate.path)))) {
    const location = join(folder, file.path);
    for (const { value } of documentsOf(file.content, location, path)) {
      const references = [
        ...PATH_FIELDS.flatMap((field) => textsAt(value, field)),
        ...listAt(value, 'patches').flatMap((patch) => textAt(patch, 'path') ?? []),
        ...['configMapGenerator', 'secretGenerator']
          .flatMap((field) => listAt(value, field))
          .flatMap((generator) => [...textsAt(generator, 'files'), ...textsAt(generator, 'envs')])
          .map((source) => source.slice(source.indexOf('=') + 1)),
      ];
      const lost = references.find(
        (reference) =>
          !reference.includes('\n') && /(^|\/)\.[^/]/.test(posix.join(posix.dirname(file.path), reference)),
      );
      if (lost === undefined) continue;
      refuse(
        'outside-folder',
        { origin: { path, file: location } },
        `It refers to ${lost}, which is hidden or outside ${folder}, and so would not be copied.`,
        'Point "folder" at one that holds everything, or point the unit\'s "source" at the repository.',
      );
    }
  }
}
