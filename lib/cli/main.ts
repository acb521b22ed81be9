#!/usr/bin/env node
/* eslint-disable @typescript-eslint/no-require-imports -- Each verb is loaded when it runs, so that --help is quick. */
import { Command, CommanderError, Option } from 'commander';
import type * as Build from './build';
import type * as Check from './check';
import type * as Diff from './diff';
import type * as Graph from './graph';
import type * as Lock from './lock';
import type * as Publish from './publish';
import type * as Secrets from './secrets';
import type * as Synth from './synth';
import { UsageError } from './usage-error';

type Action = (...args: unknown[]) => Promise<void> | void;

/** Commander hands an action the verb's arguments, then its options. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- It checks the name against the module.
function lazy<Module>(file: string, name: keyof Module): Action {
  return (...args) => ((require(file) as Module)[name] as Action)(...args);
}

const program = new Command('keelson').description('GitOps platforms as typed constructs').exitOverride();

const format = (...choices: string[]): Option =>
  new Option('--format <format>', 'what to print').choices(choices).default(choices[0]);
const ENTRY = ['[path]', "a cluster's folder or a root Application, in any Flux or Argo CD repository"] as const;
const ROOT = ['--root <folder>', 'the top of that repository'] as const;

program
  .command('synth')
  .description('write the tree')
  .option('--check', 'write nothing, and fail if the tree or the lock is stale')
  .option('--base <revision>', 'with --check: run the change guard against this commit')
  .action(lazy<typeof Synth>('./synth', 'synth'));

program
  .command('check')
  .description('find what would fail, in this project or in an existing repository')
  .argument(...ENTRY)
  .option(...ROOT)
  .addOption(format('text', 'json', 'github'))
  .action(lazy<typeof Check>('./check', 'check'));

program
  .command('diff')
  .description('show what the code changes, dangers first')
  .argument('[revision]', 'the commit to compare with (default: HEAD)')
  .addOption(format('text', 'markdown'))
  .action(lazy<typeof Diff>('./diff', 'diff'));

program
  .command('graph')
  .description("draw a cluster's install order")
  .argument('<cluster>')
  .addOption(format('mermaid', 'svg'))
  .action(lazy<typeof Graph>('./graph', 'graph'));

program
  .command('lock')
  .description('record what the charts and kustomize folders in use provide and need')
  .argument(...ENTRY)
  .option(...ROOT)
  .action(lazy<typeof Lock>('./lock', 'lock'));

program
  .command('build')
  .description("print a cluster's manifests in install order")
  .argument('<cluster>')
  .option('--unit <name>', 'only this unit')
  .option('--namespace <name>', 'only this namespace')
  .action(lazy<typeof Build>('./build', 'build'));

program
  .command('publish')
  .description("commit the clusters' folders to the branches that they follow")
  .argument('[clusters...]', 'all, if none is named')
  .option('-m, --message <text>', 'the commit message')
  .action(lazy<typeof Publish>('./publish', 'publish'));

const secrets = program.command('secrets').description('keep files encrypted in Git, by the rules of sops.yaml');
const secretsVerb = (name: keyof typeof Secrets): Action => lazy<typeof Secrets>('./secrets', name);
const OPERATOR = ['--operator', 'it is a cluster on an engine other than Flux'] as const;

secrets
  .command('add-recipient')
  .description('add a public key to the rules')
  .argument('[name]')
  .argument('[key]', 'an age key, a PGP fingerprint, or the address of a key in a key service')
  .option('--group <name>', 'repeatable; "" for none (default: human)', (name, names?: string[]) => [
    ...(names ?? []),
    name,
  ])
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
  .command('remove-recipient')
  .description('remove a key, and re-encrypt its files under new data keys')
  .argument('[name]')
  .action(secretsVerb('removeRecipient'));
secrets
  .command('encrypt')
  .description('encrypt the files whose content or recipients changed')
  .argument('[paths...]', 'all, if none is named')
  .option('--force', 'the named plaintexts win a conflict')
  .action(secretsVerb('encrypt'));
secrets
  .command('decrypt')
  .description('write the plaintexts that are missing or outdated')
  .argument('[paths...]', 'all, if none is named')
  .option('--force', 'the named ciphertexts win a conflict')
  .action(secretsVerb('decrypt'));
secrets
  .command('edit')
  .description('decrypt a file, open it in $EDITOR and encrypt it')
  .argument('<file>')
  .action(secretsVerb('edit'));
secrets
  .command('status')
  .description('show where each file stands')
  .option('--check', 'use no key, and fail on anything unfit for Git')
  .action(secretsVerb('status'));

function exitCodeOf(thrown: unknown): number {
  if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? 0 : 2;
  console.error(thrown instanceof Error ? thrown.message.trimEnd() : thrown);
  return thrown instanceof UsageError ? 2 : 1;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));
program.parseAsync().catch((thrown: unknown) => (process.exitCode = exitCodeOf(thrown)));
