import { selects } from '../../../model/kubernetes/selector';
import { countOrPercent, countOrPercentOfAll, dnsLabel, nonNegative, oneOf } from './constraints';
import { checkMounts, type PodSpec } from './pods';
import { onlyWhen, type Fields, type Rule, type RuleTable, type Shape } from './rule';

export type Workload = Shape<{
  selector: Shape<{ matchLabels: Fields; matchExpressions: unknown[] }>;
  template: Shape<{ metadata: Shape<{ labels: Record<string, string> }>; spec: PodSpec }>;
  volumeClaimTemplates: Shape<{ metadata: Fields }>[];
}>;
type Rollout = Shape<{ maxSurge: string | number; maxUnavailable: string | number }>;

const POD = ['template', 'spec'];

const selectsOwnPods: Rule = ({ selector, template }: Workload, fail) => {
  if (!selector || !template) return;
  const wanted = Object.values(selector.matchLabels ?? {});
  if (wanted.length === 0 && !selector.matchExpressions?.length)
    fail(['selector'], 'is empty', "Give it the labels of the pod's template.");
  const labels = template.metadata?.labels ?? {};
  if (!selects(selector, labels) && !wanted.includes(null) && !Object.values<unknown>(labels).includes(null)) {
    const cause = "does not match the labels of the pod's template";
    fail(['selector'], cause, 'Put the same labels in template.metadata.labels.');
  }
};

const runsForever: Rule = ({ template }: Workload, fail) => {
  const policy = template?.spec?.restartPolicy;
  if (policy && policy !== 'Always')
    fail([...POD, 'restartPolicy'], 'must be Always in this kind', 'Remove it, or use a Job.');
  if (template?.spec?.activeDeadlineSeconds != null)
    fail([...POD, 'activeDeadlineSeconds'], 'does not apply to this kind', 'Remove it, or use a Job.');
};

export const templateMounts: Rule = ({ template, volumeClaimTemplates }: Workload, fail) => {
  const claims = volumeClaimTemplates?.map(({ metadata }) => metadata?.name);
  return checkMounts(template?.spec, POD, fail, claims);
};

const deadline: Rule = (spec: Shape<{ progressDeadlineSeconds: number; minReadySeconds: number }>, fail) => {
  if ((spec.progressDeadlineSeconds ?? 600) <= (spec.minReadySeconds ?? 0))
    fail(['progressDeadlineSeconds'], 'must be above minReadySeconds', 'Raise it; its default is 600.');
};

const isNone = (value: string | number): boolean => value === 0 || value === '0%';

const deploymentRolls: Rule = ({ maxSurge, maxUnavailable }: Rollout, fail) => {
  if (isNone(maxSurge ?? 1) && isNone(maxUnavailable ?? 1))
    fail([], 'has both maxSurge and maxUnavailable at 0', 'Raise one of them.');
};

// The server ignores rollingUpdate under OnDelete, so its type cannot carry these rules.
const daemonSetRolls: Rule = ({ type, rollingUpdate }: Shape<{ type: string; rollingUpdate: Rollout }>, fail) => {
  if (!rollingUpdate || type === 'OnDelete') return;
  const limits = { maxSurge: rollingUpdate.maxSurge ?? 0, maxUnavailable: rollingUpdate.maxUnavailable ?? 1 };
  const { accepts, expects } = countOrPercentOfAll;
  const invalid = Object.entries(limits).filter(([, limit]) => !accepts(limit as never));
  for (const [field] of invalid) fail(['rollingUpdate', field], 'is out of range', `Use ${expects}.`);
  if (invalid.length === 0 && isNone(limits.maxSurge) === isNone(limits.maxUnavailable)) {
    const cause = 'needs exactly one of maxSurge and maxUnavailable above 0';
    fail(['rollingUpdate'], cause, 'Set the other to 0; maxUnavailable is 1 by default.');
  }
};

const required = ['selector', 'template'];
const checks = [selectsOwnPods, runsForever, templateMounts];
const counts = { replicas: nonNegative, minReadySeconds: nonNegative, revisionHistoryLimit: nonNegative };
const rollingOnly = onlyWhen('rollingUpdate', 'type', 'RollingUpdate', '');
const retention = oneOf('Retain', 'Delete');

export const WORKLOADS: RuleTable = {
  'apps.v1.Deployment': { required: ['spec'] },
  'apps.v1.DeploymentSpec': { required, fields: counts, checks: [...checks, deadline] },
  'apps.v1.DeploymentStrategy': { checks: [rollingOnly] },
  'apps.v1.RollingUpdateDeployment': {
    fields: { maxSurge: countOrPercent, maxUnavailable: countOrPercentOfAll },
    checks: [deploymentRolls],
  },
  'apps.v1.ReplicaSet': { required: ['spec'] },
  'apps.v1.ReplicaSetSpec': { required, fields: { replicas: nonNegative, minReadySeconds: nonNegative }, checks },
  'apps.v1.DaemonSet': { required: ['spec'] },
  'apps.v1.DaemonSetSpec': {
    required,
    fields: { minReadySeconds: nonNegative, revisionHistoryLimit: nonNegative },
    checks,
  },
  'apps.v1.DaemonSetUpdateStrategy': { shapeOnly: ['rollingUpdate'], checks: [daemonSetRolls] },
  'apps.v1.StatefulSet': { required: ['spec'] },
  'apps.v1.StatefulSetSpec': {
    required,
    fields: { replicas: nonNegative, minReadySeconds: nonNegative, serviceName: dnsLabel },
    checks,
  },
  'apps.v1.StatefulSetUpdateStrategy': { checks: [rollingOnly] },
  'apps.v1.RollingUpdateStatefulSetStrategy': { fields: { partition: nonNegative } },
  'apps.v1.StatefulSetOrdinals': { fields: { start: nonNegative } },
  'apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy': {
    fields: { whenDeleted: retention, whenScaled: retention },
  },
};
