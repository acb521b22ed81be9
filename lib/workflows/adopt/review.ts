import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Course } from '../../engines/handover';
import type { EngineImporter } from '../../engines/importer';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import { isMask } from '../../model/charts/render';
import { error, type Finding } from '../../model/findings/finding';
import { type Manifest, omit } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, type Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { objectsOfRelease } from '../../repository/charts';
import type { Owner, Target } from './target';

// Asks the cluster what each owner has applied, and sets that against what the new tree gives the same owner.

export interface AdoptionReview {
  /** What would be deleted or replaced. */
  readonly dangers: Finding[];
  /** Where that cannot be told. */
  readonly doubts: Finding[];
  /** Live objects that would change, or that no owner would keep up to date. */
  readonly remarks: string[];
  objects: number;
}

const PARALLEL_REQUESTS = 8;
/** How the API server says that only a new object can have this. */
const FIXED =
  /immutable|may not change|may not be changed|cannot change|updates to .* are forbidden|pod updates may not|can not be less than/i;
export const FORCE = 'If you have made sure by other means, add --force.';

export const unsafe = (path: string, message: string, fix: string): Finding =>
  error('unsafe-adoption', { origin: { path } }, message, fix);

class Reviewer {
  readonly review: AdoptionReview = { dangers: [], doubts: [], remarks: [], objects: 0 };
  private readonly contents: ReadonlyMap<Owner, readonly Manifest[]>;

  constructor(
    private readonly cluster: string,
    { owners, store }: Target,
    private readonly course: Course,
    private readonly objects: LiveObjects,
    private readonly importer: EngineImporter,
  ) {
    const contentOf = ({ unit }: Owner): Manifest[] => [
      ...unit.objects.map(({ manifest }) => manifest),
      ...unit.releases.flatMap((release) => (release.installation ? [] : (objectsOfRelease(release, store) ?? []))),
    ];
    this.contents = new Map(owners.map((owner) => [owner, contentOf(owner)]));
  }

  private pathOf({ name, unit }: Owner): string {
    return `${this.cluster}/${name ?? unit.name}`;
  }

  /** An engine may list a namespace for a kind that has none, and a chart may leave one out. */
  private find({ unit }: Owner, content: readonly Manifest[], ref: Ref, isNamespaced: boolean): Manifest | undefined {
    const keyOf = (one: Ref): string =>
      refKey({ ...one, namespace: isNamespaced ? (one.namespace ?? unit.defaultNamespace) : '' });
    return content.find((one) => one.metadata.name === ref.name && keyOf(refOf(one)) === keyOf(ref));
  }

  private async reviewMissing(owner: Owner, ref: Ref, isNamespaced: boolean, prunes: boolean): Promise<void> {
    const { unit, sync } = owner;
    const [live, what, who] = [
      owner.isRemote ? undefined : await this.objects.get(ref),
      describeRef(ref),
      describeObject(sync),
    ];
    if (!live && !owner.isRemote) return;
    const [other] = [...this.contents].find(([one, content]) => this.find(one, content, ref, isNamespaced)) ?? [];
    if (!prunes || (live && unit.marksOf?.(live)?.survivesPrune)) {
      this.review.remarks.push(
        `${what} stays, ${other ? `and goes to ${describeObject(other.sync)}` : 'though the new tree does not have it'}`,
      );
      return;
    }
    const hasVariable = this.contents
      .get(owner)
      ?.some(({ kind, metadata: { name, namespace = '' } }) => kind === ref.kind && isPlaceholder(name + namespace));
    // A chart may render other objects on the cluster than here.
    const gap =
      unit.unread[0]?.what ??
      (hasVariable ? 'a name with a variable' : unit.releases.some(({ installation }) => !installation) && 'a chart');
    const fix = 'Add it to this unit. Or first take it out of the old repository, or turn pruning off there.';
    if (gap && !other)
      this.review.doubts.push(
        unsafe(
          this.pathOf(owner),
          `${who} has applied ${what}, and would delete it unless it comes from ${gap}.`,
          `${fix} ${FORCE}`,
        ),
      );
    else if (other)
      this.review.dangers.push(
        unsafe(
          this.pathOf(owner),
          `${who} would delete ${what}, which the new tree gives to ${describeObject(other.sync)}.`,
          'Leave it in this unit until the cluster is adopted.',
        ),
      );
    else
      this.review.dangers.push(
        unsafe(this.pathOf(owner), `${who} would delete ${what}, which the new tree does not have.`, fix),
      );
  }

  private async reviewKept(owner: Owner, ref: Ref, manifest: Manifest): Promise<void> {
    const [live, what] = [await this.objects.get(ref, manifest.apiVersion), describeRef(ref)];
    if (!live || this.course.members.some(({ wanted }) => describeObject(wanted) === what)) return;
    const wanted = { ...manifest, metadata: { ...manifest.metadata, namespace: live.metadata.namespace } };
    const replaced = (why: string): void =>
      void this.review.dangers.push(
        unsafe(
          this.pathOf(owner),
          `${what} would have to be replaced, because ${why}.`,
          'Write it as the cluster has it. Change it once the cluster is adopted.',
        ),
      );
    const why = this.importer.handover.whyReplaced?.(live, wanted);
    if (why !== undefined && !isPlaceholder(why)) {
      replaced(why);
      return;
    }
    const text = JSON.stringify(wanted);
    // Only the cluster knows what these stand for.
    if (manifest.sops !== undefined || isPlaceholder(text) || text.split('"').some(isMask)) return;
    const result = await this.objects.tryApplying(wanted);
    const content = (one: Manifest): object => omit(one, 'metadata', 'status');
    // The API server's message may quote a Secret's value.
    if (typeof result === 'string' && FIXED.test(result))
      replaced(`the API server says: ${wanted.kind === 'Secret' ? 'it is immutable' : result}`);
    else if (typeof result === 'string')
      this.review.remarks.push(`${what} could not be tried${wanted.kind === 'Secret' ? '' : `: ${result}`}`);
    else if (!isDeepStrictEqual(content(result), content(live))) this.review.remarks.push(`${what} changes`);
  }

  private async reviewTracked(owner: Owner, ref: Ref, prunes: boolean): Promise<void> {
    // Keelson cannot ask the cluster that a remote sync applies to.
    const isNamespaced = owner.isRemote ? ref.namespace !== undefined : await this.objects.isNamespaced(ref);
    if (isNamespaced === undefined) return;
    const manifest = this.find(owner, this.contents.get(owner) ?? [], ref, isNamespaced);
    if (!manifest) await this.reviewMissing(owner, ref, isNamespaced, prunes);
    else if (!owner.isRemote) await this.reviewKept(owner, ref, manifest);
  }

  async reviewOwners(owners: readonly Owner[]): Promise<void> {
    const limit = pLimit(PARALLEL_REQUESTS);
    for (const owner of owners) {
      const live = await this.objects.get(refOf(owner.sync));
      if (!live) continue;
      const { handover } = this.importer;
      const [tracked, prunes] = [
        handover.trackedBy(live, owner.sync, this.course.live),
        owner.unit.policy.prunes || handover.prunes(live),
      ];
      if (owner.isRemote)
        this.review.remarks.push(
          `${describeObject(live)} is for another cluster, so only the names of its objects were compared`,
        );
      this.review.objects += tracked.length;
      await Promise.all(tracked.map((ref) => limit(() => this.reviewTracked(owner, ref, prunes))));
    }
  }
}

/** `chosen` are the units of a partial adoption. */
export async function reviewAdoption(
  cluster: string,
  target: Target,
  course: Course,
  objects: LiveObjects,
  importer: EngineImporter,
  chosen: ReadonlySet<string> | undefined,
): Promise<AdoptionReview> {
  const reviewer = new Reviewer(cluster, target, course, objects, importer);
  await reviewer.reviewOwners(target.owners.filter(({ name = '' }) => chosen?.has(name) ?? true));
  const known = new Set(target.owners.map(({ sync }) => describeObject(sync)));
  for (const what of (importer.handover.bystandersOf?.(course) ?? []).map(describeObject))
    if (!known.has(what))
      reviewer.review.doubts.push(
        unsafe(
          cluster,
          `${what} is not in the new tree, but its source would move. It may then find nothing, and delete what it has applied.`,
          `Give it a source of its own. ${FORCE}`,
        ),
      );
  reviewer.review.remarks.sort();
  return reviewer.review;
}
