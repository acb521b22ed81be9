import type { ReleaseSpec } from '../../../model/cluster/spec';
import { isRecord, type Manifest } from '../../../model/kubernetes/manifest';
import { ARGO_API } from '../read';

/** What the chart argocd-apps makes of its values, which are the specs of these objects under their names. */
export function syncsOfAppsChart({ chart, values, local, namespace: home }: ReleaseSpec): Manifest[] {
  if (chart.name !== 'argocd-apps' || local) return [];
  return Object.entries({ applications: 'Application', applicationsets: 'ApplicationSet' }).flatMap(([key, kind]) =>
    Object.entries(values[key] ?? {}).flatMap(([id, given]: [string, unknown]) => {
      if (!isRecord(given)) return [];
      const {
        name = id,
        namespace = home,
        finalizers,
        additionalAnnotations: annotations,
        additionalLabels: labels,
        ...spec
      } = given;
      return {
        apiVersion: `${ARGO_API}/v1alpha1`,
        kind,
        metadata: { name, namespace, finalizers, annotations, labels },
        spec,
      } as Manifest;
    }),
  );
}
