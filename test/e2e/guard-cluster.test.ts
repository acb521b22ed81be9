// Renames, moves and removals on live objects, with the engine's own controller as the judge.
import { setTimeout as sleep } from 'node:timers/promises';
import { REAL_FLUX } from '../lab/flux';
import { eventually, step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';

const CLAIM = '/api/v1/namespaces/shop/persistentvolumeclaims/data';
const DEPLOYMENTS = ['web', 'cache'].map((name) => `/apis/apps/v1/namespaces/shop/deployments/${name}`);

const workload = (unit: string, withClaim = true) => `
${withClaim ? `const data = new kplus.PersistentVolumeClaim(${unit}, 'data', { storageClassName: 'lab', storage: Size.gibibytes(1), accessModes: [kplus.PersistentVolumeAccessMode.READ_WRITE_ONCE] });` : ''}
const web = new kplus.Deployment(${unit}, 'web', { containers: [{ image: 'registry.example/web' }] });
const cache = new k.HelmRelease(${unit}, 'cache', { chart, provides: [] });`;
const unit = (name: string, more = '') =>
  `const ${name} = new k.Unit(cluster, '${name}', { namespace: 'shop', ${more} });`;

// Without Flux's controllers nothing would prune, so that run could not fail.
describe.each(REAL_FLUX ? (['argo', 'flux'] as const) : (['argo'] as const))('%s', (engine) => {
  const lab = useLab();
  let site: Site;
  let uids: string[];

  const liveUids = async () =>
    (await Promise.all([CLAIM, ...DEPLOYMENTS].map(site.kube.get))).map(
      (found) => !found?.metadata.deletionTimestamp && found?.metadata.uid,
    );
  const declare = (code: string) => site.declare(code, "existing: [k.Ref.storageClass('lab')]");

  async function ship(code: string, units: string[]) {
    declare(code);
    await site.settle(await site.push(), units);
  }

  beforeAll(async () => {
    site = await startSite(lab, engine);
    await site.kube.apply([
      {
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata: { name: 'lab' },
        provisioner: 'example.test/lab',
      },
    ]);
    declare(unit('shop') + workload('shop'));
    const commit = await site.push();
    await site.deploy();
    await site.settle(commit, ['shop']);
    uids = await liveUids();
    expect(uids).toEqual(Array(3).fill(expect.any(String)));
  });

  step('a claim, a cdk8s-plus Deployment and a release keep their UIDs through a rename', async () => {
    await ship(unit('store', "movedFrom: 'shop'") + workload('store'), ['store']);
    expect(await liveUids()).toEqual(uids);
  });

  step('status reads the engine as healthy, but on Flux not while it is a commit behind', async () => {
    const status = (...flags: string[]) => site.project.keelson('status', 'oak', ...flags);
    expect(await status('--wait', '--timeout', '1m')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/store +healthy/),
    });
    if (engine !== 'flux') return;
    const suspend = (value: boolean) =>
      site.kube.call('PATCH', '/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/flux-system', {
        spec: { suspend: value },
      });
    await suspend(true);
    declare(`${unit('store')}${workload('store')} new kplus.ConfigMap(store, 'more');`);
    await site.push();
    expect(await status()).toMatchObject({ status: 1, stdout: expect.stringContaining('at an older revision') });
    await suspend(false);
    expect(await status('--wait', '--timeout', '2m')).toMatchObject({ status: 0 });
  });

  step('they keep their UIDs through a move, in which the old unit reconciles first', async () => {
    const moving = (phase: string) => `${unit('store')}${unit('market')}${workload('market')}
cluster.move([data, web, cache], { from: 'store', phase: '${phase}' });`;
    await ship(moving('prepare'), ['store', 'market']);

    const pause =
      engine === 'argo'
        ? 'automated: false'
        : "patches: [{ kind: 'Kustomization', operations: [require('cdk8s').JsonPatch.add('/spec/suspend', true)] }]";
    declare(`${moving('prepare')} engine.configure(market, { ${pause} });`);
    await site.push();
    await site.nudge();
    const own = async (name: string) => (await site.argo?.application(name)) ?? (await site.flux?.kustomization(name));
    await eventually('the pause', async () =>
      engine === 'argo' ? !(await own('market')).spec.syncPolicy.automated : (await own('market')).spec.suspend,
    );
    declare(`${moving('finish')} engine.configure(market, { ${pause} });`);
    const commit = await site.push();
    await site.nudge();
    await eventually('the old unit', async () => {
      const { status, spec } = await own('store');
      return engine === 'argo'
        ? spec.source && status.sync.revision === commit
        : status.lastAppliedRevision.endsWith(commit);
    });
    await sleep(3000);
    expect(await liveUids()).toEqual(uids);

    await ship(moving('finish'), ['store', 'market']);
    await ship(unit('store') + unit('market') + workload('market'), ['store', 'market']);
    expect(await liveUids()).toEqual(uids);
  });

  step('a declared removal really removes the claim, the release and the unit', async () => {
    const removal =
      "cluster.allowRemoval(k.Ref.claim('shop', 'data'), k.Ref.release('shop', 'cache'), k.Ref.unit('market'));";
    await ship(unit('store') + unit('market') + workload('market') + removal, ['store', 'market']);
    expect(await liveUids()).toEqual(uids);
    await ship(unit('store') + unit('market') + workload('market', false) + removal, ['store', 'market']);
    await eventually('the claim to go', async () => !(await site.kube.get(CLAIM)));
    await ship(unit('store') + removal, ['store']);
    await eventually('the rest to go', async () =>
      (await Promise.all(DEPLOYMENTS.map(site.kube.get))).every((found) => !found),
    );
  });
});
