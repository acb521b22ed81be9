import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { objectsOf, releasesOf } from '../model/cluster/queries';
import type { AnyCluster, RepositoryCluster } from '../model/cluster/stages';
import { Ref } from '../model/kubernetes/ref';

// What TrueCharts' ClusterTool installs before Flux: some releases with their namespaces, and each namespace.yaml.

const FOLDERS = [
  ...['blocky', 'cert-manager', 'cloudnative-pg', 'clusterissuer', 'headlamp', 'kube-prometheus-stack'],
  ...['kubernetes-reflector', 'longhorn', 'metallb', 'metallb-config', 'nginx-external', 'nginx-internal'],
  ...['node-feature-discovery', 'openebs', 'snapshot-controller', 'spegel', 'volsync'],
];

export function byClusterTool(texts: Texts, cluster: AnyCluster): RepositoryCluster['seemsPreinstalled'] {
  const file = [...texts.all.keys()].find((one) => /^clusters\/[^/]+\/clusterenv\.yaml$/.test(one));
  if (file === undefined) return [];
  const ofReleases = releasesOf(cluster)
    .filter(({ origin }) => FOLDERS.some((name) => origin.file?.includes(`/${name}/app/`)))
    .flatMap(({ provides, namespace }) => [...provides.map(({ ref }) => ref), Ref.namespace(namespace)]);
  const namespaces = objectsOf(cluster)
    .filter(
      ({ manifest, origin }) => manifest.kind === 'Namespace' && posix.basename(origin.file ?? '') === 'namespace.yaml',
    )
    .map(({ manifest }) => Ref.namespace(manifest.metadata.name));
  const settings = Ref.configMap('flux-system', 'cluster-config');
  return [...ofReleases, ...namespaces, settings].map((ref) => ({
    ref,
    file: `the tool that reads ${file}`,
    isKnown: true,
  }));
}
