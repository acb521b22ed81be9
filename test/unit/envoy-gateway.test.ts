import * as kplus from 'cdk8s-plus-28';
import { EnvoyGateway, EnvoyGatewayController, MetalLbPool, Ref, Unit, type EnvoyGatewayProps } from 'keelson';
import { argoCluster, expectRefusal, object, synth } from '../support/fleet';

const GATEWAY_API = 'gateway.networking.k8s.io';

function withGateway(props: EnvoyGatewayProps = {}) {
  const context = argoCluster({ existing: [Ref.secret('edge', 'tls')] });
  const pool = new MetalLbPool(context.cluster, 'lan', { addresses: ['10.9.0.1-10.9.0.9'] });
  const gateway = new EnvoyGateway(context.cluster, 'edge', { pool, domain: 'lab.example', ...props });
  const shop = new Unit(context.cluster, 'shop', { namespace: 'shop' });
  const route = (spec: object) =>
    object(shop, `${GATEWAY_API}/v1`, 'HTTPRoute', 'raw', {
      spec: { parentRefs: [{ name: 'edge', namespace: 'edge' }], ...spec },
    });
  return { ...context, pool, gateway, shop, route };
}

test("a fixed address is asked of MetalLB through the proxy's Service", () => {
  const result = synth(withGateway({ address: '10.9.0.9', workload: 'DaemonSet' }).fleet);
  expect(result.find('EnvoyProxy', 'edge').spec.provider.kubernetes).toEqual({
    envoyDaemonSet: {},
    envoyService: { annotations: { 'metallb.io/address-pool': 'lan', 'metallb.io/loadBalancerIPs': '10.9.0.9' } },
  });
  expect(result.find('Gateway', 'edge').spec.addresses).toBeUndefined();
  expect(result.dependenciesOf('edge')).toEqual(['envoy-gateway', 'lan', 'namespaces']);
});

test('an address must be in the pool, and free', () => {
  expectRefusal(withGateway({ address: '10.9.0.30' }).fleet, 'address-outside-pool', 'pool "lan" does not hand out');
  const { fleet, cluster, pool } = withGateway({ address: '10.9.0.9' });
  new EnvoyGateway(cluster, 'inner', { pool, address: '10.9.0.9' });
  expectRefusal(fleet, 'address-taken', 'already claimed by Gateway edge/edge');
});

test('exposing Argo CD routes to it after the gateway, turns its own TLS off, and warns about plain HTTP', () => {
  const { fleet, gateway, argo } = withGateway();
  expect(synth(fleet).valuesOf('argocd').configs.params).toBeUndefined();
  gateway.expose('argocd', argo.server);
  const result = synth(fleet);
  expect(result.find('HTTPRoute', 'edge-argocd')).toMatchObject({
    metadata: { namespace: 'argocd' },
    spec: {
      hostnames: ['argocd.lab.example'],
      parentRefs: [{ group: GATEWAY_API, kind: 'Gateway', name: 'edge', namespace: 'edge', sectionName: 'http' }],
      rules: [
        {
          matches: [{ path: { type: 'PathPrefix', value: '/' } }],
          backendRefs: [{ group: '', kind: 'Service', name: 'argocd-server', port: 80, weight: 1 }],
        },
      ],
    },
  });
  expect(result.dependenciesOf('edge-argocd')).toEqual(['argocd', 'edge', 'envoy-gateway', 'namespaces']);
  expect(result.valuesOf('argocd').configs).toMatchObject({
    params: { 'server.insecure': true },
    cm: { url: 'http://argocd.lab.example' },
  });
  expect(result.codes).toEqual(['plain-http']);
});

test('with TLS, routes are served over HTTPS and HTTP redirects', () => {
  const { fleet, gateway, argo } = withGateway({ tls: { secretName: 'tls' } });
  gateway.expose('argocd', argo.server);
  const result = synth(fleet);
  expect(result.find('Gateway', 'edge').spec.listeners).toMatchObject([
    { port: 80 },
    { port: 443, tls: { mode: 'Terminate', certificateRefs: [{ name: 'tls' }] } },
  ]);
  expect(result.find('HTTPRoute', 'edge-argocd').spec.parentRefs[0].sectionName).toBe('https');
  expect(result.find('HTTPRoute', 'edge-redirect').spec.rules[0].filters[0].requestRedirect).toEqual({
    scheme: 'https',
    statusCode: 301,
  });
  expect(result.codes).toEqual([]);
  expectRefusal(withGateway({ tls: { secretName: 'absent' } }).fleet, 'missing-reference', 'Secret edge/absent');
});

test('a cdk8s-plus Service and a named one can be exposed, and the listener admits exactly their namespaces', () => {
  const { fleet, cluster, gateway, shop } = withGateway();
  const web = new kplus.Deployment(shop, 'web', { containers: [{ image: 'web', portNumber: 8080 }] });
  gateway.expose('shop', web.exposeViaService(), { hostname: 'lab.example', path: '/shop' });
  gateway.expose('old', { name: 'old', namespace: 'default', port: 81 });
  expectRefusal(fleet, 'missing-reference', 'Service default/old');
  cluster.addExisting(Ref.service('default', 'old'));
  const result = synth(fleet);
  expect(result.find('HTTPRoute', 'edge-shop').spec.rules[0].backendRefs).toMatchObject([
    { name: 'web-service', port: 8080 },
  ]);
  expect(result.dependenciesOf('edge-shop')).toContain('shop');
  expect(
    result.find('Gateway', 'edge').spec.listeners[0].allowedRoutes.namespaces.selector.matchExpressions[0].values,
  ).toEqual(['default', 'edge', 'shop']);
});

test('expose refuses what it cannot route', () => {
  const { gateway, shop, argo } = withGateway();
  const service = new kplus.Service(shop, 'two', {
    ports: [
      { name: 'a', port: 1 },
      { name: 'b', port: 2 },
    ],
  });
  expectRefusal(() => gateway.expose('a', service), 'invalid-prop', '[1, 2]');
  expectRefusal(() => gateway.expose('a', new kplus.ConfigMap(shop, 'c')), 'invalid-prop', 'not a Service');
  expectRefusal(() => withGateway({ domain: undefined }).gateway.expose('a', argo.server), 'invalid-prop', '"domain"');
  gateway.expose('a', service, { port: 2 });
  expectRefusal(
    () => gateway.expose('b', argo.server, { hostname: 'a.lab.example' }),
    'invalid-prop',
    'already exposed',
  );
});

describe('a raw route', () => {
  test('must come from a namespace that the listener admits', () => {
    const closed = withGateway();
    closed.route({});
    expectRefusal(closed.fleet, 'route-rejected', 'does not admit routes from "shop"', 'routeNamespaces');
    const open = withGateway({ routeNamespaces: ['shop'] });
    open.route({});
    expect(synth(open.fleet).dependenciesOf('shop')).toContain('edge');
  });

  test('must name a listener that exists', () => {
    const { fleet, route } = withGateway({ routeNamespaces: ['shop'] });
    route({ parentRefs: [{ name: 'edge', namespace: 'edge', sectionName: 'https' }] });
    expectRefusal(fleet, 'route-rejected', 'Choose from "http"');
  });

  test.each([
    ['a.b.shop.example', true],
    ['*.example', true],
    ['shop.example', false],
  ])('with the hostname %s fits *.shop.example: %s', (hostname, fits) => {
    const { fleet, shop, route } = withGateway();
    object(shop, `${GATEWAY_API}/v1`, 'Gateway', 'own', {
      spec: {
        gatewayClassName: 'edge',
        listeners: [{ name: 'web', port: 80, protocol: 'HTTP', hostname: '*.shop.example' }],
      },
    });
    route({ parentRefs: [{ name: 'own' }], hostnames: [hostname] });
    if (fits) expect(synth(fleet).findings).toEqual([]);
    else expectRefusal(fleet, 'route-rejected', 'hostnames');
  });

  test('needs a grant for a Service in another namespace', () => {
    const { fleet, argo, route } = withGateway({ routeNamespaces: ['shop'] });
    route({ rules: [{ backendRefs: [{ name: 'argocd-server', namespace: 'argocd', port: 80 }] }] });
    expectRefusal(fleet, 'missing-grant', 'Service argocd/argocd-server');
    const spec = {
      from: [{ group: GATEWAY_API, kind: 'HTTPRoute', namespace: 'shop' }],
      to: [{ group: '', kind: 'Service' }],
    };
    object(new Unit(argo.cluster, 'grants', { namespace: 'argocd' }), `${GATEWAY_API}/v1`, 'ReferenceGrant', 'shop', {
      spec,
    });
    expect(synth(fleet).findings).toEqual([]);
  });
});

test('CRDs that the cluster already has must be left out of the chart, and the gateway still waits for the controller', () => {
  const { fleet, cluster } = withGateway();
  cluster.addExisting(Ref.apiGroup(GATEWAY_API));
  expectRefusal(fleet, 'two-owners', 'outside Git');
  cluster.addExisting(Ref.apiGroup('gateway.envoyproxy.io'));
  new EnvoyGatewayController(cluster, 'envoy', { crds: false });
  expect(synth(fleet).dependenciesOf('edge')).toContain('envoy');
});
