// Edits to pools, gateways and issuers. test/e2e/guard-addresses.test.ts has a cluster judge the same edits.
import { MetalLb, CaIssuer, EnvoyGateway, MetalLbBgpPeer, MetalLbPool, Ref, type Cluster } from 'keelson';
import { GATEWAY_EDITS } from '../support/gateway-edits';
import { app, ENGINES, resource, Workbench } from '../support/guard';

describe.each(ENGINES)('%p', (Engine) => {
  test.each(GATEWAY_EDITS)('$name is refused, and its advice passes', ({ before, refused, code, advice, steps }) => {
    const bench = new Workbench({ Engine });
    bench.commit(before);
    expect(new Set(bench.synth(refused).filter((one) => one.startsWith('!')))).toEqual(new Set([`!${code}`]));
    expect(bench.said).toContain(advice);
    for (const next of steps) bench.commit(next);
    expect(bench.synth(steps.at(-1)!)).toEqual([]);
  });

  test('removing an expose deletes its route', () => {
    const bench = new Workbench({ Engine });
    const declare = (isExposed: boolean) => (cluster: Cluster) => {
      const edge = new EnvoyGateway(cluster, 'edge', { domain: 'example.test' });
      app(cluster, 'admin', [resource('v1', 'Service', 'admin', { ports: [{ port: 80 }] })]);
      if (isExposed) edge.expose('admin', { name: 'admin', namespace: 'admin', port: 80 });
    };
    bench.commit(declare(true));
    const sync = bench.written(...SYNC_OF_ROUTE[Engine.name]);
    expect(JSON.stringify(sync)).toMatch(
      /resources-finalizer|"deletionPolicy":"(Delete|WaitForTermination)"|Foreground/,
    );
    expect(bench.commit(declare(false))).toEqual([]);
  });
});

const SYNC_OF_ROUTE: Record<string, [string, string]> = {
  ArgoAppOfApps: ['Application', 'edge-admin'],
  FluxBootstrap: ['Kustomization', 'edge-admin'],
  ConfigSync: ['RootSync', 'edge-admin'],
};

test('a renamed peer would be a second session with its router, unless it keeps its name', () => {
  const bench = new Workbench();
  const peer =
    (id: string, more = {}) =>
    (cluster: Cluster) => {
      const router = new MetalLbBgpPeer(cluster, id, {
        peerAddress: '192.0.2.1',
        peerAsn: 64501,
        myAsn: 64500,
        ...more,
      });
      new MetalLbPool(cluster, 'wan', { addresses: ['198.51.100.0/28'], bgp: { peers: [router] } });
    };
  bench.commit(peer('router'));
  expect(bench.synth(peer('uplink'))).toContain('!address-in-use');
  expect(bench.said).toContain("peerName: 'router'");
  expect(bench.synth(peer('uplink', { peerName: 'router', movedFrom: 'router' }))).toEqual([]);
});

test('a renamed CaIssuer would be a CA that nobody trusts, unless it keeps its name', () => {
  const bench = new Workbench();
  bench.commit((cluster) => new CaIssuer(cluster, 'ca'));
  expect(bench.synth((cluster) => new CaIssuer(cluster, 'home', { movedFrom: 'ca' }))).toContain('!new-authority');
  expect(bench.synth((cluster) => new CaIssuer(cluster, 'home', { movedFrom: 'ca', issuerName: 'ca' }))).toEqual([]);
});

test('a pool that an earlier commit left running still has its addresses, until the code says that it is gone', () => {
  const bench = new Workbench();
  const pools = (all: Record<string, string>) => (cluster: Cluster) =>
    Object.entries(all).map(([id, range]) => new MetalLbPool(cluster, id, { addresses: [range] }));
  const successor = pools({ dmz: '192.0.2.64/29', office: '192.0.2.8/29' });
  bench.commit(pools({ dmz: '192.0.2.64/29', lan: '192.0.2.8/29' }));
  expect(bench.commit(pools({ dmz: '192.0.2.64/29' }))).toContain('left-behind');
  expect(bench.synth(successor)).toContain('!address-in-use');
  expect(bench.synth((cluster) => [successor(cluster), cluster.abandon(Ref.unit('lan'))])).toEqual([]);
});

test.each([
  ['a wider pool', { addresses: ['192.0.2.0/28'] }, '192.0.2.14', []],
  ['another address of the pool', { addresses: ['192.0.2.8/29'] }, '192.0.2.13', []],
  ['a smaller pool that keeps the address', { addresses: ['192.0.2.12/30'] }, '192.0.2.14', []],
])('%s passes', (_name, pool, address, codes) => {
  const bench = new Workbench();
  const declare = (props: typeof pool, at: string) => (cluster: Cluster) =>
    new EnvoyGateway(cluster, 'edge', { pool: new MetalLbPool(cluster, 'lan', props), address: at });
  bench.commit(declare({ addresses: ['192.0.2.8/29'] }, '192.0.2.14'));
  expect(bench.synth(declare(pool, address))).toEqual(codes);
});

test('a Service that is IPv6 cannot ask for an IPv4 address', () => {
  const spec = { type: 'LoadBalancer', ipFamilies: ['IPv6'], ports: [{ port: 80 }] };
  const codes = new Workbench().synth((cluster) => {
    const annotations = new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.8/29'] }).serviceAnnotations(
      '192.0.2.9',
    );
    app(cluster, 'shop', [resource('v1', 'Service', 'web', spec, { annotations })]);
  });
  expect(codes).toContain('!address-family');
});

test('a load balancer may not lose its only pool', () => {
  const bench = new Workbench();
  const declare = (hasPool: boolean) => (cluster: Cluster) => {
    new MetalLb(cluster, 'metallb');
    if (hasPool) new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.0/28'] });
    app(cluster, 'shop', [resource('v1', 'Service', 'web', { type: 'LoadBalancer', ports: [{ port: 80 }] })]);
  };
  bench.commit(declare(true));
  bench.commit((cluster) => (declare(true)(cluster), cluster.allowRemoval(Ref.unit('lan'))));
  expect(bench.synth(declare(false))).toContain('!address-change');
});
