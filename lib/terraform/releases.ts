import { Release, type ReleaseConfig } from '@cdktf/provider-helm/lib/release';
import { Token } from 'cdktf';
import { OWN_CHART_VERSION, ownChartPath, ownReleaseName, type OwnChart } from '../io/charts/own-charts';
import type { UnitObjects } from '../model/cluster/bootstrap';
import type { ReleasePlan } from '../model/cluster/engine-view';
import { withAnnotations, type Manifest } from '../model/kubernetes/manifest';
import { addressed, type Context, type Prerequisites } from './context';
import { inertYaml, interpolate, literal } from './text';

/** Terraform creates it; from then on Git owns it. */
const CREATE_ONLY = { lifecycle: { ignoreChanges: 'all' } } as const;

function release(context: Context, role: readonly string[], after: Prerequisites, config: ReleaseConfig): Release {
  return addressed(
    [context.cluster, ...role],
    (id) =>
      new Release(context.scope, id, {
        provider: context.helm,
        dependsOn: [...after],
        timeout: context.timeoutSeconds,
        // After a destroy, a failed run or a lost state, adopt what is there.
        upgradeInstall: true,
        takeOwnership: true,
        ...config,
      }),
  );
}

export function ownRelease(
  context: Context,
  role: readonly string[],
  after: Prerequisites,
  { chart, ...config }: Omit<ReleaseConfig, 'name' | 'chart'> & { chart: OwnChart },
): Release {
  const name = ownReleaseName(role);
  // Without a version the provider asks the cluster for one when it plans, and the cluster may not exist yet.
  const source = { chart: ownChartPath(chart), version: OWN_CHART_VERSION };
  // The default of waiting matters on destroy: finalizers must finish while their controller still runs.
  return release(context, role, after, { ...config, ...source, name, maxHistory: 1 });
}

const PLAN_TIME = 'parseint(formatdate("YYYYMMDDhhmmss", plantimestamp()), 10)';

/**
 * Values that a release gets only from the deploy that adds it to the state, each as an expression for base64 text.
 * The provider sends write-only values again when their revision rises, and this revision stays the time of that plan.
 */
export function firstDeployValues(
  values: Record<string, string>,
): Pick<ReleaseConfig, 'setWo' | 'setWoRevision' | 'lifecycle'> {
  return {
    setWo: Object.entries(values).map(([name, value]) => ({ name, type: 'string', value: interpolate(value) })),
    setWoRevision: Token.asNumber(Token.asAny(interpolate(PLAN_TIME))),
    lifecycle: { ignoreChanges: ['set_wo_revision'] },
  };
}

/** An expression: whether this plan creates the release at `address`, which has `firstDeployValues`. */
export const isNewInPlan = (address: string): string => `${address}.set_wo_revision == ${PLAN_TIME}`;

/** The values with which the chart "objects" applies these. */
export function objectValues(objects: readonly Manifest[]): string[] {
  return [inertYaml({ documents: objects.map(inertYaml) })];
}

export function objectsRelease(
  context: Context,
  role: readonly string[],
  namespace: string,
  objects: readonly Manifest[],
  after: Prerequisites,
): Release {
  return ownRelease(context, role, after, {
    chart: 'objects',
    namespace,
    values: objectValues(objects),
    ...CREATE_ONLY,
  });
}

/** Makes sure that a namespace exists. Helm's keep policy means that nothing Terraform does can delete it. */
export function ensureNamespace(context: Context, namespace: Manifest, after: Prerequisites): Release {
  const kept = withAnnotations(namespace, { 'helm.sh/resource-policy': 'keep' });
  return objectsRelease(context, ['namespace', namespace.metadata.name], 'kube-system', [kept], after);
}

export function chartRelease(
  context: Context,
  role: readonly string[],
  { name, namespace, chart, values }: ReleasePlan,
  after: Prerequisites,
  isUpgraded = false,
): Release {
  return release(context, role, after, {
    name,
    namespace,
    repository: literal(chart.repository),
    chart: chart.name,
    version: chart.version,
    values: [inertYaml(values)],
    ...(!isUpgraded && CREATE_ONLY),
  });
}

function handOver(context: Context, installed: Release, namespace: string, name: string): Release {
  const values = [inertYaml({ release: name })];
  return ownRelease(context, ['handover', namespace, name], [installed], {
    chart: 'handover',
    namespace,
    values,
    ...CREATE_ONLY,
  });
}

/** Installs a release or a unit's objects so that a destroy leaves them running. What follows must depend on the result. */
export function handedOver(context: Context, step: ReleasePlan | UnitObjects, after: Prerequisites): Release {
  if ('chart' in step) {
    const { namespace, name } = step;
    return handOver(context, chartRelease(context, ['release', namespace, name], step, after), namespace, name);
  }
  const role = ['unit', step.unit];
  const installed = objectsRelease(context, role, 'kube-system', step.objects, after);
  return handOver(context, installed, 'kube-system', ownReleaseName(role));
}
