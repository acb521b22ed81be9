import { at } from '../../../model/kubernetes/manifest';
import { listText, show } from '../wording';
import {
  address,
  between,
  dnsName,
  evenIfZero,
  labelValue,
  matching,
  nonEmpty,
  qualifiedName,
  unixId,
} from './constraints';
import { needs, uniqueIn, type Fail, type Fields, type Rule, type RuleTable, type Shape } from './rule';

type Named = Shape<{ name: string }>;
type Container = Fields &
  Shape<{ name: string; volumeMounts: Named[]; ports: Shape<{ containerPort: number; hostPort: number }>[] }>;
export type PodSpec = Shape<{
  containers: Container[];
  initContainers: Container[];
  volumes: Named[];
  hostNetwork: boolean;
  restartPolicy: string;
  activeDeadlineSeconds: number;
}>;

const CONTAINER_LISTS = ['initContainers', 'containers'] as const;

/** Every mount names a volume of the pod, or one of `claims`, which a StatefulSet adds. */
export function checkMounts(
  pod: PodSpec | null | undefined,
  path: readonly string[],
  fail: Fail,
  claims: readonly unknown[] = [],
): void {
  for (const list of CONTAINER_LISTS) {
    pod?.[list]?.forEach(({ volumeMounts }, container) => {
      volumeMounts?.forEach(({ name }, mount) => {
        if (!name || claims.includes(name) || pod.volumes?.some((volume) => volume.name === name)) return;
        const known = [...(pod.volumes ?? []).map((volume) => volume.name), ...claims].filter(Boolean).map(show);
        const fix = `Add it to volumes${known.length > 0 ? `, or choose from ${listText(known)}` : ''}.`;
        fail([...path, list, container, 'volumeMounts', mount, 'name'], `names no volume: ${show(name)}`, fix);
      });
    });
  }
}

const initContainers: Rule = (pod: PodSpec, fail) => {
  pod.initContainers?.forEach((init, index) => {
    if (pod.containers?.some(({ name }) => name === init.name))
      fail(['initContainers', index, 'name'], 'is also the name of a container', 'Rename one of them.');
    for (const field of ['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle']) {
      if (init[field] != null && init.restartPolicy !== 'Always' && at(init, field, 'stopSignal') === undefined) {
        const cause = 'only applies to a sidecar';
        fail(['initContainers', index, field], cause, 'Remove it, or set restartPolicy to Always.');
      }
    }
  });
};

const hostPorts: Rule = (pod: PodSpec, fail) => {
  if (!pod.hostNetwork) return;
  pod.containers?.forEach(({ ports }, container) => {
    ports?.forEach(({ hostPort, containerPort }, index) => {
      if (hostPort && hostPort !== containerPort) {
        const cause = 'must equal containerPort on the host network';
        fail(['containers', container, 'ports', index, 'hostPort'], cause, 'Remove it.');
      }
    });
  });
};

const ownResolver: Rule = (pod: Shape<{ dnsPolicy: string; dnsConfig: Shape<{ nameservers: string[] }> }>, fail) => {
  if (pod.dnsPolicy === 'None' && !pod.dnsConfig?.nameservers?.length)
    needs(fail, ['dnsConfig', 'nameservers'], 'when dnsPolicy is None');
};

const podMounts: Rule = ({ spec }: Shape<{ spec: PodSpec }>, fail) => checkMounts(spec, ['spec'], fail);

export const PODS: RuleTable = {
  'core.v1.Pod': { required: ['spec'], checks: [podMounts] },
  'core.v1.PodTemplateSpec': { required: ['spec'] },
  'core.v1.PodSpec': {
    required: ['containers'],
    fields: {
      activeDeadlineSeconds: evenIfZero(between(1, 2 ** 31 - 1)),
      nodeName: dnsName,
      nodeSelector: labelValue,
      preemptionPolicy: nonEmpty,
      priorityClassName: dnsName,
      runtimeClassName: evenIfZero(dnsName),
      serviceAccountName: dnsName,
    },
    keys: { nodeSelector: qualifiedName },
    checks: [initContainers, hostPorts, ownResolver],
  },
  'core.v1.PodSecurityContext': {
    fields: {
      runAsUser: unixId,
      runAsGroup: unixId,
      fsGroup: unixId,
      supplementalGroups: unixId,
      fsGroupChangePolicy: nonEmpty,
    },
    checks: [uniqueIn('sysctls', 'name')],
  },
  'core.v1.Sysctl': {
    required: ['name'],
    fields: { name: matching('a name such as net.core.somaxconn', /^[a-z0-9][a-z0-9_./-]{0,252}$/) },
  },
  'core.v1.PodDNSConfig': { fields: { nameservers: address } },
  'core.v1.PodDNSConfigOption': { required: ['name'] },
  'core.v1.HostAlias': { required: ['ip'], fields: { ip: address, hostnames: dnsName } },
  'core.v1.PodReadinessGate': { required: ['conditionType'], fields: { conditionType: qualifiedName } },
};
