// What the schemas of one release cannot say about the releases before and after it. Numbers are minor versions.

import { BUILTIN_KINDS, KUBERNETES_RELEASE } from '../../../../imports/schemas';
import { remember } from '../../../model/memo';

export function isStable(version: string): boolean {
  return !version.includes('alpha') && !version.includes('beta');
}

/** That of the built-in schemas. */
export const USUAL_KUBERNETES = `${KUBERNETES_RELEASE}.0`;

export const minorOf = (version = USUAL_KUBERNETES): number => Number(version.split('.')[1]);

/** Kinds that are gone without a later version. */
export const REMOVED_KINDS = new Map([
  [
    'PodSecurityPolicy',
    { groups: ['policy', 'extensions'], fix: 'Label the namespace for Pod Security Admission instead.' },
  ],
]);

/** When a stable API came. A kind's own entry counts before that of its version. */
const INTRODUCED: Readonly<Partial<Record<string, number>>> = {
  'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy': 30,
  'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding': 30,
  'authentication.k8s.io/v1/SelfSubjectReview': 28,
  'autoscaling/v2': 23,
  'flowcontrol.apiserver.k8s.io/v1': 29,
  'networking.k8s.io/v1/IPAddress': 33,
  'networking.k8s.io/v1/ServiceCIDR': 33,
  'resource.k8s.io/v1': 34,
  'storage.k8s.io/v1/CSIStorageCapacity': 24,
  'storage.k8s.io/v1/VolumeAttributesClass': 34,
};

/** The beta APIs that were on by default: the first release without them, and their kinds. */
const REMOVED: Readonly<Partial<Record<string, readonly [number, ...string[]]>>> = {
  'autoscaling/v2beta1': [25, 'HorizontalPodAutoscaler'],
  'autoscaling/v2beta2': [26, 'HorizontalPodAutoscaler'],
  'batch/v1beta1': [25, 'CronJob'],
  'discovery.k8s.io/v1beta1': [25, 'EndpointSlice'],
  'events.k8s.io/v1beta1': [25, 'Event'],
  'flowcontrol.apiserver.k8s.io/v1beta1': [26, 'FlowSchema', 'PriorityLevelConfiguration'],
  'flowcontrol.apiserver.k8s.io/v1beta2': [29, 'FlowSchema', 'PriorityLevelConfiguration'],
  'flowcontrol.apiserver.k8s.io/v1beta3': [32, 'FlowSchema', 'PriorityLevelConfiguration'],
  'node.k8s.io/v1beta1': [25, 'RuntimeClass'],
  'policy/v1beta1': [25, 'PodDisruptionBudget', 'PodSecurityPolicy'],
  'storage.k8s.io/v1beta1': [27, 'CSIStorageCapacity'],
};

const versionOf = (api: string): string => api.slice(0, api.lastIndexOf('/'));

/** For a kind such as `apps/v1/Deployment`. */
export const introducedIn = (api: string): number => INTRODUCED[api] ?? INTRODUCED[versionOf(api)] ?? 0;

const served = new Map<number, ReadonlySet<string>>();

/** What a release serves by default, each as `policy/v1` and as `policy/v1/PodDisruptionBudget`. */
export function builtinApis(minor: number): ReadonlySet<string> {
  const known = served.get(minor);
  if (known) return known;
  const kinds = [
    ...[...BUILTIN_KINDS.keys()].filter((api) => isStable(api) && introducedIn(api) <= minor),
    ...Object.entries(REMOVED).flatMap(([version, [until, ...names] = [0]]) =>
      minor < until ? names.map((name) => `${version}/${name}`) : [],
    ),
  ];
  return remember(served, minor, new Set([...kinds.map(versionOf), ...kinds]));
}

/** By type, the release that added a field. Those of later releases than the schemas' are not in the schemas. */
export const FIELDS_SINCE = new Map<string, Readonly<Partial<Record<string, number>>>>([
  ['autoscaling.v2.HPAScalingRules', { tolerance: 33 }],
  ['apps.v1.StatefulSetSpec', { persistentVolumeClaimRetentionPolicy: 23, ordinals: 26 }],
  ['batch.v1.CronJobSpec', { timeZone: 24 }],
  [
    'batch.v1.JobSpec',
    {
      podFailurePolicy: 25,
      backoffLimitPerIndex: 28,
      maxFailedIndexes: 28,
      podReplacementPolicy: 28,
      managedBy: 30,
      successPolicy: 30,
    },
  ],
  ['core.v1.Container', { resizePolicy: 27, restartPolicy: 28, restartPolicyRules: 34 }],
  ['core.v1.EnvVarSource', { fileKeyRef: 34 }],
  ['core.v1.Lifecycle', { stopSignal: 33 }],
  ['core.v1.LifecycleHandler', { sleep: 29 }],
  ['core.v1.PersistentVolumeClaimSpec', { volumeAttributesClassName: 29 }],
  ['core.v1.PodAffinityTerm', { matchLabelKeys: 29, mismatchLabelKeys: 29 }],
  ['core.v1.PodCertificateProjection', { userAnnotations: 35 }],
  ['core.v1.PodSecurityContext', { appArmorProfile: 30, supplementalGroupsPolicy: 31, seLinuxChangePolicy: 32 }],
  [
    'core.v1.PodSpec',
    {
      hostUsers: 25,
      resourceClaims: 26,
      schedulingGates: 26,
      resources: 32,
      hostnameOverride: 34,
      workloadRef: 35,
      schedulingGroup: 36,
    },
  ],
  ['core.v1.Probe', { grpc: 23 }],
  ['core.v1.SecurityContext', { appArmorProfile: 30 }],
  ['core.v1.ServiceSpec', { trafficDistribution: 30 }],
  [
    'core.v1.TopologySpreadConstraint',
    { minDomains: 24, matchLabelKeys: 25, nodeAffinityPolicy: 25, nodeTaintsPolicy: 25 },
  ],
  ['core.v1.Volume', { image: 31 }],
  ['core.v1.VolumeMount', { recursiveReadOnly: 30 }],
  ['core.v1.VolumeProjection', { clusterTrustBundle: 29, podCertificate: 34 }],
  ['policy.v1.PodDisruptionBudgetSpec', { unhealthyPodEvictionPolicy: 26 }],
  [
    'storage.v1.CSIDriverSpec',
    { seLinuxMount: 25, serviceAccountTokenInSecrets: 35, preventPodSchedulingIfMissing: 36 },
  ],
]);
