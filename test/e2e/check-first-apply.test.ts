// What is applied by hand when a cluster starts, and so does not wait for the root.
import { useLab } from '../lab/lab';
import {
  application,
  check,
  configMap,
  type Fixture,
  folder,
  kustomization,
  namespace,
  writeRepository,
} from '../lab/repository';

const lab = useLab();
const codesOf = async (files: Fixture, entry: string) =>
  (await check(lab, writeRepository(lab, files), entry)).findings.map(({ severity, code }) => `${severity} ${code}`);

test.each([
  ['flux-system/base.yaml', ', base.yaml', ['warning unordered']],
  ['base.yaml', '', ['error namespace-order']],
])('a root that needs a Namespace of the unit in %s', async (file, listed, codes) => {
  const files = {
    'clusters/oak/flux-system/kustomization.yaml': `resources: [gotk-sync.yaml${listed}]`,
    'clusters/oak/flux-system/gotk-sync.yaml': [kustomization('flux-system', { path: './clusters/oak' })],
    [`clusters/oak/${file}`]: [kustomization('base')],
    'clusters/oak/settings.yaml': [configMap('a', 'shop')],
    'base/all.yaml': [namespace('shop')],
  };
  expect(await codesOf(files, 'clusters/oak')).toEqual(codes);
});

test.each([
  ['apps/templates', []],
  ['argo', ['warning unordered']],
])('a root chart that one of its Applications takes over, with a Namespace in %s', async (place, codes) => {
  const automated = { syncPolicy: { automated: {} } };
  const files = {
    'apps/Chart.yaml': 'apiVersion: v2\nname: apps\nversion: 1.0.0',
    'apps/templates/all.yaml': ['argo', 'shop'].map((name) => application(name, 0, [folder(name)], automated)),
    'argo/root.yaml': [application('apps', 0, [folder('apps')], automated)],
    [`${place}/namespace.yaml`]: [namespace('shop')],
    'shop/all.yaml': [configMap('a', 'shop')],
  };
  expect(await codesOf(files, 'apps')).toEqual(codes);
});
