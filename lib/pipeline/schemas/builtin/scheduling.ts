import { between, dnsLabel, labelValue, nonEmpty, oneOf, positive, qualifiedName } from './constraints';
import { onlyWhen, requiredWhen, type Fields, type Rule, type RuleTable, type Shape } from './rule';

const weight = between(1, 100);

const toleration: Rule = ({ key, operator, value }: Shape<{ key: string; operator: string; value: string }>, fail) => {
  if (!key && operator !== 'Exists')
    fail(['operator'], 'must be Exists when there is no key', 'Set a key, or use Exists.');
  if (value && operator === 'Exists')
    fail(['value'], 'does not apply to the operator Exists', 'Remove it, or use Equal.');
};

const userPriority: Rule = ({ metadata, value }: Shape<{ metadata: Fields; value: number }>, fail) => {
  // Server-side apply cuts the number to 32 bits.
  if (((value ?? 0) | 0) > 1e9 && !String(metadata?.name).startsWith('system-'))
    fail(['value'], 'is above 1000000000, which is reserved for the system', 'Lower it.');
};

export const SCHEDULING: RuleTable = {
  'core.v1.Toleration': {
    // Later releases add the two comparisons.
    shapeOnly: ['operator'],
    fields: { key: qualifiedName, value: labelValue, operator: oneOf('Equal', 'Exists', 'Gt', 'Lt') },
    checks: [toleration, onlyWhen('tolerationSeconds', 'effect', 'NoExecute')],
  },
  'core.v1.NodeSelector': { required: ['nodeSelectorTerms'] },
  'core.v1.NodeSelectorRequirement': {
    required: ['key', 'operator'],
    fields: { key: qualifiedName },
    checks: [
      requiredWhen('values', 'operator', 'In', 'NotIn', 'Gt', 'Lt'),
      onlyWhen('values', 'operator', 'In', 'NotIn', 'Gt', 'Lt'),
    ],
  },
  'core.v1.PreferredSchedulingTerm': { required: ['weight'], fields: { weight } },
  'core.v1.WeightedPodAffinityTerm': { required: ['weight', 'podAffinityTerm'], fields: { weight } },
  'core.v1.PodAffinityTerm': {
    required: ['topologyKey'],
    fields: { topologyKey: qualifiedName, namespaces: dnsLabel },
  },
  'core.v1.TopologySpreadConstraint': {
    required: ['maxSkew', 'topologyKey', 'whenUnsatisfiable'],
    fields: { maxSkew: between(1, 2 ** 31 - 1), minDomains: positive },
    checks: [onlyWhen('minDomains', 'whenUnsatisfiable', 'DoNotSchedule')],
  },
  'scheduling.v1.PriorityClass': { fields: { preemptionPolicy: nonEmpty }, checks: [userPriority] },
  'node.v1.RuntimeClass': { required: ['handler'], fields: { handler: dnsLabel } },
};
