import { existsSync } from 'node:fs';
import { sync as spawnSync } from 'cross-spawn';
import coerce from 'semver/functions/coerce';
import satisfies from 'semver/functions/satisfies';
import type { GitHost } from '../../hosts/host';
import { hostOfRepo } from '../../hosts/index';
import { Git } from '../../io/git/git';
import { installHint } from '../../io/programs/run';
import { expandHome } from '../../io/secret-values';
import { RULES_FILE } from '../../io/sops/rules';
import type { ClusterOutput } from '../../model/cluster/result';
import { uniqueBy } from '../../model/collections';
import type { RepoPlan } from '../../model/git/repo';
import { encryptedName } from '../../model/secrets/ciphertext';
import { projectEnvironment } from '../project/app';
import { judge, type Diagnosis } from './diagnosis';
import { deployKeyPairs } from './keys';
import { isRegisteredByDeploy } from './logins';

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

function programs(usesTerraform: boolean): Diagnosis[] {
  const terraform = process.env.TERRAFORM_BINARY_NAME ?? 'terraform';
  const getTerraform = 'Install Terraform; or install OpenTofu and set TERRAFORM_BINARY_NAME=tofu.';
  const sops = (): Diagnosis => program('sops', ['--version', '--disable-version-check'], '3.10', installHint('sops'));
  return [
    program('git', ['--version'], '2.30', installHint('git')),
    ...(usesTerraform
      ? [
          program(terraform, ['version'], '1.11', getTerraform),
          program(
            'cdktf',
            ['--version'],
            '0.21',
            'Run "npm install --save-dev cdktf-cli", on Node 20 or 22. Or pass --no-terraform.',
          ),
          program(
            'helm',
            ['version', '--short'],
            '3.8',
            `Only "keelson lock" needs it. ${installHint('helm')}`,
            'warning',
          ),
        ]
      : [program('helm', ['version', '--short'], '3.17', installHint('helm'))]),
    ...(existsSync(RULES_FILE) ? [sops()] : []),
  ];
}

function hostLogin({ by, token, appLogin = [], loginCheck }: NonNullable<GitHost['automation']>): Diagnosis {
  const lacking = appLogin.filter((name) => !process.env[name]);
  if (!process.env[token] && lacking.length < appLogin.length)
    return judge(
      lacking.length === 0,
      appLogin[0] ?? '',
      'is set, with the rest of the login',
      `is part of a login that lacks ${lacking.join(' and ')}`,
      'Export all of them. The last one holds the text of the key, not its path.',
    );
  const [program, ...args] = loginCheck ?? [];
  const isSet =
    Boolean(process.env[token]) ||
    (program !== undefined && spawnSync(program, args, { stdio: 'ignore', timeout: 10_000 }).status === 0);
  const fix = `Export a token that may manage the repository and its deploy keys${by === 'api' ? ', or do that by hand' : ''}.`;
  return judge(isSet, token, 'is set', 'is not set', fix, by === 'api' ? 'warning' : 'failed');
}

/** Keelson calls a host only to create a repository, or to register a key that a deploy installs. */
function callsHost({ hosted, atHost, credentials, loginSecret }: RepoPlan): boolean {
  return (
    (hosted ?? atHost)?.create === true || (!loginSecret && credentials !== undefined && credentials.type !== 'basic')
  );
}

function tokens({ prerequisites: { secrets }, bootstrap }: ClusterOutput, terraform: boolean): Diagnosis[] {
  const forHosts = bootstrap.repos
    .filter(callsHost)
    .flatMap((repo) => hostOfRepo(repo)?.automation ?? [])
    .filter(({ by }) => terraform || by === 'api')
    .map(hostLogin);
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

function repository({ pushUrl, bootstrap: { repo } }: ClusterOutput, terraform: boolean): Diagnosis {
  const isCreated =
    repo.inCluster !== undefined ||
    ((repo.hosted ?? repo.atHost)?.create === true && isRegisteredByDeploy(repo, terraform));
  const { ok, message } = Git.apart('.').attempt(['ls-remote', '--heads', '--', pushUrl, 'HEAD']);
  const fix = isCreated
    ? 'That is as expected before the first deploy. Afterwards your own git must reach it.'
    : 'It must exist, and your own git must reach it: check the address and your login.';
  const state = isCreated ? 'warning' : 'failed';
  // Gitea starts with a line that says only "error:".
  const cause = message.split('\n').find((line) => /\w \w/.test(line)) ?? message;
  return judge(ok, pushUrl, 'can be read', cause, fix, state);
}

/** What can be checked without a cluster. */
export function diagnoseMachine(clusters: readonly ClusterOutput[], terraform: boolean): Diagnosis[] {
  return [
    ...programs(terraform),
    ...uniqueBy(
      clusters.flatMap((cluster) => tokens(cluster, terraform)),
      ({ subject }) => subject,
    ),
    ...uniqueBy(clusters.flatMap(deployKeyPairs), ({ subject }) => subject),
    ...uniqueBy(clusters, ({ pushUrl }) => pushUrl).map((cluster) => repository(cluster, terraform)),
  ];
}
