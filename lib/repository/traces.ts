import { posix } from 'node:path';
import { kustomizationIn } from '../io/source/stage';
import { holdsObjects, isTemplateOfCommitted, Texts } from '../io/source/texts';
import type { Trace } from '../model/cluster/stages';
import { collecting } from '../model/findings/finding';
import type { Ref } from '../model/kubernetes/ref';
import { wordPattern } from '../model/text/names';
import { foldersAbove } from '../model/text/paths';
import { isGuide, isNamedAsForm, isNeverRun, isSetAside } from '../model/text/unused-paths';
import { fileWithAddOn, namesOfAddOn } from './add-ons';
import { definitionIn } from './definitions';
import {
  APPLIES,
  comesWithK3s,
  createsNamespace,
  installedByHand,
  mayCreate,
  ONLY_CRDS,
  tellsOfMaker,
  tellsOfSecret,
  withCommandsOnOneLine,
  withoutYamlComments,
} from './instructions';
import { isKustomizationFile } from './mentions';
import type { OpenRepository } from './open';
import { INSTALLERS, ONLY_LOOKING } from './outside-git';
import { guideThatRequires } from './prerequisites';
import { applierOfAbsentSecret, unnamedMakerOf } from './unnamed-makers';

// What the rest of a repository says about an object that a cluster needs and lacks.

/** For a folder that no sync applies. The sync, wherever it is, may give its objects a namespace. */
export function unplacedTwinOf(ref: Ref, applied: ReadonlySet<string>, { texts }: OpenRepository): Trace | undefined {
  const isUnplaced = (file: string): boolean => {
    const twin = definitionIn(ref, file, texts);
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

/** A kustomization for the bootstrap that includes the file, and that the cluster's entry does not lead to. */
export function bootstrapWith(
  file: string,
  applied: ReadonlySet<string>,
  { repository, mentions }: OpenRepository,
): Trace | undefined {
  const isForBootstrap = (top: string): boolean =>
    posix.basename(top) === 'bootstrap' && !isNeverRun(top) && !applied.has(kustomizationIn(repository, top) ?? '');
  const top = mentions.topsOf(file).find(isForBootstrap);
  return top === undefined
    ? undefined
    : { why: `${repository.display(top)} includes it, and may be applied by hand`, basis: 'file' };
}

/** What the files that have the name of an object say about it. */
class Search {
  /** Those that the cluster does not get. */
  private readonly files: readonly string[];
  /** Those of them that define the object. */
  private readonly holders: readonly string[];

  constructor(
    private readonly ref: Ref,
    private readonly name: string,
    private readonly applied: ReadonlySet<string>,
    private readonly opened: OpenRepository,
  ) {
    const [{ texts }, word] = [opened, new RegExp(wordPattern(name))];
    this.files = [...texts.all].flatMap(([file, text]) =>
      text.includes(name) &&
      !applied.has(file) &&
      !isNeverRun(file) &&
      !isTemplateOfCommitted(file, texts) &&
      word.test(text.replace(/https?:\/\/\S+/g, ''))
        ? file
        : [],
    );
    this.holders = this.files.filter((file) => definitionIn(ref, file, texts));
  }

  private textOf(file: string): string {
    return this.opened.texts.all.get(file) ?? '';
  }

  private display(file: string): string {
    return this.opened.repository.display(file);
  }

  private tellsToCreate(file: string): boolean {
    const text = this.textOf(file);
    return (
      !this.holders.includes(file) &&
      !holdsObjects(file, text) &&
      !isKustomizationFile(file) &&
      !file.endsWith('.json') &&
      text.replace(ONLY_LOOKING, '').includes(this.name) &&
      mayCreate(this.ref, file, withoutYamlComments(file, text))
    );
  }

  /** Helmfile creates the namespace of each release. */
  private isHelmfileFor(file: string): boolean {
    return (
      this.ref.kind === 'Namespace' &&
      /helmfile.*\.ya?ml/.test(file) &&
      !ONLY_CRDS.test(file) &&
      this.textOf(file)
        .match(/(?<=^[ -]*namespace: *["']?)[-a-z\d]+/gm)
        ?.includes(this.name) === true &&
      !/createNamespace: *false/.test(this.textOf(file))
    );
  }

  /** It lies among what a unit applies, and nothing tells anybody to apply it. A plain Secret is a form to fill in. */
  private isPassedOver(file: string): boolean {
    const { texts, mentions } = this.opened;
    // A project beside the roots is applied with them.
    const around = foldersAbove(file).slice(-2, this.ref.kind === 'AppProject' ? -1 : undefined);
    return (
      [...this.applied].some((one) => around.includes(posix.dirname(one))) &&
      definitionIn(this.ref, file, texts)?.kind !== 'Secret' &&
      !isNamedAsForm(file) &&
      !INSTALLERS.test(file) &&
      !/manual|(^|\/)projects\/[^/]+$/i.test(file) &&
      !mentions.isNamed(file)
    );
  }

  private mayBeAppliedByHand(file: string): boolean {
    const { mentions, repository } = this.opened;
    // A folder with the sync that applies it is a second root, which somebody applies once.
    const appliesItself = (folder: string): boolean =>
      mentions.included.has(folder) &&
      repository
        .list(folder)
        .some((own) => !isKustomizationFile(own) && mentions.foldersIn(posix.join(folder, own)).includes(folder));
    return mentions
      .topsOf(file)
      .some((top) => (top === file && !this.isPassedOver(file)) || INSTALLERS.test(`${top}/`) || appliesItself(top));
  }

  leftOut(): Trace | undefined {
    const { texts, repository } = this.opened;
    const file = this.holders.find(
      (one) =>
        this.applied.has(kustomizationIn(repository, posix.dirname(one)) ?? '') &&
        !/example|sample|template|tmpl/i.test(one),
    );
    if (file === undefined) return undefined;
    const { kind, sops } = definitionIn(this.ref, file, texts) ?? { kind: '', sops: undefined };
    // A plain Secret that a script creates too is only the form of the real one.
    if (kind === 'Secret' && sops === undefined && this.files.some((one) => this.tellsToCreate(one))) return undefined;
    return {
      hint: `${this.display(file)} has it, but the kustomization beside that file does not list it.`,
      leftOutFile: file,
    };
  }

  byHand(isOfOtherCluster: (file: string) => boolean): Trace | undefined {
    const [{ ref, name, files, holders }, { texts }] = [this, this.opened];
    const file =
      files.find((one) =>
        holders.includes(one) ? !isOfOtherCluster(one) && this.mayBeAppliedByHand(one) : this.tellsToCreate(one),
      ) ??
      files.find((one) => this.isHelmfileFor(one)) ??
      unnamedMakerOf(ref, this.applied, texts);
    if (file === undefined) return undefined;
    return {
      why: `${this.display(file)} ${holders.includes(file) ? 'has it, and may be applied by hand' : 'seems to create it'}`,
      manifest: definitionIn(ref, file, texts),
      basis: ref.kind === 'Namespace' && !createsNamespace(name, this.textOf(file)) ? 'mention' : undefined,
    };
  }

  unused(): Trace | undefined {
    const file = this.holders.find((one) => !isSetAside(one));
    if (file === undefined) return undefined;
    return (
      applierOf(file, this.applied, this.opened) ?? {
        hint: `${this.display(file)} has it, but no unit of this cluster applies that file.`,
        unusedFolder: posix.dirname(file),
      }
    );
  }

  mentioned(): Trace | undefined {
    const [{ ref, name }, { texts }] = [this, this.opened];
    const tells = ([file, text]: [string, string]): boolean =>
      text.includes(name) &&
      !isNeverRun(file) &&
      (ref.kind === 'Secret' ? tellsOfSecret : tellsOfMaker)(ref, file, text);
    const note = [...texts.all].find(tells)?.[0];
    if (note !== undefined)
      return { why: `${this.display(note)} mentions it, so it may be made by hand`, basis: 'mention' };
    const { repository } = this.opened;
    const ignored = ref.kind === 'Secret' ? collecting([], () => repository.text('.gitignore')) : undefined;
    if (ignored?.split(/\s+/).some((line) => posix.basename(line).replace(/\.ya?ml$/, '.yaml') === `${name}.yaml`))
      return { why: '.gitignore keeps a file of that name out of Git', basis: 'mention' };
    const script = ref.kind === 'Secret' ? applierOfAbsentSecret(ref, texts) : undefined;
    return script === undefined
      ? undefined
      : { why: `${this.display(script)} applies a file that is not in Git, and that may have it`, basis: 'mention' };
  }
}

/** `applied` are the files that the cluster's entry leads to. The surest trace counts. */
export function traceOf(
  ref: Ref,
  applied: ReadonlySet<string>,
  opened: OpenRepository,
  isOfOtherCluster: (file: string) => boolean,
): Trace | undefined {
  const [{ name }, { texts, repository }] = [ref, opened];
  if (name === undefined && comesWithK3s(ref, texts)) return { why: 'it may come with k3s', basis: 'default' };
  const installer = name === undefined || ref.kind === 'StorageClass' ? installedByHand(ref, texts) : undefined;
  if (installer !== undefined)
    return {
      why: `${repository.display(installer)} seems to install it`,
      basis: isForSetUp(installer, texts) ? undefined : 'mention',
    };
  const search = name === undefined ? undefined : new Search(ref, name, applied, opened);
  const trace = search?.leftOut() ?? search?.byHand(isOfOtherCluster) ?? search?.unused() ?? search?.mentioned();
  if (trace) return trace;
  const guide = guideThatRequires(ref, namesOfAddOn(ref), texts);
  if (guide !== undefined) return { why: `${repository.display(guide)} has it as a prerequisite`, basis: 'mention' };
  const file = fileWithAddOn(ref, applied, texts);
  return file === undefined
    ? undefined
    : { why: `going by ${repository.display(file)}, its add-on is installed outside Git`, basis: 'mention' };
}
