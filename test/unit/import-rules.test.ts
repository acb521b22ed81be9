// The table in docs/architecture.md is the rule.
import { readFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import ts from 'typescript';
import { readTree } from '../support/files';

const REPOSITORY = resolve(__dirname, '../..');
const table = readFileSync(join(REPOSITORY, 'docs/architecture.md'), 'utf8')
  .split('| Folder in `lib/`')[1]
  .split('\n\n')[0];
const RULES = new Map(
  [...table.matchAll(/^\| (`.*?) \|.*\| (.*) \|$/gm)].flatMap(([, folders, allowed]) =>
    folders
      .split(', ')
      .map((folder) => [folder.replace(/`|\/\*/g, ''), allowed.replaceAll('`', '').split(', ')] as const),
  ),
);

/** Each engine and each add-on is a part of its own. */
const partOf = (path: string) =>
  /^lib\/((engines|addons)\/)?[^/]+(?=\/)|^imports\//.exec(`${path}/`)?.[0].replace('lib/', '') ?? path;

function objection(file: string, target: string, isTypeOnly: boolean) {
  if (/^@?cdktf(\/|$)/.test(target)) return !/^(lib\/terraform|clusters)\//.test(file) && 'only the Terraform side may';
  if (!target.startsWith('.')) return file.startsWith('lib/') && /^keelson/.test(target) && 'lib/ uses no entry point';
  const path = posix.join(posix.dirname(file), target);
  if (file.startsWith('clusters/')) return !path.startsWith('clusters') && 'the examples use entry points only';
  const [from, to] = [partOf(file), partOf(path)];
  if (from === to) return false;
  if (['cli', 'testing'].includes(to)) return 'nothing imports the edges';
  const allowed = RULES.get(from.split('/')[0]) ?? [];
  const isAllowed =
    from === 'index.ts' ||
    allowed.includes('Anything') ||
    allowed.includes(to) ||
    (isTypeOnly && allowed.includes(`types of ${to}`));
  return !isAllowed && `${from} may not import ${to}`;
}

function breaches(files: Record<string, string>) {
  return Object.entries(files).flatMap(([file, code]) =>
    ts.preProcessFile(code, true, true).importedFiles.flatMap(({ fileName, pos }) => {
      const why = objection(file, fileName, /^(import|export) type [^;]*$(?![^])/m.test(code.slice(0, pos)));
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
  ['lib/addons/nfs/a.ts', "import { A } from '../../engines/flux/a';"],
  ['lib/addons/nfs/a.ts', "import type {\n  A,\n} from '../metallb/a';"],
  ['lib/terraform/a.ts', "import { Cluster } from '../core/cluster';"],
  ['lib/model/a.ts', "const a = require('../core/a');"],
  ['lib/core/a.ts', "export { App } from 'cdktf';"],
  ['lib/index.ts', "import './cli/main';"],
  ['lib/unlisted/a.ts', "import { a } from '../model/a';"],
  ['clusters/a.ts', "import { a } from '../lib/core/a';"],
])('%s may not have %j', (file, code) => {
  expect(breaches({ [file]: code })).toHaveLength(1);
});
