// Preloaded in place of "--import tsx" for a CommonJS project. It runs the same files with the same tsx, but starts
// tsx's thread for ES modules only when a file may need it, and keeps tsx's hooks away from plain libraries.

import Module, { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { isMainThread } from 'node:worker_threads';

type Load = (module: unknown, file: string) => void;

/** Node has no public way to hook into require, so tsx uses these too. */
const internals = Module as unknown as {
  _resolveFilename: unknown;
  readonly _extensions: Record<'.js', Load>;
  readonly prototype: { _compile: (this: unknown, code: string, ...rest: unknown[]) => unknown };
};

/** They are compiled CommonJS, and load none of the project's files. */
const PLAIN_LIBRARY = /[\\/]node_modules[\\/](cdk8s(-plus-\d+)?|constructs|keelson)[\\/].*\.js$/;

const load = createRequire(resolve('package.json'));
const native = { resolve: internals._resolveFilename, load: internals._extensions['.js'] };
load('tsx/cjs');
const ofTsx = { resolve: internals._resolveFilename, load: internals._extensions['.js'] };
let isInLibrary = false;

function setInLibrary(value: boolean): void {
  isInLibrary = value;
  internals._resolveFilename = (value ? native : ofTsx).resolve;
  // Node would decode the source map in each of their files.
  process.setSourceMapsEnabled(!value);
}

internals._extensions['.js'] = (module, file) => {
  if (isInLibrary) return native.load(module, file);
  if (!PLAIN_LIBRARY.test(file)) return ofTsx.load(module, file);
  ofTsx.resolve = internals._resolveFilename;
  setInLibrary(true);
  try {
    native.load(module, file);
  } finally {
    setInLibrary(false);
  }
};

let servesImport = false;
function serveImport(): void {
  servesImport = true;
  (load('tsx/esm/api') as { register: () => void }).register();
}

const compile = internals.prototype._compile;
internals.prototype._compile = function (code, ...rest) {
  if (!servesImport && !isInLibrary && /\bimport\s*\(/.test(code)) serveImport();
  return compile.call(this, code, ...rest);
};
// A thread of the app may start from an ES module.
if (!isMainThread) serveImport();
