// Joins what tsc has put into dist/, and the libraries that it uses, into one file. Node takes longer to find and
// compile hundreds of small files than a synth takes. Each module still runs only when it is first required.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { posix, resolve, sep } from 'node:path';
import { build } from 'esbuild';

const LIB = 'dist/lib';
const BUNDLE = `${LIB}/bundle.js`;
const PRELOAD = `${LIB}/uncaught.js`;
const read = (file) => readFileSync(file, 'utf8');
const { exports, bin, dependencies, peerDependencies } = JSON.parse(read('package.json'));

/** What Node is given by its path. Each becomes a line that takes the module from the bundle. */
const ENTRIES = [
  ...Object.values(exports).flatMap((entry) => (entry.default ? posix.normalize(entry.default) : [])),
  bin.keelson,
  PRELOAD,
  `${LIB}/standby.js`,
];
/** The first loads the bundle. The second has an import(), which code from V8's cache cannot serve. The third needs no bundle. */
const SEPARATE = [`${LIB}/load-bundle.js`, `${LIB}/io/kubernetes/client.js`, `${LIB}/quick-start.js`];
/** A thread would take longer to load the whole bundle than to do its work. */
const WORKER = `${LIB}/io/tree/folder-worker.js`;

const pathFrom = (folder, file) => `./${posix.relative(folder, file)}`;
const portable = (path) => path.replaceAll(sep, '/');

/** Node parses a schema faster as JSON than as code. */
const keepSeparate = {
  name: 'keep-separate',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ resolveDir, path }) => {
      const file = posix.relative(portable(resolve()), portable(resolve(resolveDir, path)));
      const isSeparate = file.startsWith('dist/') && (file.endsWith('.json') || SEPARATE.includes(`${file}.js`));
      return isSeparate ? { external: true, path: pathFrom(LIB, file) } : undefined;
    }),
};

function entryText(entry) {
  const names = [...read(entry).matchAll(/^Object\.defineProperty\(exports, "(\w+)"/gm)].map(([, name]) => name);
  return [
    ...(entry === bin.keelson ? ['#!/usr/bin/env node'] : []),
    // Node also preloads it into each thread, such as those of tsx, which have no use for the bundle.
    ...(entry === PRELOAD ? ["if (require('node:worker_threads').isMainThread)"] : []),
    `module.exports = require('${pathFrom(posix.dirname(entry), SEPARATE[0])}').entries['${entry}']();`,
    '// Node reads the names from this line when an ES module imports the file.',
    `0 && (module.exports = { ${names.join(', ')} });\n`,
  ].join('\n');
}

function licencesOf({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
  );
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(read(`${folder}/package.json`));
    const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`# ${name} ${version} (${license})`, ...texts.map((file) => read(`${folder}/${file}`))].join('\n\n');
  });
}

export async function bundle() {
  const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning', legalComments: 'none' };
  const lines = ENTRIES.map((entry) => `exports['${entry}'] = () => require('./${entry}');`);
  const { metafile } = await build({
    ...common,
    stdin: { contents: lines.join('\n'), resolveDir: '.' },
    outfile: BUNDLE,
    external: Object.keys({ ...dependencies, ...peerDependencies }),
    plugins: [keepSeparate],
    // Names stay, so that a stack trace can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    metafile: true,
  });
  // esbuild leaves these in patterns. Without them, V8 needs only one byte for each character of the source.
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(BUNDLE, read(BUNDLE).replace(/[\u0080-\uffff]/g, escape));
  await build({ ...common, entryPoints: [WORKER], outfile: WORKER, allowOverwrite: true });
  writeFileSync('dist/THIRD-PARTY-LICENCES.txt', licencesOf(metafile).join('\n\n'));
  for (const entry of ENTRIES) writeFileSync(entry, entryText(entry));
  const digest = createHash('sha256');
  for (const name of readdirSync('dist', { recursive: true }).sort()) {
    const file = `dist/${portable(name)}`;
    if (file.endsWith('.js') && ![BUNDLE, WORKER, ...ENTRIES, ...SEPARATE].includes(file)) rmSync(file);
    else if (/\.js(on)?$/.test(file)) digest.update(read(file));
  }
  writeFileSync(`${LIB}/digest.txt`, digest.digest('hex'));
}
