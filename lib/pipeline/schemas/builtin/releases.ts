// What the schemas of one release cannot say about the releases before and after it.

export function isStable(version: string): boolean {
  return !version.includes('alpha') && !version.includes('beta');
}

/** Kinds that are gone without a later version. */
export const REMOVED_KINDS = new Map([
  [
    'PodSecurityPolicy',
    { groups: ['policy', 'extensions'], fix: 'Label the namespace for Pod Security Admission instead.' },
  ],
]);

/** Fields that later releases add, by type. They are skipped, because the cluster may run such a release. */
export const LATER_FIELDS = new Map([
  ['core.v1.PodSpec', ['workloadRef', 'schedulingGroup']],
  ['core.v1.PodCertificateProjection', ['userAnnotations']],
  ['storage.v1.CSIDriverSpec', ['serviceAccountTokenInSecrets', 'preventPodSchedulingIfMissing']],
]);
