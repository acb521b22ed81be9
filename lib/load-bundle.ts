// Loads the built library, which is one file. V8's compiled code for it is kept from one run to the next.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { wrap } from 'node:module';
import { dirname, join } from 'node:path';
import { runInThisContext, Script } from 'node:vm';

type Entries = Record<string, () => unknown>;
type Wrapped = (exports: Entries, require: unknown, module: object, file: string, folder: string) => void;

const BUNDLE = join(__dirname, 'bundle.js');
const DIGEST_LENGTH = 20;

/** The cache has only the functions that have run, so each verb has its own, and all other programs share one. */
function cacheFile(): string {
  const isCommand = require.main?.filename === join(__dirname, 'cli', 'main.js');
  const verb = isCommand ? /^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] : 'app';
  // It is code, so it lies where only those can write who could change Keelson itself.
  return join(__dirname, '../../node_modules/.cache/keelson', `${verb ?? 'help'}.v8`);
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function loadCompiled(): Entries {
  const [source, file] = [readFileSync(BUNDLE, 'latin1'), cacheFile()];
  // npm gives every file one date, and a patch gives it another.
  const sourceHash = createHash('sha1')
    .update(readFileSync(join(__dirname, 'digest.txt')))
    .update(`${statSync(BUNDLE).mtimeMs}`);
  // V8 compares only the length of the source, and would crash on damaged code.
  const digestOf = (code: Buffer): Buffer => sourceHash.copy().update(code).digest();
  const stored = attempt(() => readFileSync(file)) ?? Buffer.alloc(0);
  const code = stored.subarray(DIGEST_LENGTH);
  const cachedData = digestOf(code).equals(stored.subarray(0, DIGEST_LENGTH)) ? code : undefined;
  const script = new Script(wrap(source), { filename: BUNDLE, cachedData });
  const save = (): void => {
    const [fresh, draft] = [script.createCachedData(), `${file}.${process.pid}`];
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, Buffer.concat([digestOf(fresh), fresh]));
    renameSync(draft, file);
  };
  if (script.cachedDataRejected !== false) process.on('exit', (status) => status < 2 && attempt(save));
  const exports: Entries = {};
  (script.runInThisContext() as Wrapped)(exports, require, { exports }, BUNDLE, __dirname);
  return exports;
}

// Jest runs modules in a context of its own, and a bundler may have moved this file.
const isPlainNode = runInThisContext('Object') === Object && existsSync(BUNDLE);

// eslint-disable-next-line @typescript-eslint/no-require-imports -- The file exists only after a build.
export const entries = isPlainNode ? loadCompiled() : (require('./bundle.js') as Entries);
