import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { UnitSpec } from '../../../model/cluster/spec';
import type { Finding } from '../../../model/findings/finding';
import { publicKey } from '../../core/git-credentials';
import { IN_CLUSTER_SERVICE } from '../../core/git-repo';
import type { AddressPool } from '../../core/handles';
import { privateImages } from '../../core/images';
import { enclosingCluster } from '../../core/lookup';
import { CallSite } from '../../core/origin';
import { checkProps, refuseProps, shape } from '../../core/props';
import { addressPool, dnsName, ipAddress, nonEmptyListOf, optional, size } from '../../core/rules';
import { Unit, UNIT_OPTION_RULES, unitOptions, type UnitOptions } from '../../core/unit';
import { serverSpec, SSH_PORT } from './server';

/** The props of `SoftServe`. */
export interface SoftServeProps extends UnitOptions {
  /** The SSH public keys of the people who run the server and push to it. Remove one on the server too. */
  readonly adminPublicKeys: readonly string[];
  /**
   * The volume that holds the repositories.
   * @default 5Gi of the cluster's default class
   */
  readonly storage?: { readonly size?: string; readonly storageClassName?: string };
  /**
   * Gives the server an address outside the cluster, on port 22.
   * @default none: reach it with `kubectl port-forward`
   */
  readonly pool?: AddressPool;
  /** @default the pool's address if it has only one, else any of them */
  readonly address?: string;
}

const PROPS = shape<SoftServeProps>({
  ...UNIT_OPTION_RULES,
  adminPublicKeys: nonEmptyListOf(publicKey),
  storage: optional(
    shape<NonNullable<SoftServeProps['storage']>>({ size: optional(size), storageClassName: optional(dnsName) }),
  ),
  pool: optional(addressPool),
  address: optional(ipAddress),
});

/**
 * A Git server inside the cluster, for a cluster whose `repo` is `GitRepo.inCluster(…)`. Terraform installs it before
 * the engine, with every unit that it needs, and then hands them over to Git.
 */
export class SoftServe extends Unit {
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props: SoftServeProps) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const { inCluster, pushUrl, credentials } = enclosingCluster(scope, origin)._repoPlan;
    const { pool, address, storage: { storageClassName, size: storage = '5Gi' } = {} } = props;
    if (!inCluster) {
      const cause = 'The cluster follows a repository on another server.';
      refuseProps(origin, cause, 'Set its "repo" to GitRepo.inCluster(…).');
    }
    if (address !== undefined && !pool)
      refuseProps(origin, `"address" is ${address}, but there is no "pool" to take it from.`, 'Set "pool".');
    super(scope, id, { ...unitOptions(props), namespace: inCluster.namespace });

    const name = IN_CLUSTER_SERVICE;
    const add = (apiVersion: string, kind: string, spec: object, annotations?: Record<string, string>): ApiObject =>
      new ApiObject(this, kind, { apiVersion, kind, metadata: { name, annotations }, spec });
    const publicUrl = pushUrl.slice(0, pushUrl.indexOf('/', 'ssh://'.length));
    const ports = [{ name: 'ssh', port: 22, targetPort: SSH_PORT }];
    add('v1', 'PersistentVolumeClaim', {
      storageClassName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage } },
    });
    const engineMayPush = credentials?.type !== 'basic' && credentials?.write === true;
    const server = { name, repository: inCluster.name, engineMayPush, publicUrl, adminKeys: props.adminPublicKeys };
    add('apps/v1', 'Deployment', serverSpec({ ...server, images: privateImages(this) }));
    add(
      'v1',
      'Service',
      { type: pool ? 'LoadBalancer' : 'ClusterIP', selector: { 'app.kubernetes.io/name': name }, ports },
      pool?.serviceAnnotations(address),
    );
  }

  /** @internal */
  override _describe(): { plan: UnitSpec; findings: Finding[] } {
    const { plan, findings } = super._describe();
    const repo = this.cluster._repoPlan;
    const data = {
      host: { from: 'hostKey' },
      'host.pub': { from: 'hostPublicKey' },
      'engine.pub': { from: 'publicKey', repo },
    } as const;
    const secret = { name: IN_CLUSTER_SERVICE, namespace: this.namespace, data, origin: this._origin };
    return { plan: { ...plan, beforeEngine: true, secrets: [secret] }, findings };
  }
}
