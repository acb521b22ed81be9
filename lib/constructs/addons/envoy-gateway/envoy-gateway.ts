import { Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import {
  GatewaySpecListenersAllowedRoutesNamespacesFrom as From,
  Gateway,
  type GatewaySpecListeners,
  GatewaySpecListenersTlsMode as TlsMode,
} from '../../../../imports/gateway.networking.k8s.io/gateway';
import { toDnsLabel } from '../../../model/text/names';
import type { Backend } from '../../core/handles';
import { CallSite } from '../../core/origin';
import { checkProps, refuseProps } from '../../core/props';
import { nameOfSecret } from '../../core/secret-handle';
import { Unit, type UnitFinding, unitOptions } from '../../core/unit';
import { toBackend } from './backend';
import { RUNNING_CONTROLLER } from './controller';
import { type EnvoyGatewayProps, EXPOSE_OPTIONS, type ExposeOptions, PROPS } from './options';
import { addProxy } from './proxy';
import { addBackendRoute, addHttpsRedirect, type Listener } from './routes';

/** An entry point for HTTP and HTTPS traffic. It brings the Envoy Gateway controller along. */
export class EnvoyGateway extends Unit {
  declare readonly namespace: string;
  private readonly gatewayName: string;
  /** By host name and path. */
  private readonly exposed = new Map<string, { name: string; backend: Backend; hostname: string; url: string }>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: EnvoyGatewayProps = {},
  ) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const { pool, address, tls, workload = 'Deployment', replicas, gatewayName: name = id, serviceName } = props;
    if (address !== undefined && !pool)
      refuseProps(origin, `"address" is ${address}, but there is no "pool" to take it from.`, 'Set "pool".');
    if (replicas !== undefined && workload === 'DaemonSet') {
      const cause = `"replicas" is ${replicas}, but a DaemonSet runs one pod per node.`;
      refuseProps(origin, cause, 'Leave one of "replicas" and "workload" out.');
    }
    if (tls?.hostnames && !tls.issuer)
      refuseProps(origin, '"tls.hostnames" has no effect without an issuer.', 'Set "tls.issuer".');
    super(scope, id, { ...unitOptions(props), namespace: props.namespace ?? name });
    this.gatewayName = name;

    this.addNeeds(RUNNING_CONTROLLER);
    addProxy(this, {
      name,
      workload,
      replicas,
      nodeSelector: props.nodeSelector,
      serviceName,
      serviceAnnotations: pool?.serviceAnnotations(address),
    });
    const listeners = Lazy.any({ produce: () => this.listeners() }) as GatewaySpecListeners[];
    new Gateway(this, 'Gateway', { metadata: { name }, spec: { gatewayClassName: name, listeners } });
    // In the gateway's own unit, because an HTTP challenge needs the gateway just as the gateway needs the certificate.
    tls?.issuer?.issue(this, {
      secretName: this.tlsSecretName,
      dnsNames: () => this.certifiedNames(),
      gateway: this.listener('http'),
    });
    if (tls && tls.redirect !== false) addHttpsRedirect(this, this.listener('http'));
  }

  /**
   * Routes `<name>.<domain>` to a Service: a cdk8s-plus or raw Service construct, an engine's server, or
   * `{ name, namespace, port }`. Returns the route's own unit, which waits for both the gateway and the Service.
   * Removing the call deletes that unit's objects, unless `prune` is false.
   */
  expose(name: string, backend: Backend | Construct, options: ExposeOptions = {}): Unit {
    const origin = new CallSite(this.node.path);
    const { domain, tls } = this.props;
    const { hostname = domain === undefined ? '' : `${name}.${domain}`, path = '/' } = options;
    checkProps(origin, EXPOSE_OPTIONS, { ...options, name, hostname });
    const target = toBackend(backend, options.port, origin);
    const scheme = tls ? 'https' : 'http';
    const url = `${scheme}://${hostname}${path.replace(/\/$/, '')}`;
    const earlier = this.exposed.get(url) ?? [...this.exposed.values()].find((route) => route.name === name);
    if (earlier) {
      const cause = `"${earlier.name}" is already exposed, at ${earlier.url}.`;
      refuseProps(origin, cause, 'Give each route its own name, and its own hostname or path.');
    }

    this.exposed.set(url, { name, backend: target, hostname, url });
    target.onExposed?.(url);
    const unit = new Unit(this, toDnsLabel(`${this.gatewayName}-${name}`, 53), unitOptions(options));
    // A route that outlived its `expose` would keep the Service public.
    if (options.prune !== false) unit._cascades = true;
    addBackendRoute(unit, { name: unit.name, listener: this.listener(scheme), hostnames: [hostname], path }, target);
    return unit;
  }

  /** @internal */
  protected override review(): UnitFinding[] {
    const issuer = this.props.tls?.issuer;
    if (issuer) {
      const names = this.certifiedNames();
      if (names.length > 0 && (issuer.issuesWildcards || !names.some((name) => name.startsWith('*')))) return [];
      const message =
        names.length > 0 ? 'Its issuer cannot issue a wildcard.' : 'There is no host name to issue a certificate for.';
      return [
        {
          severity: 'error',
          code: 'certificate-names',
          message,
          fix: 'Expose a Service by name, list names in "tls.hostnames", or set "domain" and use an issuer of wildcards.',
        },
      ];
    }
    return [...this.exposed.values()]
      .filter(({ backend }) => backend.hasLogin && !this.props.tls)
      .map(({ url }) => ({
        severity: 'warning',
        code: 'plain-http',
        message: `${url} has a login, and passwords would cross the network unencrypted.`,
        fix: 'Set "tls" on the gateway.',
      }));
  }

  private get tlsSecretName(): string {
    return nameOfSecret(this.props.tls?.secret, this.props.tls?.secretName) ?? `${this.gatewayName}-tls`;
  }

  /** A wildcard where the issuer can, so that exposing another name needs no new certificate. */
  private certifiedNames(): string[] {
    const { domain, tls } = this.props;
    const wildcard = domain !== undefined && tls?.issuer?.issuesWildcards ? [`*.${domain}`] : [];
    const hostnames = [...this.exposed.values()].map(({ hostname }) => hostname).concat(tls?.hostnames ?? []);
    return [
      ...new Set([...wildcard, ...hostnames.filter((name) => name.replace(/^[^.]+/, '*') !== wildcard[0])]),
    ].sort();
  }

  private listener(sectionName: Listener['sectionName']): Listener {
    return { name: this.gatewayName, namespace: this.namespace, sectionName };
  }

  private listeners(): GatewaySpecListeners[] {
    const { routeNamespaces = [], tls } = this.props;
    const exposed = [...this.exposed.values()].map(({ backend }) => backend.namespace);
    const values = [...new Set([this.namespace, ...routeNamespaces, ...exposed])].sort();
    const selector = { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }] };
    const allowedRoutes = { namespaces: { from: From.SELECTOR, selector } };
    const http = { name: 'http', protocol: 'HTTP', port: 80, allowedRoutes };
    if (!tls) return [http];
    const certificateRefs = [{ group: '', kind: 'Secret', name: this.tlsSecretName }];
    return [
      http,
      { name: 'https', protocol: 'HTTPS', port: 443, allowedRoutes, tls: { mode: TlsMode.TERMINATE, certificateRefs } },
    ];
  }
}
