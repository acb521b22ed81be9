import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Manifests, Unit, type ManifestsProps } from 'keelson';
import { parse } from 'yaml';
import { readGoYaml } from '../../lib/model/text/yaml-go';
import { readYaml } from '../../lib/model/text/yaml-reader';
import { folderWith, scratch } from '../support/files';
import { argoCluster, expectRefusal, synth } from '../support/fleet';

const configMap = (name: string, data = '{ a: b }') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata: ${data}\n`;

function fleetWith(props: ManifestsProps) {
  const { fleet, cluster } = argoCluster();
  new Manifests(new Unit(cluster, 'app', { namespace: 'app' }), 'old', props);
  return fleet;
}

const fileOf = (content: string | Buffer) => ({ file: join(folderWith({ 'a.yaml': content }), 'a.yaml') });
const written = (props: ManifestsProps) => synth(fleetWith(props)).files['app/manifests.yaml'];

const CLEAN = `${configMap('a', '\n  script: |\n    één\n    two')}---\n${configMap('b')}`;

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['empty documents and comments', `# top\n---\n---\n${CLEAN}---\n# end\n`],
  ['no last line end', CLEAN.trimEnd()],
  ['anchors and merge keys', CLEAN.replace('{ a: b }', '{ <<: &x { a: b }, a: b }')],
  ['an empty namespace', CLEAN.replace('name: b', 'name: b\n  namespace:')],
])('a file with %s gives the same as a clean one', (_, text) => {
  expect(written(fileOf(text))).toBe(written({ yaml: CLEAN }));
});

test('scalars mean what kustomize takes them for, and a null stays', () => {
  const { find } = synth(
    fleetWith({
      yaml:
        configMap('a', '{ a: on, c: 2031-01-02, d: "0755", e: null, y: 1:20 }') +
        '\n---\n{ apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: { name: b }, value: 0755 }',
    }),
  );
  expect(find('ConfigMap', 'a')).toMatchObject({
    metadata: { namespace: 'app' },
    data: { a: 'on', c: '2031-01-02', d: '0755', e: null, y: '1:20' },
  });
  expect(find('PriorityClass', 'b').value).toBe(493);
});

test('a key stays as it is written, and is refused where kustomize would read it', () => {
  const text = configMap('a', '{ 1.10: a, 0755: b, true: c }');
  expect(synth(fleetWith({ yaml: text })).find('ConfigMap', 'a').data).toEqual({ '1.10': 'a', '0755': 'b', true: 'c' });
  expectRefusal(fleetWith({ folder: dirname(fileOf(text).file) }), 'invalid-yaml', 'kustomize refuses this key');
});

test('a List is its items', () => {
  const items = [parse(configMap('a')), parse(configMap('b'))];
  expect(
    synth(fleetWith({ yaml: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })).unit('app').objects,
  ).toHaveLength(2);
});

const bomb = [
  'a: &a [x, x, x, x, x, x, x, x, x, x]',
  ...[...'bcdefghij'].map((name, index) => `${name}: &${name} [${Array(10).fill(`*${'abcdefghi'[index]}`)}]`),
].join('\n');

test.each([
  ['a repeated key', `${configMap('a')}data: {}\n`, 'invalid-yaml', 6],
  ['a tab', 'a:\n\tb: c\n', 'invalid-yaml', 2],
  ['a number that would be rounded', configMap('a', '{ id: 12345678901234567890 }'), 'invalid-yaml', 5],
  ['an alias bomb', bomb, 'past-limit', 1],
  ['aliases of one long text', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(400)}]`, 'past-limit', 1],
  ['an alias inside its anchor', 'a: &a [*a]', 'past-limit', 1],
  ['an object without a name', `${configMap('a')}---\napiVersion: v1\nkind: Pod\n`, 'invalid-object', 7],
  ['nothing in it', '# no objects\n', 'invalid-object', 1],
  ['an empty List', '{ kind: List, items: [] }', 'invalid-object', 1],
  ['infinity', configMap('a', '{ a: .inf }'), 'invalid-yaml', 5],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), 'unreadable-file', undefined],
  ['more than 16 MiB', Buffer.alloc(2 ** 24 + 1, '#'), 'unreadable-file', undefined],
])('a file with %s is refused at its line', (_, content, code, line) => {
  const props = fileOf(content);
  const { file, line: reported } = expectRefusal(fleetWith(props), code);
  expect([file, reported]).toEqual([props.file, line]);
});

describe('a folder', () => {
  test('is copied byte for byte, and only its manifests are applied', () => {
    const files = {
      'a.yml': `\ufeff# mine\r\n${configMap('a')}`,
      'deep/b.json': JSON.stringify(parse(configMap('b'))),
      'values.yaml': 'replicas: 2',
      'README.md': 'é',
    };
    const result = synth(fleetWith({ folder: folderWith({ ...files, '.env': 'secret' }) }));
    const copies = Object.entries(result.files).filter(([path]) => path.startsWith('app/old/'));
    expect(Object.fromEntries(copies.map(([path, text]) => [path.slice('app/old/'.length), text]))).toEqual(files);
    expect(parse(result.files['app/kustomization.yaml']).resources).toEqual(['old/a.yml', 'old/deep/b.json']);
  });

  test('takes part in the order and the checks', () => {
    const folder = folderWith({
      'w.yaml': `# a widget\napiVersion: example.test/v1\nkind: Widget\nmetadata: { name: w }`,
    });
    expect(expectRefusal(fleetWith({ folder }), 'missing-kind')).toMatchObject({
      file: join(folder, 'w.yaml'),
      line: 2,
    });
  });

  test('with a kustomization is applied whole, and listed as unchecked', () => {
    const result = synth(
      fleetWith({
        folder: folderWith({
          'kustomization.yaml': 'resources: [base]',
          'base/kustomization.yaml': 'resources: [a.yaml]',
          'base/a.yaml': configMap('a'),
        }),
      }),
    );
    expect(parse(result.files['app/kustomization.yaml']).resources).toEqual(['old']);
    expect(result.unchecked).toMatchObject([{ what: 'folder app/old' }]);
  });

  test('is refused if a copy of it could not work', () => {
    expectRefusal(
      fleetWith({ folder: join(folderWith({ 'app/kustomization.yaml': 'resources: [../base]' }), 'app') }),
      'outside-folder',
      '../base',
    );
    expectRefusal(fleetWith({ folder: folderWith({ 'README.md': '' }) }), 'invalid-object', 'no Kubernetes object');
    expectRefusal(fleetWith({ folder: join(scratch(), 'absent') }), 'unreadable-file', 'does not exist');
    expectRefusal(
      fleetWith({ folder: folderWith({ 'a.yaml': configMap('a'), 'b.yaml': '' }) }),
      'invalid-object',
      'no object here',
    );
    const looped = folderWith({});
    symlinkSync(looped, join(looped, 'again'), 'junction');
    expectRefusal(fleetWith({ folder: looped }), 'unreadable-file', 'leads back');
  });
});

test('a hash that looks like a number too large for Go is text, to both readers', () => {
  const text = 'hash: 12e45678';
  expect([readYaml(text, () => ({ path: '' }))[0].value, ...readGoYaml(text, { path: '' })]).toEqual(
    Array(2).fill({ hash: '12e45678' }),
  );
});

test('objects in a file that Git ignores are left out, with a warning', () => {
  const folder = scratch();
  execFileSync('git', ['init', '--quiet', folder]);
  writeFileSync(join(folder, '.gitignore'), 'local.yaml\n');
  for (const name of ['shared', 'local'])
    writeFileSync(join(folder, `${name}.yaml`), `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} } }`);
  const { fleet, cluster } = argoCluster();
  new Manifests(new Unit(cluster, 'app', { namespace: 'app' }), 'old', { folder });
  const { codes, files } = synth(fleet);
  expect([codes, Object.keys(files).filter((path) => path.startsWith('app/old/'))]).toEqual([
    ['private-file'],
    ['app/old/shared.yaml'],
  ]);
});

test('an overlay is copied with the base that it refers to, and with nothing else beside it', () => {
  const top = folderWith({
    'overlay/kustomization.yaml': 'resources: [../base]\n',
    'base/kustomization.yaml': 'resources: [a.yaml]\n',
    'base/a.yaml': configMap('a'),
    'other/b.yaml': configMap('b'),
  });
  const { files } = synth(fleetWith({ folder: join(top, 'overlay') }));
  expect(
    Object.keys(files)
      .filter((path) => path.startsWith('app/old/'))
      .sort(),
  ).toEqual(['app/old/base/a.yaml', 'app/old/base/kustomization.yaml', 'app/old/overlay/kustomization.yaml']);
  expect(parse(files['app/kustomization.yaml']).resources).toEqual(['old/overlay']);
});

test("a file keeps the markers of Flux's image automation", () => {
  const text = configMap('a', '\n  image: web:1 # {"$imagepolicy": "flux-system:web"}');
  expect(synth(fleetWith(fileOf(text))).files['app/old/a.yaml']).toBe(text);
});
