import { GitCredentials, GitRepo, HelmRelease, MetalLbPool, NfsProvisioner, Ref, SoftServe, Unit } from 'keelson';
import { argoCluster, bootstrapOf, chart, expectRefusal, HOST_KEY, object, REPO, synth } from '../support/fleet';

const adminPublicKeys = [`${HOST_KEY} me $(HOME)`];
const inCluster = () => argoCluster({ repo: GitRepo.inCluster('fleet', { pushHost: 'git.lab.example' }) });

test('the add-ons that the server needs go before the engine, in order, and no others', () => {
  const { cluster } = inCluster();
  new SoftServe(cluster, 'git', {
    adminPublicKeys,
    pool: new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] }),
  });
  new NfsProvisioner(cluster, 'nas', { server: 'nas', path: '/a', storageClasses: { nfs: { default: true } } });
  new NfsProvisioner(cluster, 'other', { server: 'nas', path: '/b' });
  const steps = bootstrapOf(cluster).beforeEngine.map((step) =>
    'unit' in step ? `objects of ${step.unit}` : step.name,
  );
  expect(steps).toEqual(['metallb', 'nfs-nas', 'objects of nas', 'objects of lan', 'objects of git']);
});

test('Argo CD fetches from the Service, with the generated host key, and people push to another address', () => {
  const { fleet, cluster } = inCluster();
  new SoftServe(cluster, 'git', { adminPublicKeys });
  const result = synth(fleet);
  expect([result.find('Application', 'root').spec.source.repoURL, result.cluster.pushUrl]).toEqual([
    'ssh://git@soft-serve.soft-serve.svc/fleet.git',
    'ssh://git@git.lab.example/fleet.git',
  ]);
  const { volumes, volumeMounts, env } = result.valuesOf('argocd').repoServer;
  const mounted = bootstrapOf(cluster).secrets.find(({ name }) => name === volumes[0].secret.secretName);
  expect([mounted?.data.ssh_known_hosts, env[0].value]).toMatchObject([
    { host: 'soft-serve.soft-serve.svc' },
    volumeMounts[0].mountPath,
  ]);
  expect(result.find('Deployment', 'soft-serve').spec.template.spec.containers[0].env).toContainEqual({
    name: 'ADMIN_KEYS',
    value: HOST_KEY,
  });
});

test('a repository with no server, a server with no repository, and a need that only the engine could meet are refused', () => {
  expectRefusal(inCluster().fleet, 'bootstrap-need', 'Add a SoftServe');
  expectRefusal(
    () => new SoftServe(argoCluster().cluster, 'git', { adminPublicKeys }),
    'invalid-prop',
    'GitRepo.inCluster',
  );
  const { fleet, cluster } = inCluster();
  new Unit(cluster, 'disks', { source: { repo: REPO }, provides: [Ref.storageClass('disk')] });
  new SoftServe(cluster, 'git', { adminPublicKeys, storage: { storageClassName: 'disk' } });
  expectRefusal(fleet, 'bootstrap-need', '"disks", which only the engine could install');
});

test('an unread storage chart goes before the engine, after its own settings and with no guessed company', () => {
  const { cluster } = inCluster();
  const storage = new Unit(cluster, 'disks', { namespace: 'disks' });
  new HelmRelease(storage, 'driver', { chart: chart() });
  object(storage, 'v1', 'ConfigMap', 'settings');
  new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] });
  new SoftServe(cluster, 'git', { adminPublicKeys, storage: { storageClassName: 'disk' } });
  expect(bootstrapOf(cluster).beforeEngine).toMatchObject([
    { unit: 'disks.settings' },
    { name: 'driver' },
    { unit: 'git' },
  ]);
});

test.each([
  [false, 'read-only'],
  [true, 'read-write'],
])('a key with write: %s is granted %s', (write, value) => {
  const { fleet, cluster } = argoCluster({
    repo: GitRepo.inCluster('fleet', { credentials: GitCredentials.generatedKey({ write }) }),
  });
  new SoftServe(cluster, 'git', { adminPublicKeys });
  expect(synth(fleet).find('Deployment', 'soft-serve').spec.template.spec.containers[0].env).toContainEqual({
    name: 'ACCESS',
    value,
  });
});
