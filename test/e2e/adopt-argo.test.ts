// A cluster that the real Argo CD runs from a hand-written repository is imported, adopted, and given back.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Argo, lightArgoChart } from '../lab/argo';
import { eventually, step, useLab } from '../lab/lab';
import { claim, deployment, type OldCluster, startOldCluster, storageClass } from '../lab/old-cluster';
import { configMap, namespace, object } from '../lab/repository';

const lab = useLab();
let site: OldCluster;
let argo: Argo;
let before: string[];

const API = 'argoproj.io/v1alpha1';
const fingerprint = () => site.fingerprint('applications', 'appprojects');
const application = (name: string, spec: object, syncOptions?: string[]) =>
  object(API, 'Application', name, 'argocd', {
    metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    spec: {
      project: name === 'root' ? 'default' : 'home',
      destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
      syncPolicy: { automated: { prune: true, selfHeal: true }, syncOptions },
      ...spec,
    },
  });
const folder = (path: string, more = {}) => ({
  source: { repoURL: site.gitea.sshUrl('old'), targetRevision: 'main', path, ...more },
});
const root = () => application('root', folder('apps', { directory: { recurse: true } }), ['ServerSideApply=true']);
const blog = (image: string) => ({
  'team/blog.yaml': [application('blog', folder('blog', { kustomize: { images: [image] } }))],
});

async function settled() {
  await argo.refresh();
  await eventually('every Application', async () => {
    const states = (await argo.applications()).map(({ metadata, status, operation }) => {
      const running = operation && `is syncing ${JSON.stringify([operation, status?.operationState?.message])}`;
      return [metadata.name, status?.sync.status, running ?? metadata.annotations?.['argocd.argoproj.io/refresh']].join(
        ' ',
      );
    });
    expect(states).toEqual(['blog', 'root', 'shop', 'team', 'web'].map((name) => `${name} Synced `));
    return true;
  });
}
const repositories = async () =>
  Object.fromEntries(
    (await argo.applications()).map(({ metadata, spec }) => [
      metadata.name,
      /(old|fleet)\.git/.exec(JSON.stringify([spec.source, spec.sources]))?.[1],
    ]),
  );
function edit(path: string, from: string | RegExp, to: string) {
  const text = readFileSync(join(site.project, path), 'utf8');
  expect(text).toMatch(from);
  writeFileSync(join(site.project, path), text.replace(from, to));
  return () => writeFileSync(join(site.project, path), text);
}

step('the old repository runs', async () => {
  site = await startOldCluster(lab);
  const { kube, gitea, chart } = site;
  argo = new Argo(lab, kube, site.kubelet);
  const { repository: repoURL, name, version: targetRevision } = chart;
  const values = { repoURL: gitea.sshUrl('old'), targetRevision: 'main', ref: 'values' };
  const everything = [{ group: '*', kind: '*' }];
  await site.pushOld({
    'apps/root.yaml': [root()],
    'apps/base.yaml': [
      namespace('shop'),
      storageClass,
      object(API, 'AppProject', 'home', 'argocd', {
        spec: {
          sourceRepos: [gitea.sshUrl('old'), repoURL],
          destinations: [{ server: '*', namespace: '*' }],
          clusterResourceWhitelist: everything,
        },
      }),
    ],
    'apps/shop.yaml': [application('shop', folder('shop'))],
    'apps/team.yaml': [application('team', folder('team'))],
    'apps/web.yaml': [
      application('web', {
        sources: [{ repoURL, chart: name, targetRevision, helm: { valueFiles: ['$values/web.yaml'] } }, values],
      }),
    ],
    'web.yaml': 'greeting: hi\nextra: true\n',
    'shop/all.yaml': [deployment('shop'), claim('orders'), configMap('prices', undefined, { tea: '1' })],
    ...blog('registry.example/blog:2'),
    'blog/kustomization.yaml': 'resources: [all.yaml]\n',
    'blog/all.yaml': [deployment('blog')],
  });
  const install = [
    'install',
    'argocd',
    lightArgoChart(lab),
    '-n',
    'argocd',
    '--create-namespace',
    '--no-hooks',
    '-f',
    '-',
  ];
  await lab.run('helm', install, {
    env: { KUBECONFIG: kube.kubeconfig },
    input: JSON.stringify({ configs: { ssh: { extraHosts: gitea.knownHosts } } }),
  });
  await kube.crdsEstablished();
  const login = object('v1', 'Secret', 'login', 'argocd', {
    metadata: { labels: { 'argocd.argoproj.io/secret-type': 'repo-creds' } },
    stringData: { url: gitea.sshUrl('old').replace('old.git', ''), sshPrivateKey: readFileSync(site.key.file, 'utf8') },
  });
  await kube.apply([login, root()]);
  await settled();
  await eventually('the volume', async () => (await kube.list('/api/v1/persistentvolumes')).length > 0);
  before = await fingerprint();
});

step('an adoption is refused while the tree is not pushed, or would delete or replace something', async () => {
  expect(await site.importEntry('apps/root.yaml')).toContain('no real difference');
  expect((await site.keelson('adopt', 'oak', '--yes')).output).toContain('does not have the present tree');
  const restore = [
    edit('apps/shop.ts', "name: 'prices'", "name: 'costs'"),
    edit('apps/blog.ts', /app: 'blog'/g, "app: 'news'"),
  ];
  await site.pushNew();
  const { status, output } = await site.keelson('adopt', 'oak', '--yes', '--force');
  expect(output).toContain('Application argocd/shop would delete ConfigMap shop/prices');
  expect(output).toMatch(/Deployment shop\/blog would have to be replaced.*immutable/);
  expect([status, output]).toEqual([1, expect.stringContaining('error unsafe-adoption')]);
  expect(await repositories()).toEqual({ root: 'old', shop: 'old', team: 'old', blog: 'old', web: 'old' });
  for (const one of restore) one();
  // The guard takes the first tree for what the cluster runs.
  await lab.run('git', ['rm', '-r', '--quiet', 'gitops'], { cwd: site.project });
  await lab.run('git', ['commit', '--quiet', '--message', 'Start again'], { cwd: site.project });
  await site.pushNew();
});

step('a dry run shows the plan, and without a terminal nothing goes on unasked', async () => {
  const output = await site.succeed('adopt', 'oak', '--dry-run');
  expect(output).toMatch(/~ Application argocd\/shop: \S+old.git shop -> \S+fleet.git gitops\/oak\/shop/);
  expect(output).toContain('none would be deleted or replaced');
  expect(output).not.toMatch(/ changes$|could not/m);
  expect(await site.keelson('adopt', 'oak')).toMatchObject({ status: 2 });
  expect(JSON.stringify(await argo.applications())).not.toContain('keelson');
});

step('a repository that Argo CD cannot read is reported, and the way back is open', async () => {
  const { output } = await site.keelson('adopt', 'oak', '--yes', '--unit', 'shop');
  expect(output).toContain('Argo CD cannot build Application argocd/shop');
  await site.succeed('adopt', 'oak', '--undo', '--yes');
  await settled();
  expect(JSON.stringify((await argo.applications()).map(({ spec }) => spec))).not.toMatch(/keelson|fleet|Respect/);
  await site.gitea.addDeployKey('fleet', 'oak', site.key.publicKey);
});

step('some units move, while the old repository goes on serving the rest', async () => {
  await site.succeed('adopt', 'oak', '--yes', '--unit', 'shop', '--unit', 'web');
  await site.pushOld({ 'apps/note.yaml': [configMap('note', 'shop')] });
  await settled();
  expect(await site.kube.get('/api/v1/namespaces/shop/configmaps/note')).toBeDefined();
  expect(await repositories()).toEqual({ root: 'old', shop: 'fleet', team: 'old', blog: 'old', web: undefined });
  await site.pushOld({ 'apps/note.yaml': '' });
  await settled();
  expect(await fingerprint()).toEqual(before);
});

step('killed at each step and run again, it keeps every UID and pod template', async () => {
  expect(await site.killAtEachStep(['adopt', 'oak', '--yes'], () => argo.refresh())).toBeGreaterThan(1);
  await settled();
  expect(await repositories()).toEqual({ root: 'fleet', shop: 'fleet', team: 'fleet', blog: 'fleet', web: undefined });
  expect(JSON.stringify((await argo.applications()).map(({ spec }) => spec))).not.toMatch(/keelson|Respect/);
  expect(await fingerprint()).toEqual(before);
  // A parent that owned the status of a child could never apply that child again.
  const entries = (await argo.applications()).flatMap(({ metadata }) => metadata.managedFields);
  expect(entries.filter(({ operation, fieldsV1 }) => operation === 'Apply' && fieldsV1['f:status'])).toEqual([]);
  await site.succeed('status', 'oak', '--wait', '--timeout', '1m');
});

step('a published change arrives, also a value that is taken out', async () => {
  edit('apps/web.ts', /,\s*extra: true/, '');
  await site.succeed('synth');
  await site.succeed('publish');
  await argo.refresh();
  await site.succeed('status', 'oak', '--wait', '--timeout', '1m');
  const { spec } = await site.kube.get('/apis/apps/v1/namespaces/shop/deployments/web');
  expect(spec.template.metadata.annotations.values).toBe('{"greeting":"hi"}');
});

step('undoing it brings back the old repository, and leaves no record', async () => {
  await site.succeed('adopt', 'oak', '--undo', '--yes');
  await settled();
  expect(await repositories()).toEqual({ root: 'old', shop: 'old', team: 'old', blog: 'old', web: 'old' });
  expect(JSON.stringify(await argo.applications())).not.toContain('before-adoption');
  expect(await fingerprint()).toEqual(before);
});
