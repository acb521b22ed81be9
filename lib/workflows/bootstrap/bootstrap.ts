import { isOwnBranch } from '../../io/git/own-branch';
import { writeTree } from '../../io/tree/tree-writer';
import type { Allowance } from '../../model/cluster/takeover';
import { hasErrors, KeelsonError } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { guarded } from '../../pipeline/guard/guard-tree';
import { allowedByEnvironment, diagnose } from '../doctor/diagnose';
import { formatDiagnosis } from '../doctor/diagnosis';
import { named } from '../named';
import { loadCluster, loadClusters, loadTrees, type AppTree } from '../project/app';
import { publishTo } from '../publish/publish';
import { statusOf, type Status } from '../status/status';
import { byDestination, Watcher, withBranchOf } from '../status/watch';
import { judgeTree } from '../synth/judge';
import { UsageError } from '../usage-error';
import { withBuiltSpecs } from './built-specs';
import { deploy, openSecrets } from './deploy';
import { apiOf, createRepositories, registerKeys } from './git-host';
import { hasWaves, publishInTurn, requireTurn, type Neighbours } from './turn';
import { deployWithHelm } from './with-helm';

export interface BootstrapOptions {
  readonly verbose?: boolean;
  readonly terraform: boolean;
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
  { verbose = false, allow = [], timeout, terraform }: BootstrapOptions,
  listener: Listener,
): Promise<Status | undefined> {
  const announce = (step: string): void => listener.say(`==> ${step}`);
  const allowed = [...allowedByEnvironment(), ...allow];
  const trees = loadTrees();
  const all = loadClusters([], trees);
  const cluster = named('cluster', all, name);
  announce('doctor');
  const diagnoses = await diagnose([cluster], allowed, terraform);
  for (const diagnosis of diagnoses)
    if (
      verbose ||
      (!diagnosis.isExpected &&
        (diagnosis.state === 'failed' || (diagnosis.state === 'warning' && diagnosis.subject === name)))
    )
      listener.say(formatDiagnosis(diagnosis));
  if (diagnoses.some(({ state, needsDeploy }) => state === 'failed' && !needsDeploy)) return undefined;
  announce('synth');
  for (const tree of trees) writeBuilt(tree, listener);
  const neighbours: Neighbours = byDestination(all).find((group) => group.includes(cluster)) ?? [cluster];
  await createRepositories(cluster, listener);
  await requireTurn(cluster, neighbours, timeout);

  const kube = await new Watcher().connect(cluster);
  const stacks = terraform ? [...cluster.prerequisites.repositoryStacks, name] : [];
  const closeSecrets = openSecrets(stacks, cluster, listener);
  try {
    for (const stack of stacks) {
      announce(`cdktf deploy ${stack}`);
      // The app of cdktf may add to the cluster that it deploys, so it builds that one itself.
      const others = all.filter((one) => one.name !== stack && one !== cluster).map(({ bootstrap }) => bootstrap);
      await withBuiltSpecs(others, (environment) => deploy(stack, allowed, verbose, environment, listener));
    }
    if (!terraform) {
      announce('install');
      await deployWithHelm(cluster, kube, listener);
    }
    await registerKeys(cluster, kube, terraform, listener);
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

/** A project that is its clusters' repository must be pushed before the first of them starts. */
export async function createRepositoryOf(name: string, listener: Listener): Promise<void> {
  const cluster = loadCluster(name);
  const { repo } = cluster.bootstrap;
  if (!repo.atHost?.create || !apiOf(repo, repo))
    throw new UsageError(
      '--repository-only needs a repository on Gitea or Forgejo with "create: true", and GITEA_TOKEN or FORGEJO_TOKEN.',
    );
  await createRepositories(cluster, listener);
}
