import { Release, type ReleaseConfig } from '@cdktf/provider-helm/lib/release';
import { withAnnotations, type Manifest } from '../model/manifest';
import { toDnsLabel } from '../model/names';
import type { ReleasePlan } from '../model/plan';
import { addressed, type Context, type Prerequisites } from './context';
import { OWN_CHART_VERSION, ownChartPath, type OwnChart } from './own-charts';
import { inertYaml, literal } from './text';

const MAX_RELEASE_NAME = 53;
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
  const name = toDnsLabel(['keelson', ...role].join('-'), MAX_RELEASE_NAME);
  // Without a version the provider asks the cluster for one when it plans, and the cluster may not exist yet.
  const source = { chart: ownChartPath(chart), version: OWN_CHART_VERSION };
  // The default of waiting matters on destroy: finalizers must finish while their controller still runs.
  return release(context, role, after, { ...config, ...source, name, maxHistory: 1 });
}

export function objectsRelease(
  context: Context,
  role: readonly string[],
  namespace: string,
  objects: readonly Manifest[],
  after: Prerequisites,
): Release {
  const values = [inertYaml({ documents: objects.map(inertYaml) })];
  return ownRelease(context, role, after, { chart: 'objects', namespace, values, ...CREATE_ONLY });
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
): Release {
  return release(context, role, after, {
    name,
    namespace,
    repository: literal(chart.repository),
    chart: chart.name,
    version: chart.version,
    values: [inertYaml(values)],
    ...CREATE_ONLY,
  });
}

/** Installs a release that a destroy leaves running. What comes after it must depend on the result. */
export function handedOverRelease(context: Context, plan: ReleasePlan, after: Prerequisites): Release {
  const installed = chartRelease(context, ['release', plan.namespace, plan.name], plan, after);
  const values = [inertYaml({ release: plan.name, chart: plan.chart.name })];
  return ownRelease(context, ['handover', plan.namespace, plan.name], [installed], {
    chart: 'handover',
    namespace: plan.namespace,
    values,
    ...CREATE_ONLY,
  });
}
