/** The API groups that Kubernetes serves itself, each with its cluster-scoped kinds. */
const BUILTIN_GROUPS = new Map<string, readonly string[]>(
  Object.entries({
    '': ['ComponentStatus', 'Namespace', 'Node', 'PersistentVolume'],
    'admissionregistration.k8s.io': [
      'MutatingAdmissionPolicy',
      'MutatingAdmissionPolicyBinding',
      'MutatingWebhookConfiguration',
      'ValidatingAdmissionPolicy',
      'ValidatingAdmissionPolicyBinding',
      'ValidatingWebhookConfiguration',
    ],
    'apiextensions.k8s.io': ['CustomResourceDefinition'],
    'apiregistration.k8s.io': ['APIService'],
    apps: [],
    'authentication.k8s.io': ['SelfSubjectReview', 'TokenReview'],
    'authorization.k8s.io': ['SelfSubjectAccessReview', 'SelfSubjectRulesReview', 'SubjectAccessReview'],
    autoscaling: [],
    batch: [],
    'certificates.k8s.io': ['CertificateSigningRequest', 'ClusterTrustBundle'],
    'coordination.k8s.io': [],
    'discovery.k8s.io': [],
    'events.k8s.io': [],
    'flowcontrol.apiserver.k8s.io': ['FlowSchema', 'PriorityLevelConfiguration'],
    'networking.k8s.io': ['IngressClass', 'IPAddress', 'ServiceCIDR'],
    'node.k8s.io': ['RuntimeClass'],
    policy: [],
    'rbac.authorization.k8s.io': ['ClusterRole', 'ClusterRoleBinding'],
    'resource.k8s.io': ['DeviceClass', 'ResourceSlice'],
    'scheduling.k8s.io': ['PriorityClass'],
    'storage.k8s.io': ['CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment', 'VolumeAttributesClass'],
  }),
);

export const BUILTIN_NAMESPACES: readonly string[] = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

export function isBuiltinGroup(group: string): boolean {
  return BUILTIN_GROUPS.has(group);
}

/** Undefined for a custom kind. */
export function isBuiltinClusterScoped(group: string, kind: string): boolean | undefined {
  return BUILTIN_GROUPS.get(group)?.includes(kind);
}

/** A guess for a kind whose CRD is not known. */
export function seemsClusterScoped(kind: string): boolean {
  return /^Cluster[A-Z]|Clusterwide|Class$/.test(kind);
}
