// The fields that cannot change on a live object.

import type { Facts } from '../../model/formats/plan-record';
import { at, groupKindOf, listAt } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { remember } from '../../model/memo';
import { shortHash } from '../../model/text/names';
import { canonical } from './canonical';
import type { ReadObject } from './holds-data';

/** The API server fills these in, so leaving one out says nothing about the live value. */
const FILLED_IN = Symbol('filled in');
/** In place of a value that a record of an older format does not give. */
export const UNKNOWN = '?';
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
/** JSON to its canonical form, which is slow to make. */
const canonicalJson = new Map<string, string>();

/** Short enough for a message, or else a digest. */
function summary(path: string, value: unknown): string {
  const json = path + JSON.stringify(value);
  const text =
    typeof value === 'string'
      ? value
      : (canonicalJson.get(json) ??
        remember(canonicalJson, json, JSON.stringify(canonical(value, path.split('.').at(-1)) ?? null)));
  return text.length <= 100 ? text : `#${shortHash(text)}`;
}

export function isFilledIn({ group, kind = '' }: Ref, path: string): boolean {
  return FIELDS[`${group}/${kind}`]?.[path] === FILLED_IN;
}

/** The API server ignores the rest. */
const claimTemplate = (template: unknown): object => ({
  metadata: at(template, 'metadata'),
  spec: at(template, 'spec'),
});

function valuesOf({ manifest, engineObject }: ReadObject): [path: string, value: unknown][] {
  const kind = groupKindOf(manifest);
  if (engineObject?.identity) return Object.entries(engineObject.identity);
  if (kind === '/Service')
    return [['headless', (at(manifest, 'spec', 'clusterIP') ?? listAt(manifest, 'spec', 'clusterIPs')[0]) === 'None']];
  const fields = (PATHS.get(kind) ?? []).map(({ path, keys, absent }): [string, unknown] => [
    path,
    at(manifest, ...keys) ?? absent,
  ]);
  if (kind === 'apps/StatefulSet')
    fields.push(['spec.volumeClaimTemplates', listAt(manifest, 'spec', 'volumeClaimTemplates').map(claimTemplate)]);
  if (manifest.immutable === true) fields.push(['immutable', true]);
  // Ciphertext changes where its content does not.
  if (manifest.immutable === true && manifest.sops === undefined)
    fields.push([
      'data',
      `#${shortHash(['data', 'stringData', 'binaryData'].map((key) => summary(key, manifest[key] ?? null)).join())}`,
    ]);
  return fields;
}

export function fixedFieldsOf(object: ReadObject): Facts {
  const fixed: Facts = {};
  for (const [path, value] of valuesOf(object))
    if (value !== undefined && value !== FILLED_IN) fixed[path] = summary(path, value);
  return fixed;
}
