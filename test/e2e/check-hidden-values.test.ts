// A chart in the repository whose values are in a repository that was not read.
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { useLab } from '../lab/lab';
import { application, check, folder, object, writeRepository } from '../lab/repository';

const lab = useLab();

test.each([
  ['{{ required "a port" .Values.port }}', []],
  ['81', ['missing-port']],
])('an Ingress for port 80 of a Service with the port %s gives %j', async (port, codes) => {
  const service = object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port: 'PORT' }] } });
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
  });
  const sources = [
    folder('shop', { helm: { valueFiles: ['$values/shop.yaml'] } }),
    { repoURL: 'https://git.example.test/ops/private', targetRevision: 'main', ref: 'values' },
  ];
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, sources)],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0',
    'shop/templates/service.yaml': toYamlDocuments([service]).replace('PORT', port),
    'shop/templates/ingress.yaml': [ingress],
  });
  const { findings, unchecked } = await check(lab, root, 'root.yaml');
  expect(findings.map(({ code }) => code).filter((code) => code !== 'mostly-unread')).toEqual(codes);
  expect(unchecked.some(({ what }) => what.endsWith('service.yaml renders'))).toBe(codes.length === 0);
});
