import { at, groupKindOf, type Manifest, textAt } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';

// Objects for which an operator installs CRDs.

/** Each names a package that the operator downloads, and that may bring any kind. */
const PACKAGES =
  /^(pkg\.crossplane\.io\/|operator\.(cluster\.x-k8s\.io|knative\.dev|tekton\.dev|tigera\.io)\/|operators\.coreos\.com\/Subscription$|olm\.operatorframework\.io\/ClusterExtension$|helm\.cattle\.io\/HelmChart$|helm\.(m\.)?crossplane\.io\/Release$)/;

/** Where Crossplane, Gatekeeper and kro take the name of a new kind from. */
const DEFINITIONS = [['names'], ['claimNames'], ['crd', 'spec', 'names'], ['schema']];

export function mayBringKind(manifest: Manifest, { kind }: Ref): boolean {
  return (
    PACKAGES.test(groupKindOf(manifest)) ||
    (manifest.kind !== 'CustomResourceDefinition' &&
      DEFINITIONS.some((path) => textAt(at(manifest.spec, ...path), 'kind') === kind))
  );
}
