import { AcmeIssuer, CaIssuer, CertManager, EnvoyGateway, Ref, type Cluster, type Issuer } from 'keelson';
import { argoCluster, expectRefusal, synth } from '../support/fleet';

function withIssuer(create: (cluster: Cluster) => Issuer) {
  const context = argoCluster();
  const gateway = new EnvoyGateway(context.cluster, 'edge', {
    domain: 'lab.example',
    tls: { issuer: create(context.cluster) },
  });
  return { ...context, gateway };
}

test('a CA issues one wildcard, and the names that it does not cover', () => {
  const { fleet, gateway, argo } = withIssuer((cluster) => new CaIssuer(cluster, 'ca'));
  gateway.expose('argocd', argo.server);
  gateway.expose('deep', argo.server, { hostname: 'a.b.lab.example' });
  const result = synth(fleet);
  expect(result.find('Certificate', 'edge-tls').spec).toMatchObject({
    dnsNames: ['*.lab.example', 'a.b.lab.example'],
    issuerRef: { name: 'ca' },
  });
  expect(result.find('Gateway', 'edge').spec.listeners[1].tls.certificateRefs[0].name).toBe('edge-tls');
  expect([result.dependenciesOf('edge'), result.dependenciesOf('ca')]).toEqual([
    expect.arrayContaining(['ca']),
    ['cert-manager', 'namespaces'],
  ]);
  expect(result.dependenciesOf('cert-manager')).not.toContain('envoy-gateway');
});

test('HTTP challenges go through the gateway, so cert-manager starts after the Gateway API', () => {
  const { fleet, cluster, gateway, argo } = withIssuer((scope) => new AcmeIssuer(scope, 'acme'));
  expectRefusal(fleet, 'certificate-names', 'no host name');
  gateway.expose('argocd', argo.server);
  new CertManager(cluster, 'certs');
  const result = synth(fleet);
  const { metadata, spec } = result.find('Certificate', 'edge-tls');
  expect(spec.dnsNames).toEqual(['argocd.lab.example']);
  expect(result.find('ClusterIssuer', 'acme').spec.acme.solvers).toMatchObject([
    {
      selector: { matchLabels: metadata.labels },
      http01: { gatewayHTTPRoute: { parentRefs: [{ name: 'edge', namespace: 'edge', sectionName: 'http' }] } },
    },
  ]);
  expect([result.valuesOf('certs').config.gatewayAPI.enabled, result.dependenciesOf('certs')]).toEqual([
    true,
    ['envoy-gateway', 'namespaces'],
  ]);
  gateway.expose('all', argo.server, { hostname: '*.lab.example' });
  expectRefusal(fleet, 'certificate-names', 'cannot issue a wildcard');
});

test.each<(cluster: Cluster) => Issuer>([
  (cluster) => new CaIssuer(cluster, 'own', { secretName: 'key' }),
  (cluster) =>
    new AcmeIssuer(cluster, 'dns', { dns01: { cloudflare: { apiTokenSecretRef: { name: 'key', key: 'token' } } } }),
])("an issuer's Secret must be in cert-manager's namespace (%#)", (create) => {
  const { fleet, cluster } = withIssuer(create);
  new CertManager(cluster, 'cert-manager', { namespace: 'certs' });
  expectRefusal(fleet, 'missing-reference', 'Secret certs/key');
  cluster.addExisting(Ref.secret('certs', 'key'));
  expect(synth(fleet).findings).toEqual([]);
});

test('an ACME issuer with no way to prove a name earns a warning', () => {
  const { fleet, cluster } = argoCluster();
  new AcmeIssuer(cluster, 'acme');
  expect(synth(fleet).codes).toEqual(['no-solver']);
});
