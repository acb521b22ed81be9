import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { messageOf, refuse, type Origin } from '../model/finding';
import { at, isRecord, listAt, textAt, textsAt, type Manifest } from '../model/manifest';
import type { CopiedFile, PlannedObject } from '../model/plan';
import { decodeText, MAX_FILE_BYTES, readYaml, type YamlDocument } from '../model/yaml-reader';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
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

export function looksLikeObject({ value }: YamlDocument): boolean {
  return at(value, 'apiVersion') !== undefined || at(value, 'kind') !== undefined;
}

function toObjects(value: unknown, origin: Origin): PlannedObject[] {
  if (textAt(value, 'kind')?.endsWith('List') && Array.isArray(at(value, 'items'))) {
    return listAt(value, 'items').flatMap((item) => toObjects(item, origin));
  }
  const missing = ['apiVersion', 'kind', 'metadata.name'].filter((field) => !textAt(value, ...field.split('.')));
  if (missing.length > 0 || !isRecord(value)) {
    refuse(
      'invalid-object',
      { origin },
      `This is not a Kubernetes object: it has no text in ${missing.join(', ')}.`,
      'Complete it, or take it out.',
    );
  }
  const manifest = value as Manifest;
  // An empty "namespace:" means none.
  const { namespace, ...metadata } = manifest.metadata;
  return [{ manifest: namespace ? manifest : { ...manifest, metadata }, origin }];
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
