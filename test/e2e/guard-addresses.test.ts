// The edits to pools and gateways that the guard refuses do fail on a cluster, and the steps that it advises work.
import type { Cluster } from 'keelson';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, useLab } from '../lab/lab';
import { REAL_ADD_ONS, startLoadBalancing } from '../lab/load-balancing';
import { ScriptedEngine } from '../lab/scripted-engine';
import { argoCluster, synth } from '../support/fleet';
import { GATEWAY_EDITS } from '../support/gateway-edits';

const GATEWAYS = '/apis/gateway.networking.k8s.io/v1/gateways';

// The stand-in for MetalLB's webhook knows only about pools.
const EDITS = GATEWAY_EDITS.filter(({ name }) => REAL_ADD_ONS || name.includes('pool'));

describe.each(EDITS)('$name', ({ before, refused, steps, address }) => {
  const lab = useLab();
  let kube: Kube;
  let engine: ScriptedEngine;
  let envoyGatewayLog: () => string;

  function push(declare: (cluster: Cluster) => unknown) {
    const { fleet, cluster } = argoCluster();
    declare(cluster);
    engine.push(synth(fleet).cluster);
  }

  async function settle(expected: string) {
    await eventually('every unit', async () => (expect(await engine.pending()).toEqual([]), true));
    if (!REAL_ADD_ONS) return;
    const addresses = async () => (await kube.list(GATEWAYS)).map(({ status }) => status.addresses?.[0].value);
    await eventually('the address', async () => (expect(await addresses()).toEqual([expected]), true));
  }

  async function symptoms() {
    const gateways = JSON.stringify(await kube.list(GATEWAYS));
    const events = JSON.stringify(await kube.list('/api/v1/events'));
    return [...(await engine.pending()), gateways, events, envoyGatewayLog()].join('\n');
  }

  beforeEach(async () => {
    kube = await startKube(lab, 'oak', { loadBalancing: true });
    new Kubelet(lab, kube);
    engine = new ScriptedEngine(kube);
    ({ envoyGatewayLog } = await startLoadBalancing(lab, kube));
    push(before);
    await settle('192.0.2.14');
  });

  test('works in the advised steps, and fails in one', async () => {
    for (const next of steps) {
      push(next);
      await settle(next === steps.at(-1) ? address : '192.0.2.14');
    }
    for (const previous of [...steps.slice(0, -1).reverse(), before]) {
      push(previous);
      await settle('192.0.2.14');
    }
    push(refused);
    const failure = /overlaps with already defined CIDR|address also in use by|expected an IPv6 value/;
    await eventually('the failure', async () => failure.test(await symptoms()), 60);
  });
});
