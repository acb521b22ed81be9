import { at } from '../../../model/kubernetes/manifest';
import type { AddressPool, Issuer, SecretHandle } from '../../core/handles';
import { rule, shape } from '../../core/props';
import {
  addressPool,
  dnsLabel,
  dnsName,
  flag,
  ipAddress,
  labels,
  listOf,
  matching,
  oneOf,
  optional,
  port,
  wholeNumber,
} from '../../core/rules';
import { secretHandle } from '../../core/secret-handle';
import { UNIT_OPTION_RULES, type UnitOptions } from '../../core/unit';

/** Where a gateway's certificate comes from. */
export interface GatewayTls {
  /**
   * Issues a certificate for the domain and for every exposed host name.
   * @default none: you provide the Secret
   */
  readonly issuer?: Issuer;
  /**
   * The TLS Secret, in the gateway's namespace.
   * @default `<gatewayName>-tls`
   */
  readonly secretName?: string;
  /**
   * The Secret itself, in place of `secretName`.
   * @default none
   */
  readonly secret?: SecretHandle;
  /**
   * Answer plain HTTP with a redirect to HTTPS.
   * @default true
   */
  readonly redirect?: boolean;
  /**
   * More names for the issuer's certificate, such as those of your own routes.
   * @default none
   */
  readonly hostnames?: readonly string[];
}

/** The props of `EnvoyGateway`. */
export interface EnvoyGatewayProps extends UnitOptions {
  /**
   * Where the gateway's address comes from.
   * @default the cluster's load balancer chooses
   */
  readonly pool?: AddressPool;
  /**
   * A fixed address from `pool`.
   * @default the pool's address if it has only one, else any of them
   */
  readonly address?: string;
  /**
   * `expose('shop', …)` serves `shop.<domain>`.
   * @default none; each `expose` then needs a `hostname`
   */
  readonly domain?: string;
  /**
   * Adds an HTTPS listener, which then serves everything that is exposed.
   * @default plain HTTP only
   */
  readonly tls?: GatewayTls;
  /** @default 'Deployment' */
  readonly workload?: 'Deployment' | 'DaemonSet';
  /**
   * For a Deployment.
   * @default 1
   */
  readonly replicas?: number;
  /**
   * The proxy's pods run only on nodes with these labels.
   * @default any node
   */
  readonly nodeSelector?: Readonly<Record<string, string>>;
  /**
   * The namespace of the Gateway and its TLS Secret.
   * @default `gatewayName`
   */
  readonly namespace?: string;
  /**
   * The name of the Gateway, which also names its class, proxy and routes. When you change the id, set this to the old one.
   * @default the id
   */
  readonly gatewayName?: string;
  /**
   * The name of the proxy's LoadBalancer Service. A new name replaces the Service, which a change of IP family needs.
   * @default Envoy Gateway chooses
   */
  readonly serviceName?: string;
  /**
   * More namespaces whose own routes may attach. Those of exposed backends always may.
   * @default none
   */
  readonly routeNamespaces?: readonly string[];
}

/** The options of `EnvoyGateway.expose`. */
export interface ExposeOptions extends UnitOptions {
  /** @default `<name>.<domain>` */
  readonly hostname?: string;
  /**
   * A path prefix.
   * @default '/'
   */
  readonly path?: string;
  /** @default the Service's only port */
  readonly port?: number;
}

const hostname = matching(
  /^(\*\.)?(?![\d.]+$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
  'It is not a host name.',
  'Set "hostname" to a lower-case DNS name, or "domain" on the gateway.',
);

export const PROPS = shape<EnvoyGatewayProps>({
  ...UNIT_OPTION_RULES,
  pool: optional(addressPool),
  address: optional(ipAddress),
  domain: optional(dnsName),
  tls: optional(
    shape<GatewayTls>({
      issuer: optional(
        rule(
          (issuer) => typeof at(issuer, 'issue') === 'function',
          'It must be an issuer.',
          'Pass an AcmeIssuer, a CaIssuer or a SelfSignedIssuer, not its name.',
        ),
      ),
      secretName: optional(dnsName),
      secret: optional(secretHandle),
      redirect: optional(flag),
      hostnames: optional(listOf(hostname)),
    }),
  ),
  workload: optional(oneOf(['Deployment', 'DaemonSet'])),
  replicas: optional(wholeNumber(0, 1000)),
  nodeSelector: optional(labels),
  namespace: optional(dnsLabel),
  gatewayName: optional(dnsLabel),
  serviceName: optional(
    matching(
      /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/,
      'It is not the name of a Service.',
      'Use at most 63 lower-case letters, digits and hyphens, and start with a letter.',
    ),
  ),
  routeNamespaces: optional(listOf(dnsLabel)),
});

export const EXPOSE_OPTIONS = shape<ExposeOptions & { name: string }>({
  ...UNIT_OPTION_RULES,
  name: dnsLabel,
  hostname,
  path: optional(
    matching(
      /^(?!.*(\/\/|\/\.\.?(\/|$)|%2f))\/([-\w/.~!$&'()*+,;=:@]|%[0-9a-f]{2})*$/i,
      'It is not a path prefix.',
      'Write it like "/api".',
    ),
  ),
  port: optional(port),
});
