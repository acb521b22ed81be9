// What a first install on Flux needs from our output, with the Flux CLI or the real controllers as the judge.
import { REAL_FLUX } from '../lab/flux';
import { eventually, step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';

const lab = useLab();
let site: Site;
const configMap = (name: string) => site.kube.get(`/api/v1/namespaces/shop/configmaps/${name}`);

step('an image, a quoted variable and a health check on a CRD reach the cluster', async () => {
  site = await startSite(lab, 'flux');
  site.project.write('site/logo.png', 'png');
  site.project.write(
    'site/kustomization.yaml',
    'configMapGenerator: [{ name: logo, files: [logo.png], options: { disableNameSuffixHash: true } }]',
  );
  site.declare(`const shop = new k.Unit(cluster, 'shop', { namespace: 'shop' });
new k.Manifests(shop, 'site', { folder: 'site' });
new kplus.ConfigMap(shop, 'settings', { data: { port: '\${QUOTE:="}\${PORT}\${QUOTE:="}' } });
new k.HelmRelease(shop, 'web', { chart, provides: [] });
const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: 'helmreleases.helm.toolkit.fluxcd.io' };
engine.configure(shop, { substitute: { PORT: '8080' }, healthChecks: [crd], driftDetection: 'enabled', interval: '5s' });`);
  const commit = await site.push();
  await site.deploy();
  await site.settle(commit, ['shop']);
  expect([(await configMap('logo')).data, (await configMap('settings')).data]).toEqual([
    { 'logo.png': 'png' },
    { port: '8080' },
  ]);
});

step('with driftDetection, a change to the objects of a chart is undone', async () => {
  const [release] = await site.kube.list('/apis/helm.toolkit.fluxcd.io/v2/namespaces/shop/helmreleases');
  expect(release.spec.driftDetection).toEqual({ mode: 'enabled' });
  if (!REAL_FLUX) return;
  const path = '/apis/apps/v1/namespaces/shop/deployments/web';
  await site.kube.call('PATCH', path, { spec: { replicas: 7 } });
  await eventually('the correction', async () => (await site.kube.get(path)).spec.replicas === 1);
});
