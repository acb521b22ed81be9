import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf } from '../../model/cluster/health';
import { at, textAt } from '../../model/kubernetes/manifest';
import type { StorageClassStatus } from './facilities';
import type { Kube } from './kube';

const CLAIMS = '/api/v1/namespaces/default/persistentvolumeclaims';
const VOLUMES = '/api/v1/persistentvolumes';
const LABEL = 'keelson/probe';

export interface ProbeResult {
  readonly state: 'bound' | 'failed' | 'skipped';
  readonly message: string;
}

/** Deletes every test PVC, also those of a run that was killed, and the volumes that were made for them. */
export async function removeProbes(kube: Kube): Promise<void> {
  const claims = (await kube.list(`${CLAIMS}?labelSelector=${encodeURIComponent(LABEL)}`)) ?? [];
  const volumes = claims.length > 0 ? ((await kube.list(VOLUMES)) ?? []) : [];
  for (const claim of claims) {
    const [name = '', uid = ''] = ['name', 'uid'].map((field) => textAt(claim, 'metadata', field));
    // Only a volume with the claim's UID in its name was made for it. Any other may hold somebody's data.
    const made = volumes
      .map((volume) => textAt(volume, 'metadata', 'name') ?? '')
      .filter((volume) => volume.endsWith(uid));
    for (const volume of made)
      await kube.call('PATCH', `${VOLUMES}/${volume}`, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
    await kube.call('DELETE', `${CLAIMS}/${name}`);
  }
}

async function lastEvent(kube: Kube, name: string): Promise<string | undefined> {
  const events = await kube.list(
    `/api/v1/namespaces/default/events?fieldSelector=${encodeURIComponent(`involvedObject.name=${name}`)}`,
  );
  return textAt(events?.findLast((event) => at(event, 'type') === 'Warning') ?? events?.at(-1), 'message');
}

/** Leaves its claim for `removeProbes`. */
export async function probeClass(
  kube: Kube,
  { name: className, provisioner, bindsOnFirstUse }: StorageClassStatus,
  seconds: number,
  signal: AbortSignal,
): Promise<ProbeResult> {
  const isFree = (volume: unknown): boolean =>
    at(volume, 'spec', 'storageClassName') === className && !at(volume, 'spec', 'claimRef');
  if (provisioner === 'kubernetes.io/no-provisioner' || (await kube.list(VOLUMES))?.some(isFree)) {
    return { state: 'skipped', message: 'a test PVC would take one of its ready-made volumes' };
  }
  const nodes = bindsOnFirstUse ? ((await kube.list('/api/v1/nodes')) ?? []) : [];
  const node = textAt(
    nodes.findLast((one) => at(conditionOf(one, 'Ready'), 'status') === 'True' && !at(one, 'spec', 'unschedulable')),
    'metadata',
    'name',
  );
  if (bindsOnFirstUse && node === undefined)
    return { state: 'failed', message: 'it binds on a node, and none is ready' };
  // The annotation is what the scheduler would set for a pod, so no image is needed.
  const metadata = {
    generateName: 'keelson-probe-',
    labels: { [LABEL]: 'true' },
    annotations: node && { 'volume.kubernetes.io/selected-node': node },
  };
  const spec = {
    storageClassName: className,
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  const name = textAt(await kube.call('POST', CLAIMS, { metadata, spec }), 'metadata', 'name') ?? '';
  for (const end = Date.now() + seconds * 1000; Date.now() < end && !signal.aborted;) {
    if (at(await kube.call('GET', `${CLAIMS}/${name}`), 'status', 'phase') === 'Bound')
      return { state: 'bound', message: 'a test PVC was bound' };
    await sleep(500);
  }
  return { state: 'failed', message: (await lastEvent(kube, name)) ?? 'the test PVC stayed pending' };
}
