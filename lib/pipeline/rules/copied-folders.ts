import { posix } from 'node:path';
import type { UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import { gather, reachable } from '../../model/collections';
import { collecting, error, type Finding } from '../../model/findings/finding';
import {
  isRemote,
  KUSTOMIZATION_FIELDS,
  LIBERTIES,
  type Liberty,
  referencesOf,
  withKnownSpelling,
} from '../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES } from '../../model/kubernetes/objects';
import { isWithin } from '../../model/text/paths';
import { readGoYaml } from '../../model/text/yaml-go';

// What can be said about the kustomizations that a unit copies, without running kustomize.

type Copies = Pick<UnitSpec, 'copiedFiles' | 'kustomizeFolders' | 'objects' | 'origin'>;

interface Kustomization {
  readonly file: string;
  readonly fields: Record<string, unknown>;
  /** As written, and by their paths in the unit's folder. */
  readonly references: readonly { readonly entry: string; readonly path: string }[];
}

class CopiedFolders {
  readonly files: ReadonlyMap<string, Uint8Array>;
  /** Those that the engine will build. */
  readonly kustomizations: Kustomization[] = [];

  constructor({ copiedFiles, kustomizeFolders, objects }: Copies) {
    this.files = new Map(copiedFiles.map(({ path, content }) => [path, content]));
    // The objects of a locked folder name that folder as their file.
    reachable([...kustomizeFolders, ...objects.flatMap(({ copiedFile }) => copiedFile ?? [])], (folder) => {
      const file = this.kustomizationIn(folder);
      if (file === undefined) return [];
      const [document] = this.documentsOf(file);
      const fields = withKnownSpelling(isRecord(document) ? document : {}, KUSTOMIZATION_FIELDS);
      const references = referencesOf(fields)
        .filter((entry) => !isRemote(entry))
        .map((entry) => ({ entry, path: posix.join(folder, entry, '.') }));
      this.kustomizations.push({ file, fields, references });
      return references.map(({ path }) => path);
    });
  }

  kustomizationIn(folder: string): string | undefined {
    return KUSTOMIZATION_NAMES.map((name) => posix.join(folder, name)).find((path) => this.files.has(path));
  }

  documentsOf(file: string): unknown[] {
    return collecting([], () => readGoYaml(Buffer.from(this.files.get(file) ?? '').toString(), { path: '' })) ?? [];
  }
}

/** The copied files that the engine will read, by their paths in the unit's folder. */
export function filesInUse(unit: Copies): string[] {
  if (unit.copiedFiles.length === 0) return [];
  const { files, kustomizations } = new CopiedFolders(unit);
  const named = kustomizations.flatMap(({ file, references }) => [file, ...references.map(({ path }) => path)]);
  return [...new Set([...unit.objects.flatMap(({ copiedFile }) => copiedFile ?? []), ...named])].filter((path) =>
    files.has(path),
  );
}

/** An error for each thing that the engine's kustomize refuses. `fixFor` gives nothing for what the engine allows. */
export function refusedLiberties(
  unit: Copies,
  engine: string,
  fixFor: (liberty: Liberty) => string | undefined,
): Finding[] {
  if (unit.copiedFiles.length === 0) return [];
  const folders = new CopiedFolders(unit);
  return folders.kustomizations.flatMap(({ file, fields, references }) => {
    const folder = posix.dirname(file);
    const plugins = [...textsAt(fields, 'generators'), ...textsAt(fields, 'transformers')]
      .flatMap((entry) => folders.documentsOf(posix.join(folder, entry)))
      .filter((settings) => at(settings, 'apiVersion') !== 'builtin');
    const taken: [Liberty, string | undefined][] = [
      ['outside', references.find(({ path }) => folders.files.has(path) && !isWithin(folder, path))?.entry],
      ['chart', listAt(fields, 'helmCharts').length > 0 ? '"helmCharts"' : undefined],
      ['plugin', plugins.length > 0 ? `the plug-in ${textAt(plugins[0], 'kind') ?? ''}` : undefined],
    ];
    return taken.flatMap(([liberty, what]) => {
      const fix = what && fixFor(liberty);
      const message = `In the copied file ${file}, ${what ?? ''} ${LIBERTIES[liberty][2]}. ${engine} refuses that.`;
      return fix ? error('unsupported', unit, message, fix) : [];
    });
  });
}

/** How to do without each liberty. */
export const WITHOUT_LIBERTY: Record<Liberty, string> = {
  outside: 'Give the other folder a kustomization file, and list that folder in place of the file.',
  chart: 'Install the chart with a HelmRelease.',
  plugin: 'Commit what the plug-in makes instead.',
};

function brokenKustomizations(unit: Copies): Finding[] {
  const folders = new CopiedFolders(unit);
  return folders.kustomizations.flatMap(({ file, fields, references }) => [
    ...references
      .filter(({ path }) => !folders.files.has(path) && folders.kustomizationIn(path) === undefined)
      .map(({ entry }) => {
        const message = `The copied file ${file} names ${entry}, which is neither a file nor a folder with a kustomization.`;
        return error('missing-file', unit, message, 'Add it, or take it off the list.');
      }),
    ...Object.keys(fields)
      .filter((field) => !KUSTOMIZATION_FIELDS.includes(field))
      .map((field) =>
        error(
          'unknown-field',
          unit,
          `The copied file ${file} has the field "${field}", which no kustomization has.`,
          'Correct its name.',
        ),
      ),
  ]);
}

export function checkCopiedFolders({ units }: PlacedCluster): Finding[] {
  return gather(units, (unit) => (unit.copiedFiles.length > 0 ? brokenKustomizations(unit) : []));
}
