import type { Ref } from '../../model/kubernetes/ref';

// What a cluster has from its provider or its distribution.

const USUAL_CLASSES =
  /^(local-path|standard(-rwo)?|premium-rwo|gp2|default|managed-csi|(microk8s-)?hostpath|do-block-storage)$/;
/** Its other groups, such as `oadp.openshift.io`, come with operators that must be installed. */
const OPENSHIFT_GROUPS =
  /^(apps|authorization|build|config|console|image|machine(configuration)?|operator|project|quota|route|security|template|user)\.openshift\.io$|^operators\.coreos\.com$/;
const GKE_GROUPS = /^(cloud\.google\.com|networking\.gke\.io)$/;

export function platformWith({ group, kind, name }: Ref): string | undefined {
  if (name === undefined) {
    if (OPENSHIFT_GROUPS.test(group)) return 'OpenShift';
    return GKE_GROUPS.test(group) ? 'GKE' : group === 'talos.dev' ? 'Talos' : undefined;
  }
  if (kind === 'Namespace' && name.startsWith('openshift-')) return 'OpenShift';
  if (kind === 'GatewayClass' && name.startsWith('gke-')) return 'GKE';
  return kind === 'StorageClass' && USUAL_CLASSES.test(name) ? 'the Kubernetes distribution' : undefined;
}
