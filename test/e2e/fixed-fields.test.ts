// The guard calls a change impossible exactly where the real API server refuses it.
import { Ref } from 'keelson';
import { mergeValues } from '../../lib/model/kubernetes/manifest';
import { startKube, type Kube } from '../lab/kube';
import { eventually, useLab } from '../lab/lab';
import { checkChange, kustomization, object } from '../lab/repository';
import { CLAIM } from '../support/fleet';
import { app, Workbench } from '../support/guard';

const lab = useLab();
let kube: Kube;
let objects = 0;

beforeAll(async () => {
  kube = await startKube(lab, 'oak');
});

const template = (app: string, image = 'a', more = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'a', image }], ...more },
});
const pods = (app: string, image?: string) => ({
  spec: { selector: { matchLabels: { app } }, template: template(app, image) },
});
const job = (image: string) => ({ spec: { template: template('a', image, { restartPolicy: 'Never' }) } });
const role = (name: string) => ({ roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name } });
const ports = { spec: { ports: [{ port: 80 }] } };
const volume = {
  spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], nfs: { server: 'a.example', path: '/a' } },
};
const claims = (spec: object, more = {}) => ({
  spec: {
    ...pods('a').spec,
    volumeClaimTemplates: [{ metadata: { name: 'a' }, spec: { ...CLAIM, ...spec }, ...more }],
  },
});
const sized = (storage: string) => ({ resources: { requests: { storage } } });
const jobWith = (more: object) => ({ spec: { template: { spec: more } } });

test.each<[string, string, object, object]>([
  ['apps/v1', 'Deployment', pods('a'), pods('b')],
  ['apps/v1', 'Deployment', pods('a'), pods('a', 'b')],
  ['apps/v1', 'DaemonSet', pods('a'), pods('b')],
  ['apps/v1', 'StatefulSet', pods('a'), { spec: { serviceName: 'b' } }],
  ['apps/v1', 'StatefulSet', pods('a'), { spec: { podManagementPolicy: 'Parallel' } }],
  ['apps/v1', 'StatefulSet', pods('a'), { spec: { podManagementPolicy: 'OrderedReady', replicas: 2 } }],
  ['apps/v1', 'StatefulSet', pods('a'), { spec: { volumeClaimTemplates: [{ metadata: { name: 'a' }, spec: CLAIM }] } }],
  ['apps/v1', 'StatefulSet', claims({}), claims(sized('1024Mi'))],
  ['apps/v1', 'StatefulSet', claims({}), claims(sized('1000Mi'))],
  [
    'apps/v1',
    'StatefulSet',
    claims({}),
    claims({ volumeMode: 'Filesystem' }, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }),
  ],
  ['apps/v1', 'Deployment', pods('a'), { spec: { selector: { matchExpressions: [] } } }],
  ['batch/v1', 'Job', job('a'), job('b')],
  ['batch/v1', 'Job', job('a'), jobWith({ dnsPolicy: 'ClusterFirst', nodeSelector: {}, volumes: [] })],
  ['batch/v1', 'Job', job('a'), jobWith({ dnsPolicy: 'Default' })],
  ['v1', 'Service', ports, { spec: { clusterIP: 'None' } }],
  ['v1', 'Service', ports, { spec: { type: 'NodePort' } }],
  ['v1', 'Secret', {}, { type: 'example.test/own' }],
  ['v1', 'ConfigMap', { immutable: true, data: { a: 'a' } }, { data: { a: 'b' } }],
  ['v1', 'ConfigMap', { data: { a: 'a' } }, { immutable: true, data: { a: 'b' } }],
  ['v1', 'PersistentVolumeClaim', { spec: CLAIM }, { spec: { accessModes: ['ReadWriteMany'] } }],
  ['v1', 'PersistentVolumeClaim', { spec: { ...CLAIM, storageClassName: 'a' } }, { spec: { storageClassName: 'b' } }],
  ['v1', 'PersistentVolumeClaim', { spec: CLAIM }, { spec: { storageClassName: 'b', volumeMode: 'Filesystem' } }],
  ['v1', 'PersistentVolumeClaim', { spec: CLAIM }, { spec: sized('1024Mi') }],
  ['v1', 'PersistentVolumeClaim', { spec: CLAIM }, { spec: sized('1000Mi') }],
  ['v1', 'PersistentVolume', volume, { spec: { nfs: { path: '/b' } } }],
  ['v1', 'PersistentVolume', volume, { spec: { nfs: { readOnly: false } } }],
  ['v1', 'PersistentVolume', volume, { spec: { nfs: { readOnly: true } } }],
  ['v1', 'PersistentVolume', volume, { spec: { capacity: { storage: '2Gi' } } }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }, { reclaimPolicy: 'Retain' }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }, { parameters: { a: 'b' } }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }, { allowVolumeExpansion: true }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }, { parameters: {} }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a', parameters: {} }, { parameters: null }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a', parameters: {} }, { allowVolumeExpansion: true }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'a', parameters: {} }, {}],
  ['rbac.authorization.k8s.io/v1', 'RoleBinding', role('view'), role('edit')],
  ['scheduling.k8s.io/v1', 'PriorityClass', { value: 1 }, { value: 2 }],
  ['networking.k8s.io/v1', 'IngressClass', { spec: { controller: 'a.test/a' } }, { spec: { controller: 'a.test/b' } }],
])('%s %s %j changed by %j', async (apiVersion, kind, fields, change) => {
  const before: any = { apiVersion, kind, metadata: { name: `o${++objects}` }, ...fields };
  const after: any = mergeValues(before, change as any);
  const bench = new Workbench({ cluster: { existing: ['a', 'b'].map(Ref.storageClass) } });
  const synth = (one: object) => bench.synth((cluster) => app(cluster, 'shop', [one], { namespace: 'default' }));
  expect(synth(before).filter((code) => code.startsWith('!'))).toEqual([]);
  await kube.apply([bench.written(kind, before.metadata.name)]);
  const isPassed = !synth(after).includes('!immutable-field');
  const isAccepted = await kube
    .apply([isPassed ? bench.written(kind, before.metadata.name) : after], '--dry-run=server')
    .then(
      () => true,
      () => false,
    );
  expect(isPassed).toBe(isAccepted);
});

describe('in an existing repository', () => {
  const deployment = (name: string, strategy?: object) =>
    object('apps/v1', 'Deployment', name, 'default', { spec: { ...pods('a').spec, strategy } });
  const service = (name: string, nodePort: number) =>
    object('v1', 'Service', name, 'default', { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
  const claim = (name: string, storage: string) =>
    object('v1', 'PersistentVolumeClaim', name, 'default', {
      spec: { ...CLAIM, ...sized(storage), storageClassName: name },
    });
  const storageClass = (name: string, allowVolumeExpansion?: boolean) =>
    object('storage.k8s.io/v1', 'StorageClass', name, undefined, { provisioner: 'a', allowVolumeExpansion });
  const set = (name: string, updateStrategy?: object) =>
    object('apps/v1', 'StatefulSet', name, 'default', { spec: { ...pods('a').spec, updateStrategy } });
  const exposed = (name: string, type: string, loadBalancerClass?: string) =>
    object('v1', 'Service', name, 'default', { spec: { ...ports.spec, type, loadBalancerClass } });
  const pod = (name: string, container = {}) =>
    object('v1', 'Pod', name, 'default', { spec: { containers: [{ name: 'a', image: 'a', ...container }] } });
  const ON_DELETE = { type: 'OnDelete' };
  const [RECREATE, SPELT_OUT] = [{ type: 'Recreate' }, { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }];

  test.each<[string, boolean, any[], any[]]>([
    ['Recreate in place of the default strategy', false, [deployment('a')], [deployment('a', RECREATE)]],
    ['the same with a null', false, [deployment('b')], [deployment('b', { ...RECREATE, rollingUpdate: null })]],
    ['Recreate in place of a strategy in Git', true, [deployment('c', SPELT_OUT)], [deployment('c', RECREATE)]],
    ['OnDelete in place of the default strategy', false, [set('a')], [set('a', ON_DELETE)]],
    [
      'OnDelete in place of the default type in Git',
      true,
      [set('b', { type: 'RollingUpdate' })],
      [set('b', ON_DELETE)],
    ],
    ['OnDelete in place of a partition', true, [set('c', { rollingUpdate: { partition: 0 } })], [set('c', ON_DELETE)]],
    ['a class for a load balancer', false, [exposed('e', 'LoadBalancer')], [exposed('e', 'LoadBalancer', 'a.test/a')]],
    ['a class with the type', true, [exposed('f', 'ClusterIP')], [exposed('f', 'LoadBalancer', 'a.test/a')]],
    ['a variable for a Pod', false, [pod('a')], [pod('a', { env: [{ name: 'A', value: 'a' }] })]],
    ['an image for a Pod', true, [pod('b')], [pod('b', { image: 'b' })]],
    ['a new name with the old node port', false, [service('a', 30080)], [service('b', 30080)]],
    ['a new name with a new node port', true, [service('c', 30081)], [service('d', 30082)]],
    ['a larger PVC', false, [storageClass('c'), claim('c', '1Gi')], [storageClass('c'), claim('c', '2Gi')]],
    [
      'a larger PVC of a class that expands',
      true,
      [storageClass('d', true), claim('d', '1Gi')],
      [storageClass('d', true), claim('d', '2Gi')],
    ],
  ])('%s is accepted: %s', async (_, isAccepted, before, after) => {
    await kube.apply(before);
    for (const { metadata } of before.filter(({ kind }) => kind === 'PersistentVolumeClaim')) {
      const path = `/api/v1/namespaces/default/persistentvolumeclaims/${metadata.name}`;
      const spec = { ...volume.spec, storageClassName: metadata.name };
      await kube.apply([object('v1', 'PersistentVolume', metadata.name, undefined, { spec })]);
      await eventually('the PVC to be bound', async () => (await kube.get(path)).status.phase === 'Bound');
    }
    const applied = kube.apply(after).then(
      () => true,
      () => false,
    );
    expect(await applied).toBe(isAccepted);
    const files = { 'clusters/oak/sync.yaml': [kustomization('shop')], 'shop/all.yaml': before };
    const findings = await checkChange(lab, files, { 'shop/all.yaml': after });
    expect(findings.filter(({ severity }) => severity === 'error')).toHaveLength(isAccepted ? 0 : 1);
  });

  test('the two steps that it advises lead to Recreate', async () => {
    for (const strategy of [undefined, SPELT_OUT, RECREATE]) await kube.apply([deployment('d', strategy)]);
    expect((await kube.get('/apis/apps/v1/namespaces/default/deployments/d')).spec.strategy).toEqual(RECREATE);
  });
});
