import { ConfigSync, HelmRelease, Unit } from 'keelson';
import { changesBetween, fieldLines } from '../../lib/pipeline/diff/changes';
import { formatDiff } from '../../lib/pipeline/diff/format';
import { mermaidOf, orderPage } from '../../lib/pipeline/emit/order-page';
import { leaks } from '../support/files';
import { argoCluster, bareCluster, chart, object, synth } from '../support/fleet';

function filesOf(declare: (shop: Unit) => unknown) {
  const { fleet, cluster } = argoCluster({ suppress: [{ code: 'plaintext-secret', reason: 'A test.' }] });
  declare(new Unit(cluster, 'shop', { namespace: 'shop' }));
  return new Map(Object.entries(synth(fleet).files).map(([path, text]) => [path, Buffer.from(text)]));
}

const settings = (data: object) => filesOf((shop) => object(shop, 'v1', 'ConfigMap', 'c', { data }));
const diffOf = (cluster: string, before: any, after: any, dangers: any[] = []) => ({
  cluster,
  dangers,
  changes: changesBetween(before, after),
});

test('a change that many clusters share appears once, after the dangers', () => {
  const shared = [...Array(10).keys()].map((index) =>
    diffOf(`c${index}`, settings({ own: `${index}`, level: 'a' }), settings({ own: `${index}`, level: 'b' })),
  );
  const danger = { severity: 'error', code: 'unsafe-removal', message: 'It goes.', fix: 'Declare it.' };
  const own = diffOf(
    'oak',
    settings({ a: 'b' }),
    filesOf((shop) => object(shop, 'v1', 'ServiceAccount', 's')),
    [danger],
  );
  expect(formatDiff([own, ...shared], 'text')).toBe(`REFUSED unsafe-removal  oak
  It goes.
  Declare it.

c0, c1, c2, c3, c4, c5, c6, c7 and 2 more
  ~ ConfigMap shop/c  (shop)
  ~    data.level: "a" -> "b"

oak
  - ConfigMap shop/c  (shop)
  + ServiceAccount shop/s  (shop)`);
  expect(formatDiff([diffOf('oak', settings({}), settings({}))], 'markdown')).toBe('No changes.');
});

test('Helm values show key by key, and no secret shows at all', () => {
  const version = (secret: string, replicas: number) =>
    filesOf((shop) => {
      object(shop, 'v1', 'Secret', 'db', { stringData: { any: secret } });
      const values = {
        replicas,
        auth: { adminPassword: secret },
        url: `db://me:${secret}@db`,
        env: [
          { name: 'API_TOKEN', value: secret },
          { name: 'DB_PASS', value: secret },
        ],
        secretKeyBase: secret,
        args: [`--password=${secret}`],
      };
      new HelmRelease(shop, 'cache', { chart: chart(), values });
    });
  const text = formatDiff(
    [
      diffOf('oak', version('planted-one-1234', 1), version('planted-two-5678', 2)),
      diffOf('elm', new Map(), version('planted-one-1234', 1)),
    ],
    'text',
  );
  expect(text).toContain('helm.values.replicas: 1 -> 2');
  expect(text).toContain('stringData.any: (hidden) -> (hidden)');
  expect(leaks({ text }, 'planted-')).toEqual([]);
});

test("users' text cannot leave its place in Markdown or Mermaid", () => {
  const hostile = '```\n# <b>x</b> | @all "]; click';
  const markdown = formatDiff(
    [
      diffOf('oak', settings({}), settings({ a: hostile }), [
        { severity: 'warning', code: 'c', message: hostile, fix: '' },
      ]),
    ],
    'markdown',
  );
  expect(markdown.match(/^`+/gm)).toEqual(['````', '````']);
  expect(markdown.split('\n')[2]).not.toMatch(/[<|`@]/);
  const units = [{ name: 'end', wave: 1, dependsOn: [{ unit: 'a-b', reason: hostile }] }];
  expect(mermaidOf(units)).toMatch(/^flowchart LR\n {2}u_end\["end"\]\n {2}u_a_b -->\|"[^"\n|<`\]]+"\| u_end\n$/);
  expect(orderPage('oak', units, 'marker').trimEnd().split('\n').at(-1)!.split('|')).toHaveLength(5);
});

test('a new cluster is a change even if it has no objects', () => {
  const { fleet, cluster } = bareCluster();
  new ConfigSync(cluster, 'config-sync');
  const files = new Map(Object.entries(synth(fleet).files).map(([path, text]) => [path, Buffer.from(text)]));
  expect(formatDiff([diffOf('oak', new Map(), files)], 'text')).toBe("oak\n  + The cluster's folder  (no objects yet)");
  expect(changesBetween(files, files)).toEqual([]);
});

test('a list of named items shows a new order, but not the shift that an added item causes', () => {
  const steps = (...names: string[]) => ({ steps: names.map((name) => ({ name })) });
  expect(fieldLines(steps('a', 'b'), steps('b', 'a'))).toEqual([expect.stringContaining('the order of steps')]);
  expect(fieldLines(steps('a', 'b'), steps('c', 'a', 'b')).join()).not.toContain('order');
});
