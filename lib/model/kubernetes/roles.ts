import { listAt, type Manifest, textsAt } from './manifest';

/** Whether a Role or a ClusterRole lets its holder create one of these resources. */
export const allowsCreating = (role: Manifest, ...resources: string[]): boolean =>
  listAt(role.rules).some(
    (rule) =>
      textsAt(rule, 'resources').some((one) => one === '*' || resources.includes(one)) &&
      textsAt(rule, 'verbs').some((one) => one === '*' || one === 'create'),
  );
