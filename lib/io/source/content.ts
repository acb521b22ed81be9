import type { Assumption } from '../../model/cluster/assumptions';
import type { PlannedObject, ReleaseSpec } from '../../model/cluster/spec';
import { asBlank, blankIn } from '../../model/findings/blanks';
import type { Code } from '../../model/findings/codes';
import {
  collecting,
  error,
  type Finding,
  type Origin,
  type Unchecked,
  linked,
  withCause,
} from '../../model/findings/finding';
import { type Manifest, textAt } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { foldersAbove } from '../../model/text/paths';
import { FileOrigin } from './file-origin';
import { Remotes } from './remotes';
import { submoduleAround } from './submodules';
import type { Repository, Tree } from './tree';

/** What a source gives to a unit. */
export class Content {
  readonly objects: PlannedObject[] = [];
  readonly releases: ReleaseSpec[] = [];
  /** The objects inside those of `releases` whose charts lie in the repository. The walk follows them too. */
  readonly inCharts: PlannedObject[] = [];
  readonly unread: Unchecked[] = [];
  readonly findings: Finding[] = [];
  /** The files that it was read from. */
  readonly files = new Set<string>();
  /** The folders that its sync names. */
  readonly folders: string[] = [];
  readonly assumed: Assumption[] = [];
  /** What a kustomization would have to list to build the same. */
  readonly resources: string[] = [];
  /** Something was left out that may have changed the objects. */
  isApproximate = false;

  constructor(
    readonly repository: Repository,
    /** The engine's object for the unit. */
    readonly origin: Origin,
    /** Where the dependencies of its charts are found. */
    readonly remotes?: Remotes,
  ) {}

  originOf(file: string, document?: unknown): FileOrigin {
    const [kind, name = ''] = [textAt(document, 'kind'), textAt(document, 'metadata', 'name')];
    return new FileOrigin(this.origin.path, this.repository, file, kind === undefined ? undefined : { kind, name });
  }

  add(document: unknown, file: string): void {
    const objects = collecting(this.findings, () => toObjects(document, this.originOf(file, document))) ?? [];
    for (const object of objects) this.objects.push({ ...object, copiedFile: file });
  }

  /** For a mistake in the engine's object. */
  refuse(code: Code, manifest: Manifest, message: string, fix: string): void {
    this.findings.push(error(code, { origin: this.origin, manifest }, message, fix));
  }

  /** For a sync whose path does not exist. A folder that was moved takes the paths of many syncs with it. */
  lacksFolder(manifest: Manifest, tree: Tree, path: string, message: string, fix: string): void {
    const [gone] = [...foldersAbove(path), path].filter((one) => !tree.kindOf(one)).sort((a, b) => a.length - b.length);
    const finding = this.withOtherPaths(
      withCause(error('missing-file', { origin: this.origin, manifest }, message, fix), gone ?? path),
      path,
    );
    const blank = blankIn(path);
    this.findings.push(blank === undefined ? finding : asBlank(finding, blank));
  }

  /** The wrong paths of one file into one folder are usually left from one move, or copied from each other. */
  withOtherPaths(finding: Finding, path: string): Finding {
    return linked(finding, 'paths in', this.origin.file, path.split('/')[0]);
  }

  /** Whether a path lies in a submodule whose files are not here. That is then listed as unread. */
  skipsSubmodule(tree: Tree, path: string): boolean {
    const absent = submoduleAround(tree, path);
    if (absent) this.unread.push(absent);
    return absent !== undefined;
  }

  skip(what: string, why: string): void {
    this.unread.push({ what, why });
  }
}
