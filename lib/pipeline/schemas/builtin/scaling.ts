import { exceeds } from '../quantity';
import {
  amount,
  between,
  countOrPercentOfAll,
  evenIfZero,
  nonEmpty,
  nonNegative,
  oneOf,
  pathSegment,
  positive,
  qualifiedName,
  text,
} from './constraints';
import {
  atMostOneOf,
  requiredWhen,
  uniqueIn,
  type Fields,
  type Rule,
  type RuleTable,
  type Shape,
  type TypeRules,
} from './rule';

type Amounts = Shape<Record<string, string | number>>;

const METRIC_SOURCES = {
  Resource: 'resource',
  ContainerResource: 'containerResource',
  Pods: 'pods',
  Object: 'object',
  External: 'external',
};

const replicaRange: Rule = (shape: Shape<{ minReplicas: number; maxReplicas: number }>, fail) => {
  const { minReplicas, maxReplicas } = shape;
  if (maxReplicas && maxReplicas < (minReplicas ?? 1)) fail(['maxReplicas'], 'is below minReplicas', 'Raise it.');
};

const hasTarget: Rule = ({ value, averageValue, averageUtilization }: Fields, fail) => {
  if ((value ?? averageValue ?? averageUtilization) == null)
    fail([], 'needs value, averageValue or averageUtilization', 'Set the one that its type names.', 'missing-field');
};

const ASCENDING = ['min', 'defaultRequest', 'default', 'max'];

const limitsInOrder: Rule = (item: Shape<Record<string, Amounts>>, fail) => {
  ASCENDING.forEach((lower, index) => {
    for (const [name, value] of Object.entries(item[lower] ?? {})) {
      const upper = ASCENDING.slice(index + 1).find(
        (field) => value != null && exceeds(value, item[field]?.[name] ?? Infinity),
      );
      if (upper) fail([lower, name], `is above its ${upper}`, 'Lower it.');
    }
  });
};

const resourceName = text('a resource such as requests.cpu, pods or count/jobs.batch', (name) =>
  name.includes('/')
    ? qualifiedName.accepts(name)
    : /^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)|(requests\.)?(storage|hugepages-.+)|pods|services(\.(nodeports|loadbalancers))?|secrets|configmaps|resourcequotas|replicationcontrollers|persistentvolumeclaims)$/.test(
        name,
      ),
);

const AUTOSCALER: TypeRules = {
  required: ['scaleTargetRef', 'maxReplicas'],
  // A feature gate allows a minimum of 0.
  fields: { minReplicas: nonNegative, targetCPUUtilizationPercentage: positive },
  checks: [replicaRange],
};
const SCALE_TARGET: TypeRules = { required: ['kind', 'name'], fields: { kind: pathSegment, name: pathSegment } };

export const SCALING: RuleTable = {
  'autoscaling.v1.HorizontalPodAutoscaler': { required: ['spec'] },
  'autoscaling.v1.HorizontalPodAutoscalerSpec': AUTOSCALER,
  'autoscaling.v1.CrossVersionObjectReference': SCALE_TARGET,
  'autoscaling.v2.HorizontalPodAutoscaler': { required: ['spec'] },
  'autoscaling.v2.HorizontalPodAutoscalerSpec': { ...AUTOSCALER, fields: { minReplicas: nonNegative } },
  'autoscaling.v2.CrossVersionObjectReference': SCALE_TARGET,
  'autoscaling.v2.MetricSpec': {
    required: ['type'],
    fields: { type: oneOf(...Object.keys(METRIC_SOURCES)) },
    checks: Object.entries(METRIC_SOURCES).map(([type, field]) => requiredWhen(field, 'type', type)),
  },
  'autoscaling.v2.ResourceMetricSource': { required: ['name', 'target'] },
  'autoscaling.v2.ContainerResourceMetricSource': { required: ['name', 'container', 'target'] },
  'autoscaling.v2.PodsMetricSource': { required: ['metric', 'target'] },
  'autoscaling.v2.ExternalMetricSource': { required: ['metric', 'target'] },
  'autoscaling.v2.ObjectMetricSource': { required: ['describedObject', 'metric', 'target'] },
  'autoscaling.v2.MetricIdentifier': { required: ['name'], fields: { name: pathSegment }, shapeOnly: ['selector'] },
  'autoscaling.v2.MetricTarget': {
    required: ['type'],
    fields: {
      type: oneOf('Utilization', 'Value', 'AverageValue'),
      averageUtilization: positive,
      value: amount,
      averageValue: amount,
    },
    checks: [hasTarget],
  },
  'autoscaling.v2.HPAScalingRules': {
    fields: { stabilizationWindowSeconds: between(0, 3600), selectPolicy: evenIfZero(oneOf('Max', 'Min', 'Disabled')) },
  },
  'autoscaling.v2.HPAScalingPolicy': {
    required: ['type', 'value', 'periodSeconds'],
    fields: { type: oneOf('Pods', 'Percent'), value: nonNegative, periodSeconds: between(1, 1800) },
  },
  'policy.v1.PodDisruptionBudgetSpec': {
    fields: {
      minAvailable: countOrPercentOfAll,
      maxUnavailable: countOrPercentOfAll,
      unhealthyPodEvictionPolicy: nonEmpty,
    },
    checks: [atMostOneOf('minAvailable', 'maxUnavailable')],
  },
  'core.v1.ResourceQuotaSpec': { fields: { hard: amount }, keys: { hard: resourceName } },
  'core.v1.LimitRangeSpec': { checks: [uniqueIn('limits', 'type')] },
  'core.v1.LimitRangeItem': {
    required: ['type'],
    fields: {
      type: text('Pod, Container or PersistentVolumeClaim', (type) =>
        /^(Pod|Container|PersistentVolumeClaim)$|\//.test(type),
      ),
    },
    keys: Object.fromEntries(ASCENDING.map((field) => [field, resourceName])),
    checks: [limitsInOrder],
  },
};
