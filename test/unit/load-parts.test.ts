import { readGoYaml } from '../../lib/model/text/yaml-go';
import { addDefaults, addSchema, addTemplate, unknownKeys } from '../../lib/pipeline/charts/value-keys';
import { expectRefusal } from '../support/fleet';

test('scalars mean what they mean to kubectl and Helm', () => {
  expect(
    readGoYaml('base: &base { a: yes, b: "no", c: 0755, d: 2031-01-02, e: !!str 1 }\nmore: { <<: *base, c: 1_0x }', {
      path: '',
    }),
  ).toMatchObject([{ base: { a: true, b: 'no', c: 493, d: '2031-01-02', e: '1' }, more: { a: true, c: '1_0x' } }]);
});

test.each([
  [
    'aliases',
    [...Array(30).keys()]
      .map((level) => `k${level}: &k${level} [${level ? `*k${level - 1}, *k${level - 1}` : 1}]`)
      .join('\n'),
  ],
  ['an alias inside itself', '&a [*a]'],
  ['nesting', '['.repeat(100_000)],
])('%s past the limit is refused', (_, text) => {
  expectRefusal(() => readGoYaml(text, { path: '' }), 'past-limit');
});

test('a key of Helm values is unknown unless the defaults, the schema or a template has it, or its map is free', () => {
  const tree = {};
  addDefaults(tree, {
    replicaCount: 1,
    image: { tag: 'a' },
    labels: {},
    resources: { limits: { cpu: 1 } },
    service: { port: 80 },
  });
  addSchema(tree, { properties: { probe: { $ref: '#/$defs/probe' } }, $defs: { probe: { properties: { path: {} } } } });
  addTemplate(
    tree,
    '{{ if .Values.image }}{{ .Values.image.digest }}{{ end }}{{ toYaml .Values.resources }}{{ with .Values.service }}{{ end }}',
  );
  const known = {
    image: { digest: 'a' },
    labels: { any: 'a' },
    resources: { requests: {} },
    probe: { path: '/' },
    global: {},
  };
  expect(unknownKeys(tree, known)).toEqual([]);
  expect(unknownKeys(tree, { replicas: 2, image: { version: 'a' }, service: { prot: 1, pork: 1 } })).toEqual([
    { keys: ['replicas'], guess: 'replicaCount' },
    { keys: ['image', 'version'] },
    { keys: ['service', 'pork'], guess: 'port' },
  ]);
});
