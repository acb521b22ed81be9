import { posix } from 'node:path';
import { kustomizationIn } from '../io/source/stage';
import { holdsObjects, isTemplateOfCommitted, Texts } from '../io/source/texts';
import type { Trace } from '../model/cluster/stages';
import { collecting } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import { toObjects } from '../model/kubernetes/objects';
import type { Ref } from '../model/kubernetes/ref';
import { wordPattern } from '../model/text/names';
import { foldersAbove } from '../model/text/paths';
import { isGuide, isNamedAsForm, isNeverRun, isSetAside } from '../model/text/unused-paths';
import { objectProvides } from '../pipeline/order/provides';
import { fileWithAddOn } from './add-ons';
import {
  APPLIES,
  comesWithK3s,
  createsNamespace,
  hasReleaseFor,
  installedByHand,
  mayCreate,
  ONLY_CRDS,
  tellsOfSecret,
  withCommandsOnOneLine,
  withoutYamlComments,
} from './instructions';
import { isKustomizationFile } from './mentions';
import type { OpenRepository } from './open';
import { INSTALLERS } from './outside-git';

// What the rest of a repository says about an object that a cluster needs and lacks.

const NAMESPACES_OF_TERRAFORM = /"kubernetes_namespace\w*"[^}]*?\bname *= *([a-z]|"[^"]*\$\{)/;
/** A script that creates a namespace for each folder. */
const NAMESPACES_OF_FOLDERS = /\b(\w+)="?\$\(basename [^]{0,600}?\bcreate (namespace|ns) "?\$\{?\1\b/;

function definitionIn({ kind, name, namespace }: Ref, file: string, texts: Texts): Manifest | undefined {
  const objects = texts
    .documentsIn(file)
    .flatMap((document) => collecting([], () => toObjects(document, { path: '' })) ?? []);
  const isIt = (ref: Ref): boolean =>
    ref.kind === kind && ref.name === name && (!ref.namespace || !namespace || ref.namespace === namespace);
  // A volume stands in for its class only where it is applied.
  return objects.find(
    ({ manifest }) => (kind !== 'StorageClass' || manifest.kind === kind) && objectProvides(manifest).some(isIt),
  )?.manifest;
}

/** For a folder that no sync applies. The sync, wherever it is, may give its objects a namespace. */
export function unplacedTwinOf(ref: Ref, applied: ReadonlySet<string>, { texts }: OpenRepository): Trace | undefined {
  const isUnplaced = (file: string): boolean => {
    const twin = /\.ya?ml$/.test(file) ? definitionIn(ref, file, texts) : undefined;
    return twin !== undefined && twin.metadata.namespace === undefined;
  };
  return [...applied].some(isUnplaced) ? { why: 'whatever applies the entry may put it in that namespace' } : undefined;
}

/** Other guides tell how to test or repair a cluster that runs. */
const isForSetUp = (file: string, texts: Texts): boolean =>
  !(isGuide(file) || file.startsWith('docs/')) ||
  /^guide|^([^/]+\/)?readme|bootstrap|install|set-?up|started/i.test(file) ||
  /^#+ (\w+ )?bootstrap/im.test(texts.all.get(file) ?? '');

/** A script or a guide that applies objects, and names the file or its folder. */
export function applierOf(
  file: string,
  applied: ReadonlySet<string>,
  { texts, repository }: OpenRepository,
): Trace | undefined {
  // A name such as "secret.yaml" says little without its folder.
  const isNamed = (word: string): boolean => {
    const tail = `/${word.replace(/^(\.{0,2}\/)+|\/$/g, '')}`;
    return /.\/.|-/.test(tail) && [file, posix.dirname(file)].some((path) => `/${path}`.endsWith(tail));
  };
  const namesIt = (one: string): boolean => {
    const text = withCommandsOnOneLine(texts.all.get(one) ?? '');
    // A script may keep its paths in variables. In a guide, most paths are prose.
    const telling = isGuide(one)
      ? text
          .split('\n')
          .filter((line) => APPLIES.test(line))
          .join('\n')
      : text;
    return telling.match(/(?<![-\w.])[-\w.]*\/[-\w./]+/g)?.some(isNamed) === true;
  };
  const found = texts
    .find(APPLIES)
    .find((one) => !applied.has(one) && !isNeverRun(one) && isForSetUp(one, texts) && namesIt(one));
  return found === undefined ? undefined : { why: `${repository.display(found)} may apply it by hand`, basis: 'file' };
}

function traceOfObject(
  ref: Ref,
  applied: ReadonlySet<string>,
  { texts, mentions, repository }: OpenRepository,
  isOfOtherCluster: (file: string) => boolean,
): Trace | undefined {
  const { name } = ref;
  if (name === undefined && comesWithK3s(ref, texts)) return { why: 'it may come with k3s', basis: 'default' };
  const byGuide = name === undefined || ref.kind === 'StorageClass' ? installedByHand(ref, texts) : undefined;
  if (byGuide !== undefined)
    return {
      why: `${repository.display(byGuide)} seems to install it`,
      basis: isForSetUp(byGuide, texts) ? undefined : 'mention',
    };
  if (name === undefined) return undefined;
  const word = new RegExp(wordPattern(name));
  const files = [...texts.all].flatMap(([file, text]) =>
    !applied.has(file) &&
    !isNeverRun(file) &&
    !isTemplateOfCommitted(file, texts) &&
    text.includes(name) &&
    word.test(text.replace(/https?:\/\/\S+/g, ''))
      ? file
      : [],
  );
  const holders = files.filter((file) => /\.ya?ml$/.test(file) && definitionIn(ref, file, texts));
  const isLeftOut = (file: string): boolean =>
    applied.has(kustomizationIn(repository, posix.dirname(file)) ?? '') && !/example|sample|template|tmpl/i.test(file);
  const leftOut = holders.find(isLeftOut);
  // A plain Secret that a script creates too is only the form of the real one.
  const isFormOfSecret = (file: string): boolean => {
    const form = definitionIn(ref, file, texts);
    return (
      form?.kind === 'Secret' &&
      form.sops === undefined &&
      files.some((one) => !holders.includes(one) && isCreatedBy(one))
    );
  };
  const isCreatedBy = (file: string): boolean =>
    !holdsObjects(file, texts.all.get(file) ?? '') &&
    !isKustomizationFile(file) &&
    !file.endsWith('.json') &&
    mayCreate(ref, file, withoutYamlComments(file, texts.all.get(file) ?? ''));
  if (leftOut !== undefined && !isFormOfSecret(leftOut))
    return {
      hint: `${repository.display(leftOut)} has it, but the kustomization beside that file does not list it.`,
      leftOutFile: leftOut,
    };
  // A folder with the sync that applies it is a second root, which somebody applies once.
  const appliesItself = (folder: string): boolean =>
    mentions.included.has(folder) &&
    repository
      .list(folder)
      .some((own) => !isKustomizationFile(own) && mentions.foldersIn(posix.join(folder, own)).includes(folder));
  // It lies among what a unit applies, and nothing tells anybody to apply it. A plain Secret is a form to fill in.
  const isPassedOver = (file: string): boolean => {
    // A project beside the roots is applied with them.
    const around = foldersAbove(file).slice(-2, ref.kind === 'AppProject' ? -1 : undefined);
    return (
      [...applied].some((one) => around.includes(posix.dirname(one))) &&
      definitionIn(ref, file, texts)?.kind !== 'Secret' &&
      !isNamedAsForm(file) &&
      !INSTALLERS.test(file) &&
      !/manual/i.test(file) &&
      !mentions.isNamed(file)
    );
  };
  const isByHand = (file: string): boolean =>
    holders.includes(file)
      ? !isOfOtherCluster(file) &&
        mentions
          .topsOf(file)
          .some((top) => (top === file && !isPassedOver(file)) || INSTALLERS.test(`${top}/`) || appliesItself(top))
      : isCreatedBy(file);
  const makesAnyNamespace = (): string | undefined =>
    ref.kind === 'Namespace'
      ? (texts.find(NAMESPACES_OF_TERRAFORM)[0] ??
        texts.find(NAMESPACES_OF_FOLDERS).find(() => texts.folders.some((one) => posix.basename(one) === name)))
      : undefined;
  // Helmfile creates the namespace of each release.
  const isByHelmfile = (file: string): boolean =>
    ref.kind === 'Namespace' &&
    /helmfile.*\.ya?ml/.test(file) &&
    !ONLY_CRDS.test(file) &&
    texts.all
      .get(file)
      ?.match(/(?<=^[ -]*namespace: *["']?)[-a-z\d]+/gm)
      ?.includes(name) === true &&
    !/createNamespace: *false/.test(texts.all.get(file) ?? '');
  // Projects are applied before the root, also from a chart that makes up their names.
  const makesAnyProject = (): string | undefined =>
    ref.kind === 'AppProject'
      ? texts
          .find(/^kind: *AppProject\b[^]{0,80}?\bname:.*\{\{/m)
          .find((file) => !applied.has(file) && !isSetAside(file))
      : undefined;
  const installsRelease = (): string | undefined =>
    ref.kind === 'Service'
      ? [...texts.all].find(
          ([file, text]) =>
            INSTALLERS.test(file) && !ONLY_CRDS.test(file) && !applied.has(file) && hasReleaseFor(ref, text),
        )?.[0]
      : undefined;
  const byHand =
    files.find(isByHand) ?? files.find(isByHelmfile) ?? makesAnyNamespace() ?? makesAnyProject() ?? installsRelease();
  if (byHand !== undefined)
    return {
      why: `${repository.display(byHand)} seems to create it`,
      manifest: definitionIn(ref, byHand, texts),
      basis: ref.kind === 'Namespace' && !createsNamespace(name, texts.all.get(byHand) ?? '') ? 'mention' : undefined,
    };
  const [unused] = holders.filter((file) => !isSetAside(file));
  if (unused !== undefined)
    return {
      hint: `${repository.display(unused)} has it, but no unit of this cluster applies that file.`,
      unusedFolder: posix.dirname(unused),
    };
  const tells = ([file, text]: [string, string]): boolean =>
    text.includes(name) && !isNeverRun(file) && tellsOfSecret(ref, file, text);
  const note = ref.kind === 'Secret' ? [...texts.all].find(tells)?.[0] : undefined;
  return note === undefined
    ? undefined
    : { why: `${repository.display(note)} mentions it, so it may be made by hand`, basis: 'mention' };
}

/** `applied` are the files that the cluster's entry leads to. */
export function traceOf(
  ref: Ref,
  applied: ReadonlySet<string>,
  opened: OpenRepository,
  isOfOtherCluster: (file: string) => boolean,
): Trace | undefined {
  const trace = traceOfObject(ref, applied, opened, isOfOtherCluster);
  const file = trace ? undefined : fileWithAddOn(ref, applied, opened.texts);
  return file === undefined
    ? trace
    : { why: `going by ${opened.repository.display(file)}, its add-on is installed outside Git`, basis: 'mention' };
}
