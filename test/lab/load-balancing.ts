import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { IPv4, IPv6 } from 'ipaddr.js';
import { upstreamDocuments } from '../../scripts/upstream';
import type { Kube } from './kube';
import { eventually, freePort, onPath, type Lab } from './lab';
import { createCertificate, type Certificate } from './tls';

/**
 * No package registry has these, so they run only where someone has put them on PATH. `metallb-controller` is MetalLB's
 * `controller`. `envoy-gateway` must start without its xDS server, whose certificate it would read from /certs.
 */
export const REAL_ADD_ONS = ['metallb-controller', 'envoy-gateway'].every(onPath);

const POOLS = '/apis/metallb.io/v1beta1/namespaces/metallb-system/ipaddresspools';
/** MetalLB has no flag for it. */
const WEBHOOK_PORT = 9443;

async function startMetalLb(lab: Lab, kube: Kube, tls: Certificate) {
  lab.write('metallb/k8s-webhook-server/serving-certs/tls.crt', tls.cert);
  lab.write('metallb/k8s-webhook-server/serving-certs/tls.key', tls.key);
  // The controller reads its own Pod.
  const pod = { metadata: { name: 'controller' }, spec: { containers: [{ name: 'main', image: 'none' }] } };
  await eventually('a Pod for MetalLB', () => kube.call('POST', '/api/v1/namespaces/metallb-system/pods', pod));
  const flags = ['--namespace=metallb-system', '--pod-name=controller', '--disable-cert-rotation'];
  const ports = [`--port=${await freePort()}`, `--health-probe-port=${await freePort()}`];
  const env = { KUBECONFIG: kube.kubeconfig, TMPDIR: lab.folder('metallb') };
  lab.start('metallb', onPath('metallb-controller')!, [...flags, ...ports], { env });
  return WEBHOOK_PORT;
}

async function startEnvoyGateway(lab: Lab, kube: Kube) {
  const config = {
    apiVersion: 'gateway.envoyproxy.io/v1alpha1',
    kind: 'EnvoyGateway',
    gateway: { controllerName: 'gateway.envoyproxy.io/gatewayclass-controller' },
    admin: { address: { host: '127.0.0.1', port: await freePort() } },
    telemetry: { metrics: { prometheus: { disable: true } } },
    provider: {
      type: 'Kubernetes',
      kubernetes: { leaderElection: { disable: true }, proxyTopologyInjector: { disabled: true } },
    },
  };
  // Its Helm chart makes these in a hook.
  const env = { KUBECONFIG: kube.kubeconfig };
  await lab.run(onPath('envoy-gateway')!, ['certgen', '--disable-topology-injector'], { env });
  const file = lab.write('envoy-gateway/config.yaml', JSON.stringify(config));
  return lab.start('envoy-gateway', onPath('envoy-gateway')!, ['server', '--config-path', file], { env });
}

/** Refuses a pool that overlaps a live one, in MetalLB's words. It reads CIDRs only. */
async function startWebhookStandIn(lab: Lab, kube: Kube, { cert, key }: Certificate) {
  const parse = (cidr: string) => (cidr.includes(':') ? IPv6 : IPv4).parseCIDR(cidr);
  const overlap = (one: string, other: string) => {
    const [[a, aBits], [b, bBits]] = [parse(one), parse(other)];
    return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
  };
  const refusalOf = async (pool: any) => {
    const live = await kube.list(POOLS);
    const isSame = ({ metadata }: any) => metadata.name === pool.metadata.name;
    const seen: string[] = [];
    for (const { metadata, spec } of live.some(isSame)
      ? live.map((one) => (isSame(one) ? pool : one))
      : [...live, pool]) {
      for (const cidr of spec.addresses) {
        const earlier = seen.find((other) => overlap(cidr, other));
        if (earlier) return `CIDR "${cidr}" in pool "${metadata.name}" overlaps with already defined CIDR "${earlier}"`;
        seen.push(cidr);
      }
    }
    return undefined;
  };
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = (await json(incoming)) as any;
    const message = await refusalOf(request.object);
    const response = { uid: request.uid, allowed: !message, status: message ? { code: 403, message } : undefined };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  lab.onStop(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** The CRDs of MetalLB and Envoy Gateway, and their real controllers or else a stand-in for the webhook of pools. */
export async function startLoadBalancing(lab: Lab, kube: Kube) {
  const isUsed = ({ spec }: any) => REAL_ADD_ONS || /^(Gateway(Class)?|HTTPRoute|EnvoyProxy)$/.test(spec.names.kind);
  const crds = [
    ...upstreamDocuments('metallb', 'crds.yaml'),
    ...upstreamDocuments('gateway-helm', 'crds.yaml').filter(isUsed),
  ];
  for (const crd of crds as any[]) {
    const withoutConversion = { ...crd, spec: { ...crd.spec, conversion: undefined } };
    await kube.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', withoutConversion);
  }
  for (const name of ['metallb-system', 'envoy-gateway-system'])
    await kube.call('POST', '/api/v1/namespaces', { metadata: { name } });
  await kube.crdsEstablished();

  const tls = await createCertificate(lab, 'webhook');
  const port = await (REAL_ADD_ONS ? startMetalLb : startWebhookStandIn)(lab, kube, tls);
  const envoyGateway = REAL_ADD_ONS ? await startEnvoyGateway(lab, kube) : undefined;
  const upstream = upstreamDocuments('metallb', 'objects.yaml').find((one: any) => one.webhooks) as any;
  const webhooks = upstream.webhooks
    .filter(({ name }: any) => REAL_ADD_ONS || name.startsWith('ipaddresspool'))
    .map((webhook: any) => ({
      ...webhook,
      clientConfig: {
        url: `https://127.0.0.1:${port}${webhook.clientConfig.service.path}`,
        caBundle: Buffer.from(tls.cert).toString('base64'),
      },
    }));
  await kube.apply([{ ...upstream, webhooks }]);
  const overlapping = {
    apiVersion: 'metallb.io/v1beta1',
    kind: 'IPAddressPool',
    metadata: { name: 'probe' },
    spec: { addresses: ['192.0.2.0/24', '192.0.2.0/25'] },
  };
  await eventually('the webhook', () =>
    kube.call('POST', `${POOLS}?dryRun=All`, overlapping).then(
      () => false,
      (refusal) => String(refusal).includes('overlaps') || Promise.reject(refusal),
    ),
  );
  return { envoyGatewayLog: () => envoyGateway?.log() ?? '' };
}
