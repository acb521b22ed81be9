// A plan of format 1 lacks much that the guard now compares. The files beside it still have nearly all of that.

import type { CopiedFile } from '../../model/cluster/plan';
import { PLAN_VERSION, type PlanRecord, type UnitRecord } from '../../model/formats/plan-record';
import { repositoryLocation } from '../../model/git/git-url';
import { objectsInFiles } from '../../model/kubernetes/file-objects';
import { isKind, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { UNKNOWN } from './fixed-fields';
import { holdsData } from './holds-data';
import { factsByKey, factsOf, folderDigest, type ObjectFacts } from './object-facts';

type Source = Pick<PlanRecord, 'engine' | 'follows'>;

function sourceOf(engine: string, url?: string, branch?: string, path?: string): Source {
  if (url === undefined || branch === undefined || path === undefined) return { engine };
  return { engine, follows: { repository: repositoryLocation(url), branch, path: path.replace(/^\.\//, '') } };
}

/** Reads the root objects as the three engines of format 1 wrote them. */
function sourceIn(root: readonly Manifest[], { directory, units }: PlanRecord): Source {
  const specOf = (group: string, kind: string, name: string): unknown =>
    root.find((manifest) => isKind(manifest, group, kind) && manifest.metadata.name === name)?.spec;
  const argo = specOf('argoproj.io', 'Application', 'root');
  if (argo)
    return sourceOf('Argo CD', ...['repoURL', 'targetRevision', 'path'].map((key) => textAt(argo, 'source', key)));
  const git = specOf('source.toolkit.fluxcd.io', 'GitRepository', 'flux-system');
  const path = textAt(specOf('kustomize.toolkit.fluxcd.io', 'Kustomization', 'flux-system'), 'path');
  if (git) return sourceOf('Flux', textAt(git, 'url'), textAt(git, 'ref', 'branch'), path);
  if (!units.some(({ prunesAdopted }) => prunesAdopted)) return {};
  const spec = root.find((sync) => `/${textAt(sync, 'spec', 'git', 'dir') ?? ''}`.includes(`/${directory}/`))?.spec;
  const [url, branch, dir] = ['repo', 'branch', 'dir'].map((key) => textAt(spec, 'git', key));
  return sourceOf('Config Sync', url, branch, dir?.replace(/\/[^/]*$/, ''));
}

/** For an object that only kustomize or the cluster knows in full. Format 1 spelled maps and lists differently. */
function storedFacts(fixed: ObjectFacts['fixed'] = {}): ObjectFacts {
  const entries = Object.entries(fixed).map(([field, text]) => [field, /^#|\{|^\[\]$/.test(text) ? UNKNOWN : text]);
  return { fixed: Object.fromEntries(entries) as ObjectFacts['fixed'], watched: { unknown: 'true' } };
}

function upgradeUnit(unit: UnitRecord, all: readonly CopiedFile[]): UnitRecord {
  const files = all
    .filter(({ path }) => path.startsWith(`${unit.name}/`))
    .map(({ path, content }) => ({ path: path.slice(unit.name.length + 1), content }));
  const folders = [...(unit.unread ?? []), ...(unit.lockedFolders ?? [])].filter((part) => !part.includes(' of '));
  const objectsByKey = (chosen: readonly CopiedFile[]): Map<string, Manifest> =>
    new Map(
      objectsInFiles(chosen).flatMap((manifest) =>
        [refOf(manifest), { ...refOf(manifest), namespace: manifest.metadata.namespace ?? unit.namespace }].map(
          (ref) => [refKey(ref), manifest] as const,
        ),
      ),
    );
  const isBuilt = ({ path }: CopiedFile): boolean => folders.some((folder) => path.startsWith(`${folder}/`));
  const [plain, built] = [objectsByKey(files.filter((file) => !isBuilt(file))), objectsByKey(files.filter(isBuilt))];
  const facts = [...new Set([...unit.objects, ...Object.keys(unit.fixed ?? {})])].map((key): [string, ObjectFacts] => {
    const manifest = plain.get(key);
    if (!manifest) return [key, storedFacts(unit.fixed?.[key])];
    // Whether the engine recreated it is not recorded. If it did, it does no more harm than before.
    const annotations = JSON.stringify(manifest.metadata.annotations ?? {});
    const own = factsOf(manifest, holdsData(manifest), /\/hook"|Force=true/.test(annotations) ? 'always' : undefined);
    const stored = storedFacts(own.fixed);
    return [
      key,
      JSON.stringify(manifest).includes('${') ? { ...stored, watched: { ...own.watched, ...stored.watched } } : own,
    ];
  });
  return {
    ...unit,
    ...factsByKey(facts),
    data: unit.objects.filter((key) => [plain.get(key) ?? built.get(key) ?? []].flat().some((one) => holdsData(one))),
    digests: Object.fromEntries(folders.map((folder) => [folder, folderDigest(folder, files)])),
  };
}

/** `filesOf` gives the files of the plan's folder, and is called only for an older format. */
export function upgradeRecord(record: PlanRecord, filesOf: () => readonly CopiedFile[]): PlanRecord {
  if (record.version === PLAN_VERSION) return record;
  const files = filesOf();
  return {
    ...record,
    ...sourceIn(objectsInFiles(files.filter(({ path }) => path === 'manifests.yaml')), record),
    units: record.units.map((unit) => upgradeUnit(unit, files)),
  };
}
