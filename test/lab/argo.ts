import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { REAL_CHARTS, upstreamChart } from './charts';
import type { Kube } from './kube';
import type { Kubelet } from './kubelet';
import { eventually, freePort, type Daemon, type Lab } from './lab';

const NAMESPACE = 'argocd';
const APPLICATIONS = `/apis/argoproj.io/v1alpha1/namespaces/${NAMESPACE}/applications`;

/** As long as a pod takes to stop. Meanwhile the controller can still put back what was deleted. */
const GRACE_MS = 4000;
const POLL_MS = 15_000;
const LOOK_MS = 2000;
const REFRESH = 'argocd.argoproj.io/refresh';

const isRefreshing = ({ metadata }: any) => Boolean(metadata.annotations?.[REFRESH]);
const readsGit = ({ spec }: any) => (spec.sources ?? [spec.source]).some(({ chart }: any) => !chart);

/**
 * Argo CD's chart without the schema of ApplicationSets, which Keelson never writes. That schema is most of the chart,
 * and every diff parses it. The homelab suite installs the chart whole.
 */
export function lightArgoChart(lab: Lab) {
  const folder = upstreamChart(lab, CHART_PINS.argoCd);
  if (REAL_CHARTS) return folder;
  const file = join(folder, 'specs/applicationsets.argoproj.io');
  const spec = JSON.parse(readFileSync(file, 'utf8'));
  for (const { schema } of spec.versions)
    schema.openAPIV3Schema.properties.spec = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  lab.write(file, JSON.stringify(spec));
  return folder;
}

/** Runs the real Argo CD for as long as its StatefulSet exists, with the ConfigMaps that its pods would mount. */
export class Argo {
  private daemons: Daemon[] = [];
  private serverUrl = '';
  /** Applications that are to be refreshed once more when their present refresh is over. */
  private readonly owed = new Set<string>();
  private lastLook = 0;
  controllerLog = () => '';

  constructor(
    private readonly lab: Lab,
    private readonly kube: Kube,
    kubelet: Kubelet,
    private readonly env: Record<string, string> = {},
  ) {
    kubelet.each(() => this.followCluster());
  }

  get isRunning() {
    return this.daemons.length > 0;
  }

  private find = async (path: string, name: string) =>
    (await this.kube.listLazily(path)).find(({ metadata }) => metadata.name === name);
  private configMap = async (name: string) =>
    (await this.find(`/api/v1/namespaces/${NAMESPACE}/configmaps`, name))?.data ?? {};
  private folder = (name: string) => this.lab.folder(this.kube.name, name);

  private async followCluster() {
    const wanted = await this.find(
      `/apis/apps/v1/namespaces/${NAMESPACE}/statefulsets`,
      'argocd-application-controller',
    );
    if (wanted) {
      for (const [folder, name] of [
        ['ssh', 'argocd-ssh-known-hosts-cm'],
        ['tls', 'argocd-tls-certs-cm'],
      ]) {
        for (const [key, text] of Object.entries<string>(await this.configMap(name))) {
          this.lab.writeIfChanged(join(this.folder(folder), key), text);
        }
      }
      await (this.isRunning ? this.pollUnsettled() : this.start());
    } else if (this.isRunning) {
      await sleep(GRACE_MS);
      await Promise.all(this.daemons.splice(0).map((daemon) => daemon.stop()));
    }
  }

  /** Without `syncs`, it only builds what its API is asked for. */
  async start(syncs = true) {
    const { lab, kube } = this;
    const [redisPort, repoPort, serverPort] = [await freePort(), await freePort(), await freePort()];
    const env = {
      KUBECONFIG: kube.kubeconfig,
      TMPDIR: this.folder('tmp'),
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_SSH_DATA_PATH: this.folder('ssh'),
      ARGOCD_TLS_DATA_PATH: this.folder('tls'),
      ARGOCD_PLUGINSOCKFILEPATH: this.folder('plugins'),
      ARGOCD_ASK_PASS_SOCK: join(this.folder('tmp'), 'askpass.sock'),
      ARGOCD_SYNC_WAVE_DELAY: '1',
      // After a missed event its cache would stay stale for ten minutes, which is longer than a test waits.
      ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION: '100s',
      REDIS_COMPRESSION: 'none',
      ...this.env,
    };
    const run = async (name: string, args: string[], more = {}) => {
      const common = ['--redis', `127.0.0.1:${redisPort}`, '--metrics-port', `${await freePort()}`];
      return lab.start(`${kube.name}-${name}`, 'argocd', [...common, ...args], {
        env: { ...env, ...more, ARGOCD_BINARY_NAME: name },
      });
    };
    const listen = (port: number) => ['--address', '127.0.0.1', '--metrics-address', '127.0.0.1', '--port', `${port}`];
    const client = ['--namespace', NAMESPACE, '--repo-server', `127.0.0.1:${repoPort}`];
    const insecure = (await this.configMap('argocd-cmd-params-cm'))['server.insecure'];

    this.daemons.push(
      lab.start(`${kube.name}-redis`, 'redis-server', ['--bind', '127.0.0.1', '--port', `${redisPort}`, '--save', '']),
    );
    this.daemons.push(await run('argocd-repo-server', listen(repoPort)));
    this.daemons.push(
      await run('argocd-server', [...listen(serverPort), ...client], { ARGOCD_SERVER_INSECURE: insecure }),
    );
    this.serverUrl = `http://127.0.0.1:${serverPort}`;
    // It listens only once it has made the signing key and the default project, which the controller needs.
    await eventually('the API server of Argo CD', () => this.request('/healthz', { method: 'HEAD' }));
    if (!syncs) return;
    const controller = await run('argocd-application-controller', client);
    this.daemons.push(controller);
    this.controllerLog = controller.log;
  }

  /** Plain HTTP, as a gateway would speak it. */
  request(path: string, init: RequestInit = {}) {
    return fetch(this.serverUrl + path, { redirect: 'manual', ...init });
  }

  /** A session token, or undefined if the password is refused. */
  async login(password: string): Promise<string | undefined> {
    const body = JSON.stringify({ username: 'admin', password });
    const response = await this.request('/api/v1/session', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    return ((await response.json()) as any).token;
  }

  applications() {
    return this.kube.list(APPLICATIONS);
  }

  application(name: string) {
    return this.kube.get(`${APPLICATIONS}/${name}`);
  }

  /** Argo CD looks at each Application every three minutes. Here an unsettled one gets that look sooner. */
  private async pollUnsettled() {
    // Applications are large, and listing them in every round keeps the API server busy.
    if (this.owed.size === 0 && Date.now() - this.lastLook < LOOK_MS) return;
    this.lastLook = Date.now();
    const isDue = ({ operation, status }: any) =>
      !operation &&
      status &&
      (status.health.status !== 'Healthy' || status.sync.status !== 'Synced') &&
      Date.now() - Date.parse(status.reconciledAt) > POLL_MS;
    const owed = new Set(this.owed);
    for (const application of await (owed.size > 0 ? this.applications() : this.kube.listLazily(APPLICATIONS))) {
      const { name } = application.metadata;
      if (isRefreshing(application) || !(owed.has(name) || isDue(application))) continue;
      await this.askForRefresh(name);
      this.owed.delete(name);
    }
  }

  private askForRefresh(name: string) {
    return this.kube.call('PATCH', `${APPLICATIONS}/${name}`, { metadata: { annotations: { [REFRESH]: 'normal' } } });
  }

  /** What a webhook from the Git host does. It leaves alone an Application that has only a chart. */
  async refresh() {
    for (const application of (await this.applications()).filter(readsGit)) {
      // A refresh that is under way may have read the branch before the push, and it ends by removing any request.
      if (isRefreshing(application)) this.owed.add(application.metadata.name);
      else await this.askForRefresh(application.metadata.name);
    }
  }

  /** Waits until exactly `names` exist, all Synced and Healthy, with the root at `commit`. */
  settled(names: string[], commit: string, seconds = 240) {
    const describe = ({ metadata, operation, status = {} }: any, owed: Set<string>) => {
      const isBusy = operation || isRefreshing({ metadata }) || owed.has(metadata.name);
      const state = `${status.sync?.status} ${status.health?.status}${isBusy ? ' busy' : ''}`;
      const details =
        state === 'Synced Healthy'
          ? []
          : [
              status.operationState?.message,
              ...(status.conditions ?? []).map(({ message }: any) => message),
              ...(status.resources ?? [])
                .filter((resource: any) => resource.status === 'OutOfSync')
                .map(({ kind, name }: any) => `${kind}/${name}`),
            ];
      return [metadata.name, state, ...details].join(' ');
    };
    return eventually(
      'every Application',
      async () => {
        const owed = new Set(this.owed);
        const applications = await this.applications();
        expect(applications.map((one) => describe(one, owed)).sort()).toEqual(
          names.map((name) => `${name} Synced Healthy`).sort(),
        );
        expect(applications.find(({ metadata }) => metadata.name === 'root').status.sync.revision).toBe(commit);
        return applications;
      },
      seconds,
    );
  }
}
