import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import {
  ArgoAppOfApps,
  Cluster,
  ConfigSync,
  Fleet,
  FluxBootstrap,
  HelmRelease,
  KeelsonError,
  Manifests,
  Unit,
  type ClusterProps,
  type Finding,
  type FleetProps,
  type UnitProps,
} from 'keelson';
import { readTree, scratch } from './files';
import { chart, CLAIM, parseDocuments, REPO } from './fleet';

export const ENGINES = [ArgoAppOfApps, FluxBootstrap, ConfigSync];

export const pods = (app: string, spec = {}) => ({
  selector: { matchLabels: { app } },
  template: {
    metadata: { labels: { app } },
    spec: { containers: [{ name: 'main', image: 'registry.example/app' }], ...spec },
  },
});

export const resource = (apiVersion: string, kind: string, name: string, spec?: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
export const pvc = (name: string, spec = {}, metadata = {}) =>
  resource('v1', 'PersistentVolumeClaim', name, { ...CLAIM, ...spec }, metadata);
export const configMap = (name: string) => resource('v1', 'ConfigMap', name);
export const deployment = (name: string, spec = {}) => resource('apps/v1', 'Deployment', name, pods(name, spec));
export const statefulSet = (name: string, spec = {}) =>
  resource('apps/v1', 'StatefulSet', name, {
    ...pods(name),
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM }],
    ...spec,
  });

/** A unit in the namespace of its own name, with these objects. */
export function app(cluster: Cluster, name: string, objects: object[] = [], props: UnitProps = {}) {
  const unit = new Unit(cluster, name, { namespace: name, ...props });
  if (objects.length > 0)
    new Manifests(unit, 'all', { yaml: objects.map((one) => JSON.stringify(one)).join('\n---\n') });
  return unit;
}

export const release = (unit: Unit, name = 'cache') => new HelmRelease(unit, name, { chart: chart(), provides: [] });

export type Declare = (cluster: Cluster, engine: any) => unknown;
interface Settings {
  engine?: object;
  Engine?: new (cluster: Cluster, id: string, props?: any) => unknown;
  cluster?: Partial<ClusterProps>;
  fleet?: FleetProps;
}

/** A folder into which one version of the cluster "oak" after another is synthesized. */
export class Workbench {
  readonly dir = scratch();
  readonly outdir = join(this.dir, 'gitops');
  /** Of the last synth. */
  findings: readonly Finding[] = [];

  constructor(private readonly settings: Settings = {}) {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
  }

  protected fleet(declare: Declare, { Engine = this.settings.Engine ?? FluxBootstrap, ...own }: Settings = {}) {
    const fleet = new Fleet({ outdir: this.outdir, ...this.settings.fleet, ...own.fleet });
    const cluster = new Cluster(fleet, 'oak', { repo: REPO, ...this.settings.cluster, ...own.cluster });
    declare(cluster, new Engine(cluster, 'engine', this.settings.engine));
    return fleet;
  }

  /** Gives the codes of the findings, those of errors with a "!" before them. A refused synth must change nothing. */
  synth(declare: Declare, settings?: Settings) {
    const fleet = this.fleet(declare, settings);
    const before = readTree(this.dir, 'utf8', ['.git']);
    try {
      this.findings = fleet.synth().findings;
    } catch (thrown) {
      if (!(thrown instanceof KeelsonError)) throw thrown;
      this.findings = thrown.findings;
      expect(readTree(this.dir, 'utf8', ['.git'])).toEqual(before);
    }
    return this.findings.map(({ severity, code }) => (severity === 'error' ? '!' : '') + code);
  }

  /** The same for a version that must pass, and is then committed. */
  commit(declare: Declare, settings?: Settings) {
    const codes = this.synth(declare, settings);
    expect(this.findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', 'Update');
    return codes;
  }

  get said() {
    return this.findings.map(({ message, fix }) => `${message} ${fix}`).join('\n');
  }

  git(...args: string[]) {
    const env = { PATH: process.env.PATH, HOME: this.dir, GIT_CONFIG_NOSYSTEM: '1' };
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];
    return execFileSync('git', [...identity, ...args], { cwd: this.dir, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  written(kind: string, name: string) {
    return Object.entries(readTree(this.outdir))
      .flatMap(([path, text]) => (path.endsWith('.yaml') ? parseDocuments(text) : []))
      .find((one) => one?.kind === kind && one.metadata?.name === name);
  }

  /** Whether the object has its engine's do-not-delete annotation. */
  isKept(kind: string, name: string) {
    return /Prune=false,Delete=false|prune":"disabled|deletion":"detach/.test(
      JSON.stringify(this.written(kind, name).metadata),
    );
  }
}
