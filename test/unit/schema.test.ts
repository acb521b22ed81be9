import { BUILTIN_PACKAGES } from '../../imports/schemas';
import { RULES } from '../../lib/pipeline/schemas/builtin/types';
import { compactCrd, Schemas } from '../../lib/pipeline/schemas/schemas';
import { mutants } from '../support/schema/mutations';
import { SAMPLES, WIDGET_CRD } from '../support/schema/samples';

const schemas = new Schemas([WIDGET_CRD]);
const isUnknown = (text: string) => text.includes('${');
const POD = 'spec.template.spec';
const WEB = `${POD}.containers.0`;

/** The first sample of a kind, with new values at dotted paths. Undefined removes a field. */
function changed(kind: string, changes: Record<string, unknown> = {}) {
  const object = JSON.parse(JSON.stringify(SAMPLES.find((sample) => sample.kind === kind)));
  for (const [path, value] of Object.entries(changes)) {
    const steps = path.split('.');
    steps.slice(0, -1).reduce((parent, step) => parent[step], object)[steps.at(-1)!] = value;
  }
  return object;
}

const bare = (apiVersion: string, kind: string) => ({ apiVersion, kind, metadata: { name: 'a' } });
const found = (object: any, unknown?: typeof isUnknown) =>
  schemas.check(object, unknown).problems.map(({ code, keys }) => `${code} ${keys.join('.')}`);

test('the samples pass, and are left as they were', () => {
  const before = JSON.stringify(SAMPLES);
  expect(SAMPLES.flatMap((sample) => found(sample))).toEqual([]);
  expect(JSON.stringify(SAMPLES)).toBe(before);
});

test('every rule names a type and fields that exist', () => {
  for (const [key, { required = [], fields = {}, keys = {}, shapeOnly = [] }] of Object.entries(RULES)) {
    const [type] = key.split(' ');
    const { properties } = (BUILTIN_PACKAGES.get(type.replace(/\.\w+$/, ''))!() as any)[type];
    const named = [...required, ...Object.keys(fields), ...Object.keys(keys), ...shapeOnly];
    expect([key, named.filter((field) => !(field in properties))]).toEqual([key, []]);
  }
});

describe('a mistake', () => {
  test.each<[kind: string, path: string, value: unknown, reportedAt?: string]>([
    ['Deployment', 'spec.replicas', -1],
    ['Deployment', 'metadata.name', 'Web'],
    ['Deployment', 'metadata.labels.app', 'a b'],
    ['Deployment', 'metadata.annotations.big', 'a'.repeat(300_000), 'metadata.annotations'],
    ['Deployment', 'spec.template.metadata.labels.app', 'other', 'spec.selector'],
    ['Deployment', 'spec.strategy.type', 'Recreate', 'spec.strategy.rollingUpdate'],
    ['Deployment', `${POD}.restartPolicy`, 'Never'],
    ['Deployment', `${POD}.volumes.0.emptyDir`, {}, `${POD}.volumes.0`],
    ['Deployment', `${WEB}.imagePullPolicy`, 'always'],
    ['Deployment', `${WEB}.ports.0.containerPort`, 70_000],
    ['Deployment', `${WEB}.env.1.name`, 'MODE', `${WEB}.env.1`],
    ['Deployment', `${WEB}.env.1.value`, 'a', `${WEB}.env.1`],
    ['Deployment', `${WEB}.resources.limits.memory`, '1GB'],
    ['Deployment', `${WEB}.resources.requests.cpu`, '1001m'],
    ['Deployment', `${WEB}.readinessProbe.grpc`, { port: 1 }, `${WEB}.readinessProbe`],
    ['Deployment', `${WEB}.volumeMounts.0.name`, 'absent'],
    ['Job', `${POD}.restartPolicy`, 'Always'],
    ['CronJob', 'spec.schedule', '0 24 * * *'],
    ['CronJob', 'metadata.name', 'a'.repeat(53)],
    ['Service', 'spec.clusterIP', 'None'],
    ['Ingress', 'spec.rules.0.http.paths.0.path', 'shop'],
    ['NetworkPolicy', 'spec.egress.0.to.0.ipBlock.except.0', '192.0.2.0/24'],
    ['PersistentVolumeClaim', 'spec.accessModes.0', 'RWX'],
    ['PersistentVolume', 'spec.capacity.storage', '0'],
    ['StorageClass', 'reclaimPolicy', 'Recycle'],
    ['ConfigMap', 'data.a/b', ''],
    ['ConfigMap', 'data.big', 'a'.repeat(2 ** 20), 'data'],
    ['Secret', 'data.other', 'plain text'],
    ['ClusterRoleBinding', 'roleRef.kind', 'Role'],
    ['HorizontalPodAutoscaler', 'spec.maxReplicas', 1],
    ['PodDisruptionBudget', 'spec.maxUnavailable', 1, 'spec'],
    ['CustomResourceDefinition', 'metadata.name', 'note.example.com'],
    ['HTTPRoute', 'spec.hostnames.0', 'Web.example.com'],
    ['HTTPRoute', 'spec.rules.0.backendRefs.0.port', undefined, 'spec.rules.0.backendRefs.0'],
    ['HTTPRoute', 'spec.rules.0.timeouts.backendRequest', '1m', 'spec.rules.0.timeouts'],
    ['Widget', 'metadata.name', 'a'.repeat(21)],
    ['Widget', 'spec.size', 0],
    ['Widget', 'spec.size', 11, 'spec'],
    ['Widget', 'spec.namespace', 'Other', 'spec'],
    ['Widget', 'spec.step', null],
    ['Widget', 'spec.step', 7],
    ['Widget', 'spec.ratio', 5],
    ['Widget', 'spec.code', 'a1'],
    ['Widget', 'spec.port', 1.5],
    ['Widget', 'spec.since', 'today'],
    ['Widget', 'spec.timeout', '999ms'],
    ['Widget', 'spec.address', '::1'],
    ['Widget', 'spec.link', 'http://example.com'],
    ['Widget', 'spec.memory', '1024Mi'],
    ['Widget', 'spec.shares', [60, 40]],
    ['Widget', 'spec.tags', ['b']],
    ['Widget', 'spec.tags.1', 'a'],
    ['Widget', 'spec.parts.1.slot', 1, 'spec.parts.1'],
    ['Widget', 'spec.limits', { a: 1, b: 2, c: 3 }],
    ['Widget', 'spec.source', { git: 'a', image: 'b' }],
    ['Widget', 'spec.source', { image: 'b', depth: 1 }],
    ['Widget', 'spec.template.metadata.labels.app', 'a b'],
  ])('in %s %s is invalid', (kind, path, value, reportedAt = path) => {
    expect(found(changed(kind, { [path]: value }))).toEqual([`invalid-field ${reportedAt}`]);
  });

  test.each([
    ['Deployment', `${WEB}.image`],
    ['Job', `${POD}.restartPolicy`],
    ['Service', 'spec.ports.1.name'],
    ['Role', 'rules.0.apiGroups'],
    ['Secret', 'data'],
    ['Certificate', 'spec.secretName'],
    ['Widget', 'spec.template.kind'],
  ])('of leaving out %s %s is a missing field', (kind, path) => {
    expect(found(changed(kind, { [path]: undefined }))).toEqual([`missing-field ${path}`]);
  });

  test.each([
    ['Deployment', 'spec.replicas', '2', 'spec.replicas must be a whole number, not text.', 'Leave out the quotes.'],
    ['Deployment', 'spec.replica', 2, 'spec.replica is not a known field.', 'Did you mean replicas?'],
    ['IPAddressPool', 'spec.avoidBuggyIps', true, 'is not a known field.', 'Did you mean avoidBuggyIPs?'],
    ['Widget', 'spec.size', 11, 'spec breaks a rule of its CRD: size must not exceed max-size.', 'self.size <='],
  ])('in %s %s is explained', (kind, path, value, message, fix) => {
    expect(schemas.check(changed(kind, { [path]: value })).problems).toMatchObject([
      { message: expect.stringContaining(message), fix: expect.stringContaining(fix) },
    ]);
  });

  test.each([
    { data: { 'tls.crt': 'hunter2!' } },
    { data: 'hunter2' },
    { 'stringData.a': ['hunter2'] },
    { 'stringData.a b': 'hunter2' },
    { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': 'hunter2' } },
  ])('in a Secret does not show the value: %#', (changes) => {
    const verdict = schemas.check(changed('Secret', changes));
    expect(verdict.problems).toHaveLength(1);
    expect(JSON.stringify(verdict)).not.toContain('hunter2');
  });
});

test.each<[string, string, unknown]>([
  ['Deployment', 'metadata', { generateName: 'web-', creationTimestamp: null }],
  ['Deployment', 'spec.strategy', null],
  ['Deployment', 'status', { replicas: -1 }],
  ['Deployment', `${WEB}.imagePullPolicy`, ''],
  ['Deployment', `${WEB}.resources.requests.cpu`, '1000m'],
  ['StatefulSet', 'spec.volumeClaimTemplates.0.metadata.labels.app', 'a b'],
  ['Widget', 'status', { phase: 'Other' }],
  ['Widget', 'spec.comment', null],
  ['Widget', 'spec.comment', '😀😀😀'],
  ['Widget', 'spec.mode', null],
  ['Widget', 'spec.template.metadata', null],
  ['Widget', 'spec.port', 'http'],
  ['Widget', 'spec.extra.more', [1]],
])('%s %s may be %j, as on the server', (kind, path, value) => {
  expect(found(changed(kind, { [path]: value }))).toEqual([]);
});

describe('apiVersion and kind', () => {
  test.each([
    ['v1', 'Deployment', 'unknown-kind', 'Use apps/v1.'],
    ['extensions/v1beta1', 'Ingress', 'unknown-kind', 'Use networking.k8s.io/v1.'],
    ['rbac/v1', 'Role', 'unknown-kind', 'Use rbac.authorization.k8s.io/v1.'],
    ['core/v1', 'Service', 'unknown-kind', 'Use v1.'],
    ['apps/v1', 'Deploymnet', 'unknown-kind', 'Did you mean Deployment?'],
    ['networking.k8s.io/v1', 'HTTPRoute', 'unknown-kind', 'gateway.networking.k8s.io'],
    ['batch/v1beta1', 'CronJob', 'unserved-version', 'Use batch/v1.'],
    ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', 'unserved-version', 'Use autoscaling/v2.'],
    ['policy/v1beta1', 'PodSecurityPolicy', 'unserved-version', 'Pod Security Admission'],
    ['cert-manager.io/v1alpha2', 'Certificate', 'unserved-version', 'Use cert-manager.io/v1.'],
    ['example.com/v1alpha1', 'Widget', 'unserved-version', 'Use example.com/v1.'],
  ])('%s %s is refused', (apiVersion, kind, code, fix) => {
    expect(schemas.check(bare(apiVersion, kind)).problems).toMatchObject([{ code, fix: expect.stringContaining(fix) }]);
  });

  test.each(['Service', 'Gateway', 'Application', 'Certificate'])('a custom group may have its own %s', (kind) => {
    expect(schemas.check(bare('example.org/v1', kind))).toEqual({ source: 'none', problems: [], skipped: [] });
  });

  test('a supplied CRD wins over a pinned one', () => {
    const crd = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, group: 'cert-manager.io', names: { kind: 'Issuer' } } };
    const object = changed('Widget', { apiVersion: 'cert-manager.io/v1', kind: 'Issuer' });
    expect(new Schemas([crd]).check(object)).toMatchObject({ source: 'supplied', problems: [] });
    expect(schemas.check(object).source).toBe('pinned');
    expect(found(object)).toContain('unknown-field spec.size');
  });

  test('an Alert may name the kinds that Flux Operator adds to its CRD', () => {
    const alert = (kind: string) => ({
      ...bare('notification.toolkit.fluxcd.io/v1beta3', 'Alert'),
      spec: { providerRef: { name: 'chat' }, eventSources: [{ kind, name: 'flux' }] },
    });
    expect(found(alert('FluxInstance'))).toEqual([]);
    expect(found(alert('Pod'))).toEqual(['invalid-field spec.eventSources.0.kind']);
  });
});

describe('what cannot be judged is skipped', () => {
  const withSpec = (spec: unknown) => {
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    const crd = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, versions: [{ name: 'v1', served: true, schema }] } };
    return new Schemas([crd]).check({ ...bare('example.com/v1', 'Widget'), spec: 'a' });
  };

  test.each([
    [
      'could not be evaluated',
      () => withSpec({ type: 'string', 'x-kubernetes-validations': [{ rule: 'isNew(self)' }] }),
    ],
    ['syntax', () => schemas.check(changed('Widget', { 'spec.owner.team': '' }))],
    ['the pattern', () => withSpec({ type: 'string', pattern: '(' })],
    ['off by default', () => schemas.check(bare('admissionregistration.k8s.io/v1beta1', 'MutatingAdmissionPolicy'))],
    ['another release', () => schemas.check(bare('admissionregistration.k8s.io/v1', 'MutatingAdmissionPolicy'))],
    ['later release', () => schemas.check(changed('Pod', { 'spec.schedulingGroup': {} }))],
  ])('%s', (why, check) => {
    expect(check()).toMatchObject({ problems: [], skipped: [expect.stringContaining(why)] });
  });
});

describe('a placeholder', () => {
  test.each<[string, string, unknown]>([
    ['Deployment', 'metadata.name', '${NAME}'],
    ['Deployment', 'metadata.labels.${KEY}', 'a'],
    ['Deployment', 'spec.replicas', '${COUNT}'],
    ['Deployment', 'spec.template.metadata.labels.app', '${APP}'],
    ['Deployment', 'spec.template.metadata.labels', { '${KEY}': 'web', tier: 'front' }],
    ['Deployment', `${POD}.volumes`, '${VOLUMES}'],
    ['Deployment', `${POD}.volumes.0.name`, '${VOLUME}'],
    ['Deployment', `${WEB}.resources.limits.cpu`, '${CPU}'],
    ['Secret', 'data', { '${KEY}': '${VALUE}' }],
    ['HTTPRoute', 'spec.hostnames.0', 'web.${DOMAIN}'],
    ['HTTPRoute', 'spec.rules.0.matches.0.path.value', '${PATH}'],
    ['Widget', 'spec.size', '${SIZE}'],
  ])('passes in %s %s', (kind, path, value) => {
    const object = changed(kind, { [path]: value });
    expect(found(object)).not.toEqual([]);
    expect(found(object, isUnknown)).toEqual([]);
  });

  test('hides no mistake in a field next to it', () => {
    const object = changed('Deployment', { 'spec.replicas': '${COUNT}', 'spec.template.metadata.labels.app': 'other' });
    expect(found(object, isUnknown)).toEqual(['invalid-field spec.selector']);
  });

  test('passes in place of any value of any sample', () => {
    const variants = (value: any): unknown[] =>
      Object.keys(typeof value === 'object' ? value : {}).flatMap((key) =>
        ['${ANY}', ...variants(value[key])].map((child) =>
          Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: child }),
        ),
      );
    const objects = SAMPLES.flatMap(variants);
    expect(objects.length).toBeGreaterThan(1000);
    expect(objects.flatMap((object) => found(object, isUnknown))).toEqual([]);
  });
});

test('a compact CRD has no descriptions, survives JSON and gives the same verdicts', () => {
  const text = JSON.stringify(compactCrd(WIDGET_CRD));
  expect(text).not.toMatch(/description|oldSelf/);
  expect(JSON.stringify(compactCrd(JSON.parse(text)))).toBe(text);
  const compact = new Schemas([JSON.parse(text)]);
  for (const { object } of mutants([changed('Widget')], 300, 1))
    expect(compact.check(object)).toEqual(schemas.check(object));
});
