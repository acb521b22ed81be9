// What each release stored, in test/formats/, must open whole. Add a folder for a new version; never change one.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, TerraformStack, Testing } from 'cdktf';
import { ClusterStack } from 'keelson/terraform';
import { Mark, TRAILER } from '../../lib/io/git/history';
import { readLock } from '../../lib/io/lock-file';
import { Memory } from '../../lib/io/sops/memory';
import { Workspace } from '../../lib/io/sops/workspace';
import { formatTypes } from '../../lib/workflows/lock/types-file';
import { readTree, scratch } from '../support/files';
import { errorsOf } from '../support/fleet';

const FORMATS = join(__dirname, '../formats');

beforeAll(() => jest.spyOn(console, 'warn').mockImplementation(() => {}));

describe.each(readdirSync(FORMATS))('what %s stored', (version) => {
  const sample = join(FORMATS, version);
  const { declare } = jest.requireActual(join(sample, 'fleet.ts'));
  const lines = (file: string) => readFileSync(join(sample, file), 'utf8').trimEnd().split('\n');
  const copyOfTree = () => {
    const outdir = scratch();
    cpSync(join(sample, 'gitops'), outdir, { recursive: true });
    return outdir;
  };

  test('the inventory and the lock are read, and the tree keeps its files without an objection', () => {
    const outdir = copyOfTree();
    const { clusters, findings, unchecked, deleted } = declare(outdir).synth();
    expect({ findings, deleted }).toEqual({ findings: [], deleted: [] });
    expect(unchecked.map(({ what }: any) => what)).toEqual([
      'the objects of chart widgets 1.0.0',
      'chart argo-cd 10.1.1',
      'chart flux2 2.18.3',
    ]);
    expect(clusters.map(({ name }: any) => name)).toEqual(['ash', 'elm', 'oak']);
    expect(Object.keys(readTree(outdir))).toEqual(
      expect.arrayContaining(Object.keys(readTree(join(sample, 'gitops')))),
    );
  });

  test('the lock tells a key "*" from the mark of an open map', () => {
    expect(formatTypes(readLock(join(sample, 'keelson.lock'))?.charts ?? {})).toMatch(
      /hosts\?: Value<{\s+"\*"\?: Value<string[^;]*;\s+\[key: string\]: unknown;\s+}>/,
    );
  });

  test('the guard knows what the tree held', () => {
    const errors = errorsOf(() => declare(copyOfTree(), { withClaim: false }).synth());
    expect(errors.map(({ message }) => message)).toEqual(
      Array(3).fill(expect.stringContaining('PersistentVolumeClaim shop/data')),
    );
  });

  test('it also knows the custom resources', () => {
    const fleet = declare(copyOfTree());
    for (const cluster of fleet.clusters) {
      cluster.protect({ group: 'example.test', kind: 'Widget' });
      cluster.node.findChild('shop').node.tryRemoveChild('widget');
    }
    expect(errorsOf(() => fleet.synth()).map(({ message }) => message)).toEqual(
      Array(3).fill(expect.stringContaining('Widget shop/widget')),
    );
  });

  test('the record still says which files may be deleted', () => {
    const outdir = copyOfTree();
    expect(declare(outdir, { withSettings: false }).synth().deleted).toContain('oak/shop/settings/settings.yaml');
    expect(existsSync(join(outdir, 'oak/shop/settings'))).toBe(false);
  });

  test('every resource of a Terraform state keeps its address', () => {
    const app = new App({ outdir: scratch() });
    for (const cluster of declare('unused').clusters) new ClusterStack(app, cluster);
    const addresses = app.node.children
      .filter(TerraformStack.isStack)
      .flatMap((stack) =>
        Object.entries<object>(JSON.parse(Testing.synth(stack)).resource).flatMap(([type, resources]) =>
          Object.keys(resources).map((name) => `${stack.node.id} ${type}.${name}`),
        ),
      );
    expect(addresses).toEqual(expect.arrayContaining(lines('terraform-addresses.txt')));
  });

  test("a rollout's trailers mean the same", () => {
    const marks = [
      Mark.step,
      Mark.healthy('canary'),
      Mark.unhealthy('canary'),
      Mark.approved('canary', '0a1b'),
      Mark.done,
      Mark.rollback,
    ];
    expect(marks.map((mark) => `${TRAILER}: ${mark}`)).toEqual(lines('trailers.txt'));
  });

  test("a clone's memory of its secrets is found", () => {
    const root = scratch();
    cpSync(join(sample, 'secrets-memory'), join(root, '.keelson/secrets'), { recursive: true });
    expect(new Memory(new Workspace(root), 'secrets/db.yaml').recall(undefined)).toEqual({
      plain: 'a',
      cipher: 'b',
      content: 'c',
      blob: 'd',
    });
  });
});
