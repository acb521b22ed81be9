import { posix } from 'node:path';
import ignore from 'ignore';
import type { Content } from '../../../io/source/content';
import { build, extend, parseBuilt } from '../../../io/source/kustomize';
import { sourcePath } from '../../../io/source/sources';
import { kustomizationIn, type Kustomization, type Stage } from '../../../io/source/stage';
import { filesBelow, resolvePath, type Tree } from '../../../io/source/tree';
import { collecting, error } from '../../../model/findings/finding';
import { at, textAt, textsAt, type Manifest } from '../../../model/kubernetes/manifest';
import { toObjects } from '../../../model/kubernetes/objects';
import type { Ref } from '../../../model/kubernetes/ref';
import type { ReaderContext } from '../../kit';
import { sourceRefOf } from '../sources';
import type { SourceTrees } from './source-trees';
import { addSubstituted, variablesOf } from './variables';

/** The YAML files that the source controller leaves out of every artifact. */
const NEVER_SYNCED = [
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-*.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
];

export function sourceOf({ spec, metadata }: Manifest): { ref: Ref; path: string } {
  return { ref: sourceRefOf(at(spec, 'sourceRef'), metadata.namespace), path: sourcePath(textAt(spec, 'path')) };
}

/** Without a kustomization file Flux takes every YAML file, and every subfolder that has one whole. */
function scan(stage: Stage, tree: Tree, folder: string, moreIgnored: string): string[] {
  const ignoreFiles = folder
    .split('/')
    .map((_, depth, parts) => posix.join(...parts.slice(0, depth), '.'))
    .concat(folder);
  const rulesIn = (place: string): string => {
    const file = posix.join(place, '.sourceignore');
    return tree.kindOf(file) === 'file' ? (collecting([], () => stage.repository.text(tree.origin(file))) ?? '') : '';
  };
  const filters = [...new Set(ignoreFiles)].map((place) => ({
    place,
    rules: ignore()
      .add(place === '.' ? [...NEVER_SYNCED, ...moreIgnored.split('\n')] : [])
      .add(rulesIn(place)),
  }));
  const isSynced = (path: string, end = ''): boolean =>
    !filters.some(({ place, rules }) => rules.ignores(posix.relative(place, path) + end));
  const whole: string[] = [];
  const files = filesBelow(tree, folder, (inner) => {
    const own = kustomizationIn(tree, inner);
    if (own !== undefined && isSynced(own)) whole.push(inner);
    return own === undefined;
  });
  return [...files.filter((file) => /\.ya?ml$/.test(file) && isSynced(file)), ...whole]
    .sort()
    .map((path) => `./${posix.relative(folder, path)}`);
}

function settingsOf(spec: unknown, tree: Tree, folder: string): Kustomization {
  const isThere = (component: string): boolean =>
    at(spec, 'ignoreMissingComponents') !== true || tree.kindOf(resolvePath(folder, component)) !== undefined;
  const labels = at(spec, 'commonMetadata', 'labels');
  return {
    ...Object.fromEntries(['namePrefix', 'nameSuffix', 'patches', 'images'].map((field) => [field, at(spec, field)])),
    namespace: at(spec, 'targetNamespace'),
    components: textsAt(spec, 'components').filter(isThere),
    labels: labels ? [{ pairs: labels }] : undefined,
  };
}

export interface FluxContext extends ReaderContext {
  readonly trees: SourceTrees;
}

/** From version 2.9 on, Flux fails on an undefined variable. */
function isStrictFlux({ isOwnTree, sources }: FluxContext): boolean {
  const controller = sources.ofKind('Deployment').find(({ metadata }) => metadata.name === 'kustomize-controller');
  const version = controller?.metadata.labels?.['app.kubernetes.io/version'];
  return isOwnTree || (typeof version === 'string' && !/^v(0|2\.[0-8])\./.test(version));
}

/** Builds a Kustomization as Flux would. Gives whether it substitutes. */
export async function buildFlux(kustomization: Manifest, content: Content, flux: FluxContext): Promise<boolean> {
  const { stage, sources, trees } = flux;
  const { spec, metadata } = kustomization;
  const { ref, path } = sourceOf(kustomization);
  const tree = path.includes('${') ? undefined : trees.treeOf(ref, path);
  if (!tree) {
    const what = `${path} of ${textAt(sources.find(ref), 'spec', 'url') ?? `${ref.kind ?? ''} ${ref.name ?? ''}`}`;
    content.skip(what, 'check fetches nothing');
    return false;
  }
  if (tree.kindOf(path) !== 'folder') {
    const message = `Its source has no folder ${path}.`;
    const fix = 'Correct "path".';
    content.findings.push(error('missing-file', { origin: content.origin, manifest: kustomization }, message, fix));
    return false;
  }
  const top = stage.stage(tree, path, content.origin, (own) =>
    extend(
      own ?? { resources: scan(stage, tree, path, textAt(sources.find(ref), 'spec', 'ignore') ?? '') },
      settingsOf(spec, tree, path),
    ),
  );
  const built = await build(stage, top, content);
  // A Kustomization may hold the very variables that it reads.
  for (const { document } of built.filter((object) =>
    ['ConfigMap', 'Secret'].includes(textAt(object.document, 'kind') ?? ''),
  )) {
    for (const { manifest } of collecting([], () => toObjects(document, { path: '' })) ?? [])
      sources.register(manifest);
  }
  const variables = variablesOf(kustomization, sources);
  const isStrict = variables !== undefined && isStrictFlux(flux);
  const context = { unit: metadata.name, isStrict, parse: (text: string) => parseBuilt(stage, top, text) };
  for (const object of built) addSubstituted(content, object, variables, context);
  return variables !== undefined;
}
