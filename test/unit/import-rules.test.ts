// The table in docs/architecture.md is the rule.
import { readFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import ts from 'typescript';
import { readTree } from '../support/files';

const REPOSITORY = resolve(__dirname, '../..');
const RANKS = new Map(
  [...readFileSync(join(REPOSITORY, 'docs/architecture.md'), 'utf8').matchAll(/^\| (\d) \| (`.*?) \|/gm)].flatMap(
    ([, rank, folders]) => folders.split(', ').map((folder) => [folder.replaceAll('`', ''), Number(rank)] as const),
  ),
)
  .set('library', -1)
  .set('bundle.js', -1)
  .set('load-bundle', 8)
  .set('quick-start', 8)
  .set('warm-up', 9)
  .set('standby', 10)
  .set('uncaught', 6.5)
  .set('fleet', 7)
  .set('index', 8);
const PURE = /^lib\/(model|pipeline|hosts)\//;
const IMPURE_PACKAGE =
  /^(cdk8s|constructs|@kubernetes|(node:)?(fs|os|child_process|process|worker_threads|https?|dns))\b/;

const folderOf = (path: string) => path.split('/')[1].replace('.ts', '');
/** Each engine and each add-on is a part of its own. */
const partOf = (path: string) => /^lib\/(engines|constructs\/addons)\/[^/]+\//.exec(path)?.[0];

function objection(file: string, target: string) {
  if (/^@?cdktf(\/|$)/.test(target)) return !/^(lib\/terraform|clusters)\//.test(file) && 'only the Terraform side may';
  if (PURE.test(file) && IMPURE_PACKAGE.test(target)) return 'this folder is pure';
  if (!target.startsWith('.')) return file.startsWith('lib/') && /^keelson/.test(target) && 'lib/ uses no entry point';
  const path = posix.join(posix.dirname(file), target);
  if (file.startsWith('clusters/')) return !path.startsWith('clusters') && 'the examples use entry points only';
  if (path.startsWith('imports/')) return false;
  const [from, to] = [folderOf(file), folderOf(path)];
  if (partOf(path) && partOf(path) !== partOf(file) && !file.endsWith('/index.ts')) return 'only an index may';
  if (from === to) return false;
  if (['cli', 'testing'].includes(to)) return 'nothing imports the edges';
  return !(RANKS.get(to)! < RANKS.get(from)!) && `${from} may not import ${to}`;
}

function breaches(files: Record<string, string>) {
  return Object.entries(files).flatMap(([file, code]) =>
    ts.preProcessFile(code, true, true).importedFiles.flatMap(({ fileName }) => {
      const why = objection(file, fileName);
      return why ? `${file}: ${fileName}: ${why}` : [];
    }),
  );
}

test('every import keeps the rules', () => {
  const files = ['lib', 'clusters'].flatMap((top) =>
    Object.entries(readTree(join(REPOSITORY, top))).map(([path, code]) => [`${top}/${path}`, code]),
  );
  expect(breaches(Object.fromEntries(files))).toEqual([]);
});

test.each([
  ['lib/constructs/addons/nfs/a.ts', "import { A } from '../../../engines/flux/a';"],
  ['lib/constructs/addons/nfs/a.ts', "import type {\n  A,\n} from '../metallb/a';"],
  ['lib/workflows/a.ts', "import { a } from '../engines/flux/a';"],
  ['lib/pipeline/a.ts', "import { a } from '../hosts/a';"],
  ['lib/pipeline/a.ts', "import { readFileSync } from 'node:fs';"],
  ['lib/pipeline/a.ts', "import type { Chart } from 'cdk8s';"],
  ['lib/model/a.ts', "const a = require('../io/a');"],
  ['lib/constructs/a.ts', "export { App } from 'cdktf';"],
  ['lib/index.ts', "import './cli/main';"],
  ['lib/unlisted/a.ts', "import { a } from '../model/a';"],
  ['clusters/a.ts', "import { a } from '../lib/model/a';"],
])('%s may not have %j', (file, code) => {
  expect(breaches({ [file]: code })).toHaveLength(1);
});

test.each([
  ['pipeline', /flux|\bargo|config.?sync|\bprocess\.|\bconsole\.|Date\.now|new Date\(\)|Math\.random|\bfetch\(/i],
  ['model', /\bprocess\.|\bconsole\./],
  ['workflows', /\bconsole\.|process\.(stdout|stderr|exit)/],
])('nothing in %s/ matches %s', (folder, pattern) => {
  const files = Object.entries(readTree(join(REPOSITORY, 'lib', folder)));
  expect(files.length).toBeGreaterThan(10);
  expect(files.filter(([, code]) => pattern.test(code)).map(([path]) => path)).toEqual([]);
});
