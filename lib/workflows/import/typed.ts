import { BUILTIN_KINDS } from '../../../imports/schemas';
import { isRecord, type Manifest, type Values } from '../../model/kubernetes/manifest';
import { builtinType } from '../../pipeline/schemas/builtin/types';
import { SchemaNode } from '../../pipeline/schemas/node';
import { Schemas } from '../../pipeline/schemas/schemas';
import { Expression } from './print-value';

// Built-in objects as the classes of cdk8s-plus take them.

export const TYPED_PACKAGE = 'cdk8s-plus-34';
const schemas = new Schemas([], { kubernetesVersion: '1.34.0' });

const KINDS = new Set([
  ...[
    'Namespace',
    'ConfigMap',
    'Secret',
    'Service',
    'ServiceAccount',
    'Pod',
    'PersistentVolume',
    'PersistentVolumeClaim',
    'LimitRange',
    'ResourceQuota',
  ],
  ...[
    'Deployment',
    'StatefulSet',
    'DaemonSet',
    'Job',
    'CronJob',
    'Ingress',
    'IngressClass',
    'NetworkPolicy',
    'StorageClass',
    'PriorityClass',
  ],
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding', 'PodDisruptionBudget', 'HorizontalPodAutoscaler'],
]);
/** Other fields with capitals in a row are spelt in ways that are hard to foresee. */
const SPELLINGS: Record<string, string> = {
  clusterIP: 'clusterIp',
  loadBalancerIP: 'loadBalancerIp',
  hostIP: 'hostIp',
  hostIPC: 'hostIpc',
  hostPID: 'hostPid',
};
/** The classes insist on these, although the API server does not. */
const REQUIRED: Record<string, readonly string[]> = {
  RoleRef: ['apiGroup', 'kind', 'name'],
  Subject: ['kind', 'name'],
  HTTPIngressPath: ['pathType', 'backend'],
  HTTPGetAction: ['port'],
  TypedLocalObjectReference: ['kind', 'name'],
};

class Untyped extends Error {}

function typed(value: unknown, node: SchemaNode | undefined): unknown {
  if (!node || node.isOpen || node.schema.format === 'date-time') throw new Untyped();
  if (node.type === 'quantity' || node.type === 'int-or-string')
    return new Expression(
      `k8s.${node.type === 'quantity' ? 'Quantity' : 'IntOrString'}.from${typeof value === 'number' ? 'Number' : 'String'}`,
      value,
    );
  if (Array.isArray(value)) return value.map((item) => typed(item, node.items));
  if (!isRecord(value)) return value;
  const name = node.rules?.name?.replace(/.*\./, '') ?? '';
  // A PVC template is typed as the props of a PVC.
  const hasOwnHead = name === 'PersistentVolumeClaim' && (value.apiVersion ?? value.kind);
  if (
    hasOwnHead ||
    value.status ||
    [...node.required, ...(REQUIRED[name] ?? [])].some((field) => value[field] === undefined)
  )
    throw new Untyped();
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => {
      const spelling = node.schema.properties ? (SPELLINGS[key] ?? key) : key;
      if (node.schema.properties && /[A-Z]{2}|\d[a-z]/.test(spelling)) throw new Untyped();
      return [spelling, typed(child, node.field(key)?.node)];
    }),
  );
}

/** Undefined for an object that only ApiObject can take as it is. */
export function asTyped({ apiVersion, kind, ...rest }: Manifest): { type: string; props: Values } | undefined {
  const [type, isScaler] = [BUILTIN_KINDS.get(`${apiVersion}/${kind}`), apiVersion === 'autoscaling/v2'];
  if (type === undefined || !KINDS.has(kind) || !(isScaler || /(^|\/)v1$/.test(apiVersion))) return undefined;
  const manifest = { apiVersion, kind, ...rest };
  if (
    schemas
      .check({ ...manifest, metadata: { namespace: 'default', ...manifest.metadata } })
      .problems.some(({ code, isSlip }) => isSlip ?? code !== 'invalid-field')
  )
    return undefined;
  try {
    return { type: `k8s.Kube${kind}${isScaler ? 'V2' : ''}`, props: typed(rest, builtinType(type)) as Values };
  } catch (thrown) {
    if (thrown instanceof Untyped) return undefined;
    throw thrown;
  }
}
