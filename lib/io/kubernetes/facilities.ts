// What people ask about a cluster once it is up: where its gateways are, and where it can store.

import { isIP } from 'node:net';
import { at, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { DEFAULT_CLASS_ANNOTATION, GATEWAY_API } from '../../model/kubernetes/ref';
import type { Kube } from './kube';

export interface GatewayStatus {
  readonly name: string;
  readonly namespace: string;
  readonly addresses: readonly string[];
  readonly records: readonly { readonly name: string; readonly type: 'A' | 'AAAA' | 'CNAME'; readonly value: string }[];
}

export interface StorageClassStatus {
  readonly name: string;
  readonly provisioner: string;
  readonly reclaimPolicy: string;
  readonly isDefault: boolean;
  readonly bindsOnFirstUse: boolean;
}

export async function gatewaysOf(kube: Kube): Promise<GatewayStatus[]> {
  const [gateways = [], routes = []] = await Promise.all(
    ['gateways', 'httproutes'].map((resource) => kube.list(`/apis/${GATEWAY_API}/v1/${resource}`)),
  );
  return gateways.map((gateway) => {
    const [name = '', namespace = ''] = ['name', 'namespace'].map((field) => textAt(gateway, 'metadata', field));
    const isAttached = (route: unknown): boolean =>
      listAt(route, 'spec', 'parentRefs').some(
        (parent) =>
          at(parent, 'name') === name && (at(parent, 'namespace') ?? at(route, 'metadata', 'namespace')) === namespace,
      );
    const all = [
      ...listAt(gateway, 'spec', 'listeners').flatMap((listener) => textAt(listener, 'hostname') ?? []),
      ...routes.filter(isAttached).flatMap((route) => textsAt(route, 'spec', 'hostnames')),
    ];
    const hosts = [...new Set(all)].filter(
      (host) => !all.some((other) => other !== host && other.startsWith('*.') && host.endsWith(other.slice(1))),
    );
    const addresses = listAt(gateway, 'status', 'addresses').flatMap((address) => textAt(address, 'value') ?? []);
    const records = hosts.flatMap((host) =>
      addresses.map((value) => ({
        name: host,
        type: ({ 4: 'A', 6: 'AAAA' } as const)[isIP(value)] ?? ('CNAME' as const),
        value,
      })),
    );
    return { name, namespace, addresses, records };
  });
}

export async function storageClassesOf(kube: Kube): Promise<StorageClassStatus[]> {
  return ((await kube.list('/apis/storage.k8s.io/v1/storageclasses')) ?? []).map((storageClass) => ({
    name: textAt(storageClass, 'metadata', 'name') ?? '',
    provisioner: textAt(storageClass, 'provisioner') ?? '',
    reclaimPolicy: textAt(storageClass, 'reclaimPolicy') ?? '',
    isDefault: at(storageClass, 'metadata', 'annotations', DEFAULT_CLASS_ANNOTATION) === 'true',
    bindsOnFirstUse: at(storageClass, 'volumeBindingMode') === 'WaitForFirstConsumer',
  }));
}
