import { anyCaseQualifiedName, labelValue, oneOf, qualifiedName } from './constraints';
import { onlyWhen, requiredWhen, type Rule, type RuleTable, type Shape } from './rule';

export type Texts = Shape<Record<string, string>>;

const ANNOTATION_BYTES = 256 * 1024;

const annotationSize: Rule = ({ annotations }: Shape<{ annotations: Texts }>, fail) => {
  let bytes = 0;
  for (const key in annotations) bytes += key.length + Buffer.byteLength(annotations[key] ?? '');
  if (bytes > ANNOTATION_BYTES) fail(['annotations'], 'is larger than 256 KiB', 'Move the content into a ConfigMap.');
};

export const METADATA: RuleTable = {
  'meta.v1.ObjectMeta': {
    fields: { labels: labelValue },
    keys: { labels: qualifiedName, annotations: anyCaseQualifiedName },
    shapeOnly: ['managedFields'],
    checks: [annotationSize],
  },
  'meta.v1.LabelSelector': { fields: { matchLabels: labelValue }, keys: { matchLabels: qualifiedName } },
  'meta.v1.LabelSelectorRequirement': {
    required: ['key', 'operator'],
    fields: { key: qualifiedName, operator: oneOf('In', 'NotIn', 'Exists', 'DoesNotExist'), values: labelValue },
    checks: [requiredWhen('values', 'operator', 'In', 'NotIn'), onlyWhen('values', 'operator', 'In', 'NotIn')],
  },
};
