// Pod Security Admission accepts a workload and then refuses each of its pods, so the workload never becomes ready.

import { objectsOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, lowered, type Finding, withCause } from '../../model/findings/finding';
import { at, isRecord, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isMadeUp } from '../../model/text/made-up';
import { aboutField } from '../charts/objects';
import { memoized } from '../../model/memo';
import { containersOf, podSpecOf } from '../order/pod-needs';
import { minorOf } from '../schemas/builtin/releases';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const words = (text: string): string[] => text.split(' ');

const BASELINE_CAPABILITIES = words(
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT',
);
const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;
const SELINUX_TYPES = ['', ...words('container_t container_init_t container_kvm_t container_engine_t')];
const RESTRICTED_VOLUMES = words(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret',
);

/** Each control is named as the API server's message names it, with whether a pod breaks it. */
type Controls = Record<string, boolean>;

function baseline(pod: unknown): Controls {
  const containers = containersOf(pod);
  const contexts = [pod, ...containers].map((holder) => at(holder, 'securityContext'));
  const isSet = (...path: string[]): boolean => contexts.some((context) => at(context, ...path));
  const profileIs = (field: string): boolean => contexts.some((context) => at(context, field, 'type') === 'Unconfined');
  return {
    'host namespaces': ['hostNetwork', 'hostPID', 'hostIPC'].some((field) => at(pod, field) === true),
    privileged: isSet('privileged'),
    hostProcess: isSet('windowsOptions', 'hostProcess'),
    'non-default capabilities': contexts.some((context) =>
      textsAt(context, 'capabilities', 'add').some((name) => !BASELINE_CAPABILITIES.includes(name)),
    ),
    'hostPath volumes': listAt(pod, 'volumes').some((volume) => at(volume, 'hostPath')),
    hostPort: containers.some((container) => listAt(container, 'ports').some((port) => at(port, 'hostPort'))),
    seLinuxOptions:
      isSet('seLinuxOptions', 'user') ||
      isSet('seLinuxOptions', 'role') ||
      contexts.some((context) => !SELINUX_TYPES.includes(textAt(context, 'seLinuxOptions', 'type') ?? '')),
    procMount: at(pod, 'hostUsers') !== false && contexts.some((context) => at(context, 'procMount') === 'Unmasked'),
    'unconfined seccompProfile': profileIs('seccompProfile'),
    'unconfined AppArmor profile': profileIs('appArmorProfile'),
    'forbidden sysctls': listAt(pod, 'securityContext', 'sysctls').some(
      (one) => !SAFE_SYSCTL.test(textAt(one, 'name') ?? ''),
    ),
  };
}

function restricted(pod: unknown): Controls {
  const [shared, contexts] = [at(pod, 'securityContext'), containersOf(pod).map((one) => at(one, 'securityContext'))];
  const [isLinux, isOnHost] = [at(pod, 'os', 'name') !== 'windows', at(pod, 'hostUsers') !== false];
  const lacks = (...path: string[]): boolean =>
    contexts.some((context) => !(at(context, ...path) ?? at(shared, ...path)));
  const isCapable = (context: unknown): boolean =>
    !textsAt(context, 'capabilities', 'drop').includes('ALL') ||
    textsAt(context, 'capabilities', 'add').some((name) => name !== 'NET_BIND_SERVICE');
  return {
    ...baseline(pod),
    'restricted volume types': listAt(pod, 'volumes').some((volume) =>
      Object.keys(volume ?? {}).some((type) => at(volume, type) != null && !RESTRICTED_VOLUMES.includes(type)),
    ),
    'allowPrivilegeEscalation != false':
      isLinux && contexts.some((context) => at(context, 'allowPrivilegeEscalation') !== false),
    'unrestricted capabilities': isLinux && contexts.some(isCapable),
    'runAsNonRoot != true': isOnHost && (at(shared, 'runAsNonRoot') === false || lacks('runAsNonRoot')),
    'runAsUser=0': isOnHost && [shared, ...contexts].some((context) => at(context, 'runAsUser') === 0),
    'no seccompProfile': isLinux && lacks('seccompProfile', 'type'),
  };
}

const breachesOf = (controlsOf: (pod: unknown) => Controls): ((pod: object) => string[]) =>
  memoized((pod: object) => Object.entries(controlsOf(pod)).flatMap(([name, isBroken]) => (isBroken ? name : [])));
const LEVELS = new Map([
  ['baseline', breachesOf(baseline)],
  ['restricted', breachesOf(restricted)],
]);

/** The API server refuses a Namespace with any other level. */
export function checkPodSecurityLevels(cluster: AnyCluster): Finding[] {
  const namespaces = objectsOf(cluster).filter(({ manifest }) => manifest.kind === 'Namespace');
  return gather(namespaces, (object) =>
    Object.entries(object.manifest.metadata.labels ?? {})
      .filter(([key]) => /^pod-security\.kubernetes\.io\/(enforce|audit|warn)$/.test(key))
      .filter(([, level]) => /^[-\w]*$/.test(level) && !isMadeUp(level) && level !== 'privileged' && !LEVELS.has(level))
      .map(([key, level]) => {
        const message = `${describeObject(object.manifest)}: the label ${key} cannot be "${level}".`;
        const subject = aboutField(object, ['metadata', 'labels', key]);
        return withCause(error('invalid-field', subject, message, 'Write privileged, baseline or restricted.'), level);
      }),
  );
}

export function checkPodSecurity(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const namespaces = objects.filter(
    ({ manifest }) => manifest.kind === 'Namespace' && LEVELS.has(manifest.metadata.labels?.[ENFORCE] ?? ''),
  );
  if (namespaces.length === 0) return [];
  const labels = new Map(namespaces.map(({ manifest: { metadata } }) => [metadata.name, metadata.labels]));
  return gather(objects, (object) => {
    const [{ namespace = '' }, pod] = [object.manifest.metadata, podSpecOf(object.manifest)];
    const { [ENFORCE]: level = '', [`${ENFORCE}-version`]: version = 'latest' } = labels.get(namespace) ?? {};
    const breaches = (isRecord(pod) && LEVELS.get(level)?.(pod)) || [];
    if (breaches.length === 0) return [];
    const message = `Namespace "${namespace}" enforces the Pod Security level ${level}, which forbids the pods of ${describeObject(object.manifest)}: ${breaches.join(', ')}.`;
    const fix = `Change the pod, or lower the label ${ENFORCE} of the namespace.`;
    const finding = withCause(error('pod-security', object, message, fix), `${namespace} ${breaches.join()}`);
    if (isPlaceholder(JSON.stringify(containersOf(pod).map((one) => at(one, 'securityContext')))))
      return [lowered(finding, 'its securityContext has a variable')];
    if (cluster.isOpenWorld && namespace === 'kube-system')
      return [lowered(finding, 'distributions such as Talos exempt kube-system')];
    // Before 1.25 the level had fewer controls.
    return [
      version !== 'latest' && minorOf(version) < 25
        ? lowered(finding, `the namespace pins the rules of ${version}`)
        : finding,
    ];
  });
}
