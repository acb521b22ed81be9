import { amount, between, dnsLabel, matching, noBacksteps, relativePath, text } from './constraints';
import { atMostOneOf, exactlyOneOf, needs, type Fields, type Rule, type RuleTable } from './rule';

const mode = { ...between(0, 0o777), expects: 'a file mode from 0 to 511, which is 0777 in octal' };
const filePath = text(relativePath.expects, (path) => relativePath.accepts(path) && !path.startsWith('..'));

// Whether the server sees an image depends on a feature gate, so neither rule counts on it.
const named: Rule = ({ name, image }: Fields, fail) => {
  if (!name && !image) needs(fail, ['name'], 'for a volume');
};

// A volume without a source is an emptyDir.
const oneSource: Rule = (volume: Fields, fail) => {
  const sources = Object.keys(volume).filter(
    (field) => field !== 'image' && typeof volume[field] === 'object' && volume[field] !== null,
  );
  if (sources.length > 1) fail([], `has several sources: ${sources.join(', ')}`, 'Keep one of them.');
};

export const VOLUMES: RuleTable = {
  'core.v1.Volume': { fields: { name: dnsLabel }, shapeOnly: ['image'], checks: [named, oneSource] },
  'core.v1.ConfigMapVolumeSource': { required: ['name'], fields: { defaultMode: mode } },
  'core.v1.SecretVolumeSource': { required: ['secretName'], fields: { defaultMode: mode } },
  'core.v1.KeyToPath': { required: ['key', 'path'], fields: { path: filePath, mode } },
  'core.v1.EmptyDirVolumeSource': { fields: { sizeLimit: amount } },
  'core.v1.HostPathVolumeSource': { required: ['path'], fields: { path: noBacksteps } },
  'core.v1.NFSVolumeSource': { required: ['server', 'path'], fields: { path: matching('an absolute path', /^\//) } },
  'core.v1.PersistentVolumeClaimVolumeSource': { required: ['claimName'] },
  'core.v1.CSIVolumeSource': { required: ['driver'] },
  'core.v1.EphemeralVolumeSource': { required: ['volumeClaimTemplate'] },
  'core.v1.PersistentVolumeClaimTemplate': { required: ['spec'] },
  'core.v1.DownwardAPIVolumeSource': { fields: { defaultMode: mode } },
  'core.v1.DownwardAPIVolumeFile': {
    required: ['path'],
    fields: { path: filePath, mode },
    checks: [exactlyOneOf('fieldRef', 'resourceFieldRef')],
  },
  'core.v1.ProjectedVolumeSource': { fields: { defaultMode: mode } },
  'core.v1.VolumeProjection': { checks: [atMostOneOf('secret', 'configMap', 'downwardAPI', 'serviceAccountToken')] },
  'core.v1.ConfigMapProjection': { required: ['name'] },
  'core.v1.SecretProjection': { required: ['name'] },
  'core.v1.ServiceAccountTokenProjection': {
    required: ['path'],
    fields: { path: filePath, expirationSeconds: between(600, 2 ** 32) },
  },
};
