import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from '../support/doc-samples/compile';
import { run } from '../support/doc-samples/run';
import { manualSamples, samplesIn } from '../support/doc-samples/samples';

// A sample may use the library's exports without importing them, the variables of support/doc-samples/context.ts, and
// the files of project.ts beside it. There is no way to skip one.

const PROBES = {
  wrongProp: `const size = 1;\nnew Unit(cluster, 'shop', { namespaze: 'shop' });`,
  wrongAmbientUse: `gateway.expoze('shop');`,
  wrongValue: `import type { ValkeyValues } from './chart-values'; ({ replicaz: 2 }) satisfies ValkeyValues;`,
  unknownName: `new Unit(clutser, 'shop');`,
  internal: `cluster._compile();`,
  overlap: `new MetalLbPool(cluster, 'dmz', { addresses: ['192.168.1.40'] }); void pool;`,
  ownFleet: `new Unit(new Cluster(new Fleet(), 'oak', { repo }), 'a', { needs: [Ref.storageClass('none')] });`,
  badStack: `new TerraformResource(yourStack, 'a', { terraformResourceType: 'x_y', terraformGeneratorMetadata: { providerName: 'x' } });`,
  failingTest: `import assert from 'node:assert/strict';
    import { describe, it } from 'node:test';
    describe('a', () => it('b', async () => assert.equal(await Promise.resolve(1), 2, 'It ran.')));`,
  ownNames: `const cluster = new Cluster(fleet, 'own', { repo }); const pool: number = 1; void [cluster, pool, shop];`,
  writes: `new ClusterStack(app, cluster); fleet.synth();`,
  rollout: `new Rollout(fleet, 'a', { package: () => { throw new Error('It was called.'); } });`,
};

const manual = manualSamples();
const compiled = compile([...manual, ...Object.entries(PROBES).map(([page, code]) => ({ page, line: 10, code }))]);
const probe = (name: keyof typeof PROBES) => compiled.find(({ page }) => page === name)!;

describe.each(compiled.slice(0, manual.length))('the sample at $page:$line', (sample) => {
  test('type-checks', () => expect(sample.typeErrors).toEqual([]));
  test('runs and synthesizes', async () => void (await run(sample)));
});

describe('the check itself', () => {
  test('finds each TypeScript block, and no other', () => {
    const page = ['```sh', 'ls', '```', '- item', '  ```ts title', '  a;', '  ```', '````md', '```ts', '```', '````'];
    expect(samplesIn('page', [...page, '```typescript', 'b;', '```'].join('\r\n'))).toEqual([
      { page: 'page', line: 5, code: '  a;\n' },
      { page: 'page', line: 12, code: 'b;\n' },
    ]);
    expect(manual.map(({ page }) => page)).toEqual(expect.arrayContaining(['README.md', 'docs/add-ons.md']));
  });

  test.each([
    ['wrongProp', /^wrongProp:12 .*'namespaze' does not exist/],
    ['wrongAmbientUse', /'expoze' does not exist on type 'EnvoyGateway'/],
    ['wrongValue', /'replicaz' does not exist/],
    ['unknownName', /Cannot find name 'clutser'/],
    ['internal', /"_compile" is internal/],
  ] as const)('reports a type error: %s', (name, message) => {
    expect(probe(name).typeErrors).toEqual([expect.stringMatching(message)]);
  });

  test.each([
    ['overlap', 'pool-overlap'],
    ['ownFleet', 'StorageClass'],
    ['badStack', 'without a matching provider'],
    ['failingTest', 'It ran.'],
    ['rollout', 'It was called.'],
  ] as const)('reports a sample that type-checks and then fails: %s', async (name, message) => {
    expect(probe(name).typeErrors).toEqual([]);
    await expect(run(probe(name))).rejects.toThrow(message);
  });

  test("lets a sample's own names hide the ambient ones, and makes only those that it uses", async () => {
    expect(probe('ownNames').typeErrors).toEqual([]);
    expect(await run(probe('ownNames'))).toMatchObject({ clusters: ['own'], stacks: [] });
  });

  test('writes trees and stacks into a scratch folder', async () => {
    const start = process.cwd();
    const { folder } = await run(probe('writes'));
    expect(['gitops/main', 'stacks/main/cdk.tf.json'].filter((path) => !existsSync(join(folder, path)))).toEqual([]);
    expect(process.cwd()).toBe(start);
  });
});
