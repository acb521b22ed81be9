// Mistakes that only an API server is sure to find, each beside its correction. Each has a namespace of its own.
import { object } from '../lab/repository';
import { CLAIM } from './fleet';

type Objects = object[];
export interface Planted {
  what: string;
  code: string;
  /** Of the object that is refused, and a text on the line that the finding names. */
  at: [kind: string, line: string];
  /** The base commit, if the mistake is in an upgrade. */
  before?: Objects;
  bad: Objects;
  good: Objects;
  labels?: Record<string, string>;
}

const named =
  (apiVersion: string, kind: string) =>
  (rest: object, name = 'a') =>
    object(apiVersion, kind, name, undefined, rest);
const [configMap, secret, service, claim] = ['ConfigMap', 'Secret', 'Service', 'PersistentVolumeClaim'].map((kind) =>
  named('v1', kind),
);
const pod = (container = {}, more = {}, app = 'a') => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'a', image: 'a', ...container }], ...more },
});
const workload = (kind: string, template = pod(), more = {}) =>
  named('apps/v1', kind)({ spec: { selector: { matchLabels: template.metadata.labels }, template, ...more } });
export const deployment = (template = pod(), more = {}) => workload('Deployment', template, more);
const job = (image: string, metadata = {}) =>
  named('batch/v1', 'Job')({ metadata, spec: { template: pod({ image }, { restartPolicy: 'Never' }) } });
const quota = (hard: object) => named('v1', 'ResourceQuota')({ spec: { hard } });
const limits = (limit: object) => named('v1', 'LimitRange')({ spec: { limits: [limit] } });
const sized = (storage: string, storageClassName?: string) => ({
  ...CLAIM,
  storageClassName,
  resources: { requests: { storage } },
});
const withDisk = (storage: string) =>
  workload('StatefulSet', pod(), { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: sized(storage) }] });
const memory = (amount: string) => pod({ resources: { limits: { memory: amount } } });
export const nodePort = (name: string, port: number) =>
  service({ spec: { type: 'NodePort', ports: [{ port: 80, nodePort: port }] } }, name);
const storageClass = (name: string, rest = {}) =>
  named('storage.k8s.io/v1', 'StorageClass')({ provisioner: 'example.test/disk', ...rest }, name);
const binding = (role: string) =>
  named(
    'rbac.authorization.k8s.io/v1',
    'RoleBinding',
  )({ roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role } });
const POLICY = [
  named(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicy',
  )({
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'] },
        ],
      },
      validations: [{ expression: 'object.spec.replicas >= 2' }],
    },
  }),
  named(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicyBinding',
  )({
    spec: {
      policyName: 'a',
      validationActions: ['Deny'],
      matchResources: { namespaceSelector: { matchLabels: { policy: 'on' } } },
    },
  }),
];
const crd = (group: string, size: object, scope = 'Namespaced') =>
  named('apiextensions.k8s.io/v1', 'CustomResourceDefinition')(
    {
      spec: {
        group,
        scope,
        names: { kind: 'Jar', plural: 'jars' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', properties: { size: { type: 'integer', ...size } } } },
          },
        ],
      },
    },
    `jars.${group}`,
  );
const jar = (group: string, size: number, version = 'v1') => named(`${group}/${version}`, 'Jar')({ size });
const GROWS = { 'x-kubernetes-validations': [{ rule: 'self >= oldSelf', message: 'must not shrink' }] };
const ENFORCE = 'pod-security.kubernetes.io/enforce';
const RESTRICTED = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

export const PLANTED: Planted[] = [
  {
    what: 'a privileged pod',
    code: 'pod-security',
    at: ['Deployment', 'apiVersion'],
    labels: { [ENFORCE]: 'baseline' },
    bad: [deployment(pod({ securityContext: { privileged: true } }))],
    good: [deployment()],
  },
  {
    what: 'a DaemonSet that may run as root',
    code: 'pod-security',
    at: ['DaemonSet', 'apiVersion'],
    labels: { [ENFORCE]: 'restricted' },
    bad: [workload('DaemonSet')],
    good: [workload('DaemonSet', pod({ securityContext: RESTRICTED }))],
  },
  {
    what: 'a limit above the LimitRange',
    code: 'limit-range',
    at: ['Deployment', 'apiVersion'],
    bad: [limits({ type: 'Container', max: { memory: '1Gi' } }), deployment(memory('2Gi'))],
    good: [limits({ type: 'Container', max: { memory: '1Gi' } }), deployment(memory('1Gi'))],
  },
  {
    what: "a request above the LimitRange's default limit",
    code: 'invalid-field',
    at: ['Deployment', 'requests'],
    bad: [
      limits({ type: 'Container', default: { cpu: '1' } }),
      deployment(pod({ resources: { requests: { cpu: '2' } } })),
    ],
    good: [
      limits({ type: 'Container', default: { cpu: '2' } }),
      deployment(pod({ resources: { requests: { cpu: '2' } } })),
    ],
  },
  {
    what: 'a PVC template above the LimitRange',
    code: 'limit-range',
    at: ['StatefulSet', 'apiVersion'],
    bad: [limits({ type: 'PersistentVolumeClaim', max: { storage: '5Gi' } }), withDisk('10Gi')],
    good: [limits({ type: 'PersistentVolumeClaim', max: { storage: '5Gi' } }), withDisk('5Gi')],
  },
  {
    what: 'replicas beyond the quota',
    code: 'quota',
    at: ['Deployment', 'apiVersion'],
    bad: [quota({ 'limits.memory': '2Gi' }), deployment(memory('1Gi'), { replicas: 3 })],
    good: [quota({ 'limits.memory': '2Gi' }), deployment(memory('1Gi'), { replicas: 2 })],
  },
  {
    what: 'no limit under a quota',
    code: 'quota',
    at: ['Deployment', 'apiVersion'],
    bad: [quota({ 'limits.memory': '2Gi' }), deployment()],
    good: [quota({ 'limits.memory': '2Gi' }), deployment(memory('1Gi'))],
  },
  {
    what: 'storage beyond the quota',
    code: 'quota',
    at: ['PersistentVolumeClaim', 'apiVersion'],
    bad: [quota({ 'requests.storage': '3Gi' }), claim({ spec: sized('2Gi') }), claim({ spec: sized('2Gi') }, 'b')],
    good: [quota({ 'requests.storage': '4Gi' }), claim({ spec: sized('2Gi') }), claim({ spec: sized('2Gi') }, 'b')],
  },
  {
    what: 'what an admission policy forbids',
    code: 'admission-policy',
    at: ['Deployment', 'apiVersion'],
    labels: { policy: 'on' },
    bad: [...POLICY, deployment()],
    good: [...POLICY, deployment(pod(), { replicas: 2 })],
  },
  {
    what: 'a node port out of range',
    code: 'node-port',
    at: ['Service', 'nodePort'],
    bad: [nodePort('a', 8080)],
    good: [nodePort('a', 30080)],
  },
  {
    what: 'a node port twice',
    code: 'node-port',
    at: ['Service', 'nodePort'],
    bad: [nodePort('a', 30001), nodePort('b', 30001)],
    good: [nodePort('a', 30001), nodePort('b', 30002)],
  },
  {
    what: 'a mount without its volume',
    code: 'invalid-field',
    at: ['Deployment', 'name: data'],
    bad: [deployment(pod({ volumeMounts: [{ mountPath: '/d', name: 'data' }] }))],
    good: [
      deployment(
        pod({ volumeMounts: [{ mountPath: '/d', name: 'data' }] }, { volumes: [{ name: 'data', emptyDir: {} }] }),
      ),
    ],
  },
  {
    what: 'a version that the CRD does not serve',
    code: 'unserved-version',
    at: ['Jar', 'apiVersion'],
    bad: [crd('one.example.test', {}), jar('one.example.test', 1, 'v2')],
    good: [crd('one.example.test', {}), jar('one.example.test', 1)],
  },
  {
    what: 'a CRD whose rule does not compile',
    code: 'invalid-field',
    at: ['CustomResourceDefinition', 'spec'],
    bad: [crd('two.example.test', { 'x-kubernetes-validations': [{ rule: 'self.size > 0' }] })],
    good: [crd('two.example.test', { 'x-kubernetes-validations': [{ rule: 'self > 0' }] })],
  },

  {
    what: 'another selector',
    code: 'immutable-field',
    at: ['Deployment', 'selector'],
    before: [deployment()],
    bad: [deployment(pod({}, {}, 'b'))],
    good: [deployment(pod({ image: 'b' }))],
  },
  {
    what: 'a larger PVC template',
    code: 'immutable-field',
    at: ['StatefulSet', 'spec'],
    before: [withDisk('1Gi')],
    bad: [withDisk('2Gi')],
    good: [withDisk('1Gi')],
  },
  {
    what: 'another image in a Job',
    code: 'immutable-field',
    at: ['Job', 'template'],
    before: [job('a')],
    bad: [job('b')],
    good: [job('b', { annotations: { 'kustomize.toolkit.fluxcd.io/force': 'enabled' } })],
  },
  {
    what: 'a smaller PVC',
    code: 'immutable-field',
    at: ['PersistentVolumeClaim', 'storage'],
    before: [storageClass('grows', { allowVolumeExpansion: true }), claim({ spec: sized('2Gi', 'grows') })],
    bad: [storageClass('grows', { allowVolumeExpansion: true }), claim({ spec: sized('1Gi', 'grows') })],
    good: [storageClass('grows', { allowVolumeExpansion: true }), claim({ spec: sized('3Gi', 'grows') })],
  },
  {
    what: 'a larger PVC of a class that cannot grow',
    code: 'immutable-field',
    at: ['PersistentVolumeClaim', 'apiVersion'],
    before: [storageClass('fixed'), claim({ spec: sized('1Gi', 'fixed') })],
    bad: [storageClass('fixed'), claim({ spec: sized('2Gi', 'fixed') })],
    good: [storageClass('fixed', { allowVolumeExpansion: true }), claim({ spec: sized('2Gi', 'fixed') })],
  },
  {
    what: 'other parameters of a StorageClass',
    code: 'immutable-field',
    at: ['StorageClass', 'parameters'],
    before: [storageClass('tuned', { parameters: { a: 'b' } })],
    bad: [storageClass('tuned', { parameters: { a: 'c' } })],
    good: [storageClass('tuned-2', { parameters: { a: 'c' } })],
  },
  {
    what: 'another role in a binding',
    code: 'immutable-field',
    at: ['RoleBinding', 'roleRef'],
    before: [binding('view')],
    bad: [binding('edit')],
    good: [binding('view')],
  },
  {
    what: 'another address of a Service',
    code: 'immutable-field',
    at: ['Service', 'spec'],
    before: [service({ spec: { clusterIP: '10.43.0.10', ports: [{ port: 53 }] } })],
    bad: [service({ spec: { clusterIP: '10.43.0.11', ports: [{ port: 53 }] } })],
    good: [service({ spec: { clusterIP: '10.43.0.10', ports: [{ port: 54 }] } })],
  },
  {
    what: 'an edit of an immutable ConfigMap',
    code: 'immutable-field',
    at: ['ConfigMap', 'data'],
    before: [configMap({ immutable: true, data: { a: 'b' } })],
    bad: [configMap({ immutable: true, data: { a: 'c' } })],
    good: [configMap({ immutable: true, data: { a: 'c' } }, 'b')],
  },
  {
    what: 'another type of Secret',
    code: 'immutable-field',
    at: ['Secret', 'type'],
    before: [secret({ stringData: { password: 'hunter2-hunter2' } })],
    bad: [secret({ type: 'kubernetes.io/basic-auth', stringData: { password: 'hunter2-hunter2' } })],
    good: [secret({ stringData: { password: 'hunter3-hunter3' } })],
  },
  {
    what: 'a priority that no class gives',
    code: 'server-refuses',
    at: ['Deployment', 'apiVersion'],
    bad: [deployment(pod({}, { priority: 5 }))],
    good: [deployment(pod({}, { priority: 0 }))],
  },
  {
    what: 'a renamed Service that keeps its node port',
    code: 'node-port',
    at: ['Service', 'nodePort'],
    before: [nodePort('a', 30003)],
    bad: [nodePort('b', 30003)],
    good: [nodePort('b', 30004)],
  },
  {
    what: "a change that the CRD's rule forbids",
    code: 'invalid-field',
    at: ['Jar', 'size'],
    before: [crd('three.example.test', GROWS), jar('three.example.test', 2)],
    bad: [crd('three.example.test', GROWS), jar('three.example.test', 1)],
    good: [crd('three.example.test', GROWS), jar('three.example.test', 3)],
  },
  {
    what: 'another scope of a CRD',
    code: 'immutable-field',
    at: ['CustomResourceDefinition', 'scope'],
    before: [crd('four.example.test', {})],
    bad: [crd('four.example.test', {}, 'Cluster')],
    good: [crd('four.example.test', { minimum: 1 })],
  },
];
