import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RE2JS } from '@bufbuild/re2';
import { CHART_PINS, OTHER_PINS } from '../../lib/model/charts/chart-pins';
import { readTree } from '../support/files';

const read = (path: string) => readFileSync(join(__dirname, '../..', path), 'utf8');
const { customManagers } = JSON.parse(read('renovate.json'));
const PINS = 'lib/model/charts/chart-pins.ts';

/** The part of Handlebars that the preset uses. */
const fill = (template: string, groups: Record<string, string>) =>
  template
    .replace(/\{\{#if (\w+)\}\}(.*?)(?:\{\{else\}\}(.*?))?\{\{\/if\}\}/g, (_, name, then, otherwise = '') =>
      groups[name] ? then : otherwise,
    )
    .replace(/\{\{\{(\w+)\}\}\}/g, (_, name) => groups[name] ?? '');

function extract(file: string, code: string): string[] {
  return customManagers
    .filter((manager: any) =>
      manager.managerFilePatterns.some((pattern: string) => new RegExp(pattern.slice(1, -1)).test(file)),
    )
    .flatMap((manager: any) =>
      manager.matchStrings
        .flatMap((pattern: string) => [...code.matchAll(new RegExp(pattern, 'g'))])
        .map(({ groups }: any) => {
          const name = fill(manager.packageNameTemplate ?? manager.depNameTemplate, groups);
          return [fill(manager.datasourceTemplate, groups), groups.registryUrl, name, groups.currentValue]
            .filter(Boolean)
            .join(' ');
        }),
    )
    .sort();
}

test('Renovate, which uses RE2, can read every pattern', () => {
  for (const pattern of customManagers.flatMap(({ matchStrings }: any) => matchStrings))
    expect(() => RE2JS.compile(pattern)).not.toThrow();
});

test('the preset finds every pin, once', () => {
  const charts = Object.values(CHART_PINS).map(({ repository, name, version }) =>
    repository.startsWith('oci://')
      ? `docker ${repository.slice(6)}/${name} ${version}`
      : `helm ${repository} ${name} ${version}`,
  );
  const others = Object.values(OTHER_PINS).map(
    (pin) => `${'image' in pin ? `docker ${pin.image}` : `github-releases ${pin.github}`} ${pin.version}`,
  );
  expect(extract(PINS, read(PINS))).toEqual([...charts, ...others].sort());
});

test('no chart is pinned anywhere else', () => {
  const files = Object.entries(readTree(join(__dirname, '../../lib'))).filter(([path]) => `lib/${path}` !== PINS);
  expect(files.flatMap(([path, code]) => extract(path, code))).toEqual([]);
});

test.each([
  [read('clusters/homelab.ts'), 'docker registry.example/charts/valkey 1.2.3'],
  [
    '{ name: "web", version: "^1.2", repository: "https://charts.example/x" }',
    'helm https://charts.example/x web ^1.2',
  ],
  [
    "{\r\n  version: '2.0.0', // why\r\n  repository: 'oci://r.example/c/',\r\n  name: 'db',\r\n}",
    'docker r.example/c/db 2.0.0',
  ],
])("and a user's own charts, however they are laid out (%#)", (code, found) => {
  expect(extract('clusters/oak.ts', code)).toEqual([found]);
});

test.each(['\n', '\r\n'])('in versions.yaml it finds the first environment only, with the line end %j', (end) => {
  const mark = (name: string) => `# renovate: datasource=helm depName=${name} registryUrl=https://charts.example`;
  const lines = [
    '\ufeff# dev:',
    `#   a: 0.1 ${mark('a')}`,
    '---',
    'dev:',
    `  a: '1.10' ${mark('a')}`,
    '',
    '# why',
    '  b: 2',
    `  c: v3 ${mark('c')}`,
    'prod:',
    `  a: 1.9 ${mark('a')}`,
  ];
  const [outer, inner] = customManagers.find((one: any) => one.matchStringsStrategy === 'recursive').matchStrings;
  const found = [...lines.join(end).matchAll(new RegExp(outer, 'g'))].flatMap(([part]) => [
    ...part.matchAll(new RegExp(inner, 'g')),
  ]);
  expect(found.map(({ groups }) => [groups!.depName, groups!.currentValue, groups!.registryUrl])).toEqual([
    ['a', '1.10', 'https://charts.example'],
    ['c', 'v3', 'https://charts.example'],
  ]);
});
