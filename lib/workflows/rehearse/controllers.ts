import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import { at, isKind, isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { CRD_API, refOf } from '../../model/kubernetes/ref';

// Does the little that Kubernetes' controllers would do, and without which the API server judges otherwise.

const ADMISSION_API = 'admissionregistration.k8s.io';
const WAIT_SECONDS = 20;
/** Admission reads these from a cache, which is a moment behind. */
const CACHED_KINDS = ['Namespace', 'LimitRange', 'ResourceQuota', 'PriorityClass', 'RuntimeClass', 'StorageClass'];
const CACHE_MILLISECONDS = 150;

export const objectOf = (
  apiVersion: string,
  kind: string,
  name: string,
  namespace?: string,
  rest: object = {},
): Manifest => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});

async function until(isDone: () => Promise<boolean>): Promise<boolean> {
  for (const deadline = Date.now() + WAIT_SECONDS * 1000; Date.now() < deadline;) {
    if (await isDone()) return true;
    await sleep(50);
  }
  return false;
}

export class Controllers {
  /** The namespaces that have a ResourceQuota. */
  readonly limited = new Set<string | undefined>();
  private crds: Manifest[] = [];
  private policy?: Manifest;
  private isCacheBehind = false;
  private probes = 0;

  constructor(private readonly live: LiveObjects) {}

  private async setStatus(stored: Manifest, status: object): Promise<void> {
    await this.live.send('PATCH', stored, '/status', { status });
  }

  /** Admission adds to what is used, and only a controller ever takes from it. Zero can hide a fault, but cannot invent one. */
  private async resetQuota(quota: Manifest, keepsUsed: boolean): Promise<void> {
    const [hard, used] = [at(quota, 'spec', 'hard'), at(quota, 'status', 'used')];
    const names = Object.keys(isRecord(hard) ? hard : {});
    const status = {
      hard,
      used: Object.fromEntries(names.map((name) => [name, (keepsUsed && at(used, name)) || '0'])),
    };
    await this.live.send('PUT', { ...quota, status }, '/status');
    this.isCacheBehind = true;
  }

  async afterApplying(stored: Manifest): Promise<void> {
    const { kind, metadata, spec } = stored;
    this.isCacheBehind ||= CACHED_KINDS.includes(kind);
    if (isKind(stored, CRD_API, 'CustomResourceDefinition')) this.crds.push(stored);
    if (stored.apiVersion.startsWith(ADMISSION_API) && kind.startsWith('ValidatingAdmissionPolicy'))
      this.policy = stored;
    if (stored.apiVersion !== 'v1') return;
    if (kind === 'Namespace') await this.live.send('POST', objectOf('v1', 'ServiceAccount', 'default', metadata.name));
    // Only a bound PVC can grow.
    if (kind === 'PersistentVolumeClaim')
      await this.setStatus(stored, { phase: 'Bound', capacity: at(spec, 'resources', 'requests') });
    if (kind === 'ResourceQuota') {
      this.limited.add(metadata.namespace);
      await this.resetQuota(stored, true);
    }
  }

  async remove(manifest: Manifest): Promise<void> {
    const { namespace } = manifest.metadata;
    if (!(await this.live.get(refOf(manifest), manifest.apiVersion))) return;
    await this.live.send('PATCH', manifest, '', { metadata: { finalizers: null } });
    await this.live.send('DELETE', manifest, '?propagationPolicy=Background&gracePeriodSeconds=0');
    this.policy = manifest.kind.startsWith('ValidatingAdmissionPolicy') ? manifest : this.policy;
    this.isCacheBehind ||= CACHED_KINDS.includes(manifest.kind);
    const quotas = this.limited.has(namespace) ? await this.live.list({ group: '', kind: 'ResourceQuota' }) : [];
    for (const quota of quotas.filter(({ metadata }) => metadata.namespace === namespace))
      await this.resetQuota(quota, false);
  }

  /** The server compiles its policies all together. Once it follows a new one of our own, it follows the others too. */
  private async arePoliciesInForce({ apiVersion }: Manifest): Promise<boolean> {
    const name = `keelson-probe-${++this.probes}`;
    const rule = {
      apiGroups: [''],
      apiVersions: ['v1'],
      operations: ['CREATE'],
      resources: ['podtemplates'],
      resourceNames: [name],
    };
    const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'false' }] };
    await this.live.send('POST', objectOf(apiVersion, 'ValidatingAdmissionPolicy', name, undefined, { spec }));
    const binding = { spec: { policyName: name, validationActions: ['Deny'] } };
    await this.live.send('POST', objectOf(apiVersion, 'ValidatingAdmissionPolicyBinding', name, undefined, binding));
    const probe = objectOf('v1', 'PodTemplate', name, 'default', {
      template: { spec: { containers: [{ name: 'a', image: 'a' }] } },
    });
    return until(
      async () =>
        textAt((await this.live.send('POST', probe, '?dryRun=All')).body, 'message')?.includes(
          'ValidatingAdmissionPolicy',
        ) === true,
    );
  }

  /** Waits until the server goes by all that was applied. False if its admission policies did not come into force. */
  async settle(): Promise<boolean> {
    const { crds, policy, isCacheBehind } = this;
    [this.crds, this.policy, this.isCacheBehind] = [[], undefined, false];
    for (const { spec } of crds) {
      const [group = '', kind = ''] = [textAt(spec, 'group'), textAt(spec, 'names', 'kind')];
      for (const version of listAt(spec, 'versions').filter((one) => at(one, 'served')))
        await until(() => this.live.serves({ apiVersion: `${group}/${textAt(version, 'name') ?? ''}`, kind }));
    }
    if (isCacheBehind || crds.length > 0) await sleep(CACHE_MILLISECONDS);
    return !policy || this.arePoliciesInForce(policy);
  }
}
