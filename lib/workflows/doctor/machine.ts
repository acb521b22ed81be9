import { existsSync } from 'node:fs';
import { sync as spawnSync } from 'cross-spawn';
import coerce from 'semver/functions/coerce';
import satisfies from 'semver/functions/satisfies';
import { HOSTS } from '../../hosts';
import { Git } from '../../io/git/git';
import { installHint } from '../../io/programs/run';
import { RULES_FILE } from '../../io/sops/rules';
import type { ClusterOutput } from '../../model/cluster/result';
import { uniqueBy } from '../../model/collections';
import { encryptedName } from '../../model/secrets/ciphertext';
import { projectEnvironment } from '../project/app';
import { judge, type Diagnosis } from './diagnosis';
import { deployKeyPairs, expandHome } from './keys';

function program(
  name: string,
  args: readonly string[],
  minimum: string,
  fix: string,
  state?: Diagnosis['state'],
): Diagnosis {
  const { status, stdout } = spawnSync(name, args, {
    env: { ...projectEnvironment(), CHECKPOINT_DISABLE: '1', DISABLE_VERSION_CHECK: '1' },
    encoding: 'utf8',
    timeout: 60_000,
  });
  const version = status === 0 ? coerce(/\d+\.\d+(\.\d+)?/.exec(stdout)?.[0])?.version : undefined;
  const message = version ? `${version} is older than ${minimum}` : 'is not on PATH, or does not start';
  return judge(version !== undefined && satisfies(version, `>=${minimum}`), name, version ?? '', message, fix, state);
}

function programs(): Diagnosis[] {
  const terraform = process.env.TERRAFORM_BINARY_NAME ?? 'terraform';
  const getTerraform = 'Install Terraform; or install OpenTofu and set TERRAFORM_BINARY_NAME=tofu.';
  const sops = (): Diagnosis => program('sops', ['--version', '--disable-version-check'], '3.10', installHint('sops'));
  return [
    program('git', ['--version'], '2.30', installHint('git')),
    program(terraform, ['version'], '1.11', getTerraform),
    program('cdktf', ['--version'], '0.21', 'Run "npm install --save-dev cdktf-cli", on Node 20 or 22.'),
    program('helm', ['version', '--short'], '3.8', `Only "keelson lock" needs it. ${installHint('helm')}`, 'warning'),
    ...(existsSync(RULES_FILE) ? [sops()] : []),
  ];
}

function tokens({ prerequisites: { hosts, secrets } }: ClusterOutput): Diagnosis[] {
  const forHosts = HOSTS.filter(({ type }) => hosts.includes(type)).map(({ tokens: variables, loginCheck }) => {
    const [[name], [program, ...args] = []] = [variables, loginCheck];
    const isSet =
      variables.some((variable) => process.env[variable]) ||
      (program !== undefined && spawnSync(program, args, { stdio: 'ignore', timeout: 10_000 }).status === 0);
    const message = 'is not set';
    return judge(isSet, name, 'is set', message, 'Export a token that may manage the repository and its deploy keys.');
  });
  const forSecrets = secrets.map(({ from, location }) => {
    if (from === 'variable') {
      const message = 'is not set';
      return judge(Boolean(process.env[`TF_VAR_${location}`]), `TF_VAR_${location}`, 'is set', message, 'Export it.');
    }
    const file = expandHome(location);
    const isFine = existsSync(file) || existsSync(encryptedName(file));
    const fine = existsSync(file) ? 'is there' : 'is there, encrypted';
    const fix = 'Create it, or correct the path.';
    return judge(isFine, location, fine, 'is missing', fix);
  });
  return [...forHosts, ...forSecrets];
}

function repository({ pushUrl, prerequisites }: ClusterOutput): Diagnosis {
  const { ok, message } = Git.apart('.').attempt(['ls-remote', '--heads', '--', pushUrl, 'HEAD']);
  const fix = prerequisites.createsRepository
    ? 'That is as expected before the first deploy. Afterwards your own git must reach it.'
    : 'Your own git must reach it: check the address and your login.';
  const state = prerequisites.createsRepository ? 'warning' : 'failed';
  return judge(ok, pushUrl, 'can be read', message.split('\n')[0] ?? '', fix, state);
}

/** What can be checked without a cluster. */
export function diagnoseMachine(clusters: readonly ClusterOutput[]): Diagnosis[] {
  return [
    ...programs(),
    ...uniqueBy(clusters.flatMap(tokens), ({ subject }) => subject),
    ...uniqueBy(clusters.flatMap(deployKeyPairs), ({ subject }) => subject),
    ...uniqueBy(clusters, ({ pushUrl }) => pushUrl).map(repository),
  ];
}
