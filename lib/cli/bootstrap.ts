import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import type { Branch } from '../io/git/branch';
import { isOwnBranch } from '../io/git/own-branch';
import { RULES_FILE } from '../io/sops/rules';
import { Secrets } from '../io/sops/secrets';
import { decryptPair, encryptPair } from '../io/sops/transfer';
import { Workspace } from '../io/sops/workspace';
import { ALLOW_VARIABLE, type Allowance } from '../model/cluster/takeover';
import { aboutFile, formatFinding, hasErrors, KeelsonError, refuse } from '../model/findings/finding';
import { isStaged, PLAN_FILE } from '../model/formats/plan-record';
import { named } from '../workflows/named';
import { loadClusters, loadTrees, projectEnvironment } from '../workflows/project/app';
import { Runner, type RunSettings } from '../workflows/rollout/runner';
import { LiveWorld } from '../workflows/rollout/world';
import { byDestination, folderOf, withBranchOf } from '../workflows/status/watch';
import type { ExportedCluster, ExportedTree } from '../workflows/synth/export';
import { formatDiagnosis } from './diagnosis';
import { allowedByEnvironment, diagnose } from './doctor';
import { publishTo, stagesAt } from './publish';
import { printer } from './report';
import { showStatus } from './status';
import { synthTree } from './synth';

export interface BootstrapOptions {
  readonly verbose?: boolean;
  readonly allow?: readonly Allowance[];
  /** In seconds. */
  readonly timeout: number;
}

const FAILURE_LINES = 40;
const announce = (step: string): void => console.log(`==> ${step}`);

/** Decrypts the stacks' states and the files that Terraform reads. Gives the step that encrypts the states again. */
function openSecrets(stacks: readonly string[], { prerequisites }: ExportedCluster): () => void {
  const workspace = Workspace.around('.');
  if (!existsSync(join(workspace.root, RULES_FILE))) return () => undefined;
  const secrets = new Secrets(workspace, printer);
  secrets.updateDerivedFiles();
  const states = (): string[] =>
    secrets.select([]).filter((path) => stacks.includes(posix.basename(path, '.tfstate')) && path.endsWith('.tfstate'));
  const files = prerequisites.secrets.flatMap(({ from, location }) =>
    from === 'file' ? secrets.pathOf(location) : [],
  );
  for (const path of [...states(), ...secrets.select([]).filter((one) => files.includes(one))])
    decryptPair(secrets.pair(path), false, secrets.listener);
  return () => {
    // Terraform leaves an empty file where it failed before it had anything to record.
    for (const pair of states().map((path) => secrets.pair(path)))
      if (pair.plainBytes?.length) encryptPair(pair, false, secrets.listener);
  };
}

/** An interrupted cdktf takes Terraform down before that has saved its state, so only a second interruption reaches it. */
async function deploy(stack: string, allowed: readonly string[], verbose: boolean): Promise<string> {
  const child = spawn('cdktf', ['deploy', '--auto-approve', stack], {
    env: { ...projectEnvironment(), [`TF_VAR_${ALLOW_VARIABLE}`]: allowed.join(',') },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: process.platform !== 'win32',
  });
  let [output, isInterrupted] = ['', false];
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding('utf8').on('data', (text: string) => ((output += text), verbose && process.stderr.write(text)));
  const interrupt = (): void => {
    if (isInterrupted) child.kill('SIGINT');
    else
      console.error('Interrupted. Terraform is finishing this stack. Stopping it with another Ctrl-C may lose state.');
    isInterrupted = true;
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', interrupt);
  const [status] = (await once(child, 'close')) as [number | null];
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt).off('SIGHUP', interrupt);
  const text = stripVTControlCharacters(output);
  if (status === 0 && !isInterrupted) return text;
  const tail = verbose ? '' : `:\n${text.trimEnd().split('\n').slice(-FAILURE_LINES).join('\n')}`;
  return refuse(
    'deploy-failed',
    aboutFile(),
    status === 0 ? `Stopped after "cdktf deploy ${stack}".` : `"cdktf deploy ${stack}" did not finish${tail}`,
    `${status === 0 || isInterrupted ? 'Run' : 'Fix what Terraform reports, and run'} this command again; it carries on from here.`,
  );
}

type Neighbours = readonly [ExportedCluster, ...ExportedCluster[]];

function hasWaves(branch: Branch, cluster: ExportedCluster): boolean {
  return isStaged(cluster.stages) || isStaged(stagesAt(branch, 'HEAD', cluster));
}

async function publishInTurn(
  branch: Branch,
  cluster: ExportedCluster,
  neighbours: Neighbours,
  limits: Pick<RunSettings, 'timeoutSeconds' | 'dryRun'>,
): Promise<void> {
  const world = new LiveWorld(branch, neighbours);
  const settings = { only: cluster.name, approve: [], content: world.content, graceSeconds: Infinity, ...limits };
  const result = await new Runner(world.members, world, settings, () => undefined).run();
  if (result.outcome === 'done') return;
  const cause =
    result.outcome === 'halted'
      ? `${result.cluster}: ${result.message}`
      : `the wave "${result.wave}" of "${result.rollout}" is not over, or has no room`;
  refuse(
    'wave-bypass',
    { origin: { path: cluster.name } },
    `${limits.dryRun ? 'It' : 'The engine is running, but it'} is not the turn of "${cluster.name}": ${cause}.`,
    'Bootstrap the clusters of earlier waves first, or run "keelson rollout".',
  );
}

/** On a cluster that already runs, what Terraform changes must not go ahead of the waves either. */
async function requireTurn(cluster: ExportedCluster, neighbours: Neighbours, timeoutSeconds: number): Promise<void> {
  try {
    await withBranchOf(neighbours, async (branch) => {
      if (branch.read('HEAD', `${folderOf(cluster)}/${PLAN_FILE}`) && hasWaves(branch, cluster))
        await publishInTurn(branch, cluster, neighbours, { timeoutSeconds, dryRun: true });
    });
  } catch (thrown) {
    const isUnreadable = thrown instanceof KeelsonError && thrown.findings[0]?.code === 'git-failed';
    if (!isUnreadable || !cluster.prerequisites.createsRepository) throw thrown;
  }
}

function writeTrees(trees: readonly ExportedTree[]): void {
  const findings = trees.flatMap((tree) => synthTree(tree, {}));
  if (hasErrors(findings)) throw new KeelsonError(findings);
  for (const finding of findings) console.error(formatFinding(finding));
}

export async function bootstrap(
  name: string,
  { verbose = false, allow = [], timeout }: BootstrapOptions,
): Promise<void> {
  const allowed = [...allowedByEnvironment(), ...allow];
  const trees = loadTrees();
  const all = loadClusters([], trees);
  const cluster = named('cluster', all, name);
  announce('doctor');
  const diagnoses = await diagnose([cluster], allowed);
  for (const diagnosis of diagnoses)
    if (verbose || diagnosis.state === 'failed' || (diagnosis.state === 'warning' && diagnosis.subject === name))
      console.log(formatDiagnosis(diagnosis));
  if (diagnoses.some(({ state, needsDeploy }) => state === 'failed' && !needsDeploy)) {
    process.exitCode = 1;
    return;
  }
  announce('synth');
  writeTrees(trees);
  const neighbours: Neighbours = byDestination(all).find((group) => group.includes(cluster)) ?? [cluster];
  await requireTurn(cluster, neighbours, timeout);

  const stacks = [...cluster.prerequisites.repositoryStacks, name];
  const closeSecrets = openSecrets(stacks, cluster);
  try {
    for (const stack of stacks) {
      announce(`cdktf deploy ${stack}`);
      const keys = new Set(
        (await deploy(stack, allowed, verbose)).match(/(?<=deploy_key\w* = "?)(ssh|ecdsa)-\S+ [\w+/=]+/g),
      );
      if (cluster.prerequisites.hasManualKey)
        for (const key of keys) console.log(`If the Git host does not have this deploy key yet, add it now:\n  ${key}`);
    }
  } finally {
    closeSecrets();
  }

  announce('publish');
  await withBranchOf(neighbours, async (branch) => {
    const before = branch.history.tip;
    if (hasWaves(branch, cluster)) await publishInTurn(branch, cluster, neighbours, { timeoutSeconds: timeout });
    else await publishTo(branch, [cluster], []);
    if (
      branch.history.tip !== before &&
      trees.some(({ outdir }) => isOwnBranch(outdir, cluster.pushUrl, cluster.branch))
    ) {
      console.log(
        `That added a commit to ${cluster.branch} of this very repository. Commit your work, then run "git pull --rebase".`,
      );
    }
    announce('wait');
    await showStatus(cluster, branch, { wait: true, timeout, format: 'text' });
  });
}
