import { isOwnBranch } from '../../io/git/own-branch';
import { writeTree } from '../../io/tree/tree-writer';
import type { Allowance } from '../../model/cluster/takeover';
import { hasErrors, KeelsonError } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { guarded } from '../../pipeline/guard/guard-tree';
import { allowedByEnvironment, diagnose } from '../doctor/diagnose';
import { formatDiagnosis } from '../doctor/diagnosis';
import { named } from '../named';
import { loadClusters, loadTrees, type AppTree } from '../project/app';
import { publishTo } from '../publish/publish';
import { statusOf, type Status } from '../status/status';
import { byDestination, withBranchOf } from '../status/watch';
import { judgeTree } from '../synth/judge';
import { deploy, openSecrets } from './deploy';
import { hasWaves, publishInTurn, requireTurn, type Neighbours } from './turn';

export interface BootstrapOptions {
  readonly verbose?: boolean;
  readonly allow?: readonly Allowance[];
  /** In seconds. */
  readonly timeout: number;
}

function writeBuilt(tree: AppTree, listener: Listener): void {
  const { findings, folders, isUntouched } = judgeTree(tree, tree.clusters.map(guarded));
  if (hasErrors(findings)) throw new KeelsonError(findings);
  const { written, deleted } = writeTree(tree.outdir, folders, isUntouched);
  listener.say(`${tree.outdir}: ${written.length} written, ${deleted.length} deleted`);
  for (const finding of [...tree.findings, ...findings]) listener.found(finding);
}

/** Gives the status that the cluster ends in, or nothing if a check before the deploy has failed. */
export async function bootstrapCluster(
  name: string,
  { verbose = false, allow = [], timeout }: BootstrapOptions,
  listener: Listener,
): Promise<Status | undefined> {
  const announce = (step: string): void => listener.say(`==> ${step}`);
  const allowed = [...allowedByEnvironment(), ...allow];
  const trees = loadTrees();
  const all = loadClusters([], trees);
  const cluster = named('cluster', all, name);
  announce('doctor');
  const diagnoses = await diagnose([cluster], allowed);
  for (const diagnosis of diagnoses)
    if (verbose || diagnosis.state === 'failed' || (diagnosis.state === 'warning' && diagnosis.subject === name))
      listener.say(formatDiagnosis(diagnosis));
  if (diagnoses.some(({ state, needsDeploy }) => state === 'failed' && !needsDeploy)) return undefined;
  announce('synth');
  for (const tree of trees) writeBuilt(tree, listener);
  const neighbours: Neighbours = byDestination(all).find((group) => group.includes(cluster)) ?? [cluster];
  await requireTurn(cluster, neighbours, timeout);

  const stacks = [...cluster.prerequisites.repositoryStacks, name];
  const closeSecrets = openSecrets(stacks, cluster, listener);
  try {
    for (const stack of stacks) {
      announce(`cdktf deploy ${stack}`);
      const keys = new Set(
        (await deploy(stack, allowed, verbose, listener)).match(/(?<=deploy_key\w* = "?)(ssh|ecdsa)-\S+ [\w+/=]+/g),
      );
      if (cluster.prerequisites.hasManualKey)
        for (const key of keys)
          listener.say(`If the Git host does not have this deploy key yet, add it now:\n  ${key}`);
    }
  } finally {
    closeSecrets();
  }

  announce('publish');
  return withBranchOf(neighbours, async (branch) => {
    const before = branch.history.tip;
    if (hasWaves(branch, cluster)) await publishInTurn(branch, cluster, neighbours, { timeoutSeconds: timeout });
    else await publishTo(branch, [cluster], [], listener);
    if (
      branch.history.tip !== before &&
      trees.some(({ outdir }) => isOwnBranch(outdir, cluster.pushUrl, cluster.branch))
    ) {
      const line = `That added a commit to ${cluster.branch} of this very repository. Commit your work, then run "git pull --rebase".`;
      listener.say(line);
    }
    announce('wait');
    return statusOf(cluster, branch, { wait: true, timeout }, listener);
  });
}
