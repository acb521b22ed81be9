import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CODES } from '../../lib/model/findings/codes';
import { FINDINGS_PAGE, withFindingTable } from '../../scripts/finding-table';
import { readTree } from '../support/files';

const REPOSITORY = resolve(__dirname, '../..');
const read = (path: string) => readFileSync(join(REPOSITORY, path), 'utf8');

const textsIn = (folder: string) => Object.entries(readTree(join(REPOSITORY, folder)));

test('the page of findings is generated from the table of codes', () => {
  const page = readFileSync(FINDINGS_PAGE, 'utf8');
  expect(page).toBe(withFindingTable(page));
});

test.each(['lib', 'test'])('every code appears in %s/', (folder) => {
  const text = textsIn(folder)
    .flatMap(([path, code]) => (path.endsWith('.ts') && !path.endsWith('codes.ts') ? code : []))
    .join('\n');
  expect(
    Object.keys(CODES).filter((code) => !new RegExp(`(['\`!]|error |warning )${code}(?![-\\w])`).test(text)),
  ).toEqual([]);
});

test('the README leads to every page', () => {
  expect(
    textsIn('docs')
      .filter(([name]) => !read('README.md').includes(`(docs/${name})`))
      .map(([name]) => name),
  ).toEqual([]);
});

test('every link in the manual leads to something in the installed package', () => {
  const pages = ['README.md', ...Object.keys(readTree(join(REPOSITORY, 'docs'))).map((name) => `docs/${name}`)];
  const headings = (page: string) =>
    read(page)
      .match(/^#+ .*/gm)!
      .map((line) => line.replace(/^#+ /, '').toLowerCase().replaceAll(' ', '-'));
  const packed = ['README.md', 'LICENSE', ...JSON.parse(read('package.json')).files];
  const isPacked = (target: string) => packed.includes(target.split('/')[0]);
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
      .map(([, path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor }))
      .filter(
        ({ target, anchor }) =>
          !isPacked(target) || !existsSync(join(REPOSITORY, target)) || (anchor && !headings(target).includes(anchor)),
      ),
  );
  expect(broken).toEqual([]);
});
