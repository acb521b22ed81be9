// Only names and labels are taken from these sources, which often hold credentials too.

import { aboutFile, collecting, refuse } from '../../model/findings/finding';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import { toDnsLabel } from '../../model/text/names';
import { readGoYaml } from '../../model/text/yaml-go';
import type { StoredCluster } from '../inventory';
import type { Kube } from './kube';
import type { Kubeconfig } from './kubeconfig';

const MAX_NAME = 53;

/** How the tools that write kubeconfigs name a context. */
const CONTEXT_FORMS: [provider: string, pattern: RegExp][] = [
  ['kind', /^kind-(?<name>.+)$/],
  ['k3d', /^k3d-(?<name>.+)$/],
  ['gke', /^gke_(?<project>[^_]+)_(?<location>[^_]+)_(?<name>.+)$/],
  ['eks', /^arn:aws[-\w]*:eks:(?<location>[^:]+):\d+:cluster\/(?<name>.+)$/],
  ['eks', /^.*@(?<name>[^.]+)\.(?<location>[^.]+)\.eksctl\.io$/],
];

export function fromKubeconfig({ contexts }: Kubeconfig): StoredCluster[] {
  return contexts.map(({ name: kubeContext }) => {
    const [provider, pattern] = CONTEXT_FORMS.find(([, form]) => form.test(kubeContext)) ?? [];
    const { name = kubeContext, ...labels } = pattern?.exec(kubeContext)?.groups ?? {};
    return { name: toDnsLabel(name, MAX_NAME), kubeContext, labels: { ...(provider && { provider }), ...labels } };
  });
}

function labelsOf(object: unknown): Record<string, string> {
  const labels = at(object, 'metadata', 'labels');
  return isRecord(labels) ? (labels as Record<string, string>) : {};
}

export async function fromConfigMaps(kube: Kube, namespace: string): Promise<StoredCluster[]> {
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}`;
  if (!(await kube.call('GET', path))) {
    const message = `The management cluster has no namespace "${namespace}".`;
    refuse('missing-namespace', aboutFile(), message, 'Check --namespace.');
  }
  return ((await kube.list(`${path}/configmaps`)) ?? []).flatMap((configMap) => {
    const name = textAt(configMap, 'metadata', 'name') ?? '';
    // Kubernetes and service meshes put their CAs into every namespace.
    if (/root-ca\.crt$|ca-root-cert$|service-ca\.crt$/.test(name)) return [];
    const embedded = ['kubeconfig.yaml', 'kubeconfig'].map((key) => textAt(configMap, 'data', key)).find(Boolean) ?? '';
    const [kubeconfig] = collecting([], () => readGoYaml(embedded, { path: '' })) ?? [];
    const kubeContext = textAt(configMap, 'data', 'context') ?? textAt(kubeconfig, 'current-context') ?? name;
    return { name: toDnsLabel(name, MAX_NAME), kubeContext, labels: labelsOf(configMap) };
  });
}

export async function fromConfigConnector(kube: Kube, namespace: string | undefined): Promise<StoredCluster[]> {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const objects = await kube.list(`/apis/container.cnrm.cloud.google.com/v1beta1${scope}/containerclusters`);
  const message = 'The management cluster does not have the kind ContainerCluster.';
  if (!objects) return refuse('missing-kind', aboutFile(), message, 'Check --context.');
  return objects.map((object) => {
    const name = textAt(object, 'spec', 'resourceID') ?? textAt(object, 'metadata', 'name') ?? '';
    // Without the annotation, Config Connector takes the namespace for the project.
    const project =
      textAt(object, 'metadata', 'annotations', 'cnrm.cloud.google.com/project-id') ??
      textAt(object, 'metadata', 'namespace') ??
      '';
    const location = textAt(object, 'spec', 'location') ?? '';
    return {
      name: toDnsLabel(name, MAX_NAME),
      kubeContext: `gke_${project}_${location}_${name}`,
      labels: { provider: 'gke', project: project.replace(':', '.'), location, ...labelsOf(object) },
    };
  });
}
