// Kinds that extend the API server: CRDs, webhooks and admission policies.
import {
  between,
  dnsLabel,
  dnsName,
  evenIfZero,
  matching,
  nonEmpty,
  oneOf,
  port,
  qualifiedName,
  text,
} from './constraints';
import {
  exactlyOneOf,
  needs,
  uniqueIn,
  type Fields,
  type Rule,
  type RuleTable,
  type Shape,
  type TypeRules,
} from './rule';

type Version = Shape<{ storage: boolean; schema: Shape<{ openAPIV3Schema: Fields }> }>;
type Crd = Shape<{ metadata: Fields; spec: Shape<{ group: string; names: Shape<{ plural: string }> }> }>;

const crdName: Rule = ({ metadata, spec }: Crd, fail) => {
  const [plural, group] = [spec?.names?.plural, spec?.group];
  if (plural && group && metadata?.name !== `${plural}.${group}`)
    fail(['metadata', 'name'], 'must be the plural and the group', `Name it ${plural}.${group}.`);
};

const versions: Rule = (spec: Shape<{ versions: Version[] }>, fail) => {
  if (spec.versions?.length && spec.versions.filter(({ storage }) => storage).length !== 1)
    fail(['versions'], 'needs exactly one version with storage: true', 'Mark the version to store, and no other.');
  spec.versions?.forEach(({ schema }, index) => {
    if (!schema?.openAPIV3Schema) needs(fail, ['versions', index, 'schema', 'openAPIV3Schema'], 'for every version');
  });
};

const domain = (dots: number, example: string): ReturnType<typeof text> =>
  text(`a lowercase domain such as ${example}`, (name) => dnsName.accepts(name) && name.split('.').length > dots);
const kindName = text('at most 63 letters and digits', (kind) => dnsLabel.accepts(kind.toLowerCase()));
const schemaType = oneOf('object', 'array', 'string', 'integer', 'number', 'boolean');

const WEBHOOK: TypeRules = {
  required: ['name', 'clientConfig', 'sideEffects', 'admissionReviewVersions'],
  fields: {
    name: domain(2, 'check.example.com'),
    sideEffects: oneOf('None', 'NoneOnDryRun'),
    failurePolicy: nonEmpty,
    matchPolicy: nonEmpty,
    timeoutSeconds: evenIfZero(between(1, 30)),
    admissionReviewVersions: dnsLabel,
  },
  shapeOnly: ['sideEffects'],
};
const OPERATIONS: TypeRules = {
  required: ['operations', 'apiGroups', 'apiVersions', 'resources'],
  fields: {
    operations: nonEmpty,
    apiVersions: nonEmpty,
    resources: nonEmpty,
    scope: evenIfZero(oneOf('Cluster', 'Namespaced', '*')),
  },
};

export const EXTENSIONS: RuleTable = {
  'apiextensions.v1.CustomResourceDefinition': { required: ['spec'], checks: [crdName] },
  'apiextensions.v1.CustomResourceDefinitionSpec': {
    required: ['group', 'names', 'scope', 'versions'],
    fields: { group: domain(1, 'example.com'), scope: oneOf('Namespaced', 'Cluster') },
    checks: [versions, uniqueIn('versions', 'name')],
  },
  'apiextensions.v1.CustomResourceDefinitionNames': {
    required: ['plural', 'kind'],
    fields: {
      plural: dnsLabel,
      singular: dnsLabel,
      shortNames: dnsLabel,
      categories: dnsLabel,
      kind: kindName,
      listKind: kindName,
    },
  },
  'apiextensions.v1.CustomResourceDefinitionVersion': { required: ['name'], fields: { name: dnsLabel } },
  'apiextensions.v1.CustomResourceColumnDefinition': {
    required: ['name', 'type', 'jsonPath'],
    fields: {
      type: oneOf('integer', 'number', 'string', 'boolean', 'date'),
      jsonPath: matching('a path that starts with "."', /^\./),
    },
  },
  'apiextensions.v1.JSONSchemaProps': { fields: { type: schemaType } },
  'admissionregistration.v1.ValidatingWebhook': WEBHOOK,
  'admissionregistration.v1.MutatingWebhook': {
    ...WEBHOOK,
    fields: { ...WEBHOOK.fields, reinvocationPolicy: evenIfZero(oneOf('Never', 'IfNeeded')) },
  },
  'admissionregistration.v1.WebhookClientConfig': {
    fields: { url: evenIfZero(matching('an https:// URL', /^https:\/\/./i)) },
    checks: [exactlyOneOf('url', 'service')],
  },
  'admissionregistration.v1.ServiceReference': {
    required: ['name', 'namespace'],
    fields: { port: evenIfZero(port), path: matching('an absolute path', /^\//) },
  },
  'admissionregistration.v1.RuleWithOperations': OPERATIONS,
  'admissionregistration.v1.NamedRuleWithOperations': OPERATIONS,
  'admissionregistration.v1.MatchCondition': { required: ['name', 'expression'], fields: { name: qualifiedName } },
  'admissionregistration.v1.Validation': { required: ['expression'] },
  'admissionregistration.v1.ValidatingAdmissionPolicy': { required: ['spec'] },
  'admissionregistration.v1.ValidatingAdmissionPolicyBinding': { required: ['spec'] },
  'admissionregistration.v1.ValidatingAdmissionPolicySpec': {
    required: ['matchConstraints'],
    fields: { failurePolicy: nonEmpty },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec': {
    required: ['policyName', 'validationActions'],
    fields: { policyName: dnsName },
  },
};
