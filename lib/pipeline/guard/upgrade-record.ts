// A plan of format 1 lacks much that the guard now compares. The files beside it still have nearly all of that.

import { withEngineObject, type EngineDriver } from '../../model/cluster/driver';
import type { ChartInput, CopiedFile } from '../../model/cluster/spec';
import { PLAN_VERSION, type PlanRecord, type ReleaseRecord, type UnitRecord } from '../../model/formats/plan-record';
import type { Manifest } from '../../model/kubernetes/manifest';
import { objectsInFiles } from '../../model/kubernetes/objects';
import { refKey, refOf, type Ref } from '../../model/kubernetes/ref';
import { contentsOfPinned, inputDigest } from '../emit/release-record';
import type { Folder } from './baseline';
import { UNKNOWN } from './fixed-fields';
import { holdsData, type ReadObject } from './holds-data';
import { factsByKey, factsOf, folderDigest, type ObjectFacts } from './object-facts';

/** For an object that only kustomize or the cluster knows in full. Format 1 spelled maps and lists differently. */
function storedFacts(fixed: ObjectFacts['fixed'] = {}): ObjectFacts {
  const entries = Object.entries(fixed).map(([field, text]) => [field, /^#|\{|^\[\]$/.test(text) ? UNKNOWN : text]);
  return { fixed: Object.fromEntries(entries) as ObjectFacts['fixed'], watched: { unknown: 'true' } };
}

/** The releases that the engine's objects in a cluster's folder stand for. */
export function writtenReleases(
  files: ReadonlyMap<string, Uint8Array>,
  drivers: readonly EngineDriver[],
): ChartInput[] {
  const written = [...files].filter(([path]) => /^([^/]+\/)?manifests\.yaml$/.test(path));
  const objects = objectsInFiles(written.map(([path, content]) => ({ path, content })));
  return drivers.flatMap((driver) => driver.releasesIn?.(objects) ?? []);
}

function upgradeRelease(release: ReleaseRecord, inputs: readonly ChartInput[]): ReleaseRecord {
  const input = inputs.find(({ name, namespace }) => name === release.name && namespace === release.namespace);
  return input ? { ...release, input: inputDigest(input), pinnedContents: contentsOfPinned(input) } : release;
}

function upgradeUnit(unit: UnitRecord, all: readonly CopiedFile[], drivers: readonly EngineDriver[]): UnitRecord {
  const files = all
    .filter(({ path }) => path.startsWith(`${unit.name}/`))
    .map(({ path, content }) => ({ path: path.slice(unit.name.length + 1), content }));
  const folders = [...(unit.unread ?? []), ...(unit.lockedFolders ?? [])].filter((part) => !part.includes(' of '));
  const keysOf = (ref: Ref): string[] => [ref, { ...ref, namespace: ref.namespace ?? unit.namespace }].map(refKey);
  const objectsByKey = (chosen: readonly CopiedFile[]): Map<string, Manifest> =>
    new Map(objectsInFiles(chosen).flatMap((one) => keysOf(refOf(one)).map((key) => [key, one] as const)));
  const read = (manifest: Manifest): ReadObject => withEngineObject({ manifest }, drivers);
  const isBuilt = ({ path }: CopiedFile): boolean => folders.some((folder) => path.startsWith(`${folder}/`));
  const [plain, built] = [objectsByKey(files.filter((file) => !isBuilt(file))), objectsByKey(files.filter(isBuilt))];
  const facts = [...new Set([...unit.objects, ...Object.keys(unit.fixed ?? {})])].map((key): [string, ObjectFacts] => {
    const manifest = plain.get(key);
    if (!manifest) return [key, storedFacts(unit.fixed?.[key])];
    // Whether the engine recreated it is not recorded. If it did, it does no more harm than before.
    const annotations = JSON.stringify(manifest.metadata.annotations ?? {});
    const recreated = /\/hook"|Force=true/.test(annotations) ? 'always' : undefined;
    const own = factsOf(read(manifest), holdsData(read(manifest)), recreated);
    const stored = storedFacts(own.fixed);
    return [
      key,
      JSON.stringify(manifest).includes('${') ? { ...stored, watched: { ...own.watched, ...stored.watched } } : own,
    ];
  });
  return {
    ...unit,
    ...factsByKey(facts),
    data: unit.objects.filter((key) =>
      [plain.get(key) ?? built.get(key) ?? []].flat().some((one) => holdsData(read(one))),
    ),
    digests: Object.fromEntries(folders.map((folder) => [folder, folderDigest(folder, files)])),
  };
}

/** The folder's plan, with all that today's format has. */
export function upgradedRecord(folder: Folder, drivers: readonly EngineDriver[]): PlanRecord | undefined {
  const { record } = folder;
  if (!record || record.version === PLAN_VERSION) return record;
  const byPath = folder.files();
  const [files, inputs] = [[...byPath].map(([path, content]) => ({ path, content })), writtenReleases(byPath, drivers)];
  const units = record.units.map((unit) => ({
    ...upgradeUnit(unit, files, drivers),
    releases: unit.releases.map((release) => upgradeRelease(release, inputs)),
  }));
  return { ...record, units };
}
