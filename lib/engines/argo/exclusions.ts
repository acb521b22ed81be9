import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type Release, type ResolvedUnit } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { at, groupKindOf, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isGuide } from '../../model/text/unused-paths';
import { objectsInChart } from '../../pipeline/charts/objects';

// Argo CD leaves some kinds out of every sync, and still reports the Application as synced.

const SETTING = 'resource.exclusions';
/** A list of the user's own, or the manifests or the image of a version without one. */
const OTHER_SETTINGS = /^[^#\n]*\b(resource(\\*\.e|E)xclusions\b|argo-cd\/v[12]\.\d|argocd:v[12]\.\d)/m;
/** Those of its default list that people write, to give a Service addresses outside the cluster. */
const EXCLUDED = ['/Endpoints', 'discovery.k8s.io/EndpointSlice'];
/** It has Argo CD 3.0, whose settings brought that list. */
const FIRST_CHART = 8;

export interface Installation {
  /** The data of argocd-cm, from objects and from Helm values. */
  readonly settings: readonly unknown[];
  readonly releases: readonly Release[];
}

function isExcluded(kind: string, cluster: AnyCluster, { settings, releases }: Installation): boolean {
  const lists = settings.filter((cm) => at(cm, SETTING) !== undefined).map((cm) => textAt(cm, SETTING) ?? '');
  if (lists.length > 0) return lists.every((list) => new RegExp(`^[^#\\n]*\\b${kind}\\b`, 'm').test(list));
  const isOlder = ({ chart }: Release): boolean =>
    chart.name === 'argo-cd' && Number(/\d+/.exec(chart.version)?.[0]) < FIRST_CHART;
  return (
    !releases.some(isOlder) &&
    !(isRepository(cluster) && cluster.filesWith?.(OTHER_SETTINGS).some((file) => !isGuide(file)))
  );
}

export function excludedObjects(
  units: readonly ResolvedUnit[],
  cluster: AnyCluster,
  installation: Installation,
): Finding[] {
  const isLeftOut = ({ manifest }: Pick<PlannedObject, 'manifest'>): boolean =>
    EXCLUDED.includes(groupKindOf(manifest)) && isExcluded(manifest.kind, cluster, installation);
  const inCharts = releasesOf<Release>({ units }).flatMap((release) => objectsInChart(release, isLeftOut));
  return [...objectsOf({ units }).filter(isLeftOut), ...inCharts].map((object) => {
    const { manifest } = object;
    const message = `${describeObject(manifest)} is never applied, because Argo CD leaves out that kind, by default since version 3. Its Service gets no addresses.`;
    const fix = `Set "${SETTING}" in argocd-cm, or under configs.cm in the chart's values, to a list without ${manifest.kind}.`;
    return withCause(warning('no-effect', object, message, fix), SETTING);
  });
}
