// The fields that cannot change on a live object.

import { at, groupKindOf, isPlainMap, listAt, textAt, type Manifest } from '../model/manifest';
import { remember } from '../model/memo';
import { shortHash } from '../model/names';

/** The API server fills these in, so leaving one out says nothing about the live value. */
const FILLED_IN = Symbol('filled in');
export const STORAGE = 'spec.resources.requests.storage';

const SELECTOR = { 'spec.selector': null };
const BINDING = { 'roleRef.kind': null, 'roleRef.name': null };

/** By kind: each field, with the value that it has if it is left out. */
const FIELDS: Record<string, Record<string, unknown>> = {
  '/PersistentVolume': {
    'spec.volumeMode': 'Filesystem',
    'spec.nfs': null,
    'spec.hostPath': null,
    'spec.local': null,
    'spec.csi': null,
    'spec.iscsi': null,
    'spec.nodeAffinity': FILLED_IN,
  },
  '/PersistentVolumeClaim': {
    'spec.accessModes': null,
    'spec.volumeMode': 'Filesystem',
    'spec.selector': null,
    'spec.storageClassName': FILLED_IN,
    'spec.volumeName': FILLED_IN,
    'spec.dataSource': FILLED_IN,
    'spec.dataSourceRef': FILLED_IN,
    [STORAGE]: FILLED_IN,
  },
  '/Secret': { type: 'Opaque' },
  'apiextensions.k8s.io/CustomResourceDefinition': { 'spec.scope': null },
  'apps/DaemonSet': SELECTOR,
  'apps/Deployment': SELECTOR,
  'apps/ReplicaSet': SELECTOR,
  'apps/StatefulSet': {
    ...SELECTOR,
    'spec.serviceName': '',
    'spec.podManagementPolicy': 'OrderedReady',
  },
  'batch/Job': { 'spec.template': null, 'spec.completionMode': 'NonIndexed' },
  'gateway.networking.k8s.io/GatewayClass': { 'spec.controllerName': null },
  'networking.k8s.io/IngressClass': { 'spec.controller': null },
  'node.k8s.io/RuntimeClass': { handler: null },
  'rbac.authorization.k8s.io/ClusterRoleBinding': BINDING,
  'rbac.authorization.k8s.io/RoleBinding': BINDING,
  'scheduling.k8s.io/PriorityClass': { value: 0 },
  'storage.k8s.io/StorageClass': {
    provisioner: null,
    parameters: null,
    reclaimPolicy: 'Delete',
    volumeBindingMode: 'Immediate',
  },
};

const PATHS = new Map(
  Object.entries(FIELDS).map(([kind, fields]) => [
    kind,
    Object.entries(fields).map(([path, absent]) => ({ path, keys: path.split('.'), absent })),
  ]),
);
/** JSON to the same with sorted keys, which is slow to make. */
const sortedJson = new Map<string, string>();

/** Short enough for a message, or else a digest. Key order does not count. */
function summary(value: unknown): string {
  const sorted = (_key: string, child: unknown): unknown =>
    isPlainMap(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child;
  const json = JSON.stringify(value);
  const text =
    typeof value === 'string'
      ? value
      : (sortedJson.get(json) ?? remember(sortedJson, json, JSON.stringify(value, sorted)));
  return text.length <= 100 ? text : `#${shortHash(text)}`;
}

/** A change to one of these makes Flux uninstall the release first. */
function releaseIdentity({ spec, metadata }: Manifest): Record<string, unknown> {
  const target = textAt(spec, 'targetNamespace');
  return {
    releaseName: textAt(spec, 'releaseName') ?? (target ? `${target}-${metadata.name}` : metadata.name),
    targetNamespace: target ?? metadata.namespace,
    storageNamespace: textAt(spec, 'storageNamespace') ?? metadata.namespace,
    chart: textAt(spec, 'chart', 'spec', 'chart'),
  };
}

function withoutDefaults(template: unknown): object {
  const { creationTimestamp, ...metadata } = (at(template, 'metadata') ?? {}) as Record<string, unknown>;
  return { metadata, spec: { volumeMode: 'Filesystem', ...(at(template, 'spec') as object) } };
}

function valuesOf(manifest: Manifest): [path: string, value: unknown][] {
  const kind = groupKindOf(manifest);
  if (kind === 'helm.toolkit.fluxcd.io/HelmRelease') return Object.entries(releaseIdentity(manifest));
  if (kind === '/Service')
    return [['headless', (at(manifest, 'spec', 'clusterIP') ?? listAt(manifest, 'spec', 'clusterIPs')[0]) === 'None']];
  // An engine makes a hook anew each time.
  if (kind === 'batch/Job' && /\/(hook|force)"/.test(JSON.stringify(manifest.metadata.annotations ?? {}))) return [];
  const fields = (PATHS.get(kind) ?? []).map(({ path, keys, absent }): [string, unknown] => [
    path,
    at(manifest, ...keys) ?? absent,
  ]);
  if (kind === 'apps/StatefulSet')
    fields.push(['spec.volumeClaimTemplates', listAt(manifest, 'spec', 'volumeClaimTemplates').map(withoutDefaults)]);
  // Ciphertext changes where its content does not.
  if (manifest.immutable === true && manifest.sops === undefined)
    fields.push(['data', `#${shortHash(summary([manifest.data, manifest.stringData, manifest.binaryData]))}`]);
  return fields;
}

/** Undefined if it has none. A field that is absent on either side of a change is not compared. */
export function fixedFieldsOf(manifest: Manifest): Record<string, string> | undefined {
  let fixed: Record<string, string> | undefined;
  for (const [path, value] of valuesOf(manifest))
    if (value !== undefined && value !== FILLED_IN) (fixed ??= {})[path] = summary(value);
  return fixed;
}
