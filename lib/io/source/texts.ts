import { statSync } from 'node:fs';
import { collecting } from '../../model/findings/finding';
import type { Manifest } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { remember } from '../../model/memo';
import { isGuide, isSetAside } from '../../model/text/unused-paths';
import { readGoYaml } from '../../model/text/yaml-go';
import { filesBelow, Repository } from './tree';

// All the text in a repository, for the questions that no walk from an entry can answer.

const TEXT_FILE =
  /\.(ya?ml|json|tf|tfvars|hcl|(ba|z|fi)?sh|nu|ps1|py|mk|just|nix|toml|j2|(go)?t(m)?pl|templ|tftpl)$|(^|\/)[^./]+$/;
const LARGE_FILE = 2 * 2 ** 20;
const MAX_FOLDERS = 20_000;

const OBJECT_IN_JSON = [/^ {1,4}"apiVersion": "(v1|[-.\w]+\/v\d\w*)"/m, /^ {1,4}"metadata":/m];

/** Going by its text alone, which is quick and also works for a template. */
export function holdsObjects(file: string, text: string): boolean {
  if (file.endsWith('.json')) return /^\s*\{/.test(text) && OBJECT_IN_JSON.every((field) => field.test(text));
  return (
    /\.ya?ml$/.test(file) &&
    /^(\{\s*)?["']?apiVersion["']?: *["']?(v1\b|[-.\w]+\/v\d)(?<!(config\.k8s\.io|talos\.dev|backstage\.io|kind\.x-k8s\.io|skaffold)\/v\d)/m.test(
      text,
    ) &&
    /\bmetadata["']?:/.test(text)
  );
}

/** A chart's value, or a variable in the object's own name. */
const TEMPLATED = /: \{\{-? *\.Values\b|^metadata:\n(?: .*\n)*? {2}name: (.*\{\{|["']?<[A-Z][-\w]*>)/m;

/** A template outside a chart is a form that somebody fills in. */
export function isForm(file: string, texts: Texts): boolean {
  const text = texts.all.get(file) ?? '';
  const isNamedSo = /template|tmpl/i.test(file) && text.includes('{{');
  return TEMPLATED.test(text) || ((isNamedSo || /^ *\{[{%]/m.test(text)) && texts.documentsIn(file).length === 0);
}

/** Such as `templates/k8s/apps/shop.yaml.j2`, from which a tool makes the committed `k8s/apps/shop.yaml`. */
export function isTemplateOfCommitted(file: string, { repository }: Texts): boolean {
  const [, folder] = /(?:^|\/)templates\/(?:config\/)?([^/]+\/.+)\/[^/]+\.j2$/.exec(file) ?? [];
  return folder !== undefined && repository.kindOf(folder.split('/').slice(0, 2).join('/')) === 'folder';
}

interface FoundObject {
  readonly file: string;
  readonly manifest: Manifest;
}

export class Texts {
  private texts?: Map<string, string>;
  private readonly folderList: string[] = [];
  private readonly found = new Map<RegExp, readonly string[]>();

  private readonly parsed = new Map<RegExp, readonly FoundObject[]>();

  constructor(readonly repository: Repository) {}

  /** By path. */
  get all(): ReadonlyMap<string, string> {
    const { repository, folderList } = this;
    const enters = (folder: string): boolean =>
      !/(^|\/)\.(keelson|terraform|venv)$/.test(folder) && folderList.push(folder) <= MAX_FOLDERS;
    const read = (file: string): [string, string][] =>
      (TEXT_FILE.test(file) || isGuide(file)) && statSync(repository.absolute(file)).size < LARGE_FILE
        ? [[file, collecting([], () => repository.text(file)) ?? '']]
        : [];
    return (this.texts ??= new Map(filesBelow(repository, '.', enters).flatMap(read)));
  }

  get folders(): readonly string[] {
    return this.all.size > 0 ? this.folderList : [];
  }

  /** The files whose text matches. */
  find(pattern: RegExp): readonly string[] {
    return (
      this.found.get(pattern) ??
      remember(
        this.found,
        pattern,
        [...this.all].flatMap(([file, text]) => (pattern.test(text) ? file : [])),
      )
    );
  }

  /** None if the file does not parse. */
  documentsIn(file: string): unknown[] {
    return collecting([], () => readGoYaml(this.all.get(file) ?? '', { path: '' })) ?? [];
  }

  objectsIn(file: string): Manifest[] {
    return this.documentsIn(file)
      .flatMap((document) => collecting([], () => toObjects(document, { path: '' })) ?? [])
      .map(({ manifest }) => manifest);
  }

  /** The objects in the YAML files that match, wherever they are. */
  objects(pattern: RegExp): readonly FoundObject[] {
    const read = (file: string): FoundObject[] => this.objectsIn(file).map((manifest) => ({ file, manifest }));
    const isWanted = (file: string): boolean => /\.ya?ml$/.test(file) && !isSetAside(file);
    return (
      this.parsed.get(pattern) ?? remember(this.parsed, pattern, this.find(pattern).filter(isWanted).flatMap(read))
    );
  }
}
