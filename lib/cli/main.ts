#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { optimizeLater } from '../io/optimizer';
import type * as Installation from '../io/programs/installation';
import type * as Pinned from '../io/programs/pinned';
import { ALLOWANCES } from '../model/cluster/takeover';
import { DURATION, toSeconds } from '../model/text/duration';
import type * as Adopt from '../workflows/adopt/adopt';
import type * as Discover from '../workflows/discover';
import type * as Import from '../workflows/import/import';
import type * as AddCluster from '../workflows/init/cluster';
import type * as Init from '../workflows/init/init';
import type * as Lock from '../workflows/lock/lock';
import type * as Programs from '../workflows/programs';
import type * as Publish from '../workflows/publish/publish';
import type * as Files from '../workflows/secrets';
import type * as TenantKeys from '../workflows/tenant-keys';
import { UsageError } from '../workflows/usage-error';
import type * as Bootstrap from './bootstrap';
import type * as Build from './build';
import type * as Check from './check';
import type * as Diff from './diff';
import type * as Doctor from './doctor';
import type * as Graph from './graph';
import type * as Promote from './promote';
import type * as Rehearse from './rehearse';
import type * as Report from './report';
import type * as Rollout from './rollout';
import type * as Secrets from './secrets';
import type * as Status from './status';
import type * as Synth from './synth';

/* eslint-disable @typescript-eslint/no-require-imports -- Each verb is loaded when it runs, so that --help is quick. */

type Action = (...args: unknown[]) => Promise<void> | void;

/** The function gets the verb's arguments, then its options, and then a listener that prints. */
function lazy<Module>(load: () => Module, name: keyof Module): Action {
  return async (...args) => {
    (require('../io/programs/pinned') as typeof Pinned).useOwnPrograms();
    const [action, { listener }] = [load()[name] as Action, require('./report') as typeof Report];
    const restore = optimizeLater();
    try {
      await action(...args.slice(0, -1), listener);
    } finally {
      restore();
    }
  };
}

const program = new Command('keelson').description('GitOps platforms as typed constructs').exitOverride();

program.option('-V, --version', 'print the version').on('option:version', () => {
  console.log((require('../io/programs/installation') as typeof Installation).ownPackage().version);
  throw new CommanderError(0, 'commander.version', '');
});

const repeatable = (value: string, values?: string[]): string[] => [...(values ?? []), value];
const format = (...choices: string[]): Option =>
  new Option('--format <format>', 'what to print').choices(choices).default(choices[0]);
const ENTRY = [
  '[path]',
  "a cluster's folder, a root Application, a chart, or a folder to search (default: the project, or this folder)",
] as const;

function sourceAndFolder(text: string, earlier: (readonly [string, string])[] = []): (readonly [string, string])[] {
  const [, url, folder] = /^(.+)=([^=]+)$/.exec(text) ?? [];
  if (url === undefined || folder === undefined)
    throw new InvalidArgumentError('Write it like oci://registry.example.com/apps=./apps.');
  return [...earlier, [url, folder]];
}

const withRepositoryOptions = (command: Command): Command =>
  command
    .option('--root <folder>', 'the top of the repository')
    .option('--values <file>', 'for an entry that is a chart; repeatable', repeatable)
    .option(
      '--source <url=folder>',
      'read another repository or an OCI artifact from a folder; repeatable',
      sourceAndFolder,
    )
    .option('--kubernetes-version <version>', 'what the cluster runs, such as 1.31');

const ENTRY_OPTION = ['--entry <path>', 'an entry of an existing repository, as "check" takes it'] as const;
const SUPERSEDE = [
  '--supersede <commit>',
  'overwrite what was published from this commit, which this clone lacks',
] as const;

const STRICT = ['--strict', 'fail on a warning too'] as const;

const withClusterOptions = (command: Command): Command =>
  command
    .option('--engine <name>', 'flux, argo or config-sync')
    .option('--context <name>', "the cluster's kubeconfig context (default: its name)")
    .option('--environment <name>', 'such as dev or prod (default: the name of the cluster)')
    .option('--keys', 'make an age key and a deploy key (default: in a new project, and in one with sops.yaml)')
    .option('--no-keys', 'make neither');

withClusterOptions(program.command('init'))
  .description('start a project; it asks for what is missing, and overwrites nothing')
  .argument('[folder]', '(default: this one)')
  .option('--repo <url>', 'the clone URL of the Git repository')
  .option('--host <kind>', 'for a server of your own: github, gitlab, gitea, forgejo, bitbucket or azure-devops')
  .option('--web-host <name>', "that server's web address, if the clone URL does not tell it: git.example.com:3000")
  .option('--create', 'create the repository, on GitHub, GitLab, Gitea or Forgejo')
  .option('--known-hosts <file>', 'has the SSH keys of another host (default: ~/.ssh/known_hosts)')
  .option('--cluster <name>', 'the first cluster (default: staging)')
  .option('--recipient <key>', 'your public key (default: your age key, which is made if you have none)')
  .option('--install-from <spec>', 'where npm gets Keelson (default: where this copy came from)')
  .option('--no-terraform', 'for "bootstrap --no-terraform", or clusters that have an engine already')
  .option('--no-install', 'install no packages and no programs')
  .action(lazy(() => require('../workflows/init/init') as typeof Init, 'initProject'));

withRepositoryOptions(program.command('import'))
  .description('turn the clusters of a Flux or Argo CD repository into a new project')
  .argument('<entries...>', "each cluster's folder or root Application")
  .requiredOption('--into <folder>', 'where the project goes')
  .option('--yaml', 'leave plain objects as files')
  .option('--repo <url>', 'the repository that the clusters will follow (default: the old one)')
  .option('--known-hosts <file>', 'has the SSH keys of another host (default: ~/.ssh/known_hosts)')
  .option('--cluster <name>', 'for a single entry (default: the name of its folder)')
  .option('--context <name>', "for a single entry, the cluster's kubeconfig context (default: its name)")
  .option('--install-from <spec>', 'where npm gets Keelson (default: where this copy came from)')
  .option('--no-terraform', 'manifests only')
  .option('--no-install', 'install no packages')
  .addOption(new Option('--no-keys', 'an import never makes keys').hideHelp())
  .action(lazy(() => require('../workflows/import/import') as typeof Import, 'importRepository'));

program
  .command('programs')
  .description('install the pinned outside programs into this project, and fetch those that "rehearse" needs')
  .option('--kubernetes-version <version>', 'only fetch etcd and kube-apiserver, of this version')
  .action(lazy(() => require('../workflows/programs') as typeof Programs, 'providePrograms'));

program
  .command('synth')
  .description('write the tree')
  .argument('[clusters...]', 'all, if none is named')
  .option('--check', 'write nothing, and fail if the tree or the lock is stale')
  .option('--base <revision>', 'with --check: run the change guard against this commit')
  .option('--watch', 'write it again on each save, and show what changes')
  .option(...STRICT)
  .action(lazy(() => require('./synth') as typeof Synth, 'synth'));

withRepositoryOptions(program.command('check'))
  .description('find what would fail, in this project or in an existing repository')
  .argument(...ENTRY)
  .option('--schemas <folder>', "JSON schemas of custom kinds, in kubeconform's layout; repeatable", repeatable)
  .option('--base <revision>', 'also run the change guard against this commit')
  .option(...STRICT)
  .addOption(format('text', 'json', 'github'))
  .action(lazy(() => require('./check') as typeof Check, 'check'));

withRepositoryOptions(program.command('rehearse'))
  .description('apply everything to a throwaway API server, and report what that refuses')
  .argument('[cluster|path]', 'a cluster of the project, or an entry as "check" takes it (default: all)')
  .option('--base <revision>', 'install this commit first, and then upgrade')
  .option('--fetch', 'fetch etcd and kube-apiserver if they are missing')
  .addOption(format('text', 'json', 'github'))
  .action(lazy(() => require('./rehearse') as typeof Rehearse, 'rehearse'));

withRepositoryOptions(program.command('diff'))
  .option(...ENTRY_OPTION)
  .description('show what a change does to the clusters, dangers first')
  .argument('[revision]', 'the commit to compare with (default: HEAD)')
  .option('--cluster <name>', 'only this cluster; repeatable', repeatable)
  .option('--against <entry>', 'compare with an entry of another repository, such as the one that was imported')
  .option('--publish', 'compare with the branches that the clusters follow')
  .option('--live <cluster>', 'compare with the running cluster, by a dry run')
  .addOption(format('text', 'markdown'))
  .action(lazy(() => require('./diff') as typeof Diff, 'diff'));

program
  .command('promote')
  .description('copy versions from one environment to another, and show what that changes')
  .argument('<names...>', 'as they are in the file')
  .requiredOption('--from <environment>')
  .requiredOption('--to <environment>')
  .option('--healthy', 'only if every cluster of --from runs this code and is healthy')
  .option('--file <path>', 'the file of versions', 'versions.yaml')
  .action(lazy(() => require('./promote') as typeof Promote, 'promote'));

program
  .command('graph')
  .description("draw a cluster's install order")
  .argument('<cluster>')
  .addOption(format('mermaid', 'svg'))
  .action(lazy(() => require('./graph') as typeof Graph, 'graph'));

withRepositoryOptions(program.command('lock'))
  .description('pull and pin the charts in use, so that their objects are ordered, checked and guarded')
  .argument(...ENTRY)

  .option('--frozen', 'only fill the cache with the charts that the lock pins, as CI needs')
  .addOption(
    new Option('--refresh', 'pull every chart again, and accept other files under the same version').conflicts(
      'frozen',
    ),
  )
  .option(
    '--types',
    "also write types for the charts' values and classes for their CRDs; from then on they are kept up to date",
  )
  .action(lazy(() => require('../workflows/lock/lock') as typeof Lock, 'updateLocks'));

withRepositoryOptions(program.command('build'))
  .option(...ENTRY_OPTION)
  .description("print a cluster's manifests in install order")
  .argument('[cluster]', 'needed in a project')
  .option('--unit <name>', 'only this unit')
  .option('--namespace <name>', 'only this namespace')
  .option('--rendered', 'also the objects inside charts')
  .action(lazy(() => require('./build') as typeof Build, 'build'));

program
  .command('publish')
  .description("commit the clusters' folders to the branches that they follow")
  .argument('[clusters...]', 'all, if none is named')
  .option('-m, --message <text>', 'the commit message')
  .option(...SUPERSEDE)
  .action(lazy(() => require('../workflows/publish/publish') as typeof Publish, 'publishClusters'));

function duration(name: string, description: string, fallback: string): Option {
  return new Option(`--${name} <duration>`, description).default(toSeconds(fallback), fallback).argParser((text) => {
    if (!DURATION.test(text)) throw new InvalidArgumentError('Write it like "30s" or "5m".');
    return toSeconds(text);
  });
}

program
  .command('rollout')
  .description("publish the clusters' folders wave by wave, as each becomes healthy")
  .option('--dry-run', 'show the plan, and change nothing')
  .option('--approve <wave>', 'go past the pause after this wave', repeatable)
  .option('--rollback', 'restore the clusters that an unfinished rollout touched')
  .option('--force', 'with --rollback: also where the change guard objects')
  .option(...SUPERSEDE)
  .addOption(duration('timeout', 'how long one cluster may take', '20m'))
  .addOption(duration('grace', 'how long an engine may report a failure', '1m'))
  .addOption(format('text', 'json'))
  .action(lazy(() => require('./rollout') as typeof Rollout, 'rollout'));

program
  .command('doctor')
  .description('check programs, tokens and access')
  .argument('[cluster]', 'all, if none is named')
  .option('--no-terraform', 'check what "bootstrap --no-terraform" needs')
  .action(lazy(() => require('./doctor') as typeof Doctor, 'doctor'));

program
  .command('bootstrap')
  .description('take an empty cluster to healthy')
  .argument('<cluster>')
  .option('--no-terraform', 'use Helm and the Kubernetes API alone, and keep no state')
  .option('--repository-only', 'on Gitea or Forgejo: create the repository, so that you can push, and stop')
  .option('--verbose', 'show what the underlying programs print')
  .addOption(new Option('--allow <what...>', 'deploy in spite of this').choices(ALLOWANCES))
  .addOption(duration('timeout', 'how long to wait for health', '30m'))
  .action(lazy(() => require('./bootstrap') as typeof Bootstrap, 'bootstrap'));

program
  .command('adopt')
  .description('move a running cluster from its old repository to the imported tree')
  .argument('<cluster>')
  .option('--dry-run', 'show the plan, and change nothing')
  .option('--unit <name>', 'move only this unit for now; repeatable', repeatable)
  .addOption(new Option('--undo', 'move the cluster back').conflicts('unit'))
  .option('--yes', 'do not ask')
  .option('--force', 'also where Keelson cannot tell whether something would be deleted')
  .addOption(duration('timeout', 'how long one step may take', '10m'))
  .action(lazy(() => require('../workflows/adopt/adopt') as typeof Adopt, 'adoptCluster'));

program
  .command('status')
  .description('show what is live on a cluster, and what blocks it')
  .argument('[cluster]', 'needed if the project has several')
  .addOption(new Option('--all', 'every cluster, in one table').conflicts(['explain', 'probe']))
  .addOption(new Option('--explain <unit>', "follow the unit's trouble to its cause").conflicts(['wait', 'probe']))
  .option('--wait', 'until every unit is healthy')
  .option('--probe', 'bind a test PVC on each StorageClass')
  .addOption(duration('timeout', 'how long to wait', '20m'))
  .addOption(format('text', 'json'))
  .action(lazy(() => require('./status') as typeof Status, 'status'));

const cluster = program.command('cluster').description("keep the project's list of clusters");

withClusterOptions(cluster.command('add'))
  .description('add a cluster, with its file and its keys')
  .argument('[name]')
  .action(lazy(() => require('../workflows/init/cluster') as typeof AddCluster, 'addClusterFile'));

cluster
  .command('discover')
  .description('write an inventory of clusters')
  .addOption(
    new Option('--from <source>', 'where to look')
      .choices(['kubeconfig', 'configmaps', 'config-connector'])
      .default('kubeconfig'),
  )
  .option('--context <name>', 'the management cluster; from a kubeconfig, the one context to take')
  .option('--namespace <name>', 'where the management cluster describes the clusters')
  .option('--output <file>', '(default: clusters/inventory.json)')
  .option('--prune', 'remove the clusters that this source no longer has')
  .action(lazy(() => require('../workflows/discover') as typeof Discover, 'discoverClusters'));

const secrets = program.command('secrets').description('keep files encrypted in Git, by the rules of sops.yaml');
const secretsVerb = (name: keyof typeof Secrets): Action => lazy(() => require('./secrets') as typeof Secrets, name);
const fileVerb = (name: keyof typeof Files): Action =>
  lazy(() => require('../workflows/secrets') as typeof Files, name);
const OPERATOR = ['--operator', 'it is a cluster on an engine other than Flux'] as const;

secrets
  .command('add-recipient')
  .description('add a public key to the rules')
  .argument('[name]')
  .argument('[key]', 'an age key, a PGP fingerprint, or the address of a key in a key service')
  .option('--group <name>', 'repeatable; "" for none (default: human)', repeatable)
  .option(...OPERATOR)
  .option('--force', 'replace the key that the name has')
  .action(secretsVerb('addRecipient'));
secrets
  .command('add-cluster')
  .description("make a cluster's age key, and a rule for secrets/<name>")
  .argument('<name>')
  .option(...OPERATOR)
  .action(secretsVerb('addCluster'));
secrets
  .command('add-tenant')
  .description("make a tenant's age key and deploy key, and a Secret with both for each cluster")
  .argument('<name>')
  .option('--repo <url>', "the SSH URL of the tenant's repository (default: no deploy key)")
  .option('--known-hosts <file>', 'has the SSH keys of its host (default: ~/.ssh/known_hosts)')
  .action(lazy(() => require('../workflows/tenant-keys') as typeof TenantKeys, 'addTenant'));
secrets
  .command('remove-recipient')
  .description('remove a key, and re-encrypt its files under new data keys')
  .argument('[name]')
  .action(secretsVerb('removeRecipient'));
secrets
  .command('encrypt')
  .description('encrypt the files whose content or recipients changed')
  .argument('[paths...]', 'all, if none is named')
  .option('--force', 'the named plaintexts win a conflict')
  .action(fileVerb('encryptFiles'));
secrets
  .command('decrypt')
  .description('write the plaintexts that are missing or outdated')
  .argument('[paths...]', 'all, if none is named')
  .option('--force', 'the named ciphertexts win a conflict')
  .action(fileVerb('decryptFiles'));
secrets
  .command('edit')
  .description('decrypt a file, open it in $EDITOR and encrypt it')
  .argument('<file>')
  .action(fileVerb('editFile'));
secrets
  .command('status')
  .description('show the state of each file')
  .option('--check', 'use no key, and fail on any secret that is or would be in Git')
  .action(secretsVerb('status'));

function exitCodeOf(thrown: unknown): number {
  if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? 0 : 2;
  console.error(thrown instanceof Error ? thrown.message.trimEnd() : thrown);
  return thrown instanceof UsageError ? 2 : 1;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));
void program
  .parseAsync()
  .catch((thrown: unknown) => (process.exitCode = exitCodeOf(thrown)))
  // A credential plug-in that never answers would keep the process alive.
  .then(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())));
