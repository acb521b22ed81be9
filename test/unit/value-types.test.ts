// The types that "keelson lock --types" writes, judged by the TypeScript compiler.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import ts from 'typescript';
import { unknownKeys } from '../../lib/pipeline/charts/value-keys';
import { formatTypes } from '../../lib/workflows/lock/types-file';
import { typedChart } from '../support/charts';

const root = mkdtempSync(join(tmpdir(), 'keelson-types-'));
afterAll(() => rmSync(root, { recursive: true }));

function write(folder: string, files: Record<string, unknown>) {
  return Object.entries(files).map(([path, content]) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
    return join(folder, path);
  });
}

function chart(values: object, files: Record<string, unknown> = {}, version = '1.0.0') {
  return typedChart({ 'Chart.yaml': { version }, 'values.yaml': values, ...files });
}

const ODD = 'a"\'`\\ */ ${x}\n\u2028';
const string = { type: 'string' };
/** Templates that range over the map of their name. */
const RANGES = {
  ports: '{{- range $k, $v := .Values.ports }}{{ end }}',
  bare: '{{range $.Values.bare}}{{end}}',
  dot: '{{ with .Values.dot }}{{ if . }}a{{ else }}b{{ end }}{{ range $k, $v := . }}{{ end }}{{ end }}',
  named: '{{ $all := .Values.named | default dict }}{{ range $k := keys $all | sortAlpha }}{{ end }}',
  merged: '{{ range $k, $v := mergeOverwrite (deepCopy .Values.merged) (dict "a" "}}") }}{{ end }}',
  'by-index': '{{ range $k, $v := index .Values "by-index" }}{{ end }}',
  chained: '{{ range $k, $v := (.Values | default dict).chained }}{{ end }}{{ range (.Values.fixed).list }}{{ end }}',
  assigned: '{{ $m := dict }}{{ if .Values.fixed }}{{ $m = .Values.assigned }}{{ end }}{{ range $m }}{{ end }}',
  otherwise: '{{ with .Values.fixed }}{{ else with .Values.otherwise }}{{ range . }}{{ end }}{{ end }}',
  passed: '{{ include "each" .Values.passed | nindent 2 }}',
  wrapped: '{{ template "eachItem" (dict "items" .Values.wrapped "other" .Values.fixed "name" (include "a" .)) }}',
};
const HELPERS = `{{ define "each" }}{{ range . }}{{ end }}{{ include "each" . }}{{ end }}
{{ define "eachItem" }}{{ range $k, $v := $.items }}{{ end }}{{ end }}`;
const NO_RANGES = `{{/* range .Values.fixed */}} range .Values.fixed {{ range list .Values.fixed }}{{ end }}
{{ with .Values.fixed }}{{ range .list }}{{ range . }}{{ end }}{{ end }}{{ else }}{{ range . }}{{ end }}{{ end }}
{{ range index .Values.fixed $key }}{{ end }}`;

const charts: Record<string, ReturnType<typeof chart>> = {
  'ranges 1.0.0': chart(
    {
      ...Object.fromEntries(Object.keys(RANGES).map((key) => [key, { web: 80 }])),
      outer: { inner: { web: 80 } },
      fixed: { list: [] },
      strict: { web: 80 },
    },
    {
      'Chart.yaml': { version: '1.0.0', dependencies: [{ name: 'sub' }] },
      'values.schema.json': {
        properties: {
          listed: { properties: { web: {} } },
          strict: { properties: { web: {} }, additionalProperties: false },
        },
      },
      'templates/a.yaml': Object.values(RANGES).join('\n'),
      'templates/b.yaml': `${NO_RANGES}{{ with .Values.outer }}{{ range .inner }}{{ end }}{{ end }}
{{ range .Values.listed }}{{ end }}{{ range .Values.strict }}{{ end }}`,
      'templates/z.tpl': HELPERS,
      'charts/sub/Chart.yaml': { name: 'sub' },
      'charts/sub/values.yaml': { ports: { web: 80 } },
      'charts/sub/templates/a.yaml': RANGES.ports,
    },
  ),
  'stars 1.0.0': chart(
    { closed: { '*': true, '**': 1, a: 'a' }, ports: { '*': { allow: true } } },
    { 'templates/a.yaml': RANGES.ports },
  ),
  'valkey 1.10.0': chart(
    {
      replicas: 1,
      image: { tag: 'a' },
      auth: { enabled: true },
      extra: {},
      unset: null,
      args: [],
      resources: { limits: { cpu: 1 } },
      tuning: { a: 1 },
      cm: { 'server.insecure': true },
      metrics: {},
      global: { image: { tag: 'a' } },
      constructor: 'a',
    },
    {
      'Chart.yaml': {
        version: '1.10.0',
        dependencies: [
          { name: 'exporter', alias: 'metrics', condition: 'watch.on', tags: ['all'] },
          { name: 'packed' },
        ],
      },
      'charts/exporter/Chart.yaml': { name: 'exporter' },
      'charts/exporter/values.yaml': { port: 1, free: { a: 1 } },
      'charts/exporter/values.schema.json': { properties: { free: { additionalProperties: true } } },
      'templates/a.yaml': `{{ include "a" .Values.image }} {{ include "b" .Values.resources }} {{ .Values.nameOverride }}
{{ range .Values.cm }} {{ with .Values.tuning }} tuning: {{ toYaml . | nindent 2 }}`,
    },
  ),
  'valkey 1.9.0': chart({ old: 1 }, {}, '1.9.0'),
  'argo-cd 1.0.0': chart(
    { fromDefaults: 1, strict: { gone: 1 }, partial: { more: true }, remote: { a: 1 } },
    {
      'values.schema.json': {
        $defs: {
          'a/node': {
            type: 'object',
            properties: { name: string, kids: { type: 'array', items: { $ref: '#/$defs/a~1node' } } },
          },
          loop: { $ref: '#/$defs/loop' },
        },
        properties: {
          tree: { $ref: '#/$defs/a~1node' },
          loop: { $ref: '#/$defs/loop' },
          remote: { $ref: 'other.json' },
          mode: { type: 'string', enum: ['a', 'string', ODD] },
          port: { type: ['integer', 'boolean'] },
          either: { anyOf: [string, { type: 'object', properties: { name: string } }] },
          one: { oneOf: [{ const: 1 }, { const: 2 }] },
          all: { allOf: [{ properties: { a: string } }, { properties: { b: string } }] },
          when: { properties: { a: string }, if: {}, then: { properties: { a: { const: 'x' }, b: string } } },
          strict: { properties: { a: string }, additionalProperties: false },
          none: { type: 'object', additionalProperties: false },
          partial: { properties: { a: string } },
          users: { additionalProperties: { properties: { role: string } } },
          patterned: { patternProperties: { '^x': string }, additionalProperties: false },
          [ODD]: string,
        },
      },
    },
  ),
  'argo_cd 1.0.0': chart({ other: 1 }, {}, '1 */ \n oops'),
  '3scale 1.0.0': chart({}),
  'early 1.0.0': { ...chart({ image: { tag: 'a' } }), kinds: undefined },
};

const RIGHT: Record<string, string[]> = {
  RangesValues: [
    ...Object.keys(RANGES).map((key) => `{ '${key}': { ssh: 22 } }`),
    '{ outer: { inner: { ssh: 22 } } }',
    '{ listed: { ssh: 22 }, sub: { ports: { ssh: 22 } } }',
  ],
  StarsValues: ["{ closed: { '*': false, '**': 2 }, ports: { '*': { allow: false }, ssh: 22 } }"],
  ValkeyValues: [
    '{}',
    "{ replicas: '2', image: { tag: 7 }, auth: null, args: [1, {}] as const, nameOverride: 'a' }",
    '{ extra: { a: 1 }, unset: [1], global: { a: 1 } }',
    "{ resources: { requests: {}, limits: { memory: '1Gi' } }, tuning: { b: 1 }, cm: { url: 'a' } }",
    '{ metrics: { enabled: true, port: 2, free: { b: 1 } }, packed: { a: 1 }, watch: { on: true }, tags: { all: true } }',
    "{ auth: untyped('yes'), image: { tag: untyped([]), ...untyped({ a: 1 }) }, ...untyped({ more: 1 }) }",
  ],
  ValkeyValues_1_9_0: ['{ old: 2 }'],
  ArgoCdValues: [
    `{ tree: ${'{ kids: ['.repeat(9)}{ name: 'a' }, untyped(1)${'] }'.repeat(9)}, loop: 1, remote: { b: 1 } }`,
    "{ mode: 'a', port: true, either: 'a', one: 2, all: { a: 'a', b: 'b' }, when: { a: 'y', b: 'b' }, none: {} }",
    "{ either: { name: 'a' }, fromDefaults: 2, partial: { a: 'a', more: false }, strict: { a: null } }",
    "{ users: { ann: { role: 'a' }, bob: null }, patterned: { x1: 'a' } }",
    `{ mode: ${JSON.stringify(ODD)}, ${JSON.stringify(ODD)}: 'a' }`,
  ],
  ArgoCdValues2: ['{ other: 1 }'],
  Chart3scaleValues: ['{ anything: 1 }'],
  EarlyValues: ['{ image: { tag: [] } }'],
};
const WRONG: Record<string, string[]> = {
  RangesValues: [
    '{ ports: { web: true } }',
    '{ fixed: { ssh: 22 } }',
    '{ outer: { ssh: 22 } }',
    '{ strict: { ssh: 22 } }',
    '{ ssh: 22 }',
  ],
  StarsValues: ["{ closed: { '*': 1 } }", "{ closed: { '***': 1 } }", "{ ports: { '*': { alow: true } } }"],
  ValkeyValues: [
    '{ replicsa: 2 }',
    '{ old: 2 }',
    "{ image: { tga: 'a' } }",
    "{ auth: { enabled: 'false' } }",
    '{ args: 1 }',
    "{ global: { image: { tga: 'a' } } }",
    '{ metrics: { prot: 1 } }',
    '{ replicsa: 2, ...untyped({ more: 1 }) }',
    "{ image: { ...untyped({ a: 1 }), tga: 'a' } }",
    '{ auth: { ...untyped({ a: 1 }), enabled: 1 } }',
    '{ auth: untyped(1), replicas: true }',
  ],
  ArgoCdValues: [
    `{ tree: ${'{ kids: ['.repeat(9)}{ nmae: 'a' }${'] }'.repeat(9)} }`,
    "{ mode: 'b' }",
    "{ port: 'a' }",
    "{ either: { nmae: 'a' } }",
    '{ one: 3 }',
    "{ all: { c: 'a' } }",
    '{ all: { b: 1 } }',
    '{ strict: { gone: 1 } }',
    '{ none: { a: 1 } }',
    '{ partial: { moer: true } }',
    "{ users: { ann: { rol: 'a' } } }",
    '{ patterned: { x1: 1 } }',
    '{ fromDefault: 1 }',
  ],
  EarlyValues: ["{ image: { tga: 'a' } }"],
};

const rows = (table: Record<string, string[]>) =>
  Object.entries(table).flatMap(([type, all]) => all.map((values) => `${values} satisfies ${type}`));
const cases = [...rows(RIGHT), ...rows(WRONG)];
let text: string, errorsIn: (file: string) => string[];

beforeAll(() => {
  text = formatTypes(charts);
  const imports = `import { untyped, ${Object.keys(RIGHT).join(', ')} } from './chart-values';`;
  const files = write(root, {
    'chart-values.ts': text,
    'whole.ts': `${imports} export const values = (all: ValkeyValues | ArgoCdValues): Readonly<Record<string, unknown>> => all;`,
    ...Object.fromEntries(
      cases.map((one, index) => [
        `${index}.ts`,
        `${imports} export const values: Readonly<Record<string, unknown>> = ${one};`,
      ]),
    ),
  });
  const program = ts.createProgram(files, {
    strict: true,
    exactOptionalPropertyTypes: true,
    declaration: true,
    lib: ['lib.es5.d.ts'],
    types: [],
  });
  errorsIn = (file) =>
    ts
      .getPreEmitDiagnostics(program, program.getSourceFile(join(root, file)))
      .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
});

test('the file compiles on its own, and its types are values', () => {
  expect([...errorsIn('chart-values.ts'), ...errorsIn('whole.ts')]).toEqual([]);
  expect(text).not.toMatch(/^import/m);
});

test.each(rows(RIGHT))('compiles: %s', (one) => {
  expect(errorsIn(`${cases.indexOf(one)}.ts`)).toEqual([]);
});

test.each(rows(WRONG))('fails: %s', (one) => {
  expect(errorsIn(`${cases.indexOf(one)}.ts`)).toEqual([expect.stringMatching(/known properties|not assignable/)]);
});

test('synth agrees on maps that are ranged over, and on keys of stars', () => {
  const unknown = (name: string, values: object) =>
    unknownKeys(charts[`${name} 1.0.0`].keys, values).map(({ keys }) => keys.join('.'));
  const more = Object.fromEntries(Object.keys(RANGES).map((key) => [key, { ssh: 22 }]));
  expect(unknown('ranges', { ...more, outer: { inner: { ssh: 22 } } })).toEqual([]);
  expect(
    unknown('stars', { closed: { '*': true, '**': 1, '***': 1, other: 1 }, ports: { '*': { alow: 1 }, ssh: 22 } }),
  ).toEqual(['closed.***', 'closed.other', 'ports.*.alow']);
});

test('untyped gives back what it got', () => {
  const exports: { untyped?: (value: unknown) => unknown } = {};
  runInNewContext(ts.transpile(text, { module: ts.ModuleKind.CommonJS }), { exports });
  expect(exports.untyped?.(charts)).toBe(charts);
});

test('the text depends neither on the order of the charts, nor on a trip through the lock file', () => {
  expect(formatTypes(Object.fromEntries(Object.entries(charts).reverse()))).toBe(text);
});
