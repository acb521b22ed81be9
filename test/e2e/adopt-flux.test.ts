// A cluster that "flux bootstrap" set up is imported, adopted, and given back.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Flux, fluxBuild, REAL_FLUX } from '../lab/flux';
import { eventually, step, useLab } from '../lab/lab';
import { CHART_FILES, claim, deployment, type OldCluster, startOldCluster, storageClass } from '../lab/old-cluster';
import { after, configMap, kustomization, namespace, object } from '../lab/repository';
import { useLocalProviders } from '../lab/terraform';

const lab = useLab();
let site: OldCluster;
let flux: Flux;
let before: string[];
let components: string;

const SOURCES = 'source.toolkit.fluxcd.io/v1';
const list = (api: string, plural: string) => site.kube.list(`/apis/${api}/${plural}`);
const kustomizations = () => list('kustomize.toolkit.fluxcd.io/v1', 'kustomizations');
const fingerprint = () => site.fingerprint('kustomizations', 'helmreleases', 'gitrepositories');
const paths = async () => (await kustomizations()).map(({ spec }) => spec.path).sort();
const release = (name: string, chart: object) =>
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, 'flux-system', {
    spec: { interval: '1h', targetNamespace: 'shop', chart: { spec: chart }, values: { greeting: 'hi' } },
  });
const replicas = {
  target: { kind: 'Deployment' },
  patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["-v"]}]',
};
// The new repository has an "apps" folder too, with no manifest in it.
const SYNCS = [
  kustomization('infra'),
  kustomization('apps', { ...after('infra'), targetNamespace: 'shop', patches: [replicas] }),
  kustomization('team', after('infra')),
];
const root = () => [
  object(SOURCES, 'GitRepository', 'flux-system', 'flux-system', {
    spec: {
      interval: '1m',
      url: site.gitea.sshUrl('old'),
      ref: { branch: 'main' },
      secretRef: { name: 'flux-system' },
    },
  }),
  kustomization('flux-system', { path: './clusters/oak', wait: undefined }),
];

async function settled() {
  await flux.refresh();
  await eventually('every Kustomization', async () => {
    const tips = ['old', 'fleet'].map((name) => `main@sha1:${site.gitea.tipOf(name)}`);
    const all = await kustomizations();
    const waiting = all.filter(
      ({ metadata, status }) =>
        status.observedGeneration !== metadata.generation ||
        !tips.includes(status.lastAppliedRevision) ||
        status.conditions.some(({ type, status: is }: any) => type === 'Ready' && is !== 'True'),
    );
    expect(waiting.map(({ metadata, status }) => `${metadata.name} ${status.conditions?.[0].message}`)).toEqual([]);
    return all.length === 5;
  });
}

step('the import gives each Kustomization the same objects, as "flux build" says', async () => {
  site = await startOldCluster(lab);
  const { repository: url, name: chart, version } = site.chart;
  components = await lab.run('flux', [
    'install',
    '--export',
    '--components=source-controller,kustomize-controller,helm-controller',
  ]);
  await site.pushOld({
    'clusters/oak/flux-system/kustomization.yaml': 'resources: [gotk-components.yaml, gotk-sync.yaml]\n',
    'clusters/oak/flux-system/gotk-components.yaml': components,
    'clusters/oak/flux-system/gotk-sync.yaml': root(),
    'clusters/oak/syncs.yaml': SYNCS,
    'infra/all.yaml': [
      namespace('shop'),
      // A kind without namespaces may be given one, and loses it in the import.
      { ...storageClass, metadata: { name: 'disk', namespace: 'shop' } },
      object(SOURCES, 'HelmRepository', 'charts', 'flux-system', { spec: { interval: '1h', url } }),
      release('web', { chart, version, sourceRef: { kind: 'HelmRepository', name: 'charts' } }),
      release('own', { chart: './charts/own', sourceRef: { kind: 'GitRepository', name: 'flux-system' } }),
    ],
    'charts/own/Chart.yaml': 'apiVersion: v2\nname: own\nversion: 0.1.0\n',
    ...Object.fromEntries(Object.entries(CHART_FILES).map(([path, text]) => [`charts/own/${path}`, text])),
    'apps/all.yaml': [deployment('shop'), claim('orders')],
    'team/blog.yaml': [kustomization('blog', { targetNamespace: 'shop' })],
    'blog/kustomization.yaml': 'resources: [all.yaml]\nconfigMapGenerator: [{ name: posts, literals: [a=b] }]\n',
    'blog/all.yaml': [deployment('blog')],
  });
  expect(await site.importEntry('clusters/oak')).toContain('no real difference');
  await site.pushNew();
  const built = async (cwd: string, sync: object) =>
    (await fluxBuild(lab, cwd, sync)).map((one) => ({ ...one, metadata: { ...one.metadata, annotations: undefined } }));
  for (const sync of [SYNCS[1], kustomization('blog', { targetNamespace: 'shop' })]) {
    const { name } = sync.metadata;
    const fresh = await built(site.project, kustomization(name, { path: `./gitops/oak/${name}` }));
    expect(fresh).toHaveLength(2);
    expect(fresh).toEqual(expect.arrayContaining(await built(lab.folder('old'), sync)));
  }
});

step('a .sourceignore that hides the tree stops the adoption', async () => {
  const file = lab.write(join(site.project, '.sourceignore'), '/*\n!/clusters/\n');
  await site.pushNew();
  expect((await site.keelson('adopt', 'oak', '--dry-run')).output).toContain('add the line "!/gitops/"');
  lab.write(file, '/*\n!/gitops/\n');
  await site.pushNew();
});

// No stand-in could say what Flux prunes. test/unit/handover.test.ts tries the steps on a model of it.
if (REAL_FLUX) {
  step('the old repository runs', async () => {
    const { kube, gitea, key } = site;
    flux = new Flux(lab, kube, site.kubelet);
    await kube.kubectl(['apply', '--server-side', '-f', '-'], components);
    await kube.crdsEstablished();
    const stringData = { identity: readFileSync(key.file, 'utf8'), known_hosts: gitea.knownHosts };
    await kube.apply([object('v1', 'Secret', 'flux-system', 'flux-system', { stringData }), ...root()]);
    await settled();
    before = await fingerprint();
    expect(before.join()).toContain('sh.helm.release.v1.shop-own.v1');
  });

  step('nothing moves while Flux cannot read the new repository', async () => {
    expect((await site.keelson('adopt', 'oak', '--yes')).output).toMatch(/Flux cannot read \S+fleet.git/);
    expect(JSON.stringify(await kustomizations())).not.toContain('keelson');
    await site.gitea.addDeployKey('fleet', 'oak', site.key.publicKey);
  });

  step('what the old repository got after the import stops the adoption, and so does a sync by hand', async () => {
    await site.pushOld({ 'apps/note.yaml': [configMap('note')] });
    await settled();
    await site.kube.apply([kustomization('by-hand', { path: './test', prune: false })]);
    const { output } = await site.keelson('adopt', 'oak', '--dry-run');
    expect(output).toContain('Kustomization flux-system/apps would delete ConfigMap shop/note');
    expect(output).toContain('Kustomization flux-system/by-hand is not in the new tree');
    await site.kube.kubectl(['delete', 'kustomization', 'by-hand', '-n', 'flux-system']);
  });

  step('some units move, while the old repository goes on serving the rest', async () => {
    expect((await site.keelson('adopt', 'oak', '--yes', '--unit', 'infra')).output).toContain(
      'HelmRelease flux-system/own reads the new tree',
    );
    await site.succeed('adopt', 'oak', '--yes', '--unit', 'team');
    await site.pushOld({ 'apps/note.yaml': '' });
    await settled();
    expect(await site.kube.get('/api/v1/namespaces/shop/configmaps/note')).toBeUndefined();
    expect(await paths()).toEqual(['./apps', './clusters/oak', './gitops/oak/blog', './gitops/oak/team', './infra']);
  });

  step('killed at each step and run again, it keeps every UID, pod template and Helm history', async () => {
    const between = async () => (await flux.refresh(), sleep(3000));
    expect(await site.killAtEachStep(['adopt', 'oak', '--yes'], between)).toBeGreaterThan(2);
    await settled();
    expect((await paths()).every((path) => path.startsWith('./gitops/oak'))).toBe(true);
    expect((await list(SOURCES, 'gitrepositories')).map(({ spec }) => spec.url)).toEqual([site.gitea.sshUrl('fleet')]);
    await site.succeed('status', 'oak', '--wait', '--timeout', '1m');
    expect(await fingerprint()).toEqual(before);
  });

  step('a deploy changes nothing', async () => {
    useLocalProviders(lab);
    const cdktf = join(lab.dir, 'node_modules/.bin/cdktf');
    await lab.run(cdktf, ['deploy', 'oak', '--auto-approve'], {
      cwd: site.project,
      env: { KUBECONFIG: site.kube.kubeconfig },
    });
    expect(await fingerprint()).toEqual(expect.arrayContaining(before));
    before = await fingerprint();
  });

  step('undoing it brings back the old repository, also when that is killed', async () => {
    await site.killAtEachStep(['adopt', 'oak', '--undo', '--yes'], () => sleep(2000));
    await settled();
    expect(await paths()).toEqual(['./apps', './blog', './clusters/oak', './infra', './team']);
    expect(JSON.stringify(await kustomizations())).not.toContain('keelson/');
    expect(await fingerprint()).toEqual(before);
  });
}
