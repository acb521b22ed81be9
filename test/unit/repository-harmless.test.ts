// What looks like a mistake and is none, each beside the mistake that it looks like.
import { execFileSync } from 'node:child_process';
import { formatFinding } from '../../lib/model/findings/finding';
import { checkRepository } from '../../lib/workflows/check';
import {
  application,
  chartSource,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  object,
  URL,
} from '../lab/repository';
import { check, oneApp, search, write } from '../support/repository';

const codesOf = async (files: Fixture) => (await check(files)).codes;
const secretReader = object('v1', 'Pod', 'reader', 'default', {
  spec: { containers: [{ name: 'main', image: 'a', envFrom: [{ secretRef: { name: 'shop-login' } }] }] },
});

describe('an Application beside a root', () => {
  const fleet = {
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': ['shop', 'news'].map((name) => application(name, 0, [folder(name)])),
    'shop/all.yaml': [configMap('a', 'default')],
    'news/all.yaml': [configMap('b', 'default')],
    ...Object.fromEntries(['a', 'b', 'c'].map((one) => [`examples/${one}.yaml`, [configMap(one, 'default')]])),
  };
  const faulty = { 'blog/all.yaml': [object('v1', 'ConfigMap', 'c', 'default', { data: [] })] };

  test.each(['old-config', 'wip', 'z_argocd_old', 'apps copy'])('in %s is listed as not checked', async (place) => {
    const app = { [`${place}/blog.yaml`]: [application('blog', 0, [folder('blog')])] };
    const { codes, unchecked } = await search({ ...fleet, ...faulty, ...app });
    expect(codes).toEqual([]);
    expect(unchecked).toContainEqual({ what: `${place}/blog.yaml`, why: expect.stringContaining('left over') });
  });

  test('in a file that starts with an underscore is left over', async () => {
    const app = { 'more/_blog.yaml': [application('blog', 0, [folder('blog')])] };
    expect((await search({ ...fleet, ...faulty, ...app })).codes).toEqual([]);
  });

  test.each(['bold/blog.yaml', 'more/legacy-blog.yaml'])('in %s is checked', async (file) => {
    const app = { [file]: [application('blog', 0, [folder('blog')])] };
    expect((await search({ ...fleet, ...faulty, ...app })).codes).toEqual(['warning invalid-field']);
  });

  test('in a folder with such a name is checked if there is no other root', async () => {
    const app = { 'legacy-apps/blog.yaml': [application('blog', 0, [folder('blog')])] };
    expect((await search({ ...faulty, ...app })).codes).toEqual(['error invalid-field']);
  });

  test('that seems left over is still guarded', async () => {
    const claim = object('v1', 'PersistentVolumeClaim', 'data', 'default', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    const pruning = application('blog', 0, [folder('blog')], { syncPolicy: { automated: { prune: true } } });
    const root = write({
      ...fleet,
      'legacy-blog/app.yaml': [pruning],
      'blog/all.yaml': [configMap('c', 'default')],
      'blog/data.yaml': [claim],
    });
    const git = (...args: string[]) =>
      execFileSync('git', ['-C', root, '-c', 'user.name=a', '-c', 'user.email=a@example.test', ...args]);
    git('init', '--quiet');
    git('add', '.');
    git('commit', '--quiet', '--message=a');
    git('rm', '--quiet', 'blog/data.yaml');
    const { findings, unchecked } = await checkRepository(root, { base: 'HEAD' });
    expect(unchecked.map(({ what }) => what)).toContain('legacy-blog/app.yaml');
    expect(findings.map(({ severity, code }) => `${severity} ${code}`)).toEqual(['error unsafe-removal']);
  });

  test.each([
    ['shop/gone', []],
    ['shopp', ['warning missing-file']],
    ['moved/shop', ['warning missing-file']],
  ])('with the missing folder %s gives %j', async (path, codes) => {
    const root = write({ ...fleet, 'more/blog.yaml': [application('blog', 0, [folder(path)])] });
    execFileSync('git', ['init', '--quiet', root]);
    execFileSync('git', ['-C', root, 'remote', 'add', 'origin', URL]);
    const { findings, unchecked } = await checkRepository(root);
    expect(findings.map(({ severity, code }) => `${severity} ${code}`)).toEqual(codes);
    expect(unchecked.some(({ what }) => what === 'more/blog.yaml')).toBe(codes.length === 0);
  });
});

test.each([
  ['infra/main.tf', 'module "k8s" {\n  enable_velero = true\n}', true],
  ['infra/main.tf', 'module "k8s" {\n  enable_velero = false\n}', false],
  ['infra/main.tf', '# velero comes later', false],
  ['doc/backup.md', 'Velero is installed by the platform team.', true],
  ['doc/backup.md', 'Argo CD installs Velero from here.', false],
  ['scripts/up.sh', 'kubectl logs -n velero deploy/server', false],
  ['velero/values.yaml', 'schedules: {}', true],
  ['doc/backup.md', 'We might look at Velero.', false],
  ['doc/backup.md', 'To uninstall Velero, run this.', false],
])('%s, with %j, accounts for a kind that Git lacks: %s', async (file, text, accounts) => {
  const codes = await codesOf({ ...oneApp([object('velero.io/v1', 'Schedule', 'daily', 'default')]), [file]: text });
  expect(codes).toEqual(accounts ? [] : ['warning missing-kind']);
});

test.each([
  ['shop', []],
  ['till', ['warning missing-namespace']],
])('a script that creates a namespace for each folder, and the namespace %s', async (name, codes) => {
  const script = 'for app in */; do\n  ns=$(basename "$app")\n  kubectl create namespace "$ns"\ndone';
  expect(await codesOf({ ...oneApp([configMap('a', name)]), 'scripts/up.sh': script })).toEqual(codes);
});

test.each([
  ['https://git.example.test/ops/fleet-configs.git', []],
  ['https://git.example.test/ops/blog.git', ['warning missing-reference']],
])('a Secret may come from the unread %s: %j', async (repoURL, codes) => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'kube-public' };
  const other = application('other', 0, [folder('config/crd', { repoURL })], { destination });
  expect(await codesOf({ ...oneApp([secretReader]), 'apps/other.yaml': [other] })).toEqual(codes);
});

test.each([
  [{ postgresql: { enabled: false, auth: { password: 'sonarPass' } } }, false],
  [{ postgresql: { enabled: true, auth: { password: 'sonarPass' } } }, true],
  [{ postgresql: { enabled: false, auth: { password: 'xkqjwhdnslrt' } } }, true],
  [{ postgresql: { enabled: false, auth: { password: 'lemon-otter-guitar-window' } } }, true],
  [{ adminPassword: 'admin', admin: { existingSecret: 'shop-admin' } }, false],
  [{ apiKey: 'lm-studio' }, false],
  [{ apiKey: 'sk-no-key-required' }, false],
  [{ headers: 'x-api-key=aspire' }, false],
  [{ apiKey: 'k3Jf8sLq20Zx' }, true],
  [{ adminToken: 'purple-elephant' }, true],
  [{ auth: { existingSecret: 'shop', smtp: { password: 'Marmelade' } } }, true],
  [{ jwtSecret: 'lemon-otter' }, true],
])('the values %j have a password: %s', async (valuesObject, isFound) => {
  const codes = await codesOf(oneApp([], chartSource('shop', { valuesObject })));
  expect(codes.includes('warning literal-password')).toBe(isFound);
});

describe('a unit that needs a kind, and has no later wave', () => {
  const automated = { syncPolicy: { automated: {} } };
  const run = (ofKeys: object, ofShop: object) =>
    check({
      'apps/all.yaml': [
        application('keys', 0, [chartSource('sealed-secrets')], ofKeys),
        application('shop', 0, [folder('shop')], ofShop),
      ],
      'shop/all.yaml': [object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default')],
    });

  test('is no race if it is synced by hand, and the other is not', async () => {
    expect([(await run(automated, {})).codes, (await run(automated, automated)).codes]).toEqual([
      [],
      ['warning unordered'],
    ]);
  });

  test('depends on the person if all are synced by hand', async () => {
    expect((await run({}, {})).said).toContain('it fails if somebody syncs "shop" first');
  });
});

test("Traefik's chart may have the Gateway API", async () => {
  const grant = object('gateway.networking.k8s.io/v1', 'GatewayClass', 'edge', undefined, {
    spec: { controllerName: 'example.test/edge' },
  });
  const withChart = (chart: string) => codesOf(oneApp([grant], chartSource(chart)));
  expect([await withChart('traefik'), await withChart('velero')]).toEqual([[], ['warning missing-kind']]);
});

test.each([
  [{ 'service.type': 'LoadBalancer' }, ['warning unknown-value']],
  [{ 'grafana.ini': { server: {} }, annotations: { 'example.test': 'a' } }, []],
])('the keys of the values %j give %j', async (valuesObject, codes) => {
  expect(await codesOf(oneApp([], chartSource('shop', { valuesObject })))).toEqual(codes);
});

test.each([
  ['Makefile', 'up:\n\tkubectl apply -f secrets/shop.yaml', []],
  ['Makefile', 'up:\n\tkubectl apply -f secrets/', []],
  ['Makefile', 'up:\n\tkubectl apply -f sops-age-secret.yaml', ['warning missing-reference']],
  ['Makefile', 'up:\n\tkubectl apply -f shop/all.yaml', ['warning missing-reference']],
  ['README.md', 'kubectl apply -f my-secret.yaml', ['warning missing-reference']],
])('%s, with %j, and a Secret that Git lacks: %j', async (file, text, codes) => {
  expect(await codesOf({ ...oneApp([secretReader]), [file]: text })).toEqual(codes);
});

test.each([
  ['shop-login', []],
  ['till-login', ['warning missing-reference']],
])('Crossplane writes the Secret %s: %j', async (name, codes) => {
  const claim = object('example.test/v1', 'Database', 'orders', 'default', {
    spec: { writeConnectionSecretToRef: { name } },
  });
  expect(await codesOf(oneApp([secretReader, claim]))).toEqual([...codes, 'warning missing-kind']);
});

test.each([
  [{ existingSecret: 'till-secrets' }, ['warning missing-reference']],
  [{ existingSecret: 'till-postgresql' }, []],
  [{ env: [{ valueFrom: { secretKeyRef: { name: 'till-secrets', key: 'a' } } }] }, []],
])('the unread chart till, with the values %j, gives %j', async (valuesObject, codes) => {
  expect(await codesOf(oneApp([], chartSource('till', { valuesObject })))).toEqual(codes);
});

test.each([
  [['keys'], []],
  [[], ['crd-order']],
])('a release beside its own kind, which the units %j apply too', async (others, codes) => {
  const release = helmRelease('sealed-secrets');
  const found = await search({
    'clusters/oak/sync.yaml': ['shop', ...others].map((name) => kustomization(name)),
    ...Object.fromEntries(others.map((name) => [`${name}/all.yaml`, release])),
    'shop/all.yaml': [...release, object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default')],
  });
  expect(found.findings.map(({ code }) => code).filter((code) => code === 'crd-order')).toEqual(codes);
});

test.each([
  ['updater', []],
  ['till', ['error invalid-field']],
])('a CRD without descriptions, beside the unread chart %s, gives %j', async (chart, codes) => {
  const spec = { type: 'object', properties: { tags: { type: 'string' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const stub = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'rules.updater.example.test', undefined, {
    spec: {
      group: 'updater.example.test',
      scope: 'Namespaced',
      names: { kind: 'Rule', plural: 'rules' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const rule = object('updater.example.test/v1', 'Rule', 'a', 'default', { spec: { tags: ['latest'] } });
  expect(await codesOf(oneApp([stub, rule], chartSource(chart)))).toEqual(codes);
});

test('values beside a release that no unit applies do not account for its kind', async () => {
  const files = { 'velero/values.yaml': 'schedules: {}', 'velero/release.yaml': helmRelease('velero') };
  const schedule = object('velero.io/v1', 'Schedule', 'daily', 'default');
  expect(await codesOf({ ...oneApp([schedule]), ...files })).toEqual(['warning missing-kind']);
});

test.each([
  ['# The `till` namespace is owned by Terraform.', []],
  ['# Never change the `till` namespace by hand.', ['warning missing-namespace']],
  ['# Terraform made the cluster, and till runs there.', ['warning missing-namespace']],
])('a namespace that Git lacks, with the comment %j, gives %j', async (comment, codes) => {
  expect(await codesOf({ ...oneApp([configMap('a', 'till')]), 'apps/notes.yaml': comment })).toEqual(codes);
});

test.each([
  [6060, []],
  [8443, ['warning missing-port']],
])('a Service for an undeclared port of pods that are probed on %s gives %j', async (port, codes) => {
  const container = { name: 'a', image: 'a', ports: [{ containerPort: 8443 }], livenessProbe: { httpGet: { port } } };
  const pod = object('v1', 'Pod', 'web', 'default', {
    metadata: { labels: { app: 'web' } },
    spec: { containers: [container] },
  });
  const service = object('v1', 'Service', 'web', 'default', {
    spec: { selector: { app: 'web' }, ports: [{ port: 9443 }] },
  });
  expect(await codesOf(oneApp([pod, service]))).toEqual(codes);
});

test.each([
  ['all.yaml', []],
  ['al.yaml', ['warning no-effect']],
])('an Application that includes %s gives %j', async (include, codes) => {
  const apps = [application('shop', 0, [folder('shop', { directory: { include } })])];
  expect(await codesOf({ ...oneApp([configMap('a', 'default')]), 'apps/all.yaml': apps })).toEqual(codes);
});

test.each([
  ['Flux', { 'clusters/oak/sync.yaml': [kustomization('shop', { path: ['./shop'] })] }],
  ['Argo CD', { 'root.yaml': [application('shop', 0, [folder('', { path: ['shop'] })])] }],
])('under %s, a path that is a list does not stand for the whole repository', async (_engine, sync) => {
  const faulty = [object('v1', 'ConfigMap', 'a', 'default', { data: [] })];
  const root = write({ ...sync, 'shop/all.yaml': faulty, 'other.yaml': faulty });
  const { findings } = await checkRepository(`${root}/${Object.keys(sync)[0]}`, { root });
  expect(findings.filter(({ code }) => code !== 'mostly-unread').map(({ message }) => message)).toEqual([
    expect.stringContaining('path must be text'),
  ]);
});

test.each([
  ['public', []],
  ['private', ['warning missing-reference']],
])('an unread chart whose values hold the ClusterIssuer %s as text gives %j', async (name, codes) => {
  const extraObjects = [`apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata:\n  name: ${name}\n`];
  const certificate = object('cert-manager.io/v1', 'Certificate', 'web', 'default', {
    spec: { secretName: 'web', issuerRef: { kind: 'ClusterIssuer', name: 'public' } },
  });
  const chart = chartSource('cert-manager', { valuesObject: { extraObjects } });
  expect(await codesOf(oneApp([certificate], chart))).toEqual(codes);
});

test("the unread source of one operator does not account for another's kind", async () => {
  const source = folder('config/default', { repoURL: 'https://git.example.test/other/tunnel-operator' });
  const files = { ...oneApp([object('velero.io/v1', 'Schedule', 'daily', 'default')]) };
  expect(await codesOf({ ...files, 'apps/other.yaml': [application('other', 0, [source])] })).toEqual([
    'warning missing-kind',
  ]);
});

test("one of Flux's Kustomizations with kustomize's apiVersion gets advice of its own", async () => {
  const sync = { ...kustomization('blog'), apiVersion: 'kustomize.config.k8s.io/v1beta1' };
  const { findings } = await search({
    'clusters/oak/sync.yaml': [kustomization('shop'), sync],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect(findings).toMatchObject([{ code: 'no-effect', fix: expect.stringContaining('kustomize.toolkit.fluxcd.io') }]);
});

test.each([
  ['README.md', '## Prerequisites\n\n### Secrets\n\n- `shop-login`\n\n## Apps', true],
  ['README.md', '## Assumptions\n\nThe Secrets of the apps are not kept here.', true],
  ['README.md', '## Assumptions\n\nNone.\n\n## Apps\n\nThe Secrets of the apps are not kept in a vault.', false],
  ['shop/notes/README.md', '## Assumptions\n\nThe Secrets of the apps are not kept here.', false],
])('%s, with %j, accounts for a Secret: %s', async (file, text, accounts) => {
  expect(await codesOf({ ...oneApp([secretReader]), [file]: text })).toEqual(
    accounts ? [] : ['warning missing-reference'],
  );
});

test.each([
  ['## Prerequisites\n\n- The storage class `fast-disks`', []],
  ['## Prerequisites\n\n- kubectl\n\n## Storage\n\n- `fast-disks`', ['warning missing-reference']],
])('a guide with %j, and a StorageClass that Git lacks', async (text, codes) => {
  const spec = {
    storageClassName: 'fast-disks',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  const claim = object('v1', 'PersistentVolumeClaim', 'data', 'default', { spec });
  expect(await codesOf({ ...oneApp([claim]), 'README.md': text })).toEqual(codes);
});

test.each([
  [{}, ['warning unordered']],
  [{ enabled: false }, []],
])('two Applications with "automated: %j" that somebody applies', async (automated, codes) => {
  const app = (name: string) => application(name, 0, [folder(name)], { syncPolicy: { automated } });
  const files = {
    'root.yaml': [app('base'), app('shop')],
    'base/all.yaml': [object('v1', 'Namespace', 'shop')],
    'shop/all.yaml': [configMap('a', 'shop')],
  };
  expect(await codesOf(files)).toEqual(codes);
});

test.each([
  [{ 'avp.kubernetes.io/path': 'secret/data/shop' }, false],
  [{}, true],
])('a placeholder with spaces in a Secret with the annotations %j is refused: %s', async (annotations, isRefused) => {
  const secret = object('v1', 'Secret', 'login', 'default', {
    metadata: { annotations },
    data: { user: '< user | base64encode >' },
  });
  expect((await codesOf(oneApp([secret]))).includes('error invalid-field')).toBe(isRefused);
});

test.each([
  ['iterations', []],
  ['admin', ['warning literal-password']],
])('a number under passwords.%s', async (key, codes) => {
  const source = chartSource('vault', { valuesObject: { passwords: { [key]: '600000' } } });
  expect(await codesOf(oneApp([configMap('a', 'default')], source))).toEqual(codes);
});

test('an Application whose folder is gone is left over beside two roots too', async () => {
  const side = (name: string) => ({
    [`${name}.yaml`]: [application(name, 0, [folder(name)])],
    [`${name}/all.yaml`]: ['a', 'b'].map((one) => application(`${name}-${one}`, 0, [folder(`${name}-${one}`)])),
    [`${name}-a/all.yaml`]: [configMap(`${name}-a`, 'default')],
    [`${name}-b/all.yaml`]: [configMap(`${name}-b`, 'default')],
  });
  const root = write({
    ...side('apps'),
    ...side('system'),
    'more/blog.yaml': [application('blog', 0, [folder('wordpress')])],
  });
  execFileSync('git', ['init', '--quiet', root]);
  execFileSync('git', ['-C', root, 'remote', 'add', 'origin', URL]);
  const { findings, unchecked } = await checkRepository(root);
  expect([findings, unchecked.map(({ what }) => what)]).toEqual([[], ['more/blog.yaml']]);
});

describe('a Secret in Git', () => {
  const secret = (name: string, stringData: object) => object('v1', 'Secret', name, 'default', { stringData });

  test.each([
    [{ 'client-secret': '${CLIENT_SECRET}' }, []],
    [{ 'principal-id': '0b1c2d3e-4f50-4a6b-8c7d-9e0f1a2b3c4d' }, []],
    [{ cloud: '[default]\n# Fill this in.\nkey=REPLACE_ME\n' }, []],
    [{ cloud: '[default]\nid=REPLACE_ME\nkey=tulip-harbour\n' }, ['warning plaintext-secret']],
    [{ cloud: '# key=a1b2c3d4e5f6a7b8\nkey=REPLACE_ME\n' }, ['warning plaintext-secret']],
  ])('with %j gives %j', async (data, codes) => {
    expect(await codesOf(oneApp([secret('a', data)]))).toEqual(codes);
  });

  test('with a stock password shares one finding with the others', async () => {
    const { codes, said } = await check({
      ...oneApp([secret('a', { password: 'admin' })]),
      'shop/b.yaml': [secret('b', { token: 'root' })],
      'shop/c.yaml': [
        { ...secret('a', { password: 'tulip-harbour' }), metadata: { name: 'a', namespace: 'kube-system' } },
      ],
    });
    expect([codes.length, said.match(/anyone can guess|unencrypted/g)]).toEqual([
      2,
      ['anyone can guess', 'unencrypted'],
    ]);
  });
});

test.each([
  ['route.openshift.io/v1', []],
  ['networking.gke.io/v1', []],
  ['oadp.openshift.io/v1', ['warning missing-kind']],
])('a kind of %s without its CRD gives %j', async (apiVersion, codes) => {
  expect(await codesOf(oneApp([object(apiVersion, 'Widget', 'a', 'default')]))).toEqual(codes);
});

test.each([
  [{ selector: { matchLabels: { a: 'b' } } }, 0, []],
  [{ selector: { matchLabels: { a: 'b' } } }, 1, ['error build-failed']],
  [{}, 0, ['error build-failed']],
])('a parameter that the generator %j of %i clusters does not give leads to %j', async (clusters, count, codes) => {
  const cluster = object('v1', 'Secret', 'oak', 'argocd', {
    metadata: { labels: { a: 'b', 'argocd.argoproj.io/secret-type': 'cluster' } },
    stringData: { name: 'oak', server: 'https://oak.example.test' },
  });
  const template = { metadata: { name: 'shop-{{stage}}' }, spec: application('', 0, [folder('shop')]).spec };
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'shop', 'argocd', {
    spec: { generators: [{ clusters }, { list: { elements: [{ stage: 'a' }] } }], template },
  });
  expect(
    await codesOf({
      'apps/set.yaml': [set, ...Array(count).fill(cluster)],
      'shop/all.yaml': [configMap('a', 'default')],
    }),
  ).toEqual(codes);
});

test.each([
  ['cert-manager', []],
  ['grafana', ['warning missing-reference']],
])('a ClusterIssuer that Git lacks, beside the chart %s with hidden values, gives %j', async (chart, codes) => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'shop', 'default', {
    metadata: { annotations: { 'cert-manager.io/cluster-issuer': 'acme' } },
    spec: { rules: [{ host: 'shop.example.test' }], tls: [{ hosts: ['shop.example.test'], secretName: 'shop' }] },
  });
  const files = {
    'clusters/oak/all.yaml': [kustomization('shop')],
    'shop/all.yaml': [ingress, ...helmRelease(chart, { values: { password: '${PASSWORD}' } })],
  };
  expect((await search(files)).codes).toEqual(codes);
});

test.each([
  ['v2.7.5', []],
  ['v2.8.0', ['warning unserved-version']],
])('a retired API version under the Flux base %s gives %j', async (tag, codes) => {
  const source = object('source.toolkit.fluxcd.io/v1beta2', 'HelmRepository', 'a', 'default', {
    spec: { interval: '1h', url: 'https://charts.example.test' },
  });
  const base = { 'bootstrap/kustomization.yaml': `resources: [github.com/fluxcd/flux2/manifests/install?ref=${tag}]` };
  expect(await codesOf({ ...oneApp([source], chartSource('flux2')), ...base })).toEqual(codes);
});

test.each([
  [['backup', 'archive/backup'], ['backup']],
  [['.deploy', '.archive', '.github'], ['.deploy']],
])('of the folders %j, to which no entry leads, %j is listed as not checked', async (places, listed) => {
  const unused = places.map((place) => [`${place}/all.yaml`, [configMap('b', 'default')]]);
  const { unchecked } = await search({
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/all.yaml': [configMap('a', 'default')],
    ...Object.fromEntries(unused),
  });
  expect(unchecked.map(({ what }) => what)).toEqual(listed);
});

test.each([
  ['shop/shop-login.yaml', []],
  ['*.key', ['warning missing-reference']],
])('a Secret that Git lacks, with %s in .gitignore, gives %j', async (line, codes) => {
  expect(await codesOf({ ...oneApp([secretReader]), '.gitignore': line })).toEqual(codes);
});

test.each([
  ['web', ['warning missing-kind']],
  ['other', ['warning missing-kind', 'warning missing-reference']],
])("a route to the Service %s, beside Flagger's Canary, gives %j", async (name, codes) => {
  const canary = object('flagger.app/v1beta1', 'Canary', 'rollout', 'default', {
    spec: { targetRef: { name: 'web' } },
  });
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'shop', 'default', {
    spec: { defaultBackend: { service: { name, port: { number: 80 } } } },
  });
  expect(await codesOf(oneApp([canary, ingress]))).toEqual(codes);
});

test('several missing Namespaces are one finding, which names each', async () => {
  const names = ['one', 'two', 'three'];
  const { findings } = await search({
    'root.yaml': names.map((name) => application(name, 0, [folder(name)])),
    ...Object.fromEntries(names.map((name) => [`${name}/all.yaml`, [configMap('a', name)]])),
  });
  expect(findings.map((one) => formatFinding(one).match(/needs Namespace/g)?.length)).toEqual([3]);
});
