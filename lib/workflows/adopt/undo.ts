import type { Course, Member } from '../../engines/handover';
import type { Finding } from '../../model/findings/finding';
import { adoptionRecordOf, trackedHash, withoutAdoptionRecord } from '../../model/formats/adoption-record';
import { type Manifest, omit } from '../../model/kubernetes/manifest';
import { describeObject, describeRef } from '../../model/kubernetes/ref';
import { FORCE, unsafe } from './review';
import { isMoving, liveMembers, RECORD_MANAGER, type Run, runSteps, writeAll } from './run';

// The way back needs nothing but the records on the live objects.

export function courseBack(live: readonly Manifest[]): Course {
  const found = live.flatMap((one) => {
    const record = adoptionRecordOf(one);
    const member: Member = {
      live: one,
      wanted: { ...one, spec: record?.spec },
      isUnit: record?.isUnit === true,
      isChosen: true,
    };
    return record?.spec ? { record, member } : [];
  });
  for (const { record, member } of found)
    member.parent = found.find((other) => describeObject(other.member.wanted) === record.parent)?.member;
  return { members: found.map(({ member }) => member), live, isWhole: true, isUndo: true, isCurrent: () => true };
}

/** What a sync has got since the adoption may not be in the old repository. */
export function doubtsAboutUndo(run: Run, { members, live: all }: Course): Finding[] {
  const { cluster, handover } = run;
  return members.flatMap((member) => {
    const { live, wanted } = member;
    if (!live || !isMoving(member, run)) return [];
    const before = adoptionRecordOf(live)?.tracked ?? [];
    const added = handover.trackedBy(live, wanted, all).filter((ref) => !before.includes(trackedHash(ref)));
    const message = `${describeObject(live)} has got ${added.map(describeRef).join(', ')} since the adoption. It would delete what the old repository lacks.`;
    return added.length > 0 ? unsafe(cluster, message, `Add that to the old repository. ${FORCE}`) : [];
  });
}

export const isCreated = (live: Manifest): boolean => {
  const record = adoptionRecordOf(live);
  return record !== undefined && !record.spec;
};

export async function undo(run: Run): Promise<void> {
  const { objects } = run;
  const pending = async (test: (live: Manifest) => unknown): Promise<Manifest[]> =>
    (await liveMembers(run)).filter(test);
  // Without finalizers, a root goes and leaves all that it applied.
  for (let roots; (roots = await pending(isCreated)).length > 0;)
    if (
      await writeAll(
        run,
        roots.map((root) => omit(root, 'metadata.finalizers')),
        RECORD_MANAGER,
      )
    )
      for (const root of roots) await objects.remove(root);
  await runSteps(run, courseBack);
  for (let marked; (marked = await pending(adoptionRecordOf)).length > 0;)
    await writeAll(run, marked.map(withoutAdoptionRecord), RECORD_MANAGER);
}
