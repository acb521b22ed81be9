import type { PlannedObject, ReleaseSpec } from '../../model/cluster/spec';
import { collecting, type Finding, type Origin, type Unchecked } from '../../model/findings/finding';
import { textAt } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { FileOrigin } from './file-origin';
import type { Repository } from './tree';

/** What a source gives to a unit. */
export class Content {
  readonly objects: PlannedObject[] = [];
  readonly releases: ReleaseSpec[] = [];
  /** The objects inside those of `releases` whose charts lie in the repository. The walk follows them too. */
  readonly inCharts: PlannedObject[] = [];
  readonly unread: Unchecked[] = [];
  readonly findings: Finding[] = [];
  /** Something was left out that may have changed the objects. */
  isApproximate = false;

  constructor(
    readonly repository: Repository,
    /** The engine's object for the unit. */
    readonly origin: Origin,
  ) {}

  originOf(file: string, document?: unknown): FileOrigin {
    const [kind, name = ''] = [textAt(document, 'kind'), textAt(document, 'metadata', 'name')];
    return new FileOrigin(this.origin.path, this.repository, file, kind === undefined ? undefined : { kind, name });
  }

  add(document: unknown, file: string): void {
    const objects = collecting(this.findings, () => toObjects(document, this.originOf(file, document))) ?? [];
    for (const object of objects) this.objects.push({ ...object, copiedFile: file });
  }

  skip(what: string, why: string): void {
    this.unread.push({ what, why });
  }
}
