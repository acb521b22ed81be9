// CDK Terrain, which continues CDKTF.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as cdktf from 'cdktf';
import * as cdktn from 'cdktn';
import * as terraform from 'keelson/terraform';
import { scratch } from '../support/files';
import { argoCluster, expectRefusal } from '../support/fleet';

function synthesized(library: any, declare: (app: any) => unknown) {
  const outdir = scratch();
  const app = new library.App({ outdir });
  declare(app);
  app.synth();
  const text = readFileSync(join(outdir, 'stacks/oak/cdk.tf.json'), 'utf8');
  return JSON.parse(text, (key, value) => (key === '//' ? undefined : value));
}

const wholeStack = (ours: typeof terraform) => (app: any) => {
  new ours.TerraformState(app, 'state', { directory: scratch() });
  new ours.ClusterStack(app, argoCluster().cluster);
};

const insideOwnStack = (library: any, ours: typeof terraform) => (app: any) => {
  const stack = new library.TerraformStack(app, 'oak');
  new library.LocalBackend(stack, { path: 'state' });
  const [host, token] = ['host', 'token'].map(
    (name) => new library.TerraformVariable(stack, name, { type: 'string' }).stringValue,
  );
  new ours.ClusterBootstrap(stack, 'gitops', { cluster: argoCluster().cluster, connection: { host, token } });
};

test('a ClusterStack in a cdktn App is the same stack', () => {
  expect(synthesized(cdktn, wholeStack(terraform))).toEqual(synthesized(cdktf, wholeStack(terraform)));
});

test('a ClusterBootstrap in a cdktn stack is refused, with the way over', () => {
  expectRefusal(() => synthesized(cdktn, insideOwnStack(cdktn, terraform)), 'misplaced', 'npm:cdktn');
});

test('with cdktn installed under the name cdktf, both are the same', () => {
  const expected = [synthesized(cdktf, wholeStack(terraform)), synthesized(cdktf, insideOwnStack(cdktf, terraform))];
  jest.doMock('cdktf', () => cdktn);
  jest.isolateModules(() => {
    const ours = jest.requireActual('keelson/terraform');
    expect(ours.ClusterStack.prototype).toBeInstanceOf(cdktn.TerraformStack);
    expect([synthesized(cdktn, wholeStack(ours)), synthesized(cdktn, insideOwnStack(cdktn, ours))]).toEqual(expected);
  });
});
