// Checking a tree from disk gives what synth gave, also where synth would have refused to write it.
import { join } from 'node:path';
import {
  ArgoAppOfApps,
  BootstrapSecret,
  FluxBootstrap,
  HelmRelease,
  MetalLbPool,
  Ref,
  Unit,
  type Cluster,
  type Finding,
} from 'keelson';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { ENGINES } from '../../lib/engines';
import { writeTree } from '../../lib/io/tree/tree-writer';
import { PLAN_FILE } from '../../lib/model/formats/plan-record';
import { buildCluster } from '../../lib/pipeline/build-cluster';
import { buildAll } from '../../lib/workflows/synth/build';
import { useLab } from '../lab/lab';
import { check, writeRepository } from '../lab/repository';
import { addEverything } from '../support/everything';
import { bareCluster, chart, CLAIM, object } from '../support/fleet';

const lab = useLab();
const shop = (cluster: Cluster, props = {}) => new Unit(cluster, 'shop', { namespace: 'shop', ...props });
const pod = (unit: Unit, container: object) =>
  object(unit, 'v1', 'Pod', 'p', { spec: { containers: [{ name: 'a', image: 'a', ...container }] } });
const balancer = (unit: Unit, name: string, address: string) =>
  object(unit, 'v1', 'Service', name, {
    spec: { type: 'LoadBalancer', loadBalancerIP: address, ports: [{ port: 80 }] },
  });

const FIXTURES: [string, (cluster: Cluster) => unknown, ...codes: string[]][] = [
  ['every add-on', (cluster) => addEverything(cluster._engine!), 'pool-unannounced'],
  ['a misspelt field', (cluster) => pod(shop(cluster), { imagePullPolicyy: 'Always' }), 'unknown-field'],
  ['a kind that nothing brings', (cluster) => object(shop(cluster), 'example.test/v1', 'Widget', 'w'), 'missing-kind'],
  [
    'a Secret that an unread chart may bring',
    (cluster) => [
      pod(shop(cluster), { envFrom: [{ secretRef: { name: 's' } }] }),
      new HelmRelease(new Unit(cluster, 'db', { namespace: 'shop' }), 'db', { chart: chart() }),
    ],
    'missing-reference',
  ],
  [
    'things outside Git',
    (cluster) => {
      const unit = shop(cluster, { suppress: [{ code: 'plaintext-secret', reason: 'Public.' }] });
      cluster.addExisting(Ref.storageClass('local'));
      new BootstrapSecret(unit, 's', { data: {} });
      object(unit, 'v1', 'Secret', 'ca', { stringData: { a: 'b' } });
      pod(unit, { envFrom: [{ secretRef: { name: 's' } }] });
      for (const name of ['local', 'other'])
        object(unit, 'v1', 'PersistentVolumeClaim', name, { spec: { ...CLAIM, storageClassName: name } });
    },
    'missing-reference',
  ],
  [
    'a plaintext',
    (cluster) => object(shop(cluster), 'v1', 'Secret', 's', { stringData: { a: 'b' } }),
    'plaintext-secret',
  ],
  [
    'two owners',
    (cluster) =>
      ['a', 'b'].map((name) => object(new Unit(cluster, name, { namespace: 'shop' }), 'v1', 'ConfigMap', 'c')),
    'two-owners',
  ],
  [
    'addresses',
    (cluster) => {
      for (const name of ['dmz', 'lan']) new MetalLbPool(cluster, name, { addresses: ['10.9.0.0/28'] });
      const unit = shop(cluster);
      for (const [name, address] of Object.entries({ a: '10.9.0.1', b: '10.9.0.1', c: '10.8.0.1' }))
        balancer(unit, name, address);
    },
    'address-outside-pool',
    'address-taken',
    'pool-overlap',
  ],
];

/** A construct's own advice, such as that a login has no TLS, is about props that the tree does not have. */
const ofRules = (findings: readonly Finding[]) =>
  findings
    .filter(({ code }) => code !== 'plain-http')
    .map(({ severity, code, object: about }) => JSON.stringify([severity, code, about]))
    .sort();

/** The files of a cluster that has errors: they are suppressed for the build, and not in the record. */
function filesDespite(codes: readonly string[], cluster: Cluster) {
  const { spec, engine } = cluster._compile();
  const suppress = codes.map((code) => ({ code, reason: 'A fixture.' }));
  const { files } = buildCluster({ ...spec, suppress }, engine, { drivers: ENGINES }).output!;
  const record = JSON.parse(String(files.get(PLAN_FILE)));
  return files.set(PLAN_FILE, JSON.stringify({ ...record, suppress: undefined }));
}

describe.each([ArgoAppOfApps, FluxBootstrap])('on %p', (Engine) => {
  test.each(FIXTURES)('%s', async (_, declare, ...codes) => {
    const { cluster } = bareCluster();
    new Engine(cluster, 'engine');
    declare(cluster);
    const { findings, unchecked } = buildAll(fleetSource(cluster));
    expect([...new Set(findings.map(({ code }) => code))].filter((code) => code !== 'plain-http').sort()).toEqual(
      codes,
    );
    const root = writeRepository(lab, {});
    writeTree(join(root, 'gitops'), new Map([['oak', filesDespite(codes, cluster)]]), () => false);
    const fromDisk = await check(lab, root, 'gitops/oak');
    expect(ofRules(fromDisk.findings)).toEqual(ofRules(findings));
    const charts = (all: readonly { what: string }[]) =>
      all
        .map(({ what }) => what)
        .filter((what) => what.startsWith('chart'))
        .sort();
    expect(charts(fromDisk.unchecked)).toEqual(charts(unchecked));
  });
});
