import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import { HOSTS } from '../../hosts/index';
import { RULES_FILE } from '../../io/sops/rules';
import { Secrets } from '../../io/sops/secrets';
import { decryptPair, encryptPair } from '../../io/sops/transfer';
import { Workspace } from '../../io/sops/workspace';
import type { ClusterOutput } from '../../model/cluster/result';
import { ALLOW_VARIABLE } from '../../model/cluster/takeover';
import { aboutFile, refuse } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { projectEnvironment } from '../project/app';

const FAILURE_LINES = 40;

/** Decrypts the stacks' states and the files that Terraform reads. Gives the step that encrypts the states again. */
export function openSecrets(stacks: readonly string[], cluster: ClusterOutput, listener: Listener): () => void {
  const { prerequisites } = cluster;
  const workspace = Workspace.around('.');
  if (!existsSync(join(workspace.root, RULES_FILE))) return () => undefined;
  const secrets = new Secrets(workspace, listener);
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
export async function deploy(
  stack: string,
  allowed: readonly string[],
  verbose: boolean,
  environment: NodeJS.ProcessEnv,
  listener: Listener,
): Promise<void> {
  const child = spawn('cdktf', ['deploy', '--auto-approve', stack], {
    env: { ...projectEnvironment(), ...environment, [`TF_VAR_${ALLOW_VARIABLE}`]: allowed.join(',') },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: process.platform !== 'win32',
  });
  let [output, isInterrupted] = ['', false];
  for (const stream of [child.stdout, child.stderr].filter((one) => one !== null))
    createInterface(stream).on('line', (line) => {
      output += `${line}\n`;
      if (verbose) listener.note(line);
    });
  const interrupt = (): void => {
    if (isInterrupted) child.kill('SIGINT');
    else
      listener.note('Interrupted. Terraform is finishing this stack. Stopping it with another Ctrl-C may lose state.');
    isInterrupted = true;
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', interrupt);
  const [status] = (await once(child, 'close')) as [number | null];
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt).off('SIGHUP', interrupt);
  const text = stripVTControlCharacters(output);
  if (status === 0 && !isInterrupted) return;
  const tail = verbose ? '' : `:\n${text.trimEnd().split('\n').slice(-FAILURE_LINES).join('\n')}`;
  const message =
    status === 0 ? `Stopped after "cdktf deploy ${stack}".` : `"cdktf deploy ${stack}" did not finish${tail}`;
  const fix = `${status === 0 || isInterrupted ? 'Run' : 'Fix what Terraform reports, and run'} this command again; it carries on from here.`;
  // Terraform wraps its lines, and puts a bar before each.
  const words = text.replace(/[\s│]+/g, ' ');
  const [, advice] =
    HOSTS.flatMap(({ automation }) => automation?.advice ?? []).find(([refusal]) => refusal.test(words)) ?? [];
  refuse('deploy-failed', aboutFile(), message, advice === undefined ? fix : `${advice}\n${fix}`);
}
