import { Lazy } from 'cdk8s';
import { App, Testing } from 'cdktf';
import { Cluster, FluxBootstrap, GitRepo, Unit } from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { withBuiltSpecs } from '../../lib/workflows/bootstrap/built-specs';
import { buildOrThrow } from '../../lib/workflows/synth/build';
import { declare as declareSample } from '../formats/v2/fleet';
import { readTree, scratch } from '../support/files';
import { object } from '../support/fleet';

function declare(read: string[]) {
  // It has each engine, and each kind of login.
  const fleet = declareSample('unused');
  const pine = new Cluster(fleet, 'pine', { repo: GitRepo.github('acme/fleet'), kubeContext: 'pine' });
  new FluxBootstrap(pine, 'flux');
  new Unit(pine, 'remote', { source: { repo: GitRepo.github('acme/other') } });
  for (const cluster of fleet.clusters) {
    const { name } = cluster;
    const data = { a: Lazy.any({ produce: () => (read.push(name), 'a') }) };
    object(new Unit(cluster, 'late', { namespace: 'late' }), 'v1', 'ConfigMap', 'a', { data });
  }
  return fleet;
}

test('under bootstrap the app of cdktf builds only the deployed cluster, and gives the same stacks', async () => {
  const outdir = scratch();
  const stacksOf = (read: string[]) => {
    const app = Testing.stubVersion(new App({ outdir, stackTraces: false }));
    for (const cluster of declare(read).clusters) new ClusterStack(app, cluster);
    app.synth();
    return readTree(outdir);
  };
  const [plain, read] = [stacksOf([]), [] as string[]];
  const others = buildOrThrow(fleetSource(declare([]))).flatMap(({ name, bootstrap }) =>
    name === 'pine' ? [] : bootstrap,
  );
  await withBuiltSpecs(others, async (environment) => {
    const replaced = jest.replaceProperty(process, 'env', { ...process.env, ...environment });
    expect(stacksOf(read)).toEqual(plain);
    replaced.restore();
  });
  expect(read).toEqual(['pine']);
});
