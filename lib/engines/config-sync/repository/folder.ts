import { posix } from 'node:path';
import type { Content } from '../../../io/source/content';
import { build } from '../../../io/source/kustomize';
import { addPlainFile } from '../../../io/source/plain-files';
import { kustomizationIn, type Stage } from '../../../io/source/stage';
import { filesBelow, type Tree } from '../../../io/source/tree';
import { collecting, error, type Finding, withCause } from '../../../model/findings/finding';
import { at, isKind, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import { isWithin } from '../../../model/text/paths';
import { readGoYaml } from '../../../model/text/yaml-go';
import { applySelectors } from './selectors';
import { refusedObjects } from './source-problems';

// Reads the folder of a source as Config Sync does.

const IGNORED = /(^|\/)\.(github|gitlab|gitlab-ci\.yml)(\/|$)/;
const OF_HIERARCHY = /^(system|cluster|clusterregistry|namespaces)\//;
const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

const isRepo = (manifest: Manifest): boolean => isKind(manifest, 'configmanagement.gke.io', 'Repo');

function documentsIn(file: string, { repository }: Content): unknown[] {
  return (collecting([], () => readGoYaml(repository.text(file), { path: '' })) ?? []).filter((one) => one !== null);
}

const wantsHierarchy = (sync: Manifest): boolean =>
  sync.kind === 'RootSync' && at(sync, 'spec', 'sourceFormat') !== 'unstructured';

const isHierarchy = (tree: Tree, folder: string, content: Content): boolean =>
  tree.kindOf(posix.join(folder, 'system')) === 'folder' &&
  filesBelow(tree, posix.join(folder, 'system')).some((path) =>
    documentsIn(tree.origin(path), content).some((one) => textAt(one, 'apiVersion') && isRepo(one as Manifest)),
  );

function strayFile(file: string, content: Content): Finding[] {
  const isObject = (document: unknown): boolean => Boolean(textAt(document, 'apiVersion') && textAt(document, 'kind'));
  if (documentsIn(file, content).every(isObject)) return [];
  const message = 'Config Sync reads this file as objects, and fails because it lacks "apiVersion" or "kind".';
  const finding = error('invalid-object', { origin: content.originOf(file) }, message, 'Move it out of the folder.');
  return [withCause(finding, content.origin.path)];
}

/** Why Config Sync would not even read the folder, and the way out. */
function layoutProblem(sync: Manifest, tree: Tree, folder: string, hasRepo: boolean): [string, string] | undefined {
  if (kustomizationIn(tree, folder)) return undefined;
  const below = filesBelow(tree, folder).find((path) => path === kustomizationIn(tree, posix.dirname(path)));
  if (below !== undefined)
    return [
      `Config Sync refuses ${folder}, because ${below} is there, but no kustomization at its top.`,
      'Add a kustomization at the top, or correct "dir".',
    ];
  return wantsHierarchy(sync) && !hasRepo
    ? [
        `Config Sync reads ${folder} in the hierarchical format, and fails because it has no Repo object in a folder "system".`,
        'Set "spec.sourceFormat: unstructured".',
      ]
    : undefined;
}

/** Without its sync, it is not known that Config Sync gets the whole folder, so nothing is refused. */
export async function addFolder(
  sync: Manifest | undefined,
  tree: Tree,
  folder: string,
  content: Content,
  stage: Stage,
): Promise<void> {
  const hierarchies = (!sync || wantsHierarchy(sync)) && isHierarchy(tree, folder, content) ? [folder] : [];
  const problem = sync && layoutProblem(sync, tree, folder, hierarchies.length > 0);
  if (sync && problem) content.refuse('unsupported', sync, ...problem);
  const built = kustomizationIn(tree, folder) ? [folder] : [];
  const isPlain = (inner: string): boolean => {
    if (kustomizationIn(tree, inner)) built.push(inner);
    else if (!sync && isHierarchy(tree, inner, content)) hierarchies.push(inner);
    return !built.includes(inner);
  };
  const files = (built.length > 0 ? [] : filesBelow(tree, folder, isPlain))
    .filter((path) => /\.(ya?ml|json)$/.test(path) && !IGNORED.test(path) && !path.includes('/.keelson'))
    .filter((path) => hierarchies.every((top) => !isWithin(top, path) || OF_HIERARCHY.test(posix.relative(top, path))))
    .map((path) => tree.origin(path));
  for (const one of built)
    for (const { document, file } of await build(stage, stage.stage(tree, one, content.origin), content))
      content.add(document, file);
  for (const file of files) addPlainFile(file, content);
  const applied = content.objects.filter(
    ({ manifest }) => (textAt(manifest.metadata.annotations, LOCAL_CONFIG) ?? 'false') === 'false',
  );
  content.objects.splice(0, Infinity, ...applied);
  if (sync)
    content.findings.push(
      ...files.flatMap((file) => strayFile(file, content)),
      ...refusedObjects(
        sync,
        applied.filter(
          ({ manifest }) => hierarchies.length === 0 || !manifest.apiVersion.startsWith('configmanagement.gke.io/'),
        ),
      ),
    );
  applySelectors(
    content,
    hierarchies.map((top) => tree.origin(posix.join(top, 'namespaces'))),
  );
}
