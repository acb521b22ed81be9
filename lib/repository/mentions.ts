import { posix } from 'node:path';
import { sourcePath } from '../io/source/sources';
import { kustomizationIn } from '../io/source/stage';
import { Texts } from '../io/source/texts';
import { resolvePath } from '../io/source/tree';
import { groupBy, reachable } from '../model/collections';
import { listAt, textAt, textsAt } from '../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES } from '../model/kubernetes/objects';
import { remember } from '../model/memo';
import { foldersAbove, isWithin } from '../model/text/paths';
import { isSetAside } from '../model/text/unused-paths';

// Which files of a repository name which others, going by their text.

export const isKustomizationFile = (file: string): boolean => KUSTOMIZATION_NAMES.includes(posix.basename(file));

/** With the value of a JSON patch for such a field. A FluxInstance's `sync.path` only leads back to the start. */
const PATH_FIELD = /^[^#\n]*?\b(?:path|dir)["']?: *(?:\S*(?<!\/sync)\/path\s+value: *)?["']?([^\s"',]+)/gm;

const LISTS = /^(resources|components|bases):[^]*/m;
const COMMENTED_ITEM = /(?<=^[ \t]*#[ \t#]*- +)[-\w./]+(?=[ \t\r]*(#|$))/gm;

/** A folder is often named after a namespace or an app. */
const OBJECT_NAME = /^ *(namespace|project|app|app\.kubernetes\.io\/\S+): .*/gm;
/** These name files whether a cluster gets them or not. */
const OF_A_TOOL = /(^|\/)(\.?renovate[^/]*|CODEOWNERS)$/;

export class Mentions {
  private lists?: Map<string, string[]>;
  private listers?: Map<string, [string, string][]>;
  private readonly picked = new Map<string, boolean>();

  constructor(private readonly texts: Texts) {}

  /** For each folder with a kustomization, the files and folders that it includes. */
  get included(): ReadonlyMap<string, readonly string[]> {
    const entriesOf = (file: string): [string, string[]] => {
      const [[own], folder] = [this.texts.documentsIn(file), posix.dirname(file)];
      return [
        folder,
        ['resources', 'bases', 'components']
          .flatMap((field) => textsAt(own, field))
          .map((entry) => resolvePath(folder, entry)),
      ];
    };
    return (this.lists ??= new Map([...this.texts.all.keys()].filter(isKustomizationFile).map(entriesOf)));
  }

  /** The folders whose kustomizations include a file or a folder. */
  includersOf(path: string): string[] {
    this.listers ??= groupBy(
      [...this.included].flatMap(([folder, paths]) => paths.map((one): [string, string] => [one, folder])),
      ([one]) => one,
    );
    return (this.listers.get(path) ?? []).map(([, folder]) => folder).filter((folder) => !isSetAside(`${folder}/`));
  }

  /** The kustomizations that lead to a path, and that no other includes. The path itself, if none includes it. */
  topsOf(path: string): string[] {
    return [...reachable([path], (one) => this.includersOf(one))].filter((one) => this.includersOf(one).length === 0);
  }

  /** Whether a kustomization above a file names it, be it as a patch or in a comment. */
  isInKustomization(file: string): boolean {
    const { all, repository } = this.texts;
    return ['.', ...foldersAbove(file)].some((above) =>
      all.get(kustomizationIn(repository, above) ?? '')?.includes(posix.relative(above, file)),
    );
  }

  /** Whether a kustomization chooses among the files of a folder. */
  picksFrom(folder: string): boolean {
    const { repository } = this.texts;
    const isPicked = (file: string): boolean =>
      repository.kindOf(file) === 'file' && (this.includersOf(file).length > 0 || this.isInKustomization(file));
    return (
      this.picked.get(folder) ??
      remember(
        this.picked,
        folder,
        this.included.has(folder) || repository.list(folder).some((name) => isPicked(posix.join(folder, name))),
      )
    );
  }

  /** The paths that these kustomizations have only in comments, and all that those lead to. */
  switchedOffBy(kustomizations: readonly string[]): string[] {
    const { all, repository } = this.texts;
    const named = kustomizations
      .flatMap((file) =>
        (LISTS.exec(all.get(file) ?? '')?.[0].match(COMMENTED_ITEM) ?? []).map((item) =>
          resolvePath(posix.dirname(file), item),
        ),
      )
      .filter((path) => this.included.has(path) || repository.kindOf(path) === 'file');
    return [...reachable(named, (path) => this.included.get(path) ?? this.foldersIn(path))].filter(
      (one) => one !== '.',
    );
  }

  /** The kustomization in a folder, and the files with its patches. */
  patchesIn(folder: string): string[] {
    const file = kustomizationIn(this.texts.repository, folder) ?? '';
    const [own] = this.texts.documentsIn(file);
    const names = ['patches', 'patchesJson6902', 'patchesStrategicMerge']
      .flatMap((field) => listAt(own, field))
      .flatMap((patch) => textAt(patch, 'path') ?? textAt(patch) ?? []);
    return [file, ...names.map((name) => resolvePath(folder, name))];
  }

  /** The folders that the "path" fields of a file name. A path with a glob or a template counts up to there. */
  foldersIn(file: string): string[] {
    const paths = (this.texts.all.get(file) ?? '').matchAll(PATH_FIELD);
    const folders = [...paths]
      .flatMap(([, path = '']) => path.replace(/[^/]*[*{$].*/, '') || [])
      .map((path) => sourcePath(path));
    return [...new Set(folders)].filter((folder) => this.texts.repository.kindOf(folder) === 'folder');
  }

  /** Whether a file outside a path names it, be it only in a comment. `tellingPart` is what counts of each file. */
  isNamed(path: string, tellingPart = (_file: string, text: string): string => text): boolean {
    const name = posix.basename(path);
    const tail = path.split('/').slice(-2).join('/');
    return [...this.texts.all].some(([file, text]) => {
      if (!text.includes(name) || isWithin(path, file) || OF_A_TOOL.test(file)) return false;
      const words = tellingPart(file, text)
        .replace(OBJECT_NAME, '')
        .split(/[\s"'=,:[\]()`]+/)
        .filter((word) => word.includes(name));
      return words.some(
        (word) => word.includes(tail) || isWithin(path, resolvePath(posix.dirname(file), word.replace(/^#+-?/, ''))),
      );
    });
  }
}
