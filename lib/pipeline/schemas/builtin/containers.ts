import { exceeds } from '../quantity';
import { show } from '../wording';
import {
  amount,
  dataKey,
  dnsLabel,
  dnsName,
  matching,
  nonEmpty,
  nonNegative,
  oneOf,
  port,
  portName,
  portOrName,
  positive,
  qualifiedName,
  relativePath,
  text,
  unixId,
} from './constraints';
import {
  exactlyOneOf,
  needs,
  onlyWhen,
  uniqueIn,
  type Fields,
  type Rule,
  type RuleTable,
  type Shape,
  type TypeRules,
} from './rule';

type Amounts = Shape<Record<string, string | number>>;
type Probe = Shape<{ successThreshold: number; terminationGracePeriodSeconds: number }>;

const variableName = matching('printable ASCII characters other than "="', /^[ -<>-~]+$/);
const resourceName = text(
  'cpu, memory, ephemeral-storage, hugepages-<size> or a name such as example.com/gpu',
  (name) =>
    name.includes('/') ? qualifiedName.accepts(name) : /^(cpu|memory|ephemeral-storage|hugepages-.+)$/.test(name),
);
const podField = matching(
  "a field of the pod such as metadata.name, metadata.labels['app'], spec.nodeName or status.podIP",
  /^(metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)|spec\.(nodeName|host|serviceAccountName)|status\.(hostIP|podIP)s?)$/,
);

const withinLimits: Rule = ({ requests, limits }: Shape<{ requests: Amounts; limits: Amounts }>, fail) => {
  for (const name in requests) {
    const [request, limit] = [requests[name], limits?.[name]];
    if (request != null && limit != null && exceeds(request, limit))
      fail(['requests', name], `is above its limit of ${show(limit)}`, 'Lower the request, or raise the limit.');
    else if (limit === undefined && name.includes('/') && !name.includes('kubernetes.io/'))
      needs(fail, ['limits', name], 'when this resource is requested');
  }
};

const probes: Rule = (container: Shape<Record<string, Probe>>, fail) => {
  for (const name of ['livenessProbe', 'startupProbe'])
    if ((container[name]?.successThreshold ?? 1) > 1) fail([name, 'successThreshold'], 'must be 1', 'Remove it.');
  if (container.readinessProbe?.terminationGracePeriodSeconds != null)
    fail(['readinessProbe', 'terminationGracePeriodSeconds'], 'does not apply to readiness', 'Remove it.');
};

const oneValue: Rule = ({ value, valueFrom }: Fields, fail) => {
  if (valueFrom && value) fail([], 'has both value and valueFrom', 'Keep one of them.');
};

const stableSource = exactlyOneOf('fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef');

// Whether the server sees fileKeyRef depends on a feature gate.
const oneSource: Rule = (source: Fields, fail) => {
  if (source.fileKeyRef == null) stableSource(source as never, fail);
};

const escalation: Rule = ({ privileged, allowPrivilegeEscalation }: Fields, fail) => {
  if (privileged === true && allowPrivilegeEscalation === false)
    fail(['allowPrivilegeEscalation'], 'cannot be false in a privileged container', 'Remove it, or remove privileged.');
};

const KEY_SELECTOR: TypeRules = { required: ['name', 'key'], fields: { name: dnsName, key: dataKey } };
const ENV_SOURCE: TypeRules = {
  required: ['name'],
  fields: { name: text(dnsName.expects, (name) => dnsName.accepts(name.replace(/.-$/, 'a'))) },
};
const PROFILE: TypeRules = { required: ['type'], checks: [onlyWhen('localhostProfile', 'type', 'Localhost')] };

export const CONTAINERS: RuleTable = {
  'core.v1.Container': {
    required: ['name', 'image'],
    fields: { name: dnsLabel },
    checks: [uniqueIn('ports', 'name'), probes],
  },
  'core.v1.ContainerPort': {
    required: ['containerPort'],
    fields: { name: portName, containerPort: port, hostPort: port },
  },
  'core.v1.EnvVar': { required: ['name'], fields: { name: variableName }, checks: [oneValue] },
  'core.v1.EnvVarSource': { checks: [oneSource] },
  'core.v1.EnvFromSource': { fields: { prefix: variableName }, checks: [exactlyOneOf('configMapRef', 'secretRef')] },
  'core.v1.ConfigMapKeySelector': KEY_SELECTOR,
  'core.v1.SecretKeySelector': KEY_SELECTOR,
  'core.v1.ConfigMapEnvSource': ENV_SOURCE,
  'core.v1.SecretEnvSource': ENV_SOURCE,
  'core.v1.ObjectFieldSelector': { required: ['fieldPath'], fields: { apiVersion: oneOf('v1'), fieldPath: podField } },
  'core.v1.ResourceFieldSelector': {
    required: ['resource'],
    fields: {
      resource: matching(
        'a resource such as limits.cpu or requests.memory',
        /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$/,
      ),
    },
  },
  'core.v1.ResourceRequirements': {
    fields: { requests: amount, limits: amount },
    keys: { requests: resourceName, limits: resourceName },
    checks: [withinLimits],
  },
  'core.v1.VolumeMount': {
    required: ['name', 'mountPath'],
    fields: { subPath: relativePath, subPathExpr: relativePath, mountPropagation: nonEmpty },
  },
  'core.v1.Probe': {
    fields: {
      initialDelaySeconds: nonNegative,
      timeoutSeconds: nonNegative,
      periodSeconds: nonNegative,
      successThreshold: nonNegative,
      failureThreshold: nonNegative,
      terminationGracePeriodSeconds: positive,
    },
    checks: [exactlyOneOf('exec', 'httpGet', 'tcpSocket', 'grpc')],
  },
  'core.v1.LifecycleHandler': { checks: [exactlyOneOf('exec', 'httpGet', 'tcpSocket', 'sleep')] },
  'core.v1.Lifecycle': { shapeOnly: ['stopSignal'] },
  'core.v1.ExecAction': { required: ['command'] },
  'core.v1.SleepAction': { fields: { seconds: nonNegative } },
  'core.v1.HTTPGetAction': { required: ['port'], fields: { port: portOrName } },
  'core.v1.HTTPHeader': {
    required: ['name'],
    fields: { name: matching('letters, digits and hyphens', /^[-A-Za-z0-9]+$/) },
  },
  'core.v1.TCPSocketAction': { required: ['port'], fields: { port: portOrName } },
  'core.v1.GRPCAction': { required: ['port'], fields: { port } },
  'core.v1.SecurityContext': { fields: { runAsUser: unixId, runAsGroup: unixId }, checks: [escalation] },
  'core.v1.SeccompProfile': PROFILE,
  'core.v1.AppArmorProfile': PROFILE,
};
