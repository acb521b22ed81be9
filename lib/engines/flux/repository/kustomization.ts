import { posix } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import type { Content } from '../../../io/source/content';
import { build, extend, libertiesIn, parseBuilt } from '../../../io/source/kustomize';
import { sourcePath, Sources } from '../../../io/source/sources';
import { type Kustomization, kustomizationIn, type Staged, withDescendants } from '../../../io/source/stage';
import { submodulesBelow } from '../../../io/source/submodules';
import { filesBelow, resolvePath, type Tree } from '../../../io/source/tree';
import {
  collecting,
  error,
  type Finding,
  linked,
  lowered,
  originAt,
  warning,
  withCause,
} from '../../../model/findings/finding';
import { NOT_FETCHED } from '../../../model/git/remote-source';
import { KUSTOMIZATION_FIELDS } from '../../../model/kubernetes/kustomization-fields';
import { at, listAt, type Manifest, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { toObjects } from '../../../model/kubernetes/objects';
import { describeObject, type Ref } from '../../../model/kubernetes/ref';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import type { ReaderContext } from '../../kit';
import { sourceRefOf } from '../sources';
import type { SourceTrees } from './source-trees';
import { addSubstituted, refuseInvalidNames, refuseTwins, variablesOf } from './variables';

/** Flux lets no path leave its source: a ".." at the top leads to the top. */
export const fluxPath = (path = ''): string => sourcePath(posix.join('/', path));

export function sourceOf({ spec, metadata }: Manifest): { ref: Ref; path: string } {
  return { ref: sourceRefOf(at(spec, 'sourceRef'), metadata.namespace), path: fluxPath(textAt(spec, 'path')) };
}

/** Without a kustomization file Flux takes every YAML file, and every subfolder that has one whole. */
function scan(tree: Tree, folder: string): string[] {
  const whole: string[] = [];
  const files = filesBelow(tree, folder, (inner) => {
    if (kustomizationIn(tree, inner)) whole.push(inner);
    return !whole.includes(inner) && posix.basename(inner) !== '.keelson';
  });
  return [...files.filter((file) => /\.ya?ml$/.test(file)), ...whole]
    .sort()
    .map((path) => `./${posix.relative(folder, path)}`);
}

/** People give such a name to a Namespace that kustomize is meant to rename. */
const DUMMY_NAME =
  /^(_+|\W.*|.*(not-?used|placeholder|dummy|replace|change|override|overwritten|invalid|template|unused|default|namespace).*)$/i;

function renamedNamespaces({ spec }: Manifest, content: Content, { texts }: Sources): Finding[] {
  const target = textAt(spec, 'targetNamespace');
  return content.objects.flatMap((object) => {
    const { manifest, copiedFile = '' } = object;
    if (manifest.kind !== 'Namespace' || manifest.metadata.name !== target) return [];
    const [name = target] = texts
      .documentsIn(copiedFile)
      .filter((one) => at(one, 'kind') === 'Namespace')
      .map((one) => textAt(one, 'metadata', 'name'));
    if (name === target || DUMMY_NAME.test(name) || isPlaceholder(name)) return [];
    const message = `"targetNamespace" renames the Namespace "${name}" to "${target}". So "${name}" is not created, and this unit owns "${target}" and may delete it.`;
    return warning('renamed-namespace', object, message, 'Make the two names the same, or take "targetNamespace" out.');
  });
}

const isKustomizeFile = (document: unknown): boolean =>
  at(document, 'kind') === 'Kustomization' && textAt(document, 'apiVersion')?.startsWith('kustomize.config.') === true;

function passedOver({ document, file }: { document: unknown; file: string }, content: Content): Finding {
  const origin = content.originOf(file, document);
  if (at(document, 'spec', 'sourceRef') !== undefined) {
    const message = `Kustomization "${textAt(document, 'metadata', 'name') ?? ''}" has the apiVersion of kustomize's own file, so Flux passes over it.`;
    const fix = 'Set its apiVersion to kustomize.toolkit.fluxcd.io/v1.';
    return withCause(warning('no-effect', { origin }, message, fix), 'apiVersion of kustomize');
  }
  const message = `${posix.basename(file)} is meant for kustomize, but is read as an object. Flux passes over it, so it has no effect.`;
  const fix = 'Name the file kustomization.yaml, and list its folder instead of the file.';
  return warning('no-effect', { origin }, message, fix);
}

function settingsOf(spec: unknown, tree: Tree, folder: string): Kustomization {
  const isThere = (component: string): boolean =>
    at(spec, 'ignoreMissingComponents') !== true || tree.kindOf(resolvePath(folder, component)) !== undefined;
  return {
    ...Object.fromEntries(['namePrefix', 'nameSuffix', 'patches', 'images'].map((field) => [field, at(spec, field)])),
    namespace: at(spec, 'targetNamespace'),
    components: textsAt(spec, 'components').filter(isThere),
  };
}

/** Flux rewrites the kustomization file at its path, and so drops the fields that kustomize would refuse. */
function withDroppedFields({ findings, origin }: Staged, fields: readonly string[]): Finding[] {
  // A misspelt field stays an error, because it was meant to have an effect.
  const lines = fields
    .filter((field) => distance(field, closest(field, KUSTOMIZATION_FIELDS)) > 2)
    .map((field) => originAt(origin, [field]).line);
  return findings.map((finding) =>
    finding.code === 'unknown-field' && lines.includes(finding.line)
      ? lowered({ ...finding, fix: 'Take it out.' }, 'the engine drops such a field')
      : finding,
  );
}

export interface FluxContext extends ReaderContext {
  readonly trees: SourceTrees;
  readonly injectsVariables: boolean;
}

function fluxVersion({ sources }: FluxContext): string | undefined {
  const controller = sources.ofKind('Deployment').find(({ metadata }) => metadata.name === 'kustomize-controller');
  return textAt(controller?.metadata.labels, 'app.kubernetes.io/version');
}

/** From version 2.9 on, Flux fails on an undefined variable. */
const isStrictFlux = (flux: FluxContext): boolean =>
  flux.isOwnTree || !/^v(0|2\.[0-8])\./.test(fluxVersion(flux) ?? 'v0.');

/** Before version 2, Flux had kustomize 4, which took file names in "patches". */
function forOlderKustomize(findings: readonly Finding[], top: Staged, flux: FluxContext): Finding[] {
  const namesFiles = ({ file = '' }: Staged): boolean =>
    textsAt(flux.sources.texts.documentsIn(file)[0], 'patches').length > 0;
  const older = fluxVersion(flux)?.startsWith('v0.') ? [...withDescendants(top)].filter(namesFiles) : [];
  return findings.map((finding) =>
    finding.code === 'build-failed' && older.some((staged) => staged.findings.includes(finding))
      ? lowered({ ...finding, fix: 'Write each patch as "- path: FILE".' }, 'Flux before version 2 accepts that')
      : finding,
  );
}

/** Builds a Kustomization as Flux would. `tree` is its source, if that is at hand. Gives whether it substitutes. */
export async function buildFlux(
  kustomization: Manifest,
  tree: Tree | undefined,
  content: Content,
  flux: FluxContext,
): Promise<boolean> {
  const { stage, sources } = flux;
  const { spec, metadata } = kustomization;
  const { ref, path } = sourceOf(kustomization);
  // The schema check reports that. Without a path, the whole source would be built.
  if (typeof (at(spec, 'path') ?? '') !== 'string') {
    content.skip(`what ${describeObject(kustomization)} applies`, 'its path is not text');
    return false;
  }
  if (!tree) {
    content.skip(
      `${path} of ${textAt(sources.find(ref), 'spec', 'url') ?? `${ref.kind ?? ''} ${ref.name ?? ''}`}`,
      isPlaceholder(path) ? 'only the cluster knows its path' : NOT_FETCHED,
    );
    return false;
  }
  if (content.skipsSubmodule(tree, path)) return false;
  if (tree.kindOf(path) !== 'folder') {
    const privacy = tree.privacyOf?.(path);
    content.lacksFolder(
      kustomization,
      tree,
      path,
      `Its source has no folder ${path}${privacy ? `, because ${privacy.cause}` : ''}.`,
      privacy?.fix ?? 'Correct "path".',
    );
    return false;
  }
  content.folders.push(tree.origin(path));
  let fields: string[] = [];
  const top = stage.stage(tree, path, content.origin, (own) => {
    fields = Object.keys(own ?? {});
    if (!own) content.unread.push(...submodulesBelow(tree, path));
    // The sync's entry for an image takes the place of the file's.
    const isReplaced = (image: unknown): boolean =>
      listAt(spec, 'images').some((one) => at(one, 'name') === at(image, 'name'));
    const images = Array.isArray(own?.images) ? { images: own.images.filter((image) => !isReplaced(image)) } : {};
    return extend(own ? { ...own, ...images } : { resources: scan(tree, path) }, settingsOf(spec, tree, path));
  });
  // An entry has no sync, but one with Flux's objects is read by Flux.
  const isOfFlux =
    kustomization.kind !== '' ||
    [...top.inputs.keys()].some((file) => sources.texts.all.get(file)?.includes('kustomize.toolkit.fluxcd.io'));
  if (isOfFlux) top.findings.splice(0, Infinity, ...withDroppedFields(top, fields));
  const built = await build(stage, top, content);
  // A path that is too wide takes in any number of files that are no manifests.
  const asOfPath = (finding: Finding): Finding =>
    finding.code === 'invalid-object' && fields.length === 0 ? linked(finding, 'scanned', path) : finding;
  content.findings.splice(0, Infinity, ...forOlderKustomize(content.findings, top, flux).map(asOfPath));
  // Without a sync, it is not known that Flux is the engine.
  for (const { type, what, origin } of kustomization.kind === '' ? [] : libertiesIn(top)) {
    const fix = type === 'chart' ? 'Install the chart with a HelmRelease.' : 'Commit what it makes instead.';
    if (type !== 'outside')
      content.findings.push(error('unsupported', { origin }, `Flux's kustomize refuses ${what}.`, fix));
  }
  // A Kustomization may hold the very variables that it reads, unless it applies them to another cluster.
  for (const { document } of (at(spec, 'kubeConfig') ? [] : built).filter((object) =>
    ['ConfigMap', 'Secret'].includes(textAt(object.document, 'kind') ?? ''),
  )) {
    for (const { manifest } of collecting([], () => toObjects(document, { path: '' })) ?? [])
      sources.register(manifest);
  }
  const variables = variablesOf(kustomization, sources, flux.injectsVariables);
  const isStrict = variables !== undefined && isStrictFlux(flux);
  const context = { unit: metadata.name, isStrict, parse: (text: string) => parseBuilt(stage, top, text) };
  for (const object of built) {
    if (isOfFlux && isKustomizeFile(object.document)) content.findings.push(passedOver(object, content));
    else addSubstituted(content, object, variables, context);
  }
  for (const { manifest } of content.objects)
    if (manifest.kind === 'GitOpsSet')
      content.skip(`what ${describeObject(manifest)} makes`, 'check does not follow that kind');
  if (variables) refuseInvalidNames(variables, kustomization, content, sources);
  refuseTwins(content, metadata.name);
  content.findings.push(...renamedNamespaces(kustomization, content, sources));
  return variables !== undefined;
}
