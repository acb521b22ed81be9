import { delimiter, resolve } from 'node:path';
import { Fn, Token } from 'cdktf';
import { HelmProvider } from '@cdktf/provider-helm/lib/provider';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import type { Construct } from 'constructs';
import type { SecretValue } from '../constructs/core/secret-value';
import type { BootstrapSpec } from '../model/cluster/bootstrap';
import { uniqueBy } from '../model/collections';
import { refuse, type Origin } from '../model/findings/finding';
import { isPlainMap } from '../model/kubernetes/manifest';
import type { Context } from './context';
import { lineOf } from './secret-expressions';
import { interpolate, literal } from './text';

/** A context of a kubeconfig file. */
export interface KubeconfigConnection {
  /** @default the cluster's `kubeContext` */
  readonly context?: string;
  /** @default the files in KUBECONFIG, or else ~/.kube/config */
  readonly kubeconfig?: string;
}

/** An API server and a login. Each value may be a Terraform reference; the secret ones must be one, or a SecretValue. */
export interface DirectConnection {
  readonly host: string;
  /**
   * PEM text.
   * @default the system's CAs
   */
  readonly caCertificate?: string;
  /**
   * A bearer token.
   * @default none
   */
  readonly token?: string | SecretValue;
  /**
   * PEM text.
   * @default none
   */
  readonly clientCertificate?: string;
  /**
   * PEM text.
   * @default none
   */
  readonly clientKey?: string | SecretValue;
  /**
   * A credential plug-in, such as `aws eks get-token`.
   * @default none
   */
  readonly exec?: {
    readonly command: string;
    readonly args?: readonly string[];
    readonly env?: Readonly<Record<string, string>>;
    /** @default 'client.authentication.k8s.io/v1beta1' */
    readonly apiVersion?: string;
  };
}

/** How Terraform reaches a cluster's API server. */
export type Connection = KubeconfigConnection | DirectConnection;

const KUBECONFIG_FIELDS = ['context', 'kubeconfig'];
const DIRECT_FIELDS = ['host', 'caCertificate', 'token', 'clientCertificate', 'clientKey', 'exec'];

function fromKubeconfig(
  { context, kubeconfig }: KubeconfigConnection,
  origin: Origin,
): { configContext: string; configPaths: string[] } {
  if (!context) {
    const message = 'No kube context is set. The current one is never used, because it may be another cluster.';
    refuse('invalid-prop', { origin }, message, 'Set "kubeContext" on the cluster, or pass a "connection".');
  }
  const files =
    kubeconfig === undefined ? (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean) : [kubeconfig];
  const asGiven = (file: string): string => (file.startsWith('~/') ? literal(file) : literal(resolve(file)));
  const paths = files.map((file) => (Token.isUnresolved(file) ? file : asGiven(file)));
  return {
    configContext: Token.isUnresolved(context) ? context : literal(context),
    configPaths: paths.length > 0 ? paths : ['~/.kube/config'],
  };
}

function direct(scope: Construct, connection: DirectConnection, origin: Origin): object {
  const secret = (name: 'token' | 'clientKey'): string | undefined => {
    const value = connection[name];
    if (typeof value === 'object') return interpolate(lineOf(scope, value.reference));
    if (value === undefined || Token.isUnresolved(value) || value.startsWith('${')) return value;
    const message = `"connection.${name}": A literal secret would be written to cdk.tf.json.`;
    return refuse('invalid-prop', { origin }, message, 'Pass a Terraform reference or a SecretValue.');
  };
  const { host, caCertificate, clientCertificate } = connection;
  // The providers put up with a host that is unknown when Terraform plans only if the CA is unknown too.
  const knownWithHost = Token.isUnresolved(host) ? Fn.substr(host, 0, 0) : '';
  return {
    host,
    clusterCaCertificate: caCertificate && knownWithHost + caCertificate,
    clientCertificate,
    token: secret('token'),
    clientKey: secret('clientKey'),
  };
}

export function isKnownInPlan(connection: Connection): boolean {
  const refersToOthers = (value: unknown): boolean =>
    typeof value === 'string'
      ? Token.isUnresolved(value) || value.includes('${')
      : Token.isUnresolved(value) ||
        ((Array.isArray(value) || isPlainMap(value)) && Object.values(value).some(refersToOthers));
  return !Object.values(connection).some(refersToOthers);
}

/** Providers of this cluster's own, so that nothing else in the stack can redirect them. */
export function addProviders(
  scope: Construct,
  spec: BootstrapSpec,
  connection: Connection,
  origin: Origin,
): Pick<Context, 'helm' | 'kubernetes' | 'spareKubernetes'> {
  const isDirect = 'host' in connection;
  const fields = isDirect ? DIRECT_FIELDS : KUBECONFIG_FIELDS;
  const stray = Object.keys(connection).find((field) => !fields.includes(field));
  if (stray !== undefined || (isDirect && !connection.host)) {
    const fix = `Give either ${KUBECONFIG_FIELDS.join(', ')}, or else ${DIRECT_FIELDS.join(', ')}.`;
    refuse('invalid-prop', { origin }, `"connection.${stray ?? 'host'}" does not fit.`, fix);
  }
  const settings = isDirect ? direct(scope, connection, origin) : fromKubeconfig(connection, origin);
  const plugIn = isDirect ? connection.exec : undefined;
  const exec = plugIn && {
    ...plugIn,
    apiVersion: plugIn.apiVersion ?? 'client.authentication.k8s.io/v1beta1',
    args: plugIn.args?.slice(),
  };
  const charts = uniqueBy(
    [...spec.beforeEngine.filter((step) => 'chart' in step), ...spec.engine],
    ({ chart }) => chart.repository,
  );
  const registries = charts.flatMap(({ chart: { repository, credentials } }) => {
    if (!credentials) return [];
    const password = interpolate(lineOf(scope, credentials.password));
    return { url: literal(repository), username: literal(credentials.username), password };
  });
  const alias = `keelson_${spec.cluster}`;
  const kubernetes = (id: string, name: string): KubernetesProvider =>
    new KubernetesProvider(scope, id, { alias: name, ...settings, exec: exec && [exec] });
  return {
    kubernetes: kubernetes('kubernetes', alias),
    spareKubernetes: () => kubernetes('spare-kubernetes', `${alias}_spare`),
    helm: new HelmProvider(scope, 'helm', {
      alias,
      kubernetes: { ...settings, exec },
      registries: registries.length > 0 ? registries : undefined,
    }),
  };
}
