import { ancestorsOf, type Course, fieldsOf, leavesOf, type Member } from '../../engines/handover';
import type { EngineImporter } from '../../engines/importer';
import { ENGINES } from '../../engines/index';
import type { Branch } from '../../io/git/branch';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import type { ClusterOutput } from '../../model/cluster/result';
import { reachable } from '../../model/collections';
import { type Finding, KeelsonError } from '../../model/findings/finding';
import type { User } from '../../model/findings/listener';
import { adoptionRecordOf } from '../../model/formats/adoption-record';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { named } from '../named';
import { loadCluster } from '../project/app';
import { Watcher, withBranchOf } from '../status/watch';
import { UsageError } from '../usage-error';
import { reviewAdoption, unsafe } from './review';
import { isMoving, liveMembers, type Run, runSteps } from './run';
import { membersOf, readTarget, requirePublished, type Target } from './target';
import { courseBack, doubtsAboutUndo, isCreated, undo } from './undo';

export interface AdoptOptions {
  readonly unit?: readonly string[];
  readonly dryRun?: boolean;
  readonly undo?: boolean;
  readonly yes?: boolean;
  readonly force?: boolean;
  /** In seconds. */
  readonly timeout: number;
}

const WITH_THE_WHOLE = 'Leave that unit out. It moves with the whole cluster.';

/** A unit takes those along whose syncs it applies. */
function unitsNamed(names: readonly string[], { owners, root }: Target): Set<string> {
  const units = owners.flatMap((owner) =>
    owner.name === undefined || owner === root ? [] : { ...owner, name: owner.name },
  );
  const all = reachable(
    names.map((name) => named('unit', units, name)),
    ({ unit }) => units.filter((one) => one.unit.parent === unit.name),
  );
  return new Set([...all].map(({ name }) => name));
}

function obstaclesOf({ members, isWhole, live }: Course, run: Run): Finding[] {
  const { cluster } = run;
  const other = live.map(adoptionRecordOf).find((record) => record && record.cluster !== cluster);
  if (other)
    return [unsafe(cluster, `This Kubernetes cluster was adopted as "${other.cluster}".`, 'Check "kubeContext".')];
  // Only a root that is kept in Git can be new, and it must find something to take over.
  const root = members.find((member) => !member.live);
  if (root && (!root.parent || members.length === 1))
    return [
      unsafe(
        cluster,
        `The cluster has no ${describeObject(root.wanted)}.`,
        'Check "kubeContext". If its root has another name, put that into the "template" of the engine.',
      ),
    ];
  return members.flatMap((member) => {
    const holder =
      isWhole || member.isChosen || !isMoving(member, run)
        ? undefined
        : ancestorsOf(member).find(({ isChosen }) => isChosen);
    const isShared = member.isUnit || run.handover.isShared(member.wanted);
    return holder && isShared
      ? unsafe(
          cluster,
          `${describeObject(holder.wanted)} applies ${describeObject(member.wanted)}, on which other units rely.`,
          WITH_THE_WHOLE,
        )
      : [];
  });
}

/** An object, such as a release of a chart in Git, may name the new tree through a source that has not moved yet. */
function earlyReadersOf(
  { members }: Course,
  { owners, place }: Target,
  chosen: ReadonlySet<string>,
  run: Run,
): Finding[] {
  const source = members.find((member) => run.handover.isShared(member.wanted) && isMoving(member, run));
  return owners
    .filter(({ name = '' }) => source && chosen.has(name))
    .flatMap(({ unit, name = '' }) =>
      unit.objects
        .filter(
          ({ manifest }) =>
            run.handover.pointersOf(manifest).length === 0 && JSON.stringify(manifest).includes(`${place.folder}/`),
        )
        .map(({ manifest }) =>
          unsafe(
            `${run.cluster}/${name}`,
            `${describeObject(manifest)} reads the new tree through a source that other units share.`,
            WITH_THE_WHOLE,
          ),
        ),
    );
}

function describeMove({ live, wanted }: Member, { handover }: Run): string {
  const origin = (manifest: Manifest): string => {
    const leaves = leavesOf(fieldsOf(manifest, handover.pointersOf(manifest)));
    const valuesOf = (field: string): string[] =>
      leaves.flatMap((leaf) => new RegExp(`^(?:\\.(?:sources?|sync|\\d+))*\\.${field}="(.*)"$`).exec(leaf)?.[1] ?? []);
    return [...new Set(['url', 'repoURL', 'chart', 'path'].flatMap(valuesOf))].join(' ');
  };
  if (!live) return `+ ${describeObject(wanted)}: ${origin(wanted)}`;
  return `~ ${describeObject(wanted)}${origin(live) === origin(wanted) ? '' : `: ${origin(live)} -> ${origin(wanted)}`}`;
}

/** Shows the plan, and gives whether to go on. */
async function isConfirmed(
  lines: readonly string[],
  findings: readonly Finding[],
  options: AdoptOptions,
  user: User,
): Promise<boolean> {
  user.say(lines.join('\n  '));
  if (findings.length > 0) throw new KeelsonError(findings);
  if (options.dryRun) return false;
  const isYes = await user.ask(
    (answer) => /^y(es)?$/i.test(answer),
    options.yes ? 'yes' : undefined,
    'Go on? Type "yes"',
    '--yes',
  );
  if (!isYes) throw new UsageError('Cancelled.');
  return true;
}

async function adoptFrom(
  branch: Branch,
  cluster: ClusterOutput,
  importer: EngineImporter,
  run: Run,
  options: AdoptOptions,
  user: User,
): Promise<void> {
  const { name } = cluster;
  requirePublished(cluster, branch);
  const target = await readTarget(cluster, branch);
  const chosen = options.unit && unitsNamed(options.unit, target);
  const courseOf = (live: Manifest[]): Course => ({
    members: membersOf(target, live, run.handover, chosen),
    live,
    isWhole: !chosen,
    isUndo: false,
    // Somebody may push meanwhile.
    isCurrent: (commit) =>
      branch.history.isCurrent(name, commit) ||
      (commit !== '' && branch.update() && branch.history.isCurrent(name, commit)),
  });
  const course = courseOf(await liveMembers(run));
  const obstacles = [...obstaclesOf(course, run), ...(chosen ? earlyReadersOf(course, target, chosen, run) : [])];
  if (obstacles.length > 0) throw new KeelsonError(obstacles);
  const done = chosen
    ? `${[...chosen].join(', ')} of ${name} ${chosen.size > 1 ? 'follow' : 'follows'} the new tree.`
    : `${name} follows the new tree.`;
  const first = run.handover.next(course);
  if (!first) {
    user.say(done);
    return;
  }
  let review = await reviewAdoption(name, target, course, run.objects, importer, chosen);
  // Charts and remote sources are fetched only where the answer depends on them.
  if (
    review.doubts.length > 0 &&
    target.owners.some(
      ({ unit }) =>
        unit.unread.length > 0 || unit.releases.some(({ installation, render }) => !installation && !render),
    )
  )
    review = await reviewAdoption(name, await readTarget(cluster, branch, user), course, run.objects, importer, chosen);
  const moves = course.members
    .filter((member) => member.isChosen && isMoving(member, run))
    .map((member) => describeMove(member, run));
  if (moves.length === 0) moves.push(`Nothing moves. The next step is ${first.says}.`);
  const findings = [...review.dangers, ...(options.force ? [] : review.doubts)];
  const isSafe = review.dangers.length + review.doubts.length === 0;
  const verdict = isSafe
    ? [`Of the ${review.objects} objects that these have applied, none would be deleted or replaced.`]
    : [];
  if (
    !(await isConfirmed(
      [`On ${name}, in the context "${cluster.kubeContext ?? ''}":`, ...moves.sort(), ...verdict, ...review.remarks],
      findings,
      options,
      user,
    ))
  )
    return;
  await runSteps(run, courseOf);
  user.say(`${done}${chosen ? '' : ` See how it does with "keelson status ${name} --wait".`}`);
}

async function undoOn(run: Run, options: AdoptOptions, user: User): Promise<void> {
  const { cluster } = run;
  const live = await liveMembers(run);
  const [course, created] = [courseBack(live), live.filter(isCreated)];
  if (course.members.length + created.length === 0) {
    user.say(`${cluster} has no adoption to undo.`);
    return;
  }
  const moves = course.members.filter((member) => isMoving(member, run)).map((member) => describeMove(member, run));
  const lines = [
    `On ${cluster}:`,
    ...moves.sort(),
    ...created.map((root) => `- ${describeObject(root)}; what it has applied stays`),
  ];
  const findings = [...obstaclesOf(course, run), ...(options.force ? [] : doubtsAboutUndo(run, course))];
  if (!(await isConfirmed(lines, findings, options, user))) return;
  await undo(run);
  user.say(`${cluster} follows the old repository again.`);
}

export async function adoptCluster(name: string, options: AdoptOptions, user: User): Promise<void> {
  const cluster = loadCluster(name);
  const importer = ENGINES.find(({ title }) => title === cluster.engine)?.importer?.();
  if (!importer || !cluster.syncs)
    throw new UsageError(
      `The engine of "${name}" does not have install: 'existing'. Start with "keelson import", or use "keelson bootstrap".`,
    );
  const objects = new LiveObjects(await new Watcher().connect(cluster));
  const run = { cluster: name, objects, handover: importer.handover, listener: user, timeout: options.timeout };
  await (options.undo
    ? undoOn(run, options, user)
    : withBranchOf([cluster], (branch) => adoptFrom(branch, cluster, importer, run, options, user)));
}
