import { setTimeout as sleep } from 'node:timers/promises';
import type { Kube } from './kube';
import type { Lab } from './lab';

const now = () => new Date().toISOString().replace(/\.\d+/, '');

const conditions = (object: any, ...types: string[]) =>
  types.map((type) => ({
    type,
    status: 'True',
    reason: type,
    message: '',
    lastTransitionTime: now(),
    observedGeneration: object.metadata.generation,
  }));

const plainConditions = (object: any, ...types: string[]) =>
  conditions(object, ...types).map((condition) => ({ ...condition, observedGeneration: undefined }));

function replicas(object: any) {
  const count = object.spec.replicas ?? 1;
  return {
    observedGeneration: object.metadata.generation,
    replicas: count,
    readyReplicas: count,
    updatedReplicas: count,
    availableReplicas: count,
  };
}

const GATEWAY_API = '/apis/gateway.networking.k8s.io/v1';

/** For each resource, the status that its controller would write once all is well. */
const READY: [group: string, resource: string, status: (object: any) => object][] = [
  [
    '/apis/apps/v1',
    'deployments',
    (object) => ({
      ...replicas(object),
      conditions: [
        ...plainConditions(object, 'Available'),
        { ...plainConditions(object, 'Progressing')[0], reason: 'NewReplicaSetAvailable' },
      ],
    }),
  ],
  [
    '/apis/apps/v1',
    'statefulsets',
    (object) => ({
      ...replicas(object),
      currentReplicas: replicas(object).replicas,
      currentRevision: 'a',
      updateRevision: 'a',
    }),
  ],
  [
    '/apis/apps/v1',
    'daemonsets',
    (object) => ({
      observedGeneration: object.metadata.generation,
      desiredNumberScheduled: 1,
      currentNumberScheduled: 1,
      updatedNumberScheduled: 1,
      numberReady: 1,
      numberAvailable: 1,
      numberMisscheduled: 0,
    }),
  ],
  [
    '/apis/batch/v1',
    'jobs',
    (object) => ({
      succeeded: 1,
      startTime: now(),
      completionTime: now(),
      conditions: plainConditions(object, 'SuccessCriteriaMet', 'Complete'),
    }),
  ],
  [GATEWAY_API, 'gatewayclasses', (object) => ({ conditions: conditions(object, 'Accepted') })],
  [GATEWAY_API, 'gateways', (object) => ({ conditions: conditions(object, 'Accepted', 'Programmed') })],
  [
    GATEWAY_API,
    'httproutes',
    (object) => ({
      parents: object.spec.parentRefs.map((parentRef: unknown) => ({
        parentRef,
        controllerName: 'lab.example/stand-in',
        conditions: conditions(object, 'Accepted', 'ResolvedRefs'),
      })),
    }),
  ],
];

/** Stands in for kubelets, controllers and provisioners: no pod runs, but every workload reports ready. */
export class Kubelet {
  /** Names of objects that stay unready for now. */
  readonly held = new Set<string>();
  private readonly written = new Set<string>();
  private readonly tasks: (() => Promise<unknown>)[] = [
    () => this.reportReady(),
    () => this.provisionVolumes(),
    () => this.assignAddresses(),
  ];

  constructor(
    lab: Lab,
    private readonly kube: Kube,
  ) {
    let running = true;
    const loop = (async () => {
      // Objects come and go between a read and a write; the next round sees the new state.
      for (; running; await sleep(600)) for (const task of this.tasks) await task().catch(() => {});
    })();
    lab.onStop(() => ((running = false), loop));
  }

  /** Runs `task` in every round, before workloads are reported ready. */
  each(task: () => Promise<unknown>) {
    this.tasks.unshift(task);
  }

  private async reportReady() {
    // What is not served cannot be watched, and would be asked for in every round.
    const served = await this.kube.listLazily('/apis/apiregistration.k8s.io/v1/apiservices');
    const hasGateways = served.some(({ spec }) => `/apis/${spec.group}/${spec.version}` === GATEWAY_API);
    for (const [group, resource, status] of READY) {
      if (group === GATEWAY_API && (this.kube.loadBalancing || !hasGateways)) continue;
      for (const object of await this.kube.listLazily(`${group}/${resource}`)) {
        const { name, namespace, uid, generation } = object.metadata;
        if (this.held.has(name) || this.written.has(`${uid} ${generation}`)) continue;
        if (resource === 'deployments') await this.addReplicaSet(object);
        const path = `${group}${namespace ? `/namespaces/${namespace}` : ''}/${resource}/${name}/status`;
        await this.kube.call('PATCH', path, { status: status(object) });
        this.written.add(`${uid} ${generation}`);
      }
    }
  }

  /** Helm judges a Deployment by its newest ReplicaSet. */
  private async addReplicaSet(deployment: any) {
    const { name, namespace, uid, generation } = deployment.metadata;
    const { selector, template } = deployment.spec;
    const replicaSets = `/apis/apps/v1/namespaces/${namespace}/replicasets`;
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name, uid, controller: true }];
    const created = await this.kube.call('POST', replicaSets, {
      metadata: { generateName: `${name}-${generation}-`, labels: template.metadata.labels, ownerReferences },
      spec: { replicas: deployment.spec.replicas, selector, template },
    });
    const status = { ...replicas(created), updatedReplicas: undefined };
    await this.kube.call('PATCH', `${replicaSets}/${created.metadata.name}/status`, { status });
  }

  private async assignAddresses() {
    if (this.kube.loadBalancing) return;
    for (const { metadata, spec, status } of await this.kube.listLazily('/api/v1/services')) {
      const ip = metadata.annotations?.['metallb.io/loadBalancerIPs'];
      if (spec.type !== 'LoadBalancer' || !ip || status.loadBalancer.ingress) continue;
      const path = `/api/v1/namespaces/${metadata.namespace}/services/${metadata.name}/status`;
      await this.kube.call('PATCH', path, { status: { loadBalancer: { ingress: [{ ip }] } } });
    }
  }

  private async provisionVolumes() {
    for (const { metadata, spec } of await this.kube.listLazily('/api/v1/persistentvolumeclaims')) {
      if (spec.volumeName || !spec.storageClassName || this.written.has(metadata.uid)) continue;
      if (!(await this.kube.get(`/apis/storage.k8s.io/v1/storageclasses/${spec.storageClassName}`))) continue;
      await this.kube.call('POST', '/api/v1/persistentvolumes', {
        metadata: { name: `pvc-${metadata.uid}` },
        spec: {
          storageClassName: spec.storageClassName,
          accessModes: spec.accessModes,
          capacity: spec.resources.requests,
          claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
          hostPath: { path: '/nowhere' },
        },
      });
      this.written.add(metadata.uid);
    }
  }
}
