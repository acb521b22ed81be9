import { chartsOfGroup } from '../../model/charts/known-charts';
import { at, groupKindOf, groupOf, type Manifest, textAt } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';

// Objects for which an operator installs CRDs.

/** Each names a package that the operator downloads, and that may bring any kind. */
const PACKAGES =
  /^(operators\.coreos\.com\/Subscription|olm\.operatorframework\.io\/ClusterExtension|helm\.cattle\.io\/HelmChart|helm\.(m\.)?crossplane\.io\/Release)$/;

/** By the API group of an operator's objects, the groups of the parts that it installs. */
const PARTS = new Map([
  ['operator.cluster.x-k8s.io', /\bx-k8s\.io$|azure\.com$/],
  ['operator.knative.dev', /knative/],
  ['operator.tekton.dev', /tekton|pipelines/],
  ['operator.tigera.io', /tigera|calico|networking\.k8s\.io$|envoyproxy/],
]);

/** A package of Crossplane has API groups of its own, under any domain. */
function installsGroup(manifest: Manifest, group: string): boolean {
  if (groupOf(manifest) === 'pkg.crossplane.io')
    return group.endsWith('crossplane.io') || chartsOfGroup(group).length === 0;
  return PARTS.get(groupOf(manifest))?.test(group) ?? PACKAGES.test(groupKindOf(manifest));
}

/** Where Crossplane, Gatekeeper and kro take the name of a new kind from. */
const DEFINITIONS = [['names'], ['claimNames'], ['crd', 'spec', 'names'], ['schema']];

export function mayBringKind(manifest: Manifest, { group, kind }: Ref): boolean {
  return (
    installsGroup(manifest, group) ||
    (manifest.kind !== 'CustomResourceDefinition' &&
      DEFINITIONS.some((path) => textAt(at(manifest.spec, ...path), 'kind') === kind))
  );
}
