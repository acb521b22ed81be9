import { parseQuantity } from '../quantity';
import {
  anyCaseQualifiedName,
  dnsName,
  evenIfZero,
  noBacksteps,
  nonEmpty,
  oneOf,
  qualifiedName,
  text,
} from './constraints';
import { needs, type Fields, type Rule, type RuleTable, type Shape } from './rule';

type Amounts = Shape<Record<string, string | number>>;

const accessModes: Rule = (spec: Shape<{ accessModes: string[] }>, fail) => {
  if (spec.accessModes?.includes('ReadWriteOncePod') && spec.accessModes.some((mode) => mode !== 'ReadWriteOncePod'))
    fail(['accessModes'], 'has other modes next to ReadWriteOncePod', 'Keep one of them.');
};

const size =
  (path: string[], amounts: (spec: never) => Amounts | null | undefined): Rule =>
  (spec, fail) => {
    const storage = amounts(spec)?.storage;
    if (storage == null) needs(fail, path, 'to give the size');
    else if (parseQuantity(storage) <= 0) fail(path, 'must be above zero', 'Give a size such as 1Gi.');
  };

/** The fields of a PersistentVolume that are maps without being its source. */
const SETTINGS = ['capacity', 'claimRef', 'nodeAffinity', 'accessModes', 'mountOptions'];

const oneSource: Rule = (spec: Fields, fail) => {
  const sources = Object.keys(spec).filter(
    (field) => !SETTINGS.includes(field) && spec[field] && typeof spec[field] === 'object',
  );
  if (sources.length === 0) fail([], 'has no source', 'Set one such as nfs, csi or local.', 'missing-field');
  if (sources.length > 1) fail([], `has several sources: ${sources.join(', ')}`, 'Keep one of them.');
  if (spec.local && !spec.nodeAffinity) needs(fail, ['nodeAffinity'], 'for a local volume');
};

const driver = text(
  'at most 63 letters, digits, inner hyphens and dots',
  (name) => name.length <= 63 && dnsName.accepts(name.toLowerCase()),
);

export const STORAGE: RuleTable = {
  'core.v1.PersistentVolumeClaim': { required: ['spec'] },
  'core.v1.PersistentVolumeClaim nested': { required: ['spec'], shapeOnly: ['metadata'] },
  'core.v1.PersistentVolumeClaimSpec': {
    required: ['accessModes'],
    fields: { accessModes: nonEmpty, storageClassName: dnsName, volumeMode: nonEmpty },
    checks: [
      accessModes,
      size(
        ['resources', 'requests', 'storage'],
        (spec: Shape<{ resources: Shape<{ requests: Amounts }> }>) => spec.resources?.requests,
      ),
    ],
  },
  'core.v1.PersistentVolume': { required: ['spec'] },
  'core.v1.PersistentVolumeSpec': {
    required: ['accessModes'],
    fields: { accessModes: nonEmpty, storageClassName: dnsName, volumeMode: nonEmpty },
    keys: { capacity: oneOf('storage') },
    checks: [
      accessModes,
      oneSource,
      size(['capacity', 'storage'], (spec: Shape<{ capacity: Amounts }>) => spec.capacity),
    ],
  },
  'core.v1.VolumeNodeAffinity': { required: ['required'] },
  'core.v1.LocalVolumeSource': { required: ['path'], fields: { path: noBacksteps } },
  'core.v1.CSIPersistentVolumeSource': { required: ['driver', 'volumeHandle'], fields: { driver } },
  'storage.v1.StorageClass': {
    required: ['provisioner'],
    fields: {
      provisioner: anyCaseQualifiedName,
      reclaimPolicy: oneOf('Delete', 'Retain'),
      volumeBindingMode: nonEmpty,
    },
    keys: { parameters: nonEmpty },
    shapeOnly: ['reclaimPolicy'],
  },
  'core.v1.TopologySelectorLabelRequirement': { required: ['key', 'values'], fields: { key: qualifiedName } },
  'storage.v1.CSIDriverSpec': {
    fields: {
      fsGroupPolicy: evenIfZero(oneOf('None', 'File', 'ReadWriteOnceWithFSType')),
      volumeLifecycleModes: oneOf('Persistent', 'Ephemeral'),
    },
  },
};
