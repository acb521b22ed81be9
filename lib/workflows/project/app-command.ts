// The command that starts the project's app.

import { existsSync, readFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'shell-quote';
import { LIBRARY } from '../../library';
import { refuse } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { textAt } from '../../model/kubernetes/manifest';
import { decodeText, readYaml } from '../../model/text/yaml-reader';
import { UsageError } from '../usage-error';

const origin = { path: '', file: APP_CONFIG };

export function appCommand(): [string, ...string[]] {
  if (!existsSync(APP_CONFIG))
    throw new UsageError(`There is no ${APP_CONFIG} here. Run keelson in the project's folder.`);
  const [document] = readYaml(decodeText(readFileSync(APP_CONFIG), origin), (line) => ({ ...origin, line }));
  const app =
    textAt(document?.value, 'app') ??
    refuse('app-failed', { origin }, 'It has no "app".', 'Set it to the command that calls fleet.synth().');
  const words = parse(app, process.env);
  const [program, ...args] = words.filter((word) => typeof word === 'string');
  if (program === undefined || program.includes('=') || args.length + 1 < words.length) {
    const message = '"app" must be one program with its arguments, because Keelson starts it without a shell.';
    return refuse('app-failed', { origin }, message, 'Move anything more into a script, such as "npm run -s app".');
  }
  return [program, ...args];
}

/** The file of the usual command, `node --import tsx FILE`. */
export function fileOfUsual(command: readonly string[]): string | undefined {
  return command.length === 4 && command.slice(0, -1).join(' ') === 'node --import tsx' ? command[3] : undefined;
}

/** Whether the nearest package.json makes a file CommonJS. */
function isCommonJs(file: string): boolean {
  const manifest = findPackageJson(resolve(file));
  return (
    file.endsWith('.ts') && manifest !== undefined && !/"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'))
  );
}

function findPackageJson(path: string): string | undefined {
  const [folder, file] = [dirname(path), join(dirname(path), 'package.json')];
  return existsSync(file) ? file : folder === path ? undefined : findPackageJson(folder);
}

/** The app's command, in a form that starts sooner where there is one. */
export function quickCommand(command = appCommand()): [string, ...string[]] {
  const [file, preload] = [fileOfUsual(command), join(LIBRARY, 'quick-start.js')];
  return file !== undefined && existsSync(preload) && isCommonJs(file) ? ['node', '--require', preload, file] : command;
}

/**
 * tsx starts a thread to compile the files that it has not seen. That pays from about six files on, and once tsx has
 * its cache folder, a run usually has fewer.
 */
export function compilerEnvironment(): NodeJS.ProcessEnv {
  const cache = join(tmpdir(), `tsx-${process.geteuid?.() ?? userInfo().username}`);
  return existsSync(cache) ? { ESBUILD_WORKER_THREADS: '0' } : {};
}
