import { mkdirSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { hostAt, HOSTS } from '../../hosts';
import type { GitHost } from '../../hosts/host';
import { pathOnHost } from '../../hosts/index';
import { installPrograms, useProgramsOf } from '../../io/programs/pinned';
import { installHint, isInstalled } from '../../io/programs/run';
import { parseRecipient } from '../../io/sops/recipients';
import { RULES_FILE } from '../../io/sops/rules';
import { aboutFile, isProblem, type Problem, refuse } from '../../model/findings/finding';
import type { Listener, User } from '../../model/findings/listener';
import { type GitUrl, parseGitUrl } from '../../model/git/git-url';
import { named } from '../named';
import { UsageError } from '../usage-error';
import { type RenovateSettings, writeAutomation } from './automation';
import { type Checkout, completeCheckout, holdsHome, inspectCheckout } from './checkout';
import { chooseCluster, type ClusterOptions, writeCluster } from './cluster';
import { FLEET_FILE, fleetFile, MANIFESTS_APP, STACKS_APP, testFile, withoutComments } from './code';
import { nextSteps } from './next-steps';
import { completePackage, keelsonSpec } from './package-json';
import { ProjectFolder } from './project-folder';
import { hostKeysOf, needsHostKeys, repositoryCode, type RepositoryCode } from './repository';
import { writeSettings } from './settings';

export interface InitOptions extends ClusterOptions {
  readonly repo?: string;
  readonly cluster?: string;
  readonly create?: boolean;
  readonly host?: string;
  readonly webHost?: string;
  readonly knownHosts?: string;
  readonly recipient?: string;
  readonly installFrom?: string;
  readonly terraform: boolean;
  readonly install: boolean;
}

export function valid<Result extends object>(result: Result | Problem, flag: string): Result {
  if (isProblem(result)) throw new UsageError(`${flag}: ${result.cause} ${result.fix}`);
  return result;
}

export function acceptAddress(answer: string): GitUrl {
  const address = valid(parseGitUrl(answer), '--repo');
  const [host, path] = [hostAt(address.host), new URL(address.url).pathname.slice(1)];
  if (host && (!/[^/]\/[^/]/.test(path) || host.isPage(path) || address.port !== undefined))
    throw new UsageError('--repo: That is not a repository. Pass the address that its clone button gives.');
  return address;
}

const HOST_NAMES = HOSTS.map((host) => ({ host, name: host.type.toLowerCase().replace('devops', '-devops') }));

function chooseHost(address: GitUrl, { host: given, webHost }: InitOptions): GitHost | undefined {
  const known = hostAt(address.host);
  const host = given === undefined ? known : named('kind of host', HOST_NAMES, given.toLowerCase()).host;
  if (known && known !== host) throw new UsageError(`--host: ${address.host} is ${known.title}.`);
  if (webHost !== undefined && (!host || !/^[a-z0-9][-a-z0-9.]*(:\d+)?$/i.test(webHost)))
    throw new UsageError('--web-host goes with --host, and is written like git.example.com:3000.');
  if (host && !host.repositoryPath.pattern.test(pathOnHost(host, address)))
    throw new UsageError(
      `--repo: That is not a repository on ${host.title}. Pass the address that its clone button gives.`,
    );
  return host;
}

function chooseRepository(address: GitUrl, checkout: Checkout, options: InitOptions): RepositoryCode {
  const [{ create = false, knownHosts, terraform, webHost }, host] = [options, chooseHost(address, options)];
  if (create && !host?.automation) {
    const titles = HOSTS.filter(({ automation }) => automation).map(({ title }) => title);
    throw new UsageError(
      `--create works on ${titles.join(', ')}. For a server of your own, name its kind with --host.`,
    );
  }
  if (create && !terraform && host?.automation?.by === 'terraform')
    throw new UsageError(`On ${host.title}, --create needs Terraform, so it does not go with --no-terraform.`);
  const hostKeys = needsHostKeys(address) ? valid(hostKeysOf(address, knownHosts), '--known-hosts') : [];
  return repositoryCode(address, { host, webHost, create, hostKeys }, checkout);
}

/** The file is kept, so the keys and steps must be for the repository that it names. */
function refuseOtherFleet(folder: ProjectFolder, { name, create }: RepositoryCode): void {
  if (!folder.has(FLEET_FILE)) return;
  const code = withoutComments(folder.read(FLEET_FILE) ?? '').replaceAll('"', "'");
  if (code.includes(`'${name}'`) && (!create || /\bcreate: true/.test(code))) return;
  throw new UsageError(
    `${FLEET_FILE} exists, and does not ${create ? 'create' : 'name'} ${name}. Change it or move it away, and run this again.`,
  );
}

function refuseTrackedSecrets(folder: ProjectFolder, { tracked }: Checkout): void {
  const file = folder.has(RULES_FILE) ? undefined : tracked.find((path) => path.startsWith('secrets/'));
  if (file === undefined) return;
  throw new UsageError(
    `Git has ${file}, and Keelson keeps plaintexts in secrets/, out of Git. Rename that folder, write a ${RULES_FILE} of your own, or pass --no-keys.`,
  );
}

function requireKeyPrograms(root: string, mayInstall: boolean, user: Listener): void {
  useProgramsOf(root);
  const missing = (['sops', 'age-keygen'] as const).find((program) => !isInstalled(program));
  if (missing === undefined) return;
  if (!mayInstall) {
    const message = `The keys need "${missing}", which is not on PATH.`;
    refuse('missing-program', aboutFile(), message, `${installHint(missing)} Then run this again, or pass --no-keys.`);
  }
  user.say(`The keys need "${missing}", so the project's programs are installed first.`);
  installPrograms(root);
  useProgramsOf(root);
}

export function installPackages(cwd: string): void {
  if (spawnSync('npm', ['install', '--no-audit', '--no-fund'], { cwd, stdio: ['ignore', 2, 2] }).status !== 0) {
    const message = '"npm install" failed. The project is complete otherwise.';
    refuse('install-failed', aboutFile('package.json'), message, 'Its own message is above.');
  }
}

function isOutside({ prefix }: Checkout, spec: string): boolean {
  const path = spec.replace(/^file:/, '');
  return /^[/~]/.test(path) || posix.join(prefix, path).startsWith('..');
}

export function requireKeelsonSpec(folder: ProjectFolder, { installFrom }: InitOptions): string {
  if (holdsHome(folder.root))
    throw new UsageError('Your home folder would become part of the repository. Name a folder: "keelson init fleet".');
  const keelson = keelsonSpec(folder, installFrom);
  if (keelson !== undefined) return keelson;
  throw new UsageError(
    'Say with --install-from where the project gets Keelson: a Git URL, or the file that "npm pack" wrote.',
  );
}

interface Skeleton {
  readonly renovate?: RenovateSettings;
  readonly checkout: Checkout;
  readonly keelson: string;
  readonly terraform: boolean;
  /** The text of the fleet's file. */
  readonly fleet: string;
  readonly host?: GitHost;
  readonly packages?: readonly string[];
}

/** All of a project but its clusters. Gives the files that it has put at the top of the repository. */
export function writeSkeleton(
  folder: ProjectFolder,
  { checkout, keelson, terraform, fleet, host, packages, renovate }: Skeleton,
  user: User,
): string[] {
  mkdirSync(folder.root, { recursive: true });
  completeCheckout(folder.root, checkout, user);
  completePackage(folder, keelson, terraform, host, packages);
  writeSettings(folder, terraform);
  const atTop = writeAutomation(folder, checkout, host, renovate);
  folder.create(FLEET_FILE, fleet);
  folder.create('manifests.ts', MANIFESTS_APP);
  if (terraform) folder.create('stacks.ts', STACKS_APP);
  return atTop;
}

/** Nothing is written until every answer is valid. After a failure it can run again, and does what is left. */
export async function initProject(directory: string | undefined, options: InitOptions, user: User): Promise<void> {
  const { terraform, install, keys = true } = options;
  const folder = new ProjectFolder(resolve(directory ?? '.'), user);
  const keelson = requireKeelsonSpec(folder, options);
  const cluster = await chooseCluster(options.cluster, options, user, 'staging');
  const address = await user.ask(acceptAddress, options.repo, 'Clone URL of the Git repository', '--repo');
  const checkout = inspectCheckout(folder.root, address.url);
  const repo = chooseRepository(address, checkout, options);
  const recipient =
    options.recipient === undefined ? undefined : valid(parseRecipient(options.recipient), '--recipient');
  refuseOtherFleet(folder, repo);
  if (keys) refuseTrackedSecrets(folder, checkout);

  const atTop = writeSkeleton(
    folder,
    { checkout, keelson, terraform, host: repo.host, fleet: fleetFile(repo.expression, repo.hasToken) },
    user,
  );
  if (keys) requireKeyPrograms(folder.root, install, user);
  writeCluster(
    folder,
    cluster,
    keys ? { recipient, withDeployKey: !repo.hasToken, keyAlgorithm: repo.host?.keyAlgorithm } : undefined,
    user,
  );
  folder.create('test/fleet.test.ts', testFile(cluster.name, cluster.engine));
  if (install) {
    user.say('npm install');
    installPackages(folder.root);
  }
  if (isOutside(checkout, keelson))
    user.say(
      `\nKeelson comes from ${keelson}, which CI and other clones will not have. Copy that file here, and install the copy.`,
    );
  const made = { root: folder.root, cluster: cluster.name, repo, checkout, atTop };
  const steps = nextSteps({ ...made, terraform, install, keys });
  user.say(['\nNext:', ...steps].join('\n  '));
}
