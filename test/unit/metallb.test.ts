import fc from 'fast-check';
import {
  ArgoAppOfApps,
  Cluster,
  EnvoyGateway,
  HelmRelease,
  MetalLb,
  MetalLbBgpPeer,
  MetalLbPool,
  Ref,
  Unit,
  type MetalLbPoolProps,
} from 'keelson';
import { countAddresses } from '../../lib/model/kubernetes/addresses';
import { chart, errorsOf, expectRefusal, object, REPO, sketchCluster, synth } from '../support/fleet';
import { SEED } from '../support/strings';

function withPools(...pools: (string[] | MetalLbPoolProps)[]) {
  const context = sketchCluster();
  const created = pools.map(
    (pool, index) => new MetalLbPool(context.cluster, 'abc'[index], Array.isArray(pool) ? { addresses: pool } : pool),
  );
  const unit = new Unit(context.cluster, 'app', { namespace: 'app' });
  const service = (name: string, annotations = {}) =>
    object(unit, 'v1', 'Service', name, { metadata: { annotations }, spec: { type: 'LoadBalancer' } });
  return { ...context, pools: created, service };
}

test('a pool is announced, waits for the one controller, and has addresses that MetalLB accepts', () => {
  const result = synth(withPools(['10.0.0.1', '10.0.1.0/24', '10.0.2.1 - 10.0.2.9', 'fd00::1'], ['fd00:1::/64']).fleet);
  expect(result.find('IPAddressPool', 'a').spec.addresses).toEqual([
    '10.0.0.1/32',
    '10.0.1.0/24',
    '10.0.2.1-10.0.2.9',
    'fd00::1/128',
  ]);
  expect(result.find('L2Advertisement', 'a')).toMatchObject({
    metadata: { namespace: 'metallb-system' },
    spec: { ipAddressPools: ['a'] },
  });
  expect([result.dependenciesOf('a'), result.dependenciesOf('b')]).toEqual([
    ['metallb', 'namespaces'],
    ['metallb', 'namespaces'],
  ]);
  expect(result.valuesOf('metallb').frrk8s.enabled).toBe(false);
  for (const mode of ['enforce', 'audit', 'warn']) {
    expect(result.find('Namespace', 'metallb-system').metadata.labels[`pod-security.kubernetes.io/${mode}`]).toBe(
      'privileged',
    );
  }
});

test('the controller can be declared before or after its pools, once', () => {
  const declare = (cluster: Cluster) =>
    new MetalLb(cluster, 'lb', {
      namespace: 'lb',
      chart: { version: '0.16.0' },
      values: { speaker: { logLevel: 'debug' } },
    });
  const [before, after] = [sketchCluster(), sketchCluster()];
  declare(before.cluster);
  for (const { cluster } of [before, after]) new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] });
  declare(after.cluster);
  const result = synth(after.fleet);
  expect(result.files).toEqual(synth(before.fleet).files);
  expect(result.find('IPAddressPool', 'lan').metadata.namespace).toBe('lb');
  expect(result.valuesOf('lb').speaker).toEqual({ ignoreExcludeLB: false, logLevel: 'debug' });
  expect(result.unchecked).toEqual([{ what: 'chart metallb 0.16.0', why: 'ordered by what version 0.16.1 provides' }]);
  expectRefusal(() => new MetalLb(after.cluster, 'again'), 'two-owners', 'oak/lb');
});

test.each([
  '10.0.0',
  '010.0.0.1',
  '10.0.0.1/33',
  '10.0.0.9-10.0.0.1',
  '10.0.0.1-fd00::1',
  '10.0.0.1-20',
  'fe80::1%eth0',
  '',
])('the address %j is refused', (address) => {
  expectRefusal(() => withPools([address]), 'invalid-prop', `"addresses.0" is "${address}"`);
});

test.each([
  ['10.9.0.4-10.9.0.9', 'End "dmz" at 10.9.0.7, or shrink "lan".'],
  ['10.9.0.12-10.9.0.20', 'Start "dmz" at 10.9.0.16, or shrink "lan".'],
  ['10.9.0.0/24', 'Take these addresses out of "lan" or "dmz".'],
  ['10.9.0.9', 'Take these addresses out of "lan" or "dmz".'],
])('an overlap is reported at the pool declared later, which holds %s', (addresses, fix) => {
  const { fleet, cluster } = withPools();
  new MetalLbPool(cluster, 'lan', { addresses: ['10.9.0.8/29'] });
  new MetalLbPool(cluster, 'dmz', { addresses: [addresses] });
  expect(errorsOf(fleet)).toMatchObject([{ code: 'pool-overlap', path: expect.stringContaining('/dmz/'), fix }]);
});

test('an overlap names the shared addresses and a way out', () => {
  expectRefusal(
    withPools(['10.9.0.0/28'], ['10.9.0.8-10.9.0.20']).fleet,
    'pool-overlap',
    'Pools "a" and "b" both hold 10.9.0.8-10.9.0.15',
    'Start "b" at 10.9.0.16',
  );
  expectRefusal(withPools(['fd00::/126', 'FD00:0::3']).fleet, 'pool-overlap', 'lists fd00::3 twice');
});

test('pools are refused exactly when two of them share an address', () => {
  const range = fc.tuple(fc.nat(60), fc.nat(12)).map(([first, length]) => [first, first + length]);
  fc.assert(
    fc.property(fc.array(range, { minLength: 2, maxLength: 3 }), (ranges) => {
      const all = ranges.flatMap(([first, last]) =>
        Array.from({ length: last - first + 1 }, (_, index) => first + index),
      );
      const { fleet } = withPools(...ranges.map(([first, last]) => [`10.0.0.${first}-10.0.0.${last}`]));
      if (new Set(all).size === all.length) expect(synth(fleet).findings).toEqual([]);
      else expect(errorsOf(fleet)[0].code).toBe('pool-overlap');
    }),
    { seed: SEED, numRuns: 100 },
  );
});

test('counting without .0 and .255 agrees with counting one by one', () => {
  fc.assert(
    fc.property(fc.nat(1000), fc.nat(1000), (first, length) => {
      const usable = Array.from({ length: length + 1 }, (_, index) => (first + index) % 256).filter(
        (byte) => byte !== 0 && byte !== 255,
      );
      expect(countAddresses({ family: 4, first: BigInt(first), last: BigInt(first + length) }, true)).toBe(
        BigInt(usable.length),
      );
    }),
    { seed: SEED },
  );
});

test("a pool may not hold a node's address, a reserved one, or another cluster's on the same network", () => {
  for (const network of [{ nodes: ['10.9.0.5'] }, { reserved: ['10.9.0.5-10.9.0.200'] }]) {
    const { fleet, cluster } = sketchCluster({ network });
    new MetalLbPool(cluster, 'lan', { addresses: ['10.9.0.0-10.9.0.5'] });
    expectRefusal(fleet, 'pool-overlap', 'holds 10.9.0.5,');
  }
  const twoClusters = (otherNetwork: string) => {
    const { fleet, cluster } = sketchCluster({ network: { name: 'office' } });
    const elm = new Cluster(fleet, 'elm', { repo: REPO, network: { name: otherNetwork } });
    new ArgoAppOfApps(elm, 'argocd');
    for (const scope of [cluster, elm]) new MetalLbPool(scope, 'lan', { addresses: ['10.9.0.1'] });
    return fleet;
  };
  expect(synth(twoClusters('home')).findings).toEqual([]);
  expectRefusal(twoClusters('office'), 'pool-overlap', 'on the network "office"');
});

describe('what Services ask for', () => {
  test('must fit into the pools, gateways included', () => {
    const { fleet, cluster, pools, service } = withPools(['10.0.0.1-10.0.0.2']);
    new EnvoyGateway(cluster, 'edge', { pool: pools[0] });
    service('one');
    expect(synth(fleet).dependenciesOf('app')).toContain('a');
    service('two');
    expectRefusal(
      fleet,
      'pool-exhausted',
      '3 IPv4 addresses are wanted from "a", where there are 2',
      'Gateway edge/edge',
    );
  });

  test('is counted per address family', () => {
    const mixed = withPools(['10.0.0.1', 'fd00::/120']);
    for (const name of ['one', 'two']) mixed.service(name);
    expectRefusal(mixed.fleet, 'pool-exhausted', '2 IPv4 addresses');
    const six = withPools(['fd00::/120']);
    six.service('fine');
    new EnvoyGateway(six.cluster, 'edge', { pool: six.pools[0] });
    expectRefusal(six.fleet, 'pool-exhausted', 'An IPv6 gateway must name its address');
  });

  test('gets nothing from a pool that does not assign by itself', () => {
    const { fleet, service } = withPools({ addresses: ['10.0.0.0/24'], autoAssign: false });
    service('one');
    expectRefusal(fleet, 'pool-exhausted', 'no pool assigns addresses by itself');
  });

  test('must lie in a pool', () => {
    const { fleet, service } = withPools(['10.9.0.0/28']);
    service('one', { 'metallb.universe.tf/loadBalancerIPs': '10.9.0.30' });
    expectRefusal(fleet, 'address-outside-pool', '10.9.0.30, which is in no pool on "oak"');
  });

  test('is one address each, unless they agree to share', () => {
    const { fleet, pools, service } = withPools(['10.9.0.1']);
    for (const name of ['tcp', 'udp'])
      service(name, { ...pools[0].serviceAnnotations(), 'metallb.io/allow-shared-ip': 'dns' });
    expect(synth(fleet).findings).toEqual([]);
    service('web', pools[0].serviceAnnotations());
    expectRefusal(fleet, 'address-taken', 'already claimed by Service app/tcp');
  });

  test.each([
    ['10.9.0.1', ['address-race']],
    ['10.9.0.9', []],
  ])('warns if %s may go to another Service first', (address, codes) => {
    const { fleet, pools, service } = withPools(['10.9.0.1-10.9.0.9']);
    service('fixed', pools[0].serviceAnnotations(address));
    service('floating');
    expect(synth(fleet).codes).toEqual(codes);
  });
});

test.each([
  [{ loadBalancerIPs: true }, false],
  [{ externalIPs: true }, true],
])('a pool without an advertisement is left to a policy of Cilium with %j', (spec, warns) => {
  const { fleet, cluster } = withPools(['10.0.0.1']);
  const unit = new Unit(cluster, 'raw', { namespace: 'metallb-system' });
  object(unit, 'metallb.io/v1beta1', 'IPAddressPool', 'silent', { spec: { addresses: ['10.0.1.0/24'] } });
  new HelmRelease(unit, 'cilium', { chart: chart('cilium'), provides: [Ref.apiGroup('cilium.io')] });
  object(unit, 'cilium.io/v2alpha1', 'CiliumL2AnnouncementPolicy', 'lan', { spec });
  const { codes, unchecked } = synth(fleet);
  expect(codes.includes('pool-unannounced')).toBe(warns);
  expect(unchecked.some(({ what }) => what === 'whether pool "silent" is announced')).toBe(!warns);
});

test('a raw pool is checked too', () => {
  const { fleet, cluster } = withPools(['10.0.0.1']);
  const unit = new Unit(cluster, 'raw', { namespace: 'metallb-system' });
  object(unit, 'metallb.io/v1beta1', 'IPAddressPool', 'silent', { spec: { addresses: ['10.0.1.0/24'] } });
  expect(synth(fleet).codes).toEqual(['pool-unannounced']);
  object(unit, 'metallb.io/v1beta1', 'IPAddressPool', 'bare', { spec: { addresses: ['10.0.2.1'] } });
  expectRefusal(fleet, 'pool-address', 'Write 10.0.2.1/32');
});

describe('BGP', () => {
  const PEER = { peerAddress: '10.0.0.254', peerAsn: 64501, myAsn: 64500 };
  function withBgp(address: string) {
    const context = sketchCluster();
    const peers = [new MetalLbBgpPeer(context.cluster, 'router', PEER)];
    new MetalLbPool(context.cluster, 'wan', { addresses: [address], bgp: { peers, communities: ['65535:65282'] } });
    return context;
  }

  test('replaces L2, after its peer', () => {
    const result = synth(withBgp('203.0.113.0/28').fleet);
    expect(result.unit('wan').objects.map((manifest) => manifest.kind)).toEqual(['BGPAdvertisement', 'IPAddressPool']);
    expect(result.find('BGPPeer', 'router')).toMatchObject({
      apiVersion: 'metallb.io/v1beta2',
      spec: { myASN: 64500, peerASN: 64501 },
    });
    expect(result.dependenciesOf('wan')).toContain('router');
    expect(result.valuesOf('metallb').frrk8s.enabled).toBe(false);
  });

  test('with IPv6 turns FRR on', () => {
    const { fleet, cluster } = withBgp('2001:db8::/64');
    expect(synth(fleet).valuesOf('metallb').frrk8s.enabled).toBe(true);
    new MetalLb(cluster, 'metallb', { bgpBackend: 'native' });
    expectRefusal(fleet, 'bgp-backend', '"wan"');
  });

  test('connects to a router once', () => {
    const { fleet, cluster } = withBgp('203.0.113.0/28');
    new MetalLbBgpPeer(cluster, 'again', PEER);
    expectRefusal(fleet, 'bgp-peer', '"router" also connects to 10.0.0.254');
  });
});

test('a cluster without workers announces from its control plane', () => {
  const { fleet, cluster } = sketchCluster({ controlPlaneOnly: true });
  new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] });
  expect(synth(fleet).valuesOf('metallb').speaker.ignoreExcludeLB).toBe(true);
  new MetalLb(cluster, 'metallb', { ignoreExcludeLB: false });
  expect(synth(fleet).codes).toEqual(['pool-unannounced']);
});
