import { existsSync } from 'node:fs';
import { sync as spawnSync } from 'cross-spawn';
import coerce from 'semver/functions/coerce';
import satisfies from 'semver/functions/satisfies';
import { HOSTS } from '../hosts';
import { Git } from '../io/git/git';
import type { Kube } from '../io/kubernetes/kube';
import { installHint } from '../io/programs/run';
import { RULES_FILE } from '../io/sops/rules';
import { ALLOW_VARIABLE } from '../model/cluster/takeover';
import { uniqueBy } from '../model/collections';
import { KeelsonError } from '../model/findings/finding';
import { at, textAt } from '../model/kubernetes/manifest';
import { encryptedName } from '../model/secrets/ciphertext';
import { deployKeyPairs, expandHome, installedAgeKey } from '../workflows/doctor/keys';
import { StateCheck } from '../workflows/doctor/state';
import { survey } from '../workflows/doctor/survey';
import { downgrades, otherIdentity, otherRoots, runningEngines } from '../workflows/doctor/takeover';
import { loadClusters, projectEnvironment } from '../workflows/project/app';
import { Watcher } from '../workflows/status/watch';
import type { ExportedCluster } from '../workflows/synth/export';
import { formatDiagnosis, type Diagnosis } from './diagnosis';

const judge = (
  isFine: boolean,
  subject: string,
  fine: string,
  message: string,
  fix: string,
  state: Diagnosis['state'] = 'failed',
): Diagnosis => (isFine ? { state: 'ok', subject, message: fine } : { state, subject, message, fix });

function program(
  name: string,
  args: readonly string[],
  floor: string,
  fix: string,
  state?: Diagnosis['state'],
): Diagnosis {
  const { status, stdout } = spawnSync(name, args, {
    env: { ...projectEnvironment(), CHECKPOINT_DISABLE: '1', DISABLE_VERSION_CHECK: '1' },
    encoding: 'utf8',
    timeout: 60_000,
  });
  const version = status === 0 ? coerce(/\d+\.\d+(\.\d+)?/.exec(stdout)?.[0])?.version : undefined;
  const message = version ? `${version} is older than ${floor}` : 'is not on PATH, or does not start';
  return judge(version !== undefined && satisfies(version, `>=${floor}`), name, version ?? '', message, fix, state);
}

function programs(): Diagnosis[] {
  const terraform = process.env.TERRAFORM_BINARY_NAME ?? 'terraform';
  return [
    program('git', ['--version'], '2.30', installHint('git')),
    program(
      terraform,
      ['version'],
      '1.11',
      'Install Terraform; or install OpenTofu and set TERRAFORM_BINARY_NAME=tofu.',
    ),
    program('cdktf', ['--version'], '0.21', 'Run "npm install --save-dev cdktf-cli", on Node 20 or 22.'),
    program('helm', ['version', '--short'], '3.8', `Only "keelson lock" needs it. ${installHint('helm')}`, 'warning'),
    ...(existsSync(RULES_FILE)
      ? [program('sops', ['--version', '--disable-version-check'], '3.10', installHint('sops'))]
      : []),
  ];
}

function tokens({ prerequisites: { hosts, secrets } }: ExportedCluster): Diagnosis[] {
  const forHosts = HOSTS.filter(({ type }) => hosts.includes(type)).map(({ tokens: variables, loginCheck }) => {
    const [[name], [program, ...args] = []] = [variables, loginCheck];
    const isSet =
      variables.some((variable) => process.env[variable]) ||
      (program !== undefined && spawnSync(program, args, { stdio: 'ignore', timeout: 10_000 }).status === 0);
    return judge(
      isSet,
      name,
      'is set',
      'is not set',
      'Export a token that may manage the repository and its deploy keys.',
    );
  });
  const forSecrets = secrets.map(({ from, location }) => {
    if (from === 'variable')
      return judge(
        Boolean(process.env[`TF_VAR_${location}`]),
        `TF_VAR_${location}`,
        'is set',
        'is not set',
        'Export it.',
      );
    const file = expandHome(location);
    return judge(
      existsSync(file) || existsSync(encryptedName(file)),
      location,
      existsSync(file) ? 'is there' : 'is there, encrypted',
      'is missing',
      'Create it, or correct the path.',
    );
  });
  return [...forHosts, ...forSecrets];
}

function repository({ pushUrl, prerequisites }: ExportedCluster): Diagnosis {
  const { ok, message } = Git.apart('.').attempt(['ls-remote', '--heads', '--', pushUrl, 'HEAD']);
  const fix = prerequisites.createsRepository
    ? 'That is as expected before the first deploy. Afterwards your own git must reach it.'
    : 'Your own git must reach it: check the address and your login.';
  return judge(
    ok,
    pushUrl,
    'can be read',
    message.split('\n')[0] ?? '',
    fix,
    prerequisites.createsRepository ? 'warning' : 'failed',
  );
}

/** What the user has allowed a deploy to do, in the variable that Terraform reads. */
export function allowedByEnvironment(): string[] {
  return process.env[`TF_VAR_${ALLOW_VARIABLE}`]?.match(/[^, ]+/g) ?? [];
}

interface Examination {
  readonly states: StateCheck;
  readonly allowed: readonly string[];
}

async function alreadyThere(
  kube: Kube,
  cluster: ExportedCluster,
  { states, allowed }: Examination,
): Promise<Diagnosis[]> {
  const { name, prerequisites } = cluster;
  const { takeover } = prerequisites;
  const found = await survey(kube, takeover);
  const stranger = otherIdentity(name, takeover, found);
  if (stranger) return [stranger];
  const state = states.diagnose(name, found, allowed.includes('lost-state'));
  const isRunning = takeover.root ? found.syncs.some(({ asRoot }) => asRoot === 'own') : found.identity !== undefined;
  const isFirstDeploy = !isRunning || state?.isLost === true;
  return [
    ...runningEngines(name, takeover, found),
    ...downgrades(name, takeover, found, { isFirstDeploy, isAllowed: allowed.includes('downgrade') }),
    ...otherRoots(cluster, found, allowed.includes('other-roots')),
    ...(state ? [state] : []),
    ...(await installedAgeKey(kube, cluster)),
  ];
}

async function insideCluster(kube: Kube, cluster: ExportedCluster, examination: Examination): Promise<Diagnosis[]> {
  const { name, prerequisites } = cluster;
  const version = coerce(textAt(await kube.call('GET', '/version'), 'gitVersion'))?.version ?? '0.0.0';
  const spec = { resourceAttributes: { group: '*', resource: '*', verb: '*' } };
  const review = await kube.call('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { spec });
  const isAdmin = at(review, 'status', 'allowed') === true;
  // Helm also joins constraints with commas.
  const unmet = prerequisites.floors.filter(
    ({ range }) => !satisfies(version, range.replaceAll(',', ' '), { loose: true }),
  );
  return [
    { state: 'ok', subject: name, message: `runs Kubernetes ${version}` },
    ...unmet.map(({ chart, range }) =>
      judge(
        false,
        name,
        '',
        `${chart} needs Kubernetes ${range}`,
        'Upgrade the cluster, or choose an older version of the chart.',
      ),
    ),
    judge(
      isAdmin,
      name,
      'lets you install the engine',
      'does not let you do everything',
      'The engine gets cluster-admin, which only a cluster-admin can grant.',
    ),
    ...(isAdmin ? await alreadyThere(kube, cluster, examination) : []),
  ];
}

export async function diagnose(clusters: readonly ExportedCluster[], allowed: readonly string[]): Promise<Diagnosis[]> {
  const examination = { states: new StateCheck(), allowed };
  const watcher = new Watcher();
  const local = [
    ...programs(),
    ...uniqueBy(clusters.flatMap(tokens), ({ subject }) => subject),
    ...uniqueBy(clusters.flatMap(deployKeyPairs), ({ subject }) => subject),
    ...uniqueBy(clusters, ({ pushUrl }) => pushUrl).map(repository),
  ];
  const live = clusters.map(async (cluster): Promise<Diagnosis[]> => {
    try {
      return await insideCluster(await watcher.connect(cluster), cluster, examination);
    } catch (thrown) {
      if (!(thrown instanceof KeelsonError)) throw thrown;
      return thrown.findings.map(({ message, fix }) => ({ state: 'failed', subject: cluster.name, message, fix }));
    }
  });
  return [...local, ...(await Promise.all(live)).flat()];
}

export async function doctor(name: string | undefined): Promise<void> {
  const diagnoses = await diagnose(loadClusters(name === undefined ? [] : [name]), allowedByEnvironment());
  console.log(diagnoses.map(formatDiagnosis).join('\n'));
  if (diagnoses.some(({ state }) => state === 'failed')) process.exitCode = 1;
}
