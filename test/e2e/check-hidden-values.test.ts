// A chart in the repository whose values are in a repository that was not read.
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { useLab } from '../lab/lab';
import { application, chartSource, check, folder, object, writeRepository } from '../lab/repository';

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

test('an encrypted template stays encrypted', async () => {
  const secret = object('v1', 'Secret', 'login', 'default', {
    stringData: { password: 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]' },
    sops: { version: '3.9.0' },
  });
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0',
    'shop/templates/login.yaml': [secret],
  });
  expect((await check(lab, root, 'root.yaml')).summary).toEqual([expect.stringContaining('warning no-decryption')]);
});

test('a value that Keelson made up is no password', async () => {
  const source = chartSource('bot', { parameters: [{ name: 'token', value: '{{ .Values.token }}' }] });
  const root = writeRepository(lab, {
    'apps/Chart.yaml': 'apiVersion: v2\nname: apps\nversion: 1.0.0',
    'apps/templates/bot.yaml': [application('bot', 0, [source])],
    'apps/templates/shop.yaml': [application('shop', 0, [folder('shop')])],
    'shop/all.yaml': [object('v1', 'ConfigMap', 'a', 'default')],
  });
  expect((await check(lab, root, '.')).summary).toEqual([]);
});
