import { existsSync } from 'node:fs';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import { startThrowawayServer } from '../../io/kubernetes/throwaway-server';
import { fetchServerPrograms, findServerPrograms, type ServerPrograms, suits } from '../../io/programs/server-programs';
import { Scratch } from '../../io/scratch';
import { objectsOf } from '../../model/cluster/queries';
import { joinReviews, type Review } from '../../model/cluster/result';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { aboutFile, refuse } from '../../model/findings/finding';
import { folded } from '../../model/findings/fold';
import type { Listener } from '../../model/findings/listener';
import { APP_CONFIG } from '../../model/formats/file-names';
import { hiderOf, reworded } from '../../model/secrets/hide';
import { stepsOf, unreadIn } from '../../repository/applied';
import type { ReadOptions } from '../../repository/settings';
import { entryOrProject } from '../check';
import { Rehearsal } from './rehearsal';
import { clustersOfProject, clustersOfRepository, type Subject } from './subjects';

export interface RehearseOptions extends ReadOptions {
  /** Fetch etcd and kube-apiserver if they are missing. */
  readonly fetch?: boolean;
}

async function programsFor(
  wanted: string | undefined,
  mayFetch: boolean | undefined,
  listener: Listener,
): Promise<ServerPrograms> {
  const found = findServerPrograms(wanted);
  if (found && (!mayFetch || suits(found, wanted))) return found;
  if (mayFetch) listener.note(`Fetched etcd and kube-apiserver into ${await fetchServerPrograms(wanted)}`);
  const fix = `Run "keelson programs${wanted === undefined ? '' : ` --kubernetes-version ${wanted}`}", or pass --fetch.`;
  return (
    findServerPrograms(wanted) ??
    refuse('missing-program', aboutFile(), 'The programs "etcd" and "kube-apiserver" are not on PATH.', fix)
  );
}

async function rehearseOne(
  subject: Subject,
  scratch: Scratch,
  { base, fetch }: RehearseOptions,
  listener: Listener,
): Promise<Review> {
  const { name, units, before, store, kubernetesVersion } = subject;
  if (units.length === 0) return { findings: subject.told(subject.findings), unchecked: [], objects: 0 };
  const programs = await programsFor(kubernetesVersion, fetch, listener);
  const [version, isOtherVersion] = [`Kubernetes 1.${programs.minor}`, !suits(programs, kubernetesVersion)];
  listener.note(`${name}: starting the API server of ${version}`);
  const doubt =
    kubernetesVersion === undefined || isOtherVersion
      ? `the server is ${version}, and the cluster may run another version`
      : undefined;
  const rehearsal = new Rehearsal(new LiveObjects(await startThrowawayServer(scratch, programs)), doubt);
  const install = (some: readonly RepositoryUnit[], verb: string): ReturnType<Rehearsal['install']> => {
    const steps = stepsOf(some, store);
    return rehearsal.install(steps, (step, index) =>
      listener.note(`${name}: ${verb} ${index + 1}/${steps.length} ${step.name}`),
    );
  };
  const earlier = before && (await install(before, 'installing the base'));
  const outcome = await install(units, before?.length ? 'upgrading' : 'installing');
  listener.note(`${name}: trying the pods of its workloads`);
  await rehearsal.runWorkloads();
  await scratch.stopPrograms();

  const at = `at ${base ?? 'the base'}`;
  const unchecked = [
    ...(isOtherVersion
      ? [{ what: `Kubernetes ${kubernetesVersion ?? ''}`, why: `the server is ${version}; pass --fetch` }]
      : []),
    ...unreadIn(units),
    ...outcome.unchecked,
    ...(before?.length === 0 ? [{ what: `the upgrade of "${name}"`, why: `it is not there ${at}` }] : []),
    ...unreadIn(before ?? []).map(({ what }) => ({
      what: `the upgrade from ${what}`,
      why: `it could not be read ${at}`,
    })),
    ...(earlier?.findings ?? []).flatMap(({ severity, object }) =>
      severity === 'error' && object
        ? { what: `the upgrade of ${object.kind} "${object.name}"`, why: `the server refuses it ${at}` }
        : [],
    ),
  ];
  const hide = hiderOf(objectsOf({ units: [...units, ...(before ?? [])] }));
  return {
    findings: subject.told([...subject.findings, ...outcome.findings]).map((finding) => reworded(finding, hide)),
    unchecked: unchecked.map(({ what, why }) => ({ what: hide(what), why })),
    objects: outcome.objects,
  };
}

/** In a project, a plain word is the name of a cluster. Anything else is a path, for which no app is run. */
export function rehearse(target: string | undefined, options: RehearseOptions, listener: Listener): Promise<Review> {
  const isCluster = target !== undefined && existsSync(APP_CONFIG) && !/[./\\]/.test(target);
  const path = entryOrProject(isCluster ? undefined : target, { ...options, base: undefined });
  return Scratch.during(async (scratch) => {
    const subjects =
      path === undefined
        ? clustersOfProject(isCluster ? [target] : [], options.base, scratch)
        : clustersOfRepository(path, options);
    const reviews: Review[] = [];
    for await (const subject of subjects) reviews.push(await rehearseOne(subject, scratch, options, listener));
    const review = joinReviews(reviews);
    return { ...review, findings: folded(review.findings) };
  });
}
