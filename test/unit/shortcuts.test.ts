// Each shortcut that makes synth fast, against the plain way to the same result.
import { RE2JS } from '@bufbuild/re2';
import { ApiObject, App, Chart, JsonPatch, Lazy, type IResolver } from 'cdk8s';
import fc from 'fast-check';
import { Unit } from 'keelson';
import { plainManifest, serializerFor } from '../../lib/constructs/core/serialize';
import { emptyUnit } from '../../lib/model/cluster/spec';
import { extended, gather } from '../../lib/model/collections';
import { dumpYaml, toYaml } from '../../lib/model/text/yaml-text';
import { checkCommittable } from '../../lib/pipeline/rules/committable';
import { matchesRe2, NATIVE_PATTERNS } from '../../lib/pipeline/schemas/patterns';
import { Schemas } from '../../lib/pipeline/schemas/schemas';
import { argoCluster, errorsOf, object, synth } from '../support/fleet';
import { AWKWARD, SEED } from '../support/strings';

const holds = (property: fc.IProperty<any>, numRuns = 1500) => fc.assert(property, { seed: SEED, numRuns });
const spelledFrom = (letters: string, maxLength = 9) => fc.string({ unit: fc.constantFrom(...letters), maxLength });
const outcome = (action: () => unknown) => {
  try {
    // As text, so that the order of keys counts.
    return JSON.stringify(action(), (_key, value) => (value === undefined ? 'undefined' : value));
  } catch (thrown) {
    return String(thrown);
  }
};

const text = fc.oneof(
  fc.constantFrom(...AWKWARD),
  spelledFrom('abefnlsu0_-./: #'),
  fc.string({ unit: 'binary', maxLength: 4 }),
  fc.constantFrom('\u0001'.repeat(160), '\u0001'.repeat(300), 'k'.repeat(1025), '\u{10ffff}'.repeat(80)),
);
const key = fc.oneof(
  { weight: 20, arbitrary: fc.constantFrom(...'abcdefghijklmnopZ', '1', '10', '9', 'value', 'name') },
  fc.constantFrom('resolve', 'constructor', '__proto__', 'toString'),
  text,
);
const treeOf = (...leaves: fc.Arbitrary<unknown>[]) =>
  fc.letrec<{ node: unknown; map: Record<string, unknown> }>((tie) => ({
    map: fc.array(fc.tuple(key, tie('node')), { maxLength: 4 }).map(Object.fromEntries),
    node: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        { weight: 12, arbitrary: fc.oneof(text, fc.integer(), fc.constantFrom(null, undefined, true, false, 0, 1.5)) },
        ...leaves,
      ),
      fc.array(tie('node'), { maxLength: 3 }),
      tie('map'),
    ),
  }));

test('YAML is what js-yaml writes', () => {
  const odd = fc.oneof(fc.double(), fc.constantFrom<unknown>(-0, new Date(0), Buffer.from('x'), Object.create(null)));
  holds(
    fc.property(treeOf(odd).node, (value) => toYaml(value) === dumpYaml(value)),
    4000,
  );
  holds(
    fc.property(spelledFrom('aeflnstux019_-./'), (name) => toYaml({ [name]: [name] }) === dumpYaml({ [name]: [name] })),
    5000,
  );
});

describe('an object is what cdk8s makes of it', () => {
  const special = fc.constantFrom<unknown>(
    Lazy.any({ produce: () => ({ late: null, b: 1 }) }),
    { resolve: () => 'token' },
    new (class Union {
      value = 1;
    })(),
    new Date(0),
    () => 1,
  );
  const wide = fc
    .shuffledSubarray([...'abcdefghijklmnopq'])
    .map((keys) => Object.fromEntries(keys.map((name) => [name, 1])));
  const { map } = treeOf(special, wide);
  const labels = fc.dictionary(key, fc.option(text, { nil: undefined }), { maxKeys: 2, noNullPrototype: true });
  const upperCase: IResolver = {
    resolve: (context) => context.value === 'a' && context.replaceValue('A'),
  };
  const sample = fc.record({
    fields: map,
    metadata: fc.record(
      { labels, annotations: labels, extra: map, namespace: fc.constant('own') },
      { requiredKeys: [] },
    ),
    chart: fc.record({ labels, namespace: fc.constant('chart') }, { requiredKeys: [] }),
    edits: fc.subarray<(made: ApiObject) => void>(
      [
        (made) => made.addJsonPatch(JsonPatch.add('/added', { z: null, a: 1 })),
        (made) => made.metadata.addLabel('late', 'a'),
        (made) => made.metadata.addFinalizers('z', 'a'),
        (made) => made.metadata.add('generation', { empty: [], nested: [{}] }),
        (made) => made.metadata.addOwnerReference({ uid: '1', name: 'n', kind: 'K', apiVersion: 'v1' }),
        (made) => (made.toJson = () => ({ overridden: true })),
      ],
      { maxLength: 2 },
    ),
    resolvers: fc.oneof({ weight: 5, arbitrary: fc.constant([]) }, fc.constant([upperCase])),
  });

  test('with and without patches, resolvers, lazy values and overrides', () => {
    let shortened = 0;
    holds(
      fc.property(sample, ({ fields, metadata, chart, edits, resolvers }) => {
        const app = new App({ resolvers: [...resolvers] });
        const props = { ...fields, kind: 'Thing', apiVersion: 'v1', metadata } as any;
        const made = new ApiObject(new Chart(app, 'chart', chart as any), 'thing', props);
        for (const edit of edits) edit(made);
        if (plainManifest(made)) shortened++;
        expect(outcome(() => serializerFor(app)(made))).toEqual(outcome(() => made.toJson()));
      }),
    );
    expect(shortened).toBeGreaterThan(300);
  });

  test('with sorting turned off', () => {
    jest.replaceProperty(process, 'env', { ...process.env, CDK8S_DISABLE_SORT: '1' });
    const app = new App();
    const made = object(new Chart(app, 'chart'), 'v1', 'ConfigMap', 'c', { data: { b: '', a: '' } });
    expect(Object.keys(serializerFor(app)(made).data as object)).toEqual(['b', 'a']);
    jest.restoreAllMocks();
  });

  test('and a later change to what it was made from reaches the next synth', () => {
    const { fleet, cluster } = argoCluster();
    const data = { state: 'first' };
    const made = object(new Unit(cluster, 'shop', { namespace: 'shop' }), 'v1', 'ConfigMap', 'c', { data });
    expect(synth(fleet).find('ConfigMap', 'c').data).toEqual({ state: 'first' });
    data.state = 'second';
    expect(synth(fleet).find('ConfigMap', 'c').data).toEqual({ state: 'second' });
    made.node.addValidation({ validate: () => ['No longer valid.'] });
    expect(errorsOf(fleet)).toMatchObject([{ code: 'validation' }]);
  });
});

test('the patterns that JavaScript matches mean the same to RE2', () => {
  for (const pattern of NATIVE_PATTERNS) {
    const plain = RE2JS.compile(pattern);
    holds(fc.property(spelledFrom('aa0..--*A\né'), (name) => matchesRe2(pattern, name) === plain.test(name)));
  }
});

test('a verdict does not depend on the objects that were judged before', () => {
  const rule = fc.record(
    {
      matches: fc.array(
        fc.record({
          path: fc.record({ type: fc.constantFrom('Exact', 'Other'), value: fc.constantFrom('/', 'a', '/..', 1) }),
        }),
        { maxLength: 1 },
      ),
      backendRefs: fc.array(fc.record({ name: fc.constant('web'), port: fc.constantFrom(80, 0, undefined) }), {
        maxLength: 1,
      }),
    },
    { requiredKeys: [] },
  );
  let refused = 0;
  holds(
    fc.property(fc.array(rule, { maxLength: 2 }), (rules) => {
      const route = {
        apiVersion: 'gateway.networking.k8s.io/v1',
        kind: 'HTTPRoute',
        metadata: { name: 'r' },
        spec: { rules },
      };
      const verdict = new Schemas([]).check(route);
      refused += Number(verdict.problems.length > 0);
      // A check that allows for placeholders remembers nothing.
      expect(verdict).toEqual(new Schemas([]).check(route, () => false));
    }),
    500,
  );
  expect([refused > 50, refused < 450]).toEqual([true, true]);
});

test('the quick look at text misses nothing that cannot be committed', () => {
  const faults = [
    '${TfToken[1]}',
    '#{TfToken[',
    '&{TfToken[',
    '-1.888154589708815e+289',
    '-8.109562212591386e+298',
    '\x7f',
    '\x9f',
    '\uffff',
    '\ud800',
  ];
  const origin = { path: '' };
  holds(
    fc.property(spelledFrom('ab -'), fc.constantFrom('', '{+é', ...faults), fc.boolean(), (around, inside, asKey) => {
      const whole = around + inside + around;
      const manifest = { apiVersion: 'v1', kind: 'K', metadata: { name: 'n' }, data: asKey ? { [whole]: 1 } : [whole] };
      const units = [{ ...emptyUnit('unit', origin), objects: [{ manifest, origin }] }];
      expect(checkCommittable({ units } as any)).toHaveLength(Number(faults.includes(inside)));
    }),
    300,
  );
});

test('the stand-ins for flatMap and for a spread give the same', () => {
  const flat = fc.dictionary(fc.constantFrom(...'abcd'), fc.option(fc.nat(), { nil: undefined }));
  holds(
    fc.property(fc.array(fc.array(fc.anything())), flat, flat, (lists, base, more) => {
      expect(gather(lists, (list) => list)).toEqual(lists.flatMap((list) => list));
      expect(Object.entries(extended(base, more))).toEqual(Object.entries({ ...base, ...more }));
    }),
    100,
  );
});
