import { setTimeout as sleep } from 'node:timers/promises';
import { type Course, type Handover, hasPointers, type Member } from '../../engines/handover';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import { refuse } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { adoptionRecordOf, trackedHash, withAdoptionRecord } from '../../model/formats/adoption-record';
import type { Manifest, Values } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { oneLine } from '../../model/text/markup';

/** Flux and Argo CD take the fields of this manager over, and so can remove them later. */
const CHANGE_MANAGER = 'kubectl-client-side-apply';
export const RECORD_MANAGER = 'keelson';
const POLL_MS = 1000;

export interface Run {
  readonly cluster: string;
  readonly objects: LiveObjects;
  readonly handover: Handover;
  readonly listener: Listener;
  /** In seconds, for one step. */
  readonly timeout: number;
}

export const isMoving = (member: Member, { handover }: Run): boolean =>
  !hasPointers(member, handover.pointersOf(member.wanted));

export async function liveMembers({ objects, handover }: Run): Promise<Manifest[]> {
  return (await Promise.all(handover.kinds.map((kind) => objects.list(kind)))).flat();
}

function recorded(
  manifest: Manifest,
  { live, isUnit, parent }: Member,
  { cluster, handover }: Run,
  all: readonly Manifest[],
): Manifest {
  return withAdoptionRecord(manifest, {
    cluster,
    isUnit,
    parent: parent && describeObject(parent.wanted),
    spec: live?.spec as Values | undefined,
    tracked: live ? handover.trackedBy(live, live, all).map(trackedHash) : [],
  });
}

/** Stops at the first object that somebody else has written meanwhile. */
export async function writeAll({ objects }: Run, manifests: readonly Manifest[], manager: string): Promise<boolean> {
  for (const manifest of manifests) if (!(await objects.write(manifest, manager))) return false;
  return true;
}

/** Takes one step after another, and looks at the cluster anew before each. */
export async function runSteps(run: Run, courseOf: (live: Manifest[]) => Course): Promise<void> {
  const { cluster, objects, handover, listener, timeout } = run;
  const again = `Then run this again, or go back with "keelson adopt ${cluster} --undo".`;
  const since = new Map<string, number>();
  for (;;) {
    const course = courseOf(await liveMembers(run));
    const { says = '', write = [], remove = [], failure, movesNothing } = handover.next(course) ?? {};
    if (says === '') return;
    if (!since.has(says) && failure === undefined) listener.note(oneLine(says));
    since.set(says, since.get(says) ?? Date.now());
    const memberOf = (manifest: Manifest): Member | undefined =>
      course.members.find(({ wanted }) => describeObject(wanted) === describeObject(manifest));
    const touched = movesNothing ? [] : write.flatMap((manifest) => memberOf(manifest) ?? []);
    // In a whole adoption the engine changes the other members.
    const unrecorded = (course.isWhole && touched.length > 0 ? course.members : touched).flatMap((member) =>
      member.live && !adoptionRecordOf(member.live) ? recorded(member.live, member, run, course.live) : [],
    );
    if (unrecorded.length > 0) await writeAll(run, unrecorded, RECORD_MANAGER);
    else
      for (const manifest of write) {
        const member = memberOf(manifest);
        const isNew = member && !member.live;
        const written = isNew
          ? await objects.write(recorded(manifest, member, run, course.live), RECORD_MANAGER)
          : await objects.write(manifest, CHANGE_MANAGER);
        if (!written) break;
      }
    for (const manifest of remove) await objects.remove(manifest);
    const subject = { origin: { path: cluster } };
    if (failure !== undefined) refuse('unfinished-adoption', subject, oneLine(says), `${failure} ${again}`);
    if (Date.now() - (since.get(says) ?? 0) > timeout * 1000)
      refuse(
        'unfinished-adoption',
        subject,
        oneLine(`After ${timeout} s, still ${says}`),
        `Find the cause with "keelson status ${cluster}". ${again}`,
      );
    await sleep(write.length + remove.length > 0 ? POLL_MS / 10 : POLL_MS);
  }
}
