import { get as httpsGet } from 'node:https';
import { controlPlaneArguments } from '../../lib/io/kubernetes/control-plane';
import { minorOf } from '../../lib/pipeline/schemas/builtin/releases';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { eventually, freePort, type Lab } from './lab';
import { createCertificate, requestJson } from './tls';

const TOKEN = 'lab-admin';

// Those that make deletion cascade and claims bind. The workload controllers stay off: no pod could run.
const CONTROLLERS = [
  'garbagecollector',
  'namespace',
  'serviceaccount',
  'persistentvolume-binder',
  'pv-protection',
  'pvc-protection',
  'clusterrole-aggregation',
];

export type Kube = Awaited<ReturnType<typeof startKube>>;

export interface KubeOptions {
  /** Turns on validating webhooks and IPv6 Services, and leaves addresses and Gateways to controllers of the test's own. */
  loadBalancing?: boolean;
  /** More of kube-controller-manager's controllers. */
  controllers?: string[];
}

/** A real API server with its own etcd, and kube-controller-manager. `name` is also its kube context. */
export async function startKube(lab: Lab, name: string, { loadBalancing = false, controllers = [] }: KubeOptions = {}) {
  const ports = [await freePort(), await freePort(), await freePort()] as const;
  const [server, tls] = [`https://127.0.0.1:${ports[2]}`, await createCertificate(lab, name)];
  const { etcd, apiServer } = controlPlaneArguments({
    folder: lab.folder(name),
    ports,
    token: TOKEN,
    minor: minorOf(),
    serviceRanges: `10.96.0.0/20${loadBalancing ? ',fd00:96::/112' : ''}`,
    // Webhooks have no backend here, unless the test brings one.
    disabledPlugins: [...(loadBalancing ? [] : ['ValidatingAdmissionWebhook']), 'MutatingAdmissionWebhook'],
  });
  lab.start(`${name}-etcd`, 'etcd', etcd);
  lab.start(`${name}-apiserver`, 'kube-apiserver', [
    ...apiServer,
    `--tls-cert-file=${tls.certFile}`,
    `--tls-private-key-file=${tls.keyFile}`,
  ]);
  const kubeconfig = lab.write(
    `${name}/kubeconfig`,
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(tls.cert).toString('base64') } }],
      users: [{ name, user: { token: TOKEN } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    }),
    0o600,
  );

  const call = (method: string, path: string, body?: unknown) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    return requestJson(
      server + path,
      { method, ca: tls.cert, headers: { authorization: `Bearer ${TOKEN}`, 'content-type': type } },
      body,
    );
  };
  const get = (path: string) => call('GET', path);
  const lists = new Map<string, any[]>();
  /** For loops that poll: it asks again only after a watch has seen a change, so it can be a moment late. */
  async function listLazily(path: string): Promise<any[]> {
    if (lists.has(path)) return lists.get(path)!;
    const list = await get(path);
    if (!list) return [];
    lists.set(path, list.items);
    // The time limit bounds the harm of a missed event.
    const url = `${server}${path}?watch=true&timeoutSeconds=60&resourceVersion=${list.metadata.resourceVersion}`;
    const watch = httpsGet(url, { ca: tls.cert, headers: { authorization: `Bearer ${TOKEN}` } }, (response) =>
      response.once('data', () => watch.destroy()).once('end', () => watch.destroy()),
    );
    watch.on('error', () => {}).on('close', () => lists.delete(path));
    return list.items;
  }
  const kubectl = (args: string[], input?: string) =>
    lab.run('kubectl', ['--kubeconfig', kubeconfig, ...args], { input });
  await eventually(`the API server of ${name}`, () => get('/api/v1/namespaces/default'));
  // The controller manager exits if this takes more than ten seconds.
  await eventually(`the health of ${name}`, () => kubectl(['get', '--raw', '/healthz']));
  lab.start(`${name}-controllers`, 'kube-controller-manager', [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${[...CONTROLLERS, ...controllers].join(',')}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--pvclaimbinder-sync-period=2s',
  ]);

  return {
    name,
    loadBalancing,
    server,
    token: TOKEN,
    caCertificate: tls.cert,
    kubeconfig,
    call,
    get,
    kubectl,
    list: async (path: string): Promise<any[]> => (await get(path))?.items ?? [],
    listLazily,
    apply: (objects: readonly unknown[], ...flags: string[]) =>
      kubectl(
        ['apply', '--server-side', '--force-conflicts', '--validate=strict', '-f', '-', ...flags],
        toYamlDocuments(objects),
      ),
    /** Asks discovery, as clients do. It lists a kind only some time after the CRD says that it is established. */
    async crdsEstablished() {
      const { items } = await get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
      for (const { metadata, spec } of items) {
        for (const { name: version } of spec.versions.filter(({ served }: any) => served)) {
          await eventually(`${metadata.name} ${version}`, async () =>
            (await get(`/apis/${spec.group}/${version}`))?.resources.some((one: any) => one.name === spec.names.plural),
          );
        }
      }
    },
    /** What a destroy must leave as it is: all that holds data or runs, outside the engine's namespace. */
    async identities(engineNamespace: string, ...moreKinds: string[]): Promise<string[]> {
      const kinds = ['namespaces,crds,pv,pvc,storageclasses,deployments,daemonsets', ...moreKinds].join(',');
      const { items } = JSON.parse(await kubectl(['get', kinds, '--all-namespaces', '-o', 'json']));
      return items
        .filter(({ metadata }: any) => metadata.namespace !== engineNamespace)
        .map(
          ({ kind, metadata }: any) =>
            `${kind} ${metadata.name} ${metadata.uid} ${metadata.deletionTimestamp ?? 'live'}`,
        );
    },
    /** The keys of a Secret, decoded. */
    async secret(namespace: string, secret: string): Promise<Record<string, string> | undefined> {
      const found = await get(`/api/v1/namespaces/${namespace}/secrets/${secret}`);
      const entries = Object.entries<string>(found?.data ?? {});
      return found && Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
    },
  };
}
