#!/usr/bin/env node
/* eslint-disable @typescript-eslint/no-require-imports -- Each verb is loaded when it runs, so that --help is quick. */
import { Command, CommanderError } from 'commander';
import type * as Build from './build';
import type * as Publish from './publish';
import { UsageError } from './usage-error';

const program = new Command('keelson').description('GitOps platforms as typed constructs').exitOverride();

program
  .command('build')
  .description("print a cluster's manifests in install order")
  .argument('<cluster>')
  .option('--unit <name>', 'only this unit')
  .option('--namespace <name>', 'only this namespace')
  .action((cluster: string, options: Build.BuildOptions) =>
    (require('./build') as typeof Build).build(cluster, options),
  );

program
  .command('publish')
  .description("commit the clusters' folders to the branches that they follow")
  .argument('[clusters...]', 'all, if none is named')
  .option('-m, --message <text>', 'the commit message')
  .action((clusters: string[], options: { message?: string }) =>
    (require('./publish') as typeof Publish).publish(clusters, options),
  );

function exitCodeOf(thrown: unknown): number {
  if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? 0 : 2;
  console.error(thrown instanceof Error ? thrown.message.trimEnd() : thrown);
  return thrown instanceof UsageError ? 2 : 1;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));
program.parseAsync().catch((thrown: unknown) => (process.exitCode = exitCodeOf(thrown)));
