import { at, groupKindOf, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref, refKey } from '../../model/kubernetes/ref';
import { isAlwaysThere, isMounted } from '../../model/kubernetes/references';

const TEMPLATE = ['spec', 'template', 'spec'];
const POD_SPEC_PATHS = new Map([
  ['/Pod', ['spec']],
  ['/ReplicationController', TEMPLATE],
  ['apps/DaemonSet', TEMPLATE],
  ['apps/Deployment', TEMPLATE],
  ['apps/ReplicaSet', TEMPLATE],
  ['apps/StatefulSet', TEMPLATE],
  ['batch/Job', TEMPLATE],
  ['batch/CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

export const podSpecPathOf = (manifest: Manifest): string[] | undefined => POD_SPEC_PATHS.get(groupKindOf(manifest));

export function podSpecOf(manifest: Manifest): unknown {
  const path = podSpecPathOf(manifest);
  return path && at(manifest, ...path);
}

export const containersOf = (pod: unknown): unknown[] => [
  ...listAt(pod, 'initContainers'),
  ...listAt(pod, 'containers'),
];

export function claimNameOf(volume: unknown): string | undefined {
  return textAt(volume, 'persistentVolumeClaim', 'claimName');
}

export const withoutUnmounted = (pod: unknown): unknown => ({
  ...(pod as object),
  volumes: listAt(pod, 'volumes').filter((volume) => isMounted(volume, pod)),
});

/** The objects without which a pod does not start. */
export function podNeeds(pod: unknown, namespace: string | undefined): Ref[] {
  const needs: Ref[] = [];
  const add = (kind: string, reference: unknown, nameField = 'name', group = ''): void => {
    const name = textAt(reference, nameField);
    if (!name || at(reference, 'optional') === true || isAlwaysThere({ kind, name })) return;
    needs.push(Ref.object(group, kind, group ? undefined : namespace, name));
  };

  add('ServiceAccount', pod, 'serviceAccountName');
  add('PriorityClass', pod, 'priorityClassName', 'scheduling.k8s.io');
  add('RuntimeClass', pod, 'runtimeClassName', 'node.k8s.io');
  for (const reference of listAt(pod, 'imagePullSecrets')) add('Secret', reference);
  for (const volume of listAt(pod, 'volumes')) {
    add('Secret', at(volume, 'secret'), 'secretName');
    add('ConfigMap', at(volume, 'configMap'));
    for (const source of listAt(volume, 'projected', 'sources')) {
      add('Secret', at(source, 'secret'));
      add('ConfigMap', at(source, 'configMap'));
    }
  }
  for (const container of containersOf(pod)) {
    for (const source of listAt(container, 'envFrom')) {
      add('Secret', at(source, 'secretRef'));
      add('ConfigMap', at(source, 'configMapRef'));
    }
    for (const variable of listAt(container, 'env')) {
      add('Secret', at(variable, 'valueFrom', 'secretKeyRef'));
      add('ConfigMap', at(variable, 'valueFrom', 'configMapKeyRef'));
    }
  }
  return needs;
}

export const isNeededByPod = (ref: Ref, pod: unknown): boolean =>
  podNeeds(pod, ref.namespace).some((one) => refKey(one) === refKey(ref));
