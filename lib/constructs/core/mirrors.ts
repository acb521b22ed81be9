import type { Login } from '../../model/cluster/engine-view';
import { parsedBy, shape, type Rule } from './props';
import { certificate, dnsName, matching, optional, text } from './rules';
import { secretValue, type SecretValue } from './secret-value';

/** A login to a Helm repository or an OCI registry. */
export interface ChartCredentials {
  readonly username: string;
  readonly password: SecretValue;
}

/** One repository that serves all Helm charts. */
export interface ChartMirror {
  /** `https://…` or `oci://…`. It must hold every chart under its own name and version. */
  readonly repository: string;
  /** @default none */
  readonly credentials?: ChartCredentials;
  /**
   * The PEM text of the CA that signed the server's certificate.
   * @default a public CA
   */
  readonly caCertificate?: string;
}

/** One registry that serves the images of the built-in constructs. */
export interface ImageRegistry {
  /** Takes the place of each image's own registry: `mirror.example/k8s` gives `mirror.example/k8s/argoproj/argocd`. */
  readonly registry: string;
  /** @default none */
  readonly pullSecret?: {
    readonly name: string;
    /**
     * A Docker `config.json`, from which Terraform creates the Secret in each namespace that needs it.
     * @default you provide the Secret in each of those namespaces
     */
    readonly dockerConfig?: SecretValue;
  };
}

export interface MirrorOptions {
  /**
   * Fetch every Helm chart from here, except those with `mirror: false`.
   * @default each chart's own repository
   */
  readonly chartMirror?: ChartMirror;
  /**
   * Pull the images of the built-in constructs from here.
   * @default each image's own registry
   */
  readonly imageRegistry?: ImageRegistry;
}

export const chartRepository = parsedBy((address) => {
  const url = URL.canParse(address) && !/\s/.test(address) ? new URL(address) : undefined;
  if (!url?.host || !['https:', 'http:', 'oci:'].includes(url.protocol)) {
    return {
      cause: 'It is not a chart repository.',
      fix: 'Write "https://host/path", or "oci://host/path" without the name of the chart.',
    };
  }
  if (url.username || url.password)
    return { cause: 'The address contains a login, which would be committed.', fix: 'Move it to "credentials".' };
  return url;
});

export const chartCredentials = shape<ChartCredentials>({ username: text, password: secretValue });

export function planLogin(credentials: ChartCredentials | undefined): Login | undefined {
  return credentials && { username: credentials.username, password: credentials.password.reference };
}

export const MIRROR_RULES: Record<keyof MirrorOptions, Rule> = {
  chartMirror: optional(
    shape<ChartMirror>({
      repository: chartRepository,
      credentials: optional(chartCredentials),
      caCertificate: optional(certificate),
    }),
  ),
  imageRegistry: optional(
    shape<ImageRegistry>({
      registry: matching(
        /^[a-z0-9][-a-z0-9.]*(:\d+)?(\/[a-z0-9][-a-z0-9._]*)*$/,
        'It is not a registry.',
        'Write "host", "host:port" or "host/path", with no scheme and no trailing slash.',
      ),
      pullSecret: optional(
        shape<NonNullable<ImageRegistry['pullSecret']>>({ name: dnsName, dockerConfig: optional(secretValue) }),
      ),
    }),
  ),
};
