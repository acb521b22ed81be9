import { Chart, Cron, JsonPatch, Lazy } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import {
  ArgoAppOfApps,
  BootstrapSecret,
  GitRepo,
  HelmRelease,
  Manifests,
  MetalLbPool,
  Ref,
  SecretValue,
  Unit,
} from 'keelson';
import {
  argoCluster,
  bareCluster,
  bootstrapOf,
  chart,
  errorsOf,
  expectRefusal,
  object,
  REPO,
  synth,
} from '../support/fleet';

describe('cdk8s-plus', () => {
  function workloads(scope: Construct) {
    const containers = [{ image: 'web', portNumber: 80 }];
    const volumes = [kplus.Volume.fromCsi(scope, 'keys', 'csi.example.test')];
    const web = new kplus.Deployment(scope, 'web', { containers, volumes, spread: true });
    const db = new kplus.StatefulSet(scope, 'db', { containers });
    web.exposeViaService();
    web.connections.allowTo(db);
    web.scheduling.colocate(new kplus.Pod(scope, 'cache', { containers }));
    new kplus.CronJob(scope, 'Backup', { containers, schedule: Cron.daily() });
    new kplus.ClusterRole(scope, 'all').combine(new kplus.ClusterRole(scope, 'some'));
  }

  function objectsWith(unitName: string, wrap: (unit: Unit) => Construct) {
    const { fleet, cluster } = argoCluster();
    workloads(wrap(new Unit(cluster, unitName, { namespace: 'shop' })));
    const result = synth(fleet);
    return { ...result, text: result.files[`${unitName}/manifests.yaml`] };
  }

  test('output does not change when constructs are wrapped or their unit is renamed', () => {
    const plain = objectsWith('shop', (unit) => unit).text;
    expect(objectsWith('store', (unit) => new Construct(new Construct(unit, 'outer'), 'inner')).text).toBe(plain);
    expect(plain).not.toMatch(/c8[0-9a-f]{6}/);
  });

  test('objects are named after their ids, and selectors still select their own pods', () => {
    const { find } = objectsWith('shop', (unit) => unit);
    const labelsOf = (kind: string, name: string) => find(kind, name).spec.template.metadata.labels;
    expect(labelsOf('Deployment', 'web')).toEqual(find('Service', 'web-service').spec.selector);
    expect(labelsOf('Deployment', 'web')).toEqual(find('Deployment', 'web').spec.selector.matchLabels);
    expect(labelsOf('StatefulSet', 'db')).toEqual(
      find('NetworkPolicy', 'web-allowegress-db').spec.egress[0].to[0].podSelector.matchLabels,
    );
    expect(labelsOf('StatefulSet', 'db')).not.toEqual(labelsOf('Deployment', 'web'));
    expect(find('ClusterRole', 'all').aggregationRule.clusterRoleSelectors[0].matchLabels).toEqual(
      find('ClusterRole', 'some').metadata.labels,
    );
    expect(find('CronJob', 'backup')).toBeDefined();
  });
});

test("cdk8s's lazy values, resolvers, patches and validations work", () => {
  const resolvers = [{ resolve: (context: any) => context.value === 'REGION' && context.replaceValue('north') }];
  const { fleet, cluster } = argoCluster({}, { resolvers });
  const unit = new Unit(cluster, 'app', { namespace: 'app' });
  const data = { region: 'REGION', late: Lazy.any({ produce: () => 'late' }) };
  object(unit, 'v1', 'ConfigMap', 'c', { data }).addJsonPatch(JsonPatch.add('/data/more', 'x'));
  new HelmRelease(unit, 'web', { chart: chart(), values: data });
  const result = synth(fleet);
  expect(result.find('ConfigMap', 'c').data).toEqual({ region: 'north', late: 'late', more: 'x' });
  expect(result.valuesOf('app')).toEqual({ region: 'north', late: 'late' });
  unit.node.addValidation({ validate: () => ['too small'] });
  expectRefusal(fleet, 'validation', 'too small');
});

test('patches change the objects of a built-in construct, and one that fits nothing is refused', () => {
  const withPatch = (kind: string, path: string) => {
    const { fleet, cluster } = argoCluster();
    new MetalLbPool(cluster, 'lan', {
      addresses: ['10.0.0.0/28'],
      patches: [{ kind, operations: [JsonPatch.add(path, true)] }],
    });
    return fleet;
  };
  expect(synth(withPatch('IPAddressPool', '/spec/avoidBuggyIPs')).find('IPAddressPool', 'lan').spec.avoidBuggyIPs).toBe(
    true,
  );
  expectRefusal(withPatch('IpAddressPool', '/spec/x'), 'invalid-patch', 'IPAddressPool metallb-system/lan');
  expectRefusal(withPatch('IPAddressPool', '/no/such'), 'invalid-patch', 'does not fit');
});

describe('bad props', () => {
  test('name the construct, the value, the cause and the way out, all at once', () => {
    const { cluster } = argoCluster();
    expect(errorsOf(() => new Unit(cluster, 'shop', { namespace: 'My_Shop', prnue: false } as any))).toMatchObject([
      {
        path: 'oak/shop',
        message: '"namespace" is "My_Shop". Kubernetes does not accept that name.',
        fix: expect.stringContaining('lower-case'),
      },
      { path: 'oak/shop', message: '"prnue": There is no such prop.', fix: 'Did you mean "prune"?' },
    ]);
  });

  test.each([
    [{ repository: 'oci://registry.example/charts', name: 'web' }, '"chart.version": It is required'],
    [{ ...chart(), version: 1.2 }, 'in quotes'],
    [{ ...chart(), version: 'latest' }, 'not a version'],
    [{ ...chart(), repository: 'registry.example/charts' }, 'oci://host/path'],
    [{ ...chart(), name: 'charts/web' }, 'belongs in "repository"'],
  ])('in the chart %j are refused', (bad, phrase) => {
    const unit = new Unit(argoCluster().cluster, 'app', { namespace: 'app' });
    expectRefusal(() => new HelmRelease(unit, 'web', { chart: bad as any }), 'invalid-prop', phrase);
  });

  test.each<(unit: Unit) => unknown>([
    (unit) => new ArgoAppOfApps(unit.cluster, 'argo', { adminPasswordHash: 'swordfish' as any }),
    (unit) =>
      new HelmRelease(unit, 'web', { chart: { ...chart(), repository: 'https://me:swordfish@charts.example.test' } }),
    (unit) => new HelmRelease(unit, 'web', { chart: { ...chart(), credentials: 'me:swordfish' as any } }),
    (unit) =>
      new HelmRelease(unit, 'web', {
        chart: { ...chart(), credentials: { username: 'me', password: 'swordfish' as any } },
      }),
    () => SecretValue.fromVariable('$2a$swordfish'),
    () => GitRepo.url('git+https://swordfish@git.example.test/fleet'),
    (unit) => new BootstrapSecret(unit, 's', { data: 'swordfish' as any }),
    ...['*', '|', '!'].map((mark) => (unit: Unit) => [
      new Manifests(unit, 'm', { yaml: `p: ${mark}swordfish` }),
      synth(unit.node.root as any),
    ]),
    () => SecretValue.fromFile('-----BEGIN\nswordfish'),
  ])('never show what may be a secret (%#)', (mistake) => {
    const errors = errorsOf(() => mistake(new Unit(argoCluster().cluster, 'app', { namespace: 'app' })));
    expect(JSON.stringify(errors)).not.toContain('swordfish');
  });
});

test('whatever nothing would install is refused', () => {
  const stray = argoCluster();
  object(new Chart(stray.cluster, 'plain'), 'v1', 'ConfigMap', 'c');
  expectRefusal(stray.fleet, 'misplaced', 'in no Unit');
  const outside = argoCluster();
  new Chart(outside.fleet, 'plain');
  expectRefusal(() => outside.fleet.synth(), 'misplaced', 'in no Cluster');
  expectRefusal(() => new Unit(outside.fleet, 'unit'), 'misplaced', 'not inside a Cluster');
  expectRefusal(() => new HelmRelease(outside.cluster, 'web', { chart: chart() }), 'misplaced', 'not inside a Unit');
  expectRefusal(bareCluster().fleet, 'engine-count', 'no engine');
});

test('a remote unit takes one revision and nothing else', () => {
  const { fleet, cluster } = argoCluster();
  expectRefusal(
    () => new Unit(cluster, 'a', { source: { repo: REPO, tag: 'v1', branch: 'main' } }),
    'invalid-prop',
    '"branch" and "tag"',
  );
  expectRefusal(
    () => new Unit(cluster, 'b', { source: { repo: REPO, commit: 'abc123' } }),
    'invalid-prop',
    'full commit hash',
  );
  object(new Unit(cluster, 'c', { namespace: 'c', source: { repo: REPO } }), 'v1', 'ConfigMap', 'c');
  expectRefusal(fleet, 'misplaced', 'can contain nothing else');
});

test('an OCI repository that ends in the name of its chart earns a warning', () => {
  const { fleet, cluster } = argoCluster();
  const unit = new Unit(cluster, 'app', { namespace: 'app' });
  new HelmRelease(unit, 'fine', { chart: { ...chart(), repository: 'oci://registry.example/web' } });
  new HelmRelease(unit, 'doubled', { chart: { ...chart(), repository: 'oci://registry.example/charts/web' } });
  expect(synth(fleet).findings).toMatchObject([{ code: 'chart-reference', path: 'oak/app/doubled' }]);
});

describe('what Terraform installs before the engine', () => {
  test('cannot need anything that the engine delivers', () => {
    const { fleet, cluster } = argoCluster();
    const unit = new Unit(cluster, 'cni', { namespace: 'cni' });
    new HelmRelease(unit, 'cni', { chart: chart(), beforeEngine: true, needs: [Ref.secret('cni', 'key')] });
    object(unit, 'v1', 'Secret', 'key');
    expectRefusal(fleet, 'bootstrap-need', 'Secret cni/key', 'BootstrapSecret');
    unit.node.tryRemoveChild('Secret-key');
    new BootstrapSecret(unit, 'key', { data: { key: SecretValue.fromFile('key') } });
    expect(bootstrapOf(cluster).beforeEngine).toMatchObject([{ name: 'cni' }]);
  });

  test('needs one version, not a range', () => {
    const { fleet, cluster } = bareCluster();
    new ArgoAppOfApps(cluster, 'argocd', { chart: { version: '^10' } });
    expectRefusal(fleet, 'bootstrap-need', 'Name one version');
  });

  test('cannot take the pull secret from Git', () => {
    const { fleet, cluster } = argoCluster({
      imageRegistry: { registry: 'mirror.example', pullSecret: { name: 'pull' } },
    });
    object(new Unit(cluster, 'pull', { namespace: 'argocd' }), 'v1', 'Secret', 'pull');
    expectRefusal(fleet, 'bootstrap-need', 'Secret argocd/pull');
  });

  test('cannot use a password that would stay in the state', () => {
    const credentials = { username: 'me', password: SecretValue.fromVariable('charts') };
    expectRefusal(
      argoCluster({ chartMirror: { repository: 'https://mirror.example', credentials } }).fleet,
      'bootstrap-need',
      'OCI registry',
    );
  });
});

test('an object that a nested Chart names by its path is refused', () => {
  const { fleet, cluster } = argoCluster();
  const nested = new Chart(new Unit(cluster, 'app', { namespace: 'app' }), 'old', { namespace: 'app' });
  new kplus.ConfigMap(nested, 'named', { metadata: { name: 'named' } });
  new kplus.ConfigMap(nested, 'unnamed');
  expectRefusal(fleet, 'unstable-name', 'metadata.name');
});

test("patches and an engine's own objects cannot smuggle a token or a secret into Git", () => {
  const token = argoCluster();
  token.argo.addProject('shop', { description: '${TfToken[TOKEN.0]}' });
  expectRefusal(token.fleet, 'terraform-token', 'spec.description');
  const secret = argoCluster();
  const patches = [{ kind: 'ConfigMap', operations: [JsonPatch.add('/data', { p: SecretValue.fromVariable('p') })] }];
  object(new Unit(secret.cluster, 'app', { namespace: 'app', patches }), 'v1', 'ConfigMap', 'c');
  expectRefusal(secret.fleet, 'secret-in-git');
});
