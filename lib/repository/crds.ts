import { join, posix } from 'node:path';
import { Repository } from '../io/source/tree';
import type { RepositoryCluster } from '../model/cluster/stages';
import { aboutFile } from '../model/findings/finding';
import { at, groupOf, type Manifest } from '../model/kubernetes/manifest';
import { CRD_API } from '../model/kubernetes/ref';
import { isNeverRun } from '../model/text/unused-paths';
import { readGoYaml } from '../model/text/yaml-go';
import { servedVersions } from '../pipeline/charts/apis';
import { asCrdSchema } from '../pipeline/schemas/from-json-schema';
import type { OpenRepository } from './open';

// The schemas of kinds whose CRD the cluster does not get from Git.

function fromFolder(folder: string, manifest: Manifest): Manifest | undefined {
  const [group, kind, version] = [groupOf(manifest), manifest.kind.toLowerCase(), posix.basename(manifest.apiVersion)];
  const schemas = new Repository(folder);
  // The layouts of the CRD catalog, of kubeconform's converter, and of kubeconform's default.
  const file = [
    `${group}/${kind}_${version}.json`,
    `${kind}_${version}.json`,
    `${kind}-${group.replace(/\..*/, '')}-${version}.json`,
  ].find((path) => schemas.kindOf(path) === 'file');
  if (file === undefined) return undefined;
  const [schema] = readGoYaml(schemas.text(file), aboutFile(join(folder, file)).origin);
  const spec = {
    group,
    names: { kind: manifest.kind },
    versions: [{ name: version, served: true, schema: { openAPIV3Schema: asCrdSchema(schema) } }],
  };
  return {
    apiVersion: `${CRD_API}/v1`,
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind}.${group}` },
    spec,
  };
}

const finders = new WeakMap<OpenRepository, RepositoryCluster['crdFor']>();

/** Looks in the folders that the user names, and then in all files of the repository. */
export function crdFinder(opened: OpenRepository): RepositoryCluster['crdFor'] {
  const { texts, settings } = opened;
  const found = new Map<string, ReturnType<NonNullable<RepositoryCluster['crdFor']>>>();
  let files: readonly string[] | undefined;
  const inRepository = (manifest: Manifest): Manifest | undefined =>
    (files ??= texts
      .find(/^kind: *["']?CustomResourceDefinition/m)
      .filter((file) => !isNeverRun(file) && !/(^|\/)\./.test(file)))
      .filter((file) => texts.all.get(file)?.includes(`.${groupOf(manifest)}`))
      .flatMap((file) => texts.documentsIn(file) as Manifest[])
      .find(
        (crd) =>
          at(crd, 'spec', 'group') === groupOf(manifest) &&
          at(crd, 'spec', 'names', 'kind') === manifest.kind &&
          servedVersions(crd).includes(posix.basename(manifest.apiVersion)),
      );
  const find = (manifest: Manifest): ReturnType<typeof found.get> => {
    const given = settings.schemas.map((folder) => fromFolder(folder, manifest)).find(Boolean);
    const crd = given ?? inRepository(manifest);
    return crd && { crd, isGiven: given !== undefined };
  };
  if (!finders.has(opened))
    finders.set(opened, (manifest) => {
      const key = `${manifest.apiVersion} ${manifest.kind}`;
      if (!found.has(key)) found.set(key, find(manifest));
      return found.get(key);
    });
  return finders.get(opened);
}
