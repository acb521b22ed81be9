// Preloaded into the lab's Node processes, which spend most of their short lives compiling the same libraries.
// It keeps V8's compiled code between them, as NODE_COMPILE_CACHE does from Node 22 on.
const { createHash } = require('node:crypto');
const { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname, join, resolve } = require('node:path');
const { Script } = require('node:vm');
const { threadId } = require('node:worker_threads');

const REPOSITORY = resolve(module.path, '../..');
const CACHE = join(REPOSITORY, '.lab/code-cache');
// A project's own files, and what it installs, load as they do for a user.
const LIBRARIES = `${realpathSync(join(REPOSITORY, 'node_modules'))}/`;

const { load, _compile: compile } = Module.prototype;
const unsaved = new Map();

function entryOf({ id }, file) {
  if (id === '.' || !/\.c?js$/.test(file) || !file.startsWith(LIBRARIES)) return undefined;
  const { size, mtimeMs } = statSync(file);
  return join(CACHE, createHash('sha1').update(`${file} ${size} ${mtimeMs}`).digest('hex'));
}

/** A bare script cannot serve import(). The large bundles, of TypeScript and cdktf, have it only in their messages. */
const mayImport = (source) => source.length < 2 ** 21 && /\bimport\(/.test(source);

/** Gives undefined for an ES module, which Node's own loader then takes. */
function toScript(source, filename, cachedData) {
  try {
    return new Script(Module.wrap(source), { filename, cachedData });
  } catch {
    return undefined;
  }
}

function run(module, script, file) {
  const require = Object.assign((id) => module.require(id), Module.createRequire(file));
  return script.runInThisContext().call(module.exports, module.exports, require, module, file, dirname(file));
}

Module.prototype._compile = function (source, file, format) {
  const entry = format !== 'module' && entryOf(this, file);
  const script = entry && !mayImport(source) && source === readFileSync(file, 'utf8') && toScript(source, file);
  if (!script) return compile.call(this, source, file, format);
  unsaved.set(entry, script);
  return run(this, script, file);
};

// Only what tsx leaves unchanged is in the cache, so tsx need not parse it again.
Module.prototype.load = function (file) {
  const entry = entryOf(this, file);
  if (!entry || !existsSync(entry)) return load.call(this, file);
  Object.assign(this, { filename: file, paths: Module._nodeModulePaths(dirname(file)) });
  run(this, toScript(readFileSync(file, 'utf8'), file, readFileSync(entry)), file);
  this.loaded = true;
};

// By now, the functions that ran are compiled too.
process.on('exit', () => {
  for (const [entry, script] of unsaved) {
    const draft = `${entry}.${process.pid}.${threadId}`;
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, entry);
  }
});
