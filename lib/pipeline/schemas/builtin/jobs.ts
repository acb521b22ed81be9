import { evenIfZero, matching, nonEmpty, nonNegative } from './constraints';
import { schedule } from './cron';
import { needs, onlyWhen, type Fields, type Rule, type RuleTable, type Shape } from './rule';
import { templateMounts, type Workload } from './workloads';

// Only the form: which zones exist depends on the server's database.
const timeZone = evenIfZero(matching('a zone such as Europe/Lisbon', /^[\w.+-]{1,14}(\/[\w.+-]{1,14})*$/));

const ends: Rule = ({ template, podFailurePolicy }: Workload & Fields, fail) => {
  if (!template?.spec) return;
  const [policy, path] = [template.spec.restartPolicy, ['template', 'spec', 'restartPolicy']];
  if (!policy) fail(path, 'is required in a Job', 'Set it to OnFailure or Never.', 'missing-field');
  else if (policy === 'Always') fail(path, 'cannot be Always in a Job', 'Use OnFailure or Never.');
  else if (podFailurePolicy && policy !== 'Never')
    fail(path, 'must be Never when there is a podFailurePolicy', 'Use Never.');
};

const indexed: Rule = ({ completionMode, completions, parallelism }: Fields, fail) => {
  if (completionMode === 'Indexed' && completions == null && parallelism != null)
    needs(fail, ['completions'], 'when completionMode is Indexed');
};

// The name becomes the value of a label on the Job's pods.
const nameFitsLabel: Rule = ({ metadata, spec }: Shape<{ metadata: Shape<{ name: string }>; spec: Fields }>, fail) => {
  if ((metadata?.name?.length ?? 0) > 63 && !spec?.manualSelector)
    fail(['metadata', 'name'], 'is longer than 63 characters', 'Shorten it.');
};

export const JOBS: RuleTable = {
  'batch.v1.Job': { required: ['spec'], checks: [nameFitsLabel] },
  'batch.v1.JobSpec': {
    required: ['template'],
    fields: {
      parallelism: nonNegative,
      completions: nonNegative,
      activeDeadlineSeconds: nonNegative,
      backoffLimit: nonNegative,
      backoffLimitPerIndex: nonNegative,
      ttlSecondsAfterFinished: nonNegative,
      completionMode: nonEmpty,
    },
    checks: [ends, indexed, templateMounts, onlyWhen('backoffLimitPerIndex', 'completionMode', 'Indexed')],
  },
  'batch.v1.PodFailurePolicyRule': { required: ['action'] },
  'batch.v1.PodFailurePolicyOnExitCodesRequirement': { required: ['operator', 'values'] },
  'batch.v1.CronJob': { required: ['spec'] },
  'batch.v1.CronJobSpec': {
    required: ['schedule', 'jobTemplate'],
    fields: {
      schedule,
      timeZone,
      startingDeadlineSeconds: nonNegative,
      successfulJobsHistoryLimit: nonNegative,
      failedJobsHistoryLimit: nonNegative,
    },
  },
  'batch.v1.JobTemplateSpec': { required: ['spec'], shapeOnly: ['metadata'] },
};
