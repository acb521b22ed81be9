import { mkdirSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { quote } from 'shell-quote';
import { aboutFile, isProblem, refuse, type Problem } from '../model/finding';
import { parseGitUrl, type GitUrl } from '../model/git-url';
import { Git } from '../programs/git';
import { installPrograms, useProgramsOf } from '../programs/pinned';
import { isInstalled, refuseMissing } from '../programs/run';
import { FLEET_FILE, fleetFile, MANIFESTS_APP, STACKS_APP, testFile } from '../scaffold/code';
import { completePackage, keelsonSpec } from '../scaffold/package-json';
import { ProjectFolder } from '../scaffold/project-folder';
import {
  hostKeysOf,
  hostOf,
  needsHostKeys,
  repositoryCode,
  TOKEN_VARIABLE,
  type RepositoryCode,
} from '../scaffold/repository';
import { writeSettings } from '../scaffold/settings';
import { parseRecipient } from '../sops/recipients';
import { askIfMissing } from './ask';
import { chooseCluster, registrationStep, writeCluster, type ClusterOptions } from './cluster-add';
import { listener } from './report';
import { UsageError } from './usage-error';

export interface InitOptions extends ClusterOptions {
  readonly repo?: string;
  readonly cluster?: string;
  readonly create?: boolean;
  readonly knownHosts?: string;
  readonly recipient?: string;
  readonly package?: string;
  readonly terraform: boolean;
  readonly install: boolean;
}

function valid<Result extends object>(result: Result | Problem, flag: string): Result {
  if (isProblem(result)) throw new UsageError(`${flag}: ${result.cause} ${result.fix}`);
  return result;
}

function chooseRepository(address: GitUrl, { create = false, knownHosts }: InitOptions): RepositoryCode {
  const host = hostOf(address);
  if (create && !host) throw new UsageError('--create works on github.com and gitlab.com.');
  const depth = new URL(address.url).pathname.split('/').length - 1;
  if (host && (depth < 2 || (host === 'github' && depth > 2) || address.url.includes('/-/')))
    throw new UsageError('--repo: That is not a repository. Pass the address that its clone button gives.');
  const hostKeys = needsHostKeys(address) ? valid(hostKeysOf(address, knownHosts), '--known-hosts') : [];
  return repositoryCode(address, create, hostKeys);
}

function requireKeyPrograms(root: string, mayInstall: boolean): void {
  useProgramsOf(root);
  const missing = (['sops', 'age-keygen'] as const).find((program) => !isInstalled(program));
  if (missing === undefined) return;
  if (!mayInstall)
    refuseMissing(missing, `The keys need "${missing}", which is not on PATH. Then run this again, or pass --no-keys.`);
  console.log(`The keys need "${missing}", so the project's programs are installed first.`);
  installPrograms(root);
  useProgramsOf(root);
}

function startRepository(root: string, url: string): void {
  if (Git.around(root)) return;
  const git = Git.apart(root);
  git.run(['init', '--quiet', '--initial-branch=main']);
  git.run(['remote', 'add', '--', 'origin', url]);
}

function installPackages(cwd: string): void {
  console.log('npm install');
  if (spawnSync('npm', ['install', '--no-audit', '--no-fund'], { cwd, stdio: ['ignore', 2, 2] }).status !== 0)
    refuse(
      'install-failed',
      aboutFile('package.json'),
      '"npm install" failed. The project is complete otherwise.',
      'Its own message is above.',
    );
}

function nextSteps(root: string, name: string, repo: RepositoryCode, options: InitOptions): string[] {
  const folder = relative('.', root);
  const login = repo.host
    ? `export ${repo.host.toUpperCase()}_TOKEN=…   # lets Terraform register the cluster's deploy key`
    : repo.hasToken
      ? `export TF_VAR_${TOKEN_VARIABLE}=…   # a token with which the cluster reads the repository`
      : options.keys && registrationStep(name);
  const push = 'git add --all && git commit --message "Start the fleet" && git push --set-upstream origin HEAD';
  const create = `npx cdktf deploy ${repo.stack ?? ''}   # creates the repository`;
  return [
    folder && `cd ${quote([folder])}`,
    !options.install && 'npm install',
    options.terraform && 'npx keelson programs   # unless you have Terraform, Helm, sops and age; needs micromamba',
    options.terraform && 'export PATH="$PWD/.programs/bin:$PATH"',
    `npx keelson synth   # writes gitops/; again after each change to clusters/${name}.ts`,
    options.terraform && login,
    options.terraform && options.create && create,
    push,
    options.terraform && `npx cdktf deploy ${name}   # starts the engine, which installs the rest`,
  ].filter((step): step is string => Boolean(step));
}

/** Nothing is written until every answer is valid. After a failure it can run again, and does what is left. */
export async function init(directory: string | undefined, options: InitOptions): Promise<void> {
  const { terraform } = options;
  const folder = new ProjectFolder(resolve(directory ?? '.'), listener);
  const keelson = options.package ?? keelsonSpec(folder);
  if (keelson === undefined)
    throw new UsageError(
      'Say with --package where the project gets Keelson: a Git URL, or the file that "npm pack" wrote.',
    );
  const cluster = await chooseCluster(options.cluster, options, 'staging');
  const address = valid(
    parseGitUrl(await askIfMissing(options.repo, 'Clone URL of the Git repository', '--repo')),
    '--repo',
  );
  const repo = chooseRepository(address, options);
  const recipient =
    options.recipient === undefined ? undefined : valid(parseRecipient(options.recipient), '--recipient');

  mkdirSync(folder.root, { recursive: true });
  startRepository(folder.root, address.url);
  completePackage(folder, keelson, terraform, repo.host);
  writeSettings(folder, terraform, repo.host);
  folder.create(FLEET_FILE, fleetFile(repo.expression, repo.hasToken));
  folder.create('manifests.ts', MANIFESTS_APP);
  if (terraform) folder.create('stacks.ts', STACKS_APP);
  if (options.keys) requireKeyPrograms(folder.root, options.install);
  writeCluster(folder, cluster, options.keys ? { recipient, withDeployKey: !repo.hasToken } : undefined);
  folder.create('test/fleet.test.ts', testFile(cluster.name, cluster.engine));
  if (options.install) installPackages(folder.root);
  if (/^(file:)?(\.\.|\/|~)/.test(keelson))
    console.log(
      `\nKeelson comes from ${keelson}, which CI and other clones will not have. Copy that file here, and install the copy.`,
    );
  console.log(['\nNext:', ...nextSteps(folder.root, cluster.name, repo, options)].join('\n  '));
}
