import coerce from 'semver/functions/coerce';
import satisfies from 'semver/functions/satisfies';
import type { Kube } from '../../io/kubernetes/kube';
import type { ClusterOutput } from '../../model/cluster/result';
import { ALLOW_VARIABLE } from '../../model/cluster/takeover';
import { KeelsonError } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import { CRD_API, GATEWAY_API } from '../../model/kubernetes/ref';
import { Watcher } from '../status/watch';
import { type Diagnosis, judge } from './diagnosis';
import { installedAgeKey } from './keys';
import { diagnoseLogin, loginsOf } from './logins';
import { diagnoseMachine } from './machine';
import { StateCheck } from './state';
import { survey } from './survey';
import { downgrades, otherIdentity, otherRoots, runningEngines } from './takeover';

/** What the user has allowed a deploy to do, in the variable that Terraform reads. */
export function allowedByEnvironment(): string[] {
  return process.env[`TF_VAR_${ALLOW_VARIABLE}`]?.match(/[^, ]+/g) ?? [];
}

interface Examination {
  /** Absent without Terraform. */
  readonly states?: StateCheck;
  readonly allowed: readonly string[];
}

async function standardGatewayApi(kube: Kube, { name, prerequisites }: ClusterOutput): Promise<Diagnosis[]> {
  const path = `/apis/${CRD_API}/v1/customresourcedefinitions/gatewayclasses.${GATEWAY_API}`;
  const crd = prerequisites.installsGatewayApi ? await kube.call('GET', path) : undefined;
  if (textAt(crd, 'metadata', 'annotations', `${GATEWAY_API}/channel`) !== 'standard') return [];
  const message =
    "has the Gateway API's standard CRDs, which Envoy Gateway's chart must not replace with its experimental ones";
  const fix = `Follow "A cluster that has the Gateway API already" in docs/add-ons.md of Keelson's manual.`;
  return [{ state: 'failed', subject: name, message, fix }];
}

async function alreadyThere(kube: Kube, cluster: ClusterOutput, examination: Examination): Promise<Diagnosis[]> {
  const { states, allowed } = examination;
  const {
    name,
    bootstrap: { takeover },
  } = cluster;
  const found = await survey(kube, takeover);
  const stranger = otherIdentity(name, takeover, found);
  if (stranger) return [stranger];
  const state = states?.diagnose(name, found, allowed.includes('lost-state'));
  const isRunning = takeover.root ? found.syncs.some(({ asRoot }) => asRoot === 'own') : found.identity !== undefined;
  const isFirstDeploy = !isRunning || state?.isLost === true;
  return [
    ...runningEngines(name, takeover, found),
    ...downgrades(name, takeover, found, { isFirstDeploy, isAllowed: allowed.includes('downgrade') }),
    ...otherRoots(cluster, found, allowed.includes('other-roots')),
    ...(state ? [state] : []),
    ...(await installedAgeKey(kube, cluster)),
    ...(await standardGatewayApi(kube, cluster)),
  ];
}

async function insideCluster(kube: Kube, cluster: ClusterOutput, examination: Examination): Promise<Diagnosis[]> {
  const { name, prerequisites } = cluster;
  const version = coerce(textAt(await kube.call('GET', '/version'), 'gitVersion'))?.version ?? '0.0.0';
  const spec = { resourceAttributes: { group: '*', resource: '*', verb: '*' } };
  const review = await kube.call('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { spec });
  const isAdmin = at(review, 'status', 'allowed') === true;
  // Helm also joins constraints with commas.
  const unmet = prerequisites.versionRanges.filter(
    ({ range }) => !satisfies(version, range.replaceAll(',', ' '), { loose: true }),
  );
  return [
    { state: 'ok', subject: name, message: `runs Kubernetes ${version}` },
    ...unmet.map(({ chart, range }) => {
      const message = `${chart} needs Kubernetes ${range}`;
      return judge(false, name, '', message, 'Upgrade the cluster, or choose an older version of the chart.');
    }),
    judge(
      isAdmin,
      name,
      'lets you install the engine',
      'does not let you do everything',
      'The engine gets cluster-admin, which only a cluster-admin can grant.',
    ),
    ...(isAdmin ? await alreadyThere(kube, cluster, examination) : []),
  ];
}

export async function diagnose(
  clusters: readonly ClusterOutput[],
  allowed: readonly string[],
  terraform = true,
): Promise<Diagnosis[]> {
  const examination = { states: terraform ? new StateCheck() : undefined, allowed };
  const watcher = new Watcher();
  const local = diagnoseMachine(clusters, terraform);
  const reached = new Map<ClusterOutput, Kube>();
  const live = await Promise.all(
    clusters.map(async (cluster): Promise<Diagnosis[]> => {
      try {
        const kube = await watcher.connect(cluster);
        const found = await insideCluster(kube, cluster, examination);
        if (found.every(({ state, needsDeploy }) => state !== 'failed' || needsDeploy)) reached.set(cluster, kube);
        return found;
      } catch (thrown) {
        if (!(thrown instanceof KeelsonError)) throw thrown;
        return thrown.findings.map(({ message, fix }) => ({ state: 'failed', subject: cluster.name, message, fix }));
      }
    }),
  );
  // Git blocks the process, so it runs once no request can run out of time.
  for (const [index, cluster] of clusters.entries())
    for (const login of await loginsOf(cluster, reached.get(cluster)))
      live[index]?.push(diagnoseLogin(cluster.name, login, terraform));
  return [...local, ...live.flat()];
}
