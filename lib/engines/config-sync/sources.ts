import { CHARTS_THAT_OMIT_NAMESPACE } from '../../model/charts/chart-pins';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { chartSecretName, gitSecretName } from '../../model/cluster/queries';
import type { ClusterSpec, ReleaseSpec } from '../../model/cluster/spec';
import { knownHostsEntry, privateKeyEntry, type RepoPlan } from '../../model/git/repo';
import { mergeValues, type Manifest, type Values } from '../../model/kubernetes/manifest';
import { lineEntry, textEntry, type BootstrapSecretPlan } from '../../model/secrets/secret';
import { shortHash } from '../../model/text/names';
import { toYaml } from '../../model/text/yaml-text';
import type { SyncId } from './names';
import type { ConfigSyncTiming, ConfigSyncUnitOptions } from './options';

type Secret = Pick<BootstrapSecretPlan, 'name' | 'data'>;

/** What a sync reads. Its Secrets and objects go into the sync's own namespace. */
export interface Source {
  readonly spec: object;
  readonly secrets: readonly Secret[];
  readonly objects?: readonly Manifest[];
}

/** Well below the 128 KiB that Linux allows one environment variable. */
const MAX_INLINE_VALUES = 64 * 1024;

function gitLogin(repo: RepoPlan): { auth: string; data?: Secret['data'] } {
  const { protocol, credentials } = repo;
  if (repo.loginSecret) return { auth: protocol === 'ssh' ? 'ssh' : 'token' };
  if (protocol === 'ssh')
    return { auth: 'ssh', data: { ssh: privateKeyEntry(repo), known_hosts: knownHostsEntry([repo]) } };
  if (credentials?.type !== 'basic') return { auth: 'none' };
  return { auth: 'token', data: { username: textEntry(credentials.username), token: lineEntry(credentials.password) } };
}

export function folderSource(
  { url, repo, path: dir, revision: { type, value } }: RemotePlan,
  cluster: ClusterSpec,
  { period }: ConfigSyncTiming,
): Source {
  if (!repo) {
    const image = `${url.slice('oci://'.length)}${type === 'digest' ? '@' : ':'}${value}`;
    return { spec: { sourceType: 'oci', oci: { image, dir, period, auth: 'none' } }, secrets: [] };
  }
  const name = gitSecretName(repo, cluster);
  const { auth, data } = gitLogin(repo);
  const login = data && { name, data };
  const ca = repo.caCertificate ? { name: `${name}-ca`, data: { cert: textEntry(repo.caCertificate) } } : undefined;
  const git = {
    repo: url,
    [type === 'branch' ? 'branch' : 'revision']: value,
    dir,
    period,
    auth,
    secretRef: auth === 'none' ? undefined : { name },
    caCertSecretRef: ca && { name: ca.name },
  };
  return { spec: { sourceType: 'git', git }, secrets: [login ?? [], ca ?? []].flat() };
}

/**
 * Inline values reach Helm through an applied object, which can lose a `null`, and then through a container's
 * environment, where Kubernetes expands `$(NAME)` and `$$`. A file is safe from both.
 */
function valuesFile(values: Values, { name, namespace }: SyncId): Manifest | undefined {
  const json = JSON.stringify(values);
  if (!/[:,[]null|\$[$(]/.test(json) && Buffer.byteLength(json) <= MAX_INLINE_VALUES) return undefined;
  const text = toYaml(values);
  // Config Sync reads only immutable ConfigMaps, so other values need another name.
  const metadata = { name: `${name}-values-${shortHash(text)}`, namespace };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, data: { 'values.yaml': text } };
}

export function chartSource(release: ReleaseSpec, id: SyncId, options: ConfigSyncUnitOptions): Source {
  const { name, namespace, chart } = release;
  const isMoved = id.kind === 'RootSync' && (options.forceChartNamespace ?? CHARTS_THAT_OMIT_NAMESPACE.has(chart.name));
  const values = isMoved ? mergeValues(CHARTS_THAT_OMIT_NAMESPACE.get(chart.name), release.values) : release.values;
  const file = valuesFile(values, id);
  const login = chart.credentials && {
    name: chartSecretName(chart),
    data: { username: textEntry(chart.credentials.username), password: lineEntry(chart.credentials.password) },
  };
  const ca = chart.caCertificate
    ? { name: `${chartSecretName(chart)}-ca`, data: { cert: textEntry(chart.caCertificate) } }
    : undefined;
  const secret = chart.loginSecret ?? login;
  const helm = {
    repo: chart.repository,
    chart: chart.name,
    version: chart.version,
    releaseName: name,
    ...(id.kind === 'RootSync' && { [isMoved ? 'deployNamespace' : 'namespace']: namespace }),
    includeCRDs: true,
    auth: secret ? 'token' : 'none',
    secretRef: secret && { name: secret.name },
    caCertSecretRef: ca && { name: ca.name },
    values: file || Object.keys(values).length === 0 ? undefined : values,
    valuesFileRefs: file && [{ name: file.metadata.name, dataKey: 'values.yaml' }],
  };
  return { spec: { sourceType: 'helm', helm }, secrets: [login ?? [], ca ?? []].flat(), objects: file && [file] };
}
