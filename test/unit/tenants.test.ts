import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ArgoAppOfApps,
  type Cluster,
  ConfigSync,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  Manifests,
  MetalLbPool,
  NfsProvisioner,
  Ref,
  SecretValue,
  SopsSecret,
  Tenant,
  type TenantProps,
  Unit,
  Versions,
} from 'keelson';
import { ApiObject } from 'cdk8s';
import { withoutSettings } from '../../lib/model/secrets/stand-ins';
import { emptyLock, formatLock } from '../../lib/model/formats/lock';
import { object } from '../lab/repository';
import { ENC, encrypted, encryptedSecret, RECIPIENT } from '../support/ciphertext';
import { folderWith, scratch } from '../support/files';
import { bareCluster, chart, CLAIM, expectRefusal, parseDocuments, synth } from '../support/fleet';
import { Workbench } from '../support/guard';

const repo = GitRepo.github('acme/payments');
const OWN = `age1${'p'.repeat(58)}`;
const ENGINES = { flux: FluxBootstrap, argo: ArgoAppOfApps, configSync: ConfigSync };
const ageKey = { recipient: RECIPIENT, privateKey: SecretValue.fromFile('oak.agekey') };

function withTenant(
  engine: keyof typeof ENGINES,
  props: Partial<TenantProps> = {},
  engineProps: any = {},
  locked?: any[],
) {
  const lockFile = join(scratch(), 'keelson.lock');
  if (locked)
    writeFileSync(lockFile, formatLock({ ...emptyLock(), folders: { [`tenant ${repo.url} main deploy`]: locked } }));
  const { fleet, cluster } = bareCluster({ ageKey }, { lockFile });
  new ENGINES[engine](cluster, 'engine', engineProps);
  new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.8/29'] });
  new NfsProvisioner(cluster, 'nas', { server: 'nas.example', path: '/a' });
  new Tenant(cluster, 'payments', { repo, path: 'deploy', ...props });
  return { fleet, cluster };
}

const secretFile = (keys: string[], metadata = 'name: login') =>
  join(
    folderWith({
      'a.enc.yaml': encrypted(
        `apiVersion: v1\nkind: Secret\nmetadata: { ${metadata} }\nstringData:\n${keys.map((key) => `    ${key}: ${ENC}`).join('\n')}`,
      ),
    }),
    'a.enc.yaml',
  );

test("on Flux a tenant has its own account, and never the cluster's key", () => {
  const { find, dependenciesOf } = synth(withTenant('flux', { quota: { pods: 5 } }).fleet);
  const { spec } = find('Kustomization', 'payments');
  expect([spec.serviceAccountName, spec.decryption]).toEqual(['keelson-payments', undefined]);
  expect(find('RoleBinding', 'keelson-payments')).toMatchObject({
    metadata: { namespace: 'payments' },
    roleRef: { name: 'keelson-tenant-payments' },
  });
  expect(JSON.stringify(find('ClusterRole', 'keelson-tenant-payments'))).not.toMatch(
    /fluxcd|rbac\.authorization\.k8s\.io"|quota|escalate/,
  );
  expect(find('ResourceQuota', 'payments').spec.hard).toEqual({ pods: '5' });
  expect(find('Namespace', 'payments').metadata.labels).toEqual({ 'pod-security.kubernetes.io/enforce': 'baseline' });
  expect(dependenciesOf('payments').sort()).toEqual(['namespaces', 'payments-limits']);
});

test('with multiTenant it may have releases, under an account in each of its namespaces', () => {
  const { find, objects } = synth(withTenant('flux', { namespaces: ['a', 'b'] }, { multiTenant: true }).fleet);
  const own = objects
    .filter(({ metadata }) => metadata.name === 'keelson-payments')
    .map(({ kind, metadata }) => `${kind} ${metadata.namespace}`);
  expect(own.sort()).toEqual([
    'RoleBinding a',
    'RoleBinding b',
    'ServiceAccount a',
    'ServiceAccount b',
    'ServiceAccount flux-system',
  ]);
  expect(find('ClusterRole', 'keelson-tenant-payments').rules[1].apiGroups).toContain('helm.toolkit.fluxcd.io');
  expect(find('Kustomization', 'payments').spec.targetNamespace).toBeUndefined();
});

test('its keys come by a commit, or by a deploy', () => {
  const keys = secretFile(
    ['identity', 'known_hosts', 'tenant.agekey'],
    `name: own, annotations: { keelson/age-recipient: ${OWN} }`,
  );
  const byCommit = synth(withTenant('flux', { keys }).fleet);
  expect(byCommit.find('Kustomization', 'payments').spec.decryption.secretRef).toEqual({ name: 'own' });
  expect(byCommit.find('GitRepository', 'payments').spec.secretRef).toEqual({ name: 'own' });
  expect(byCommit.dependenciesOf('payments')).toContain('payments-keys');
  expect(byCommit.cluster.bootstrap.secrets.map(({ name }) => name).sort()).toEqual(['keelson-age', 'keelson-git']);

  const byDeploy = synth(withTenant('flux', { ageKey: { ...ageKey, recipient: OWN } }).fleet);
  expect(byDeploy.find('Kustomization', 'payments').spec.decryption.secretRef).toEqual({
    name: 'keelson-age-payments',
  });
  expect(byDeploy.cluster.bootstrap.secrets.map(({ name }) => name)).toContain('keelson-age-payments');
});

test('on Argo CD it has a project, and on Config Sync a RepoSync with its role', () => {
  const argo = synth(withTenant('argo', { namespaces: ['a', 'b'] }).fleet);
  const { spec } = argo.find('AppProject', argo.find('Application', 'payments').spec.project);
  expect([spec.sourceRepos, spec.destinations.map((one: any) => one.namespace), spec.clusterResourceWhitelist]).toEqual(
    [[repo.url], ['a', 'b'], undefined],
  );
  const configSync = synth(withTenant('configSync').fleet);
  expect(configSync.find('RepoSync', 'payments').metadata.namespace).toBe('payments');
  expect(configSync.find('RoleBinding', 'keelson-sync-payments').roleRef.name).toBe('keelson-tenant-payments');
});

test.each([
  ['flux', { namespaces: ['flux-system'] }, 'invalid-prop', 'whole cluster'],
  ['flux', { ageKey }, 'invalid-prop', "cluster's own key"],
  ['argo', { ageKey }, 'unsupported', 'External Secrets'],
  ['configSync', { namespaces: ['a', 'b'] }, 'unsupported', 'one namespace'],
] as const)('%s refuses what it cannot keep apart (%#)', (engine, props, code, phrase) => {
  expectRefusal(() => withTenant(engine, props), code, phrase);
});

test('two tenants cannot share a namespace', () => {
  const { fleet, cluster } = withTenant('argo');
  new Tenant(cluster, 'other', { repo, namespaces: ['payments'] });
  expectRefusal(fleet, 'two-owners', "other's Secrets");
});

describe('once it is locked', () => {
  const claim = (storageClassName: string) =>
    object('v1', 'PersistentVolumeClaim', 'data', undefined, { spec: { ...CLAIM, storageClassName } });
  const reader = object('v1', 'Pod', 'a', undefined, {
    spec: {
      containers: [{ name: 'a', image: 'a' }],
      volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }],
    },
  });

  test('it waits for what it needs, and nothing of it is written', () => {
    const { dependenciesOf, codes, files } = synth(withTenant('argo', {}, {}, [claim('nas'), reader]).fleet);
    expect([dependenciesOf('payments').sort(), codes]).toEqual([['namespaces', 'nas'], []]);
    expect(Object.values(files).join()).not.toContain('claimName');
  });

  test.each([
    ['missing-reference', claim('absent')],
    ['unknown-field', object('v1', 'ConfigMap', 'a', undefined, { dta: {} })],
    [
      'pod-security',
      object('v1', 'Pod', 'a', undefined, { spec: { hostPID: true, containers: [{ name: 'a', image: 'a' }] } }),
    ],
    ['tenant-limits', object('v1', 'Namespace', 'more')],
    ['tenant-limits', object('cert-manager.io/v1', 'ClusterIssuer', 'a')],
    ['tenant-limits', object('v1', 'ConfigMap', 'a', 'kube-system')],
    ['no-decryption', parseDocuments(encryptedSecret())[0]],
  ])('its mistake gives the warning %s, and does not stop the platform', (code, manifest) => {
    expect(synth(withTenant('flux', {}, {}, [manifest]).fleet).findings).toMatchObject([
      { severity: 'warning', code, path: 'oak/payments' },
    ]);
  });
});

describe('a login that Git delivers', () => {
  function withLogin(keys: string[], namespace = 'shop') {
    const { fleet, cluster } = bareCluster({ ageKey });
    new FluxBootstrap(cluster, 'flux');
    const credentials = new SopsSecret(new Unit(cluster, 'logins', { namespace }), 'login', { file: secretFile(keys) });
    new HelmRelease(new Unit(cluster, 'shop', { namespace: 'shop' }), 'web', {
      chart: { ...chart(), credentialsSecret: credentials },
    });
    return { fleet, credentials };
  }

  test('takes no deploy, and comes before its chart', () => {
    const { find, dependenciesOf, cluster } = synth(withLogin(['username', 'password']).fleet);
    expect([find('HelmRepository', 'web').spec.secretRef, dependenciesOf('shop')]).toEqual([
      { name: 'login' },
      expect.arrayContaining(['logins']),
    ]);
    expect(cluster.bootstrap.secrets).toHaveLength(2);
  });

  test('must be where the engine looks, with the keys that it reads', () => {
    expectRefusal(withLogin(['username', 'token']).fleet, 'missing-key', '"password"');
    expectRefusal(withLogin(['username', 'password'], 'other').fleet, 'wrong-namespace', '"shop"');
    const repoCredentials = GitCredentials.secret(withLogin(['a']).credentials);
    expectRefusal(() => bareCluster({ repoCredentials }), 'invalid-prop', 'own repository');
  });
});

describe('no tenant gets the rights of the cluster', () => {
  test.each([
    ['flux', 'helm.toolkit.fluxcd.io', /multiTenant/],
    ['flux', 'notification.toolkit.fluxcd.io', /multiTenant/],
    ['argo', 'rbac.authorization.k8s.io', /bind any role/],
    ['configSync', 'isindir.github.com', /cluster's own key/],
  ] as const)('on %s, by the group %s', (engine, group, advice) => {
    expect(() => withTenant(engine, { apiGroups: [group] })).toThrow(advice);
  });

  test('by following the advice about its HelmRelease', () => {
    const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'a', 'payments');
    const { findings } = synth(withTenant('flux', {}, {}, [release]).fleet);
    expect(findings.find(({ code }) => code === 'tenant-limits')?.fix).toContain('multiTenant');
  });

  test("by the cluster's own deploy key, which Config Sync would put into its namespace", () => {
    const own = GitRepo.github('acme/fleet');
    const { fleet, cluster } = bareCluster({ repo: own });
    new ConfigSync(cluster, 'engine');
    new Tenant(cluster, 'team', { repo: own, path: 'teams/a' });
    expectRefusal(fleet, 'shared-key', 'not its alone');
  });

  test('by a release or an account of the platform in its namespace', () => {
    expectRefusal(
      withTenant('flux', {
        namespaces: ['metallb-system'],
        namespaceLabels: { 'pod-security.kubernetes.io/enforce': 'privileged' },
      }).fleet,
      'two-owners',
      'the Helm release "metallb"',
    );
    const { fleet, cluster } = withTenant('argo');
    new ApiObject(new Unit(cluster, 'backup'), 'rights', {
      ...object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'backup'),
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'admin' },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: 'payments' }],
    });
    expectRefusal(fleet, 'two-owners', 'the account "default"');
  });
});

test('with several namespaces on Flux, each object must name one', () => {
  const codesOn = (engine: 'flux' | 'argo') =>
    synth(withTenant(engine, { namespaces: ['a', 'b'] }, {}, [object('v1', 'ConfigMap', 'a')]).fleet).codes;
  expect([codesOn('flux'), codesOn('argo')]).toEqual([['tenant-limits'], []]);
});

test('on Argo CD no wave comes after that of a tenant', () => {
  const { objects } = synth(withTenant('argo').fleet);
  const waveOf = (one: any) => Number(one.metadata.annotations['argocd.argoproj.io/sync-wave']);
  const [last, before] = objects
    .filter(({ kind }: any) => kind === 'Application')
    .sort((a: any, b: any) => waveOf(b) - waveOf(a));
  expect([last.metadata.name, waveOf(last) - waveOf(before)]).toEqual(['payments', 1]);
});

test('the lock gets none of the settings of a tenant', () => {
  const container = {
    name: 'a',
    image: 'shop:1',
    args: ['--db=postgres://app:Zq81xk2@db/x'],
    env: [{ name: 'ANY', value: 'Zq81xk2' }],
  };
  const locked = [
    object('v1', 'ConfigMap', 'a', undefined, { data: { any: 'Zq81xk2' } }),
    object('v1', 'Pod', 'a', undefined, { spec: { containers: [container] } }),
  ].map((one) => withoutSettings(one as any));
  expect(JSON.stringify(locked)).not.toContain('Zq81xk2');
  expect(JSON.stringify(locked)).toContain('shop:1');
});

test('Flux is told of a tenant on a host that needs another argument', () => {
  const { findings } = synth(withTenant('flux', { repo: GitRepo.azureDevOps('o/p/r') }).fleet);
  expect(findings).toMatchObject([{ code: 'unsupported', fix: expect.stringContaining('--ssh-hostkey-algos') }]);
});

describe('a path that leads nowhere is reported at its line of code', () => {
  const folder = folderWith({ 'db.yaml': '' });
  const inUnit = (add: (unit: Unit) => unknown) => () => {
    const { fleet, cluster } = withTenant('flux');
    add(new Unit(cluster, 'shop', { namespace: 'shop' }));
    synth(fleet);
  };

  test.each([
    [() => withTenant('flux', { keys: 'absent' }), `"keelson secrets add-tenant payments --repo ${repo.url}"`],
    [inUnit((unit) => new SopsSecret(unit, 'a', { file: 'absent' })), 'The file absent does not exist'],
    [inUnit((unit) => new SopsSecret(unit, 'a', { file: join(folder, 'db.enc.yaml') })), 'keelson secrets encrypt'],
    [inUnit((unit) => new Manifests(unit, 'a', { file: 'absent' })), 'The file absent does not exist'],
    [inUnit((unit) => new Manifests(unit, 'a', { file: folder })), 'is not a file'],
    [inUnit((unit) => new Manifests(unit, 'a', { folder: 'absent' })), 'The folder absent does not exist'],
    [inUnit((unit) => new HelmRelease(unit, 'a', { chart: { path: 'absent' } })), 'The folder absent does not exist'],
    [() => Versions.read('absent'), 'The file absent does not exist'],
  ])('%#', (declare, words) => {
    expect(expectRefusal(declare, 'unreadable-file', words)).toMatchObject({
      file: 'test/unit/tenants.test.ts',
      line: expect.any(Number),
    });
  });
});

test('the guard says what a second namespace does on Flux, and its advice works', () => {
  const bench = new Workbench();
  const inNamespaces =
    (...namespaces: string[]) =>
    (cluster: Cluster) =>
      new Tenant(cluster, 'payments', { repo, path: 'deploy', namespaces });
  bench.commit(inNamespaces('payments'));
  expect(bench.synth(inNamespaces('payments', 'jobs'))).toEqual(['!unsafe-removal']);
  expect(bench.said).toMatch(/second namespace.*write into its files.*allowReplacement\(Ref.unit\('payments'\)\)/);
  const declared = (cluster: Cluster) => {
    inNamespaces('payments', 'jobs')(cluster);
    cluster.allowReplacement(Ref.unit('payments'));
  };
  expect(bench.synth(declared)).toEqual(['declared-change']);
});
