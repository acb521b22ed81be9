import { RBAC_API } from '../../../model/kubernetes/ref';
import { show } from '../wording';
import { dnsName, oneOf, pathSegment } from './constraints';
import { isZero, needs, type Fields, type Rule, type RuleTable, type Shape } from './rule';

const target: Rule = (rule: Fields, fail) => {
  if (isZero(rule.nonResourceURLs)) {
    for (const field of ['apiGroups', 'resources'])
      if (isZero(rule[field])) needs(fail, [field], 'unless nonResourceURLs is set');
  } else if (!isZero(rule.apiGroups) || !isZero(rule.resources) || !isZero(rule.resourceNames))
    fail([], 'names both resources and nonResourceURLs', 'Make them two rules.');
};

const resourcesOnly: Rule = ({ rules }: Shape<{ rules: Fields[] }>, fail) => {
  rules?.forEach(({ nonResourceURLs }, index) => {
    if (!isZero(nonResourceURLs))
      fail(['rules', index, 'nonResourceURLs'], 'does not apply to a Role', 'Use a ClusterRole.');
  });
};

const subject: Rule = ({ kind, name, apiGroup }: Shape<{ kind: string; name: string; apiGroup: string }>, fail) => {
  const isAccount = kind === 'ServiceAccount';
  if (apiGroup && (isAccount || apiGroup !== RBAC_API))
    fail(['apiGroup'], `cannot be ${show(apiGroup)} for this kind of subject`, 'Remove it.');
  if (isAccount && name && !dnsName.accepts(name)) fail(['name'], `cannot be ${show(name)}`, `Use ${dnsName.expects}.`);
};

const clusterWide: Rule = ({ roleRef, subjects }: Shape<{ roleRef: Fields; subjects: Fields[] }>, fail) => {
  if (roleRef?.kind === 'Role')
    fail(['roleRef', 'kind'], 'must be ClusterRole here', 'Use a RoleBinding to bind a Role.');
  subjects?.forEach((item, index) => {
    if (item.kind === 'ServiceAccount' && !item.namespace)
      needs(fail, ['subjects', index, 'namespace'], 'for a ServiceAccount');
  });
};

export const ACCESS: RuleTable = {
  'rbac.v1.PolicyRule': { required: ['verbs'], checks: [target] },
  'rbac.v1.Role': { checks: [resourcesOnly] },
  'rbac.v1.AggregationRule': { required: ['clusterRoleSelectors'] },
  'rbac.v1.RoleBinding': { required: ['roleRef'] },
  'rbac.v1.ClusterRoleBinding': { required: ['roleRef'], checks: [clusterWide] },
  'rbac.v1.RoleRef': {
    required: ['kind', 'name'],
    fields: { apiGroup: oneOf(RBAC_API), kind: oneOf('Role', 'ClusterRole'), name: pathSegment },
  },
  'rbac.v1.Subject': {
    required: ['kind', 'name'],
    fields: { kind: oneOf('ServiceAccount', 'User', 'Group') },
    checks: [subject],
  },
};
