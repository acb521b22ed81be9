import { ApiObject } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import { App, TerraformStack, TerraformVariable } from 'cdktf';
import {
  ArgoAppOfApps,
  CaIssuer,
  Cluster,
  EnvoyGateway,
  Fleet,
  FluxBootstrap,
  GitRepo,
  HelmRelease,
  MetalLbPool,
  Ref,
  SecretValue,
  Unit,
  type ClusterProps,
  type HelmChart,
} from 'keelson';
import { RECIPIENT } from '../ciphertext';

const CHART: HelmChart = { repository: 'oci://registry.example/charts', name: 'valkey', version: '1.2.3' };

/** An object whose values are each made on first use. */
function lazily<Values>(makers: { [Name in keyof Values]: () => Values[Name] }): Readonly<Values> {
  const values = {} as Values;
  for (const name of Object.keys(makers) as (keyof Values)[]) {
    const get = () => Object.defineProperty(values, name, { value: makers[name]() })[name];
    Object.defineProperty(values, name, { get, configurable: true, enumerable: true });
  }
  return values;
}

/** The variables that a sample may use without declaring them. */
export interface Context {
  readonly fleet: Fleet;
  readonly repo: GitRepo;
  /** Has an age key and Cilium, and no engine until it is synthesized. */
  readonly cluster: Cluster;
  readonly engine: FluxBootstrap;
  readonly flux: FluxBootstrap;
  readonly argo: ArgoAppOfApps;
  readonly shop: Unit;
  readonly database: Unit;
  /** In `shop`. */
  readonly deployment: kplus.Deployment;
  readonly chart: HelmChart;
  readonly pool: MetalLbPool;
  /** The same as `pool`. */
  readonly lan: MetalLbPool;
  readonly gateway: EnvoyGateway;
  readonly issuer: CaIssuer;
  readonly addIngress: (cluster: Cluster) => void;
  /** The public age key to which the project's files are encrypted. */
  readonly recipient: string;
  readonly sshPublicKey: string;
  /** CDKTF's. */
  readonly app: App;
  readonly yourStack: TerraformStack;
  readonly host: string;
  readonly token: string;
  readonly caCertificate: string;
}

export function addCluster(fleet: Fleet, name: string, props: Partial<ClusterProps> = {}): Cluster {
  return new Cluster(fleet, name, {
    repo: GitRepo.github('example/fleet'),
    kubeContext: name,
    ageKey: { recipient: RECIPIENT, privateKey: SecretValue.fromFile(`keys/${name}.agekey`) },
    existing: [Ref.apiGroup('cilium.io')],
    ...props,
  });
}

/** Units and add-ons go into the first cluster that the sample has used or declared, which `firstCluster` tells. */
export function createContext(firstCluster: () => Cluster | undefined): Context {
  const home = () => firstCluster() ?? context.cluster;
  const variable = (name: string) => new TerraformVariable(context.yourStack, name, { type: 'string' }).stringValue;
  const context: Context = lazily<Context>({
    fleet: () => new Fleet(),
    repo: () => GitRepo.github('example/fleet'),
    cluster: () => addCluster(context.fleet, 'main', { repo: context.repo }),
    engine: () => context.flux,
    flux: () => new FluxBootstrap(home(), 'flux'),
    argo: () => new ArgoAppOfApps(home(), 'argocd', { adminPasswordHash: SecretValue.fromVariable('argocd_hash') }),
    shop: () => withSettings(new Unit(home(), 'shop', { namespace: 'shop' })),
    database: () => withSettings(new Unit(home(), 'database', { namespace: 'database' })),
    deployment: () => {
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- It is slow to load, and few samples need it.
      const { Deployment } = require('cdk8s-plus-28') as typeof kplus;
      return new Deployment(context.shop, 'web', { containers: [{ image: 'nginx:1.27', portNumber: 8080 }] });
    },
    chart: () => CHART,
    pool: () => new MetalLbPool(home(), 'lan', { addresses: ['192.168.1.30-192.168.1.49'] }),
    lan: () => context.pool,
    gateway: () => new EnvoyGateway(home(), 'edge', { pool: context.pool, domain: 'lab.example' }),
    issuer: () => new CaIssuer(home(), 'ca'),
    addIngress: () => (cluster) => {
      new HelmRelease(new Unit(cluster, 'ingress', { namespace: 'ingress' }), 'ingress', { chart: CHART });
    },
    recipient: () => RECIPIENT,
    sshPublicKey: () => 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f',
    app: () => new App(),
    yourStack: () => new TerraformStack(context.app, 'yours'),
    host: () => variable('host'),
    token: () => variable('token'),
    caCertificate: () => variable('ca_certificate'),
  });
  return context;
}

/** Gives a unit something to install. */
function withSettings(unit: Unit): Unit {
  new ApiObject(unit, 'ambient-settings', { apiVersion: 'v1', kind: 'ConfigMap', data: { mode: 'sample' } });
  return unit;
}
