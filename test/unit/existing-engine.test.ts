import { ArgoAppOfApps, FluxBootstrap, HelmRelease, Ref, Unit } from 'keelson';
import { bareCluster, chart, expectRefusal, object, synth } from '../support/fleet';

function onExistingFlux() {
  const { fleet, cluster } = bareCluster({ existing: [Ref.namespace('flux-system')] });
  const flux = new FluxBootstrap(cluster, 'root', { install: 'existing' });
  const shop = new Unit(cluster, 'shop', { namespace: 'default' });
  object(shop, 'v1', 'ConfigMap', 'prices');
  return { fleet, cluster, flux, shop };
}

test("a sync is its template with the unit's path, in the folder of its parent, and nothing installs Flux", () => {
  const { fleet, cluster, flux, shop } = onExistingFlux();
  const template = { metadata: { name: 'old-shop' }, spec: { interval: '3h' } };
  flux.configure(shop, { parent: new Unit(cluster, 'apps'), template });
  const { files, find, objects } = synth(fleet);
  expect(files['apps/manifests.yaml']).toContain('name: old-shop');
  expect(find('Kustomization', 'old-shop').spec).toEqual({
    interval: '3h',
    path: './gitops/oak/shop',
    prune: true,
    sourceRef: { kind: 'GitRepository', name: 'flux-system' },
  });
  expect(objects.map(({ kind }) => kind)).not.toContain('HelmRelease');
});

test('a setting that would have no effect is refused', () => {
  const { fleet, flux, shop } = onExistingFlux();
  flux.configure(shop, { template: { spec: { interval: '1h' } }, timeout: '5m' });
  expectRefusal(fleet, 'invalid-prop', '"timeout" has no effect');
  const named = () => new ArgoAppOfApps(bareCluster().cluster, 'root', { install: 'existing', values: {} });
  expectRefusal(named, 'invalid-prop', '"values" has no effect');
});

test('a template needs an engine that is already installed', () => {
  const { fleet, cluster } = bareCluster();
  const shop = new Unit(cluster, 'shop');
  new FluxBootstrap(cluster, 'flux').configure(shop, { template: { spec: { interval: '1h' } } });
  expectRefusal(fleet, 'invalid-prop', "install: 'existing'");
});

test("a release's template may not name another release than its props", () => {
  const { fleet, flux, shop } = onExistingFlux();
  flux.configure(shop, { template: { spec: { interval: '1h' } } });
  object(shop, 'source.toolkit.fluxcd.io/v1', 'HelmRepository', 'charts', { spec: { url: chart().repository } });
  const spec = {
    interval: '1h',
    releaseName: 'other',
    chart: { spec: { sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
  };
  new HelmRelease(shop, 'web', { chart: chart(), template: { spec } });
  expectRefusal(fleet, 'invalid-prop', 'default/web', 'default/other');
});
