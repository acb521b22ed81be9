import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readTree } from '../support/files';

const REPOSITORY = resolve(__dirname, '../..');
const read = (path: string) => readFileSync(join(REPOSITORY, path), 'utf8');

test('the page of findings lists exactly the codes in the source', () => {
  const source = Object.values(readTree(join(REPOSITORY, 'lib'))).join('\n');
  const documented = [...read('docs/findings.md').matchAll(/^\| `([-a-z]+)`/gm)].map(([, code]) => code);
  const reported = [...source.matchAll(/(?:\b(?:error|warning|refuse)\(|\bcode:)\s*'([-a-z]+)'/g)].map(
    ([, code]) => code,
  );
  expect(documented).toEqual(expect.arrayContaining([...new Set(reported)]));
  expect(documented.filter((code) => !source.includes(`'${code}'`))).toEqual([]);
});

test('every link in the manual leads somewhere', () => {
  const pages = ['README.md', ...Object.keys(readTree(join(REPOSITORY, 'docs'))).map((name) => `docs/${name}`)];
  const headings = (page: string) =>
    read(page)
      .match(/^#+ .*/gm)!
      .map((line) => line.replace(/^#+ /, '').toLowerCase().replaceAll(' ', '-'));
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
      .map(([, path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor }))
      .filter(
        ({ target, anchor }) => !existsSync(join(REPOSITORY, target)) || (anchor && !headings(target).includes(anchor)),
      ),
  );
  expect(broken).toEqual([]);
});
