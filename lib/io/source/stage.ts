import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import type { Code } from '../../model/findings/codes';
import {
  collecting,
  error,
  type Finding,
  KeelsonError,
  linked,
  type Origin,
  originAt,
  type Unchecked,
  withCause,
} from '../../model/findings/finding';
import { NOT_FETCHED } from '../../model/git/remote-source';
import {
  isRemote,
  KUSTOMIZATION_FIELDS,
  type Liberty,
  mapPaths,
  withKnownSpelling,
} from '../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, textAt } from '../../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES } from '../../model/kubernetes/objects';
import { ENCRYPTED_PATCH } from '../../model/secrets/ciphertext';
import { shortHash } from '../../model/text/names';
import { isWithin } from '../../model/text/paths';
import { readGoYaml } from '../../model/text/yaml-go';
import { FileOrigin } from './file-origin';
import { PatchMarks } from './patch-marks';
import { submoduleAround } from './submodules';
import { type Repository, resolvePath, type Tree } from './tree';

// kustomize would fetch URLs and read any path that it is given. So it never sees a repository's own kustomization files,
// only copies that name nothing but checked files of that repository.

type Keys = readonly (string | number)[];
export type Kustomization = Record<string, unknown>;

/** The copy of one kustomization. */
export interface Staged {
  readonly directory: string;
  readonly tree: Tree;
  readonly folder: string;
  /** Its file in the repository, unless the engine makes it up. */
  readonly file?: string;
  readonly origin: Origin;
  readonly children: Staged[];
  /** The files of objects that it lists, by the path that kustomize is given. */
  readonly resourceFiles: Map<string, string>;
  /** Every file that it names, and whether that is YAML to kustomize or the data of a generator. */
  readonly inputs: Map<string, { isYaml: boolean }>;
  readonly helmCharts: unknown[];
  /** What an engine may be set up to refuse: a file outside the folder, a chart, or a plug-in. */
  readonly liberties: { readonly type: Liberty; readonly what: string; readonly origin: Origin }[];
  readonly unread: Unchecked[];
  readonly findings: Finding[];
  /** With all its transformers, which `kustomization` loses if it does not build. */
  whole: Kustomization;
  kustomization: Kustomization;
  isApproximate: boolean;
}

/** Children first. */
export function withDescendants(staged: Staged, seen = new Set<Staged>()): Set<Staged> {
  for (const child of staged.children) if (!seen.has(child)) withDescendants(child, seen);
  return seen.add(staged);
}

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => posix.join(folder, name)).find((path) => tree.kindOf(path) === 'file');
}

const isOwnPlugin = (settings: unknown): settings is Kustomization =>
  isRecord(settings) &&
  settings.apiVersion === 'builtin' &&
  !/helm|config\.k/i.test(JSON.stringify([settings.kind, at(settings, 'metadata', 'annotations')]));

/** With more than these, a folder could rewrite the settings of a plug-in after they were checked. */
const PLAIN_FIELDS = ['apiVersion', 'kind', 'resources', 'bases', 'namespace'];

const BOOTSTRAP_WRITES = /(^|\/)clusters?\/.+\/flux-system$|(^|\/)flux-system\/gotk-(sync|components)\.yaml$/;

export class Stage {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-check-')));
  /** Every file of the repository that some kustomization names. */
  readonly used = new Set<string>();
  readonly all: Staged[] = [];
  readonly patches = new PatchMarks();
  private readonly shared = new Map<string, Staged>();
  private readonly open = new Set<string>();
  private readonly uses = new Map<string, number>();

  constructor(
    readonly repository: Repository,
    /** Finds what an address among the resources stands for. */
    private readonly baseOf?: (entry: string) => { tree: Tree; path: string } | undefined,
  ) {}

  dispose(): void {
    rmSync(this.root, { recursive: true, force: true });
  }

  /** The name shows in what kustomize prints, so it must not depend on which build comes first. */
  newDirectory(purpose: string): string {
    const name = `k${shortHash(purpose)}`;
    const count = this.uses.get(name) ?? 0;
    this.uses.set(name, count + 1);
    const directory = join(this.root, `${name}-${count}`);
    mkdirSync(directory);
    return directory;
  }

  save(staged: Staged, kustomization: Kustomization): void {
    staged.kustomization = kustomization;
    // This also lets a kustomization be empty.
    const file = join(staged.directory, 'kustomization.yaml');
    writeFileSync(file, JSON.stringify({ ...kustomization, buildMetadata: ['originAnnotations'] }));
  }

  private report(staged: Staged, keys: Keys, code: Code, message: string, fix: string, doubt?: string): void {
    const { path, file, line } = staged.origin;
    const origin = { path, file, line: staged.origin.lineOf?.(keys) ?? line };
    const finding = error(code, { origin, doubt }, message, fix);
    // Many folders may lack a file of one name, which a script makes, and one folder may lack several.
    staged.findings.push(code === 'missing-file' ? linked(withCause(finding, message), 'missing in', file) : finding);
  }

  /** The path in the tree, if something of the wanted kind is there. */
  private locate(staged: Staged, entry: string, keys: Keys, wanted?: 'file' | 'folder'): string | undefined {
    const path = resolvePath(staged.folder, entry);
    const [kind, submodule] = [staged.tree.kindOf(path), submoduleAround(staged.tree, path)];
    if (submodule) {
      staged.unread.push(submodule);
      return undefined;
    }
    if (kind === 'file' && !isWithin(staged.folder, path) && staged.folder !== '.')
      staged.liberties.push({ type: 'outside', what: entry, origin: originAt(staged.origin, keys) });
    if ((kind === 'file' || kind === 'folder') && kind === (wanted ?? kind)) return path;
    const privacy = staged.tree.privacyOf?.(path);
    if (isRemote(entry)) staged.unread.push({ what: entry, why: NOT_FETCHED });
    else if (privacy) {
      const message = `The engine will not find ${entry}, because ${privacy.cause}.`;
      this.report(staged, keys, 'missing-file', message, privacy.fix);
    } else if (kind === 'outside') {
      const message = `${entry} is outside the repository.`;
      this.report(staged, keys, 'outside-folder', message, 'Move it inside, or pass --root.');
    } else {
      const [name, beside] = [posix.basename(path), staged.tree.list(posix.dirname(path))];
      const near = closest(name, ['', ...beside]);
      const fix =
        near !== name && distance(near, name) <= 3 ? `Did you mean ${near}?` : 'Add it, or take it off the list.';
      const template = beside.find((one) => one.replace(/\.(template|t(m)?pl|j2)$/, '') === name);
      const doubt = BOOTSTRAP_WRITES.test(path)
        ? '"flux bootstrap" writes it'
        : template && `a script may make it from ${template}`;
      this.report(staged, keys, 'missing-file', `There is no ${wanted ?? 'file or folder'} ${entry}.`, fix, doubt);
    }
    return undefined;
  }

  /** Syntax is for kustomize to judge. Limits are judged here, before it could spend minutes on a file. */
  private admit(staged: Staged, file: string, isYaml: boolean): string | undefined {
    this.used.add(file);
    staged.inputs.set(file, { isYaml });
    try {
      const text = this.repository.bytes(file).toString();
      if (isYaml && /(^|[\s[{,])\*\S|[[{]{50}|(- ){50}| {100}\S/.test(text))
        readGoYaml(text, { path: '', file: this.repository.display(file) });
    } catch (thrown) {
      if (!(thrown instanceof KeelsonError)) throw thrown;
      if (thrown.findings[0]?.code !== 'invalid-yaml') {
        staged.findings.push(...thrown.findings);
        return undefined;
      }
    }
    return relative(staged.directory, this.repository.absolute(file));
  }

  /** An engine may decrypt a patch before the build. Until then, not even its target is known. */
  private skipsEncrypted(staged: Staged, file: string): boolean {
    if (!/^kind: ENC\[/m.test(collecting([], () => this.repository.text(file)) ?? '')) return false;
    this.used.add(file);
    staged.unread.push({ what: `the patch ${this.repository.display(file)}`, why: ENCRYPTED_PATCH });
    return true;
  }

  private mapFiles(staged: Staged, holder: Kustomization, keys: Keys): Kustomization | undefined {
    return mapPaths(holder, keys, (entry, where) => {
      const remote = isRemote(entry) ? this.baseOf?.(entry) : undefined;
      if (remote?.tree.kindOf(remote.path) === 'file') return this.admit(staged, remote.tree.origin(remote.path), true);
      const path = this.locate(staged, entry, where, 'file');
      const mapped =
        path &&
        !(where[0] === 'patches' && this.skipsEncrypted(staged, staged.tree.origin(path))) &&
        this.admit(
          staged,
          staged.tree.origin(path),
          !where.some((key) => ['files', 'envs', 'env'].includes(String(key))),
        );
      staged.isApproximate ||= !mapped;
      return mapped === false ? undefined : mapped;
    });
  }

  private mapResource(staged: Staged, entry: unknown, keys: Keys): string | undefined {
    const wanted = keys[0] === 'components' ? 'folder' : undefined;
    const text = typeof entry === 'string' ? entry : JSON.stringify(entry);
    const remote = isRemote(text) ? this.baseOf?.(text) : undefined;
    const { tree, path } = remote ?? { tree: staged.tree, path: this.locate(staged, text, keys, wanted) };
    if (path === undefined) return undefined;
    if (tree.kindOf(path) === 'file') {
      const mapped = this.admit(staged, tree.origin(path), true);
      if (mapped !== undefined) staged.resourceFiles.set(mapped, tree.origin(path));
      return mapped;
    }
    const key = `${tree.id} ${path}`;
    if (this.open.has(key) || !kustomizationIn(tree, path)) {
      const cause = this.open.has(key) ? 'includes this kustomization in turn' : 'has no kustomization file';
      const message = `The folder ${remote ? text : path} ${cause}.`;
      this.report(staged, keys, 'missing-file', message, 'Correct that, or take it off the list.');
      return undefined;
    }
    const child = this.shared.get(key) ?? this.stage(tree, path, staged.origin);
    this.shared.set(key, child);
    staged.children.push(child);
    return relative(staged.directory, child.directory);
  }

  /** Whether a folder yields only settings of kustomize's own plug-ins, none of which names a file. */
  private isPlainSettings({ kustomization, inputs, children, isApproximate }: Staged): boolean {
    const isSet = ([field, value]: [string, unknown]): boolean =>
      !PLAIN_FIELDS.includes(field) && value !== undefined && !isDeepStrictEqual(value, []);
    const isPlain = (settings: unknown): boolean =>
      isOwnPlugin(settings) &&
      isDeepStrictEqual(
        mapPaths(settings, [], () => ''),
        settings,
      );
    const read = (file: string): unknown[] =>
      collecting([], () => readGoYaml(this.repository.text(file), { path: '' })) ?? [undefined];
    return (
      !isApproximate &&
      !Object.entries(kustomization).some(isSet) &&
      [...inputs.keys()].flatMap(read).every(isPlain) &&
      children.every((child) => this.isPlainSettings(child))
    );
  }

  /** kustomize builds such a folder, and takes the result for the settings of plug-ins. */
  private mapPluginFolder(staged: Staged, entry: string, keys: Keys): string[] {
    const mapped = this.mapResource(staged, entry, keys);
    const child = staged.children.at(-1);
    if (mapped !== undefined && child && this.isPlainSettings(child)) return [mapped];
    if (mapped !== undefined)
      staged.unread.push({
        what: `the plug-ins in ${entry} of ${staged.origin.file ?? ''}`,
        why: 'check runs no plug-in',
      });
    staged.isApproximate = true;
    return [];
  }

  /** Keeps the settings of kustomize's own plug-ins, as inline text. Any other is a program, and is not run. */
  private mapPlugin(staged: Staged, entry: unknown, keys: Keys): string[] {
    const text = String(entry);
    const path = /\n|^\{/.test(text) ? undefined : this.locate(staged, text, keys);
    if (path !== undefined && staged.tree.kindOf(path) === 'folder') return this.mapPluginFolder(staged, text, keys);
    const file = path === undefined ? undefined : staged.tree.origin(path);
    if (file !== undefined) this.used.add(file);
    const read = (): unknown[] => readGoYaml(file === undefined ? text : this.repository.text(file), staged.origin);
    return (collecting(staged.findings, read) ?? []).flatMap((settings) => {
      const mapped = isOwnPlugin(settings) ? this.mapFiles(staged, settings, keys) : undefined;
      if (mapped) return `${JSON.stringify(mapped)}\n`;
      for (const listed of listAt(settings, 'files'))
        this.used.add(staged.tree.origin(resolvePath(staged.folder, String(listed))));
      const what = `plug-in ${textAt(settings, 'kind') ?? text}`;
      staged.unread.push({ what: `${what} in ${staged.origin.file ?? ''}`, why: 'check runs no plug-in' });
      if (at(settings, 'apiVersion') !== 'builtin')
        staged.liberties.push({ type: 'plugin', what, origin: originAt(staged.origin, keys) });
      staged.isApproximate ||= keys[0] !== 'generators';
      return [];
    });
  }

  /** The copy that is built is never empty, so kustomize cannot tell. */
  refuseIfEmpty(staged: Staged, own: Kustomization | undefined): void {
    const isSet = ([field, value]: [string, unknown]): boolean =>
      value != null && !['apiVersion', 'kind'].includes(field);
    if (!own || staged.findings.length > 0 || Object.entries(own).some(isSet)) return;
    const message = 'This kustomization is empty, which fails the whole build.';
    this.report(staged, [], 'build-failed', message, 'Write "resources: []".');
  }

  /** `change` does to the folder's kustomization, if it has one, what the engine would. */
  stage(tree: Tree, folder: string, from: Origin, change?: (own: Kustomization | undefined) => Kustomization): Staged {
    const path = kustomizationIn(tree, folder);
    const file = path && tree.origin(path);
    const origin = file ? new FileOrigin('', this.repository, file) : from;
    const lists = { children: [], helmCharts: [], liberties: [], unread: [], findings: [] };
    const staged: Staged = {
      directory: this.newDirectory(`${tree.id} ${folder}`),
      tree,
      folder,
      file,
      origin,
      ...lists,
      resourceFiles: new Map(),
      inputs: new Map(),
      whole: {},
      kustomization: {},
      isApproximate: false,
    };
    const [read] =
      (file &&
        collecting(staged.findings, () => readGoYaml(this.repository.text(file), { path: '', file: origin.file }))) ||
      [];
    const own = file ? withKnownSpelling(isRecord(read) ? read : {}, KUSTOMIZATION_FIELDS) : undefined;
    if (!change) this.refuseIfEmpty(staged, own);
    const { helmCharts, helmGlobals, helmChartInflationGenerator, validators, ...given } = change?.(own) ?? own ?? {};
    const chartHome = textAt(helmGlobals, 'chartHome') ?? 'charts';
    for (const chart of [helmCharts ?? [], helmChartInflationGenerator ?? []].flat().filter(isRecord)) {
      staged.helmCharts.push({ ...chart, chartHome });
      staged.liberties.push({ type: 'chart', what: 'helmCharts', origin: originAt(origin, ['helmCharts']) });
    }
    if (file) this.used.add(file);

    const key = `${tree.id} ${folder}`;
    this.open.add(key);
    const result =
      this.mapFiles(
        staged,
        Object.fromEntries(Object.entries(given).filter(([field]) => KUSTOMIZATION_FIELDS.includes(field))),
        [],
      ) ?? {};
    for (const field of Object.keys(given).filter((name) => !KUSTOMIZATION_FIELDS.includes(name))) {
      const message = `A kustomization has no field "${field}".`;
      const near = closest(field, KUSTOMIZATION_FIELDS);
      this.report(
        staged,
        [field],
        'unknown-field',
        message,
        distance(field, near) <= 3 ? `Did you mean "${near}"?` : 'Take it out.',
      );
    }
    const mapList = (field: string, map: (entry: unknown, keys: Keys) => string | string[] | undefined): void => {
      const entries = result[field] ?? [];
      if (!Array.isArray(entries))
        this.report(staged, [field], 'invalid-field', `"${field}" must be a list.`, 'Start each entry with "- ".');
      result[field] = listAt(result, field).flatMap((entry, index) =>
        entry === null ? [] : (map(entry, [field, index]) ?? []),
      );
    };
    for (const field of ['resources', 'bases', 'components'])
      mapList(field, (entry, keys) => this.mapResource(staged, entry, keys));
    for (const field of ['generators', 'transformers'])
      mapList(field, (entry, keys) => this.mapPlugin(staged, entry, keys));
    this.open.delete(key);
    staged.whole = result;
    this.patches.noteImages(staged, own, from);
    this.save(staged, this.patches.withMarks(staged, result, listAt(own, 'patches').length, from));
    this.all.push(staged);
    return staged;
  }
}
