// keelson diff --live, on a cluster that the engine's own controller has filled.
import { REAL_FLUX } from '../lab/flux';
import { eventually, step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';

const MAPS = '/api/v1/namespaces/shop/configmaps';

const code = (changed: boolean) => `import { ApiObject, JsonPatch } from 'cdk8s';
const shop = new k.Unit(cluster, 'shop', { namespace: 'shop', suppress: [{ code: 'plaintext-secret', reason: 'A test.' }] });
if (engine instanceof k.ArgoAppOfApps)
  engine.configure(shop, { patches: [{ kind: 'Application', operations: [JsonPatch.add('/spec/syncPolicy/automated/selfHeal', false)] }] });
const add = (kind, name, rest, unit = shop) => new ApiObject(unit, name, { apiVersion: 'v1', kind, ...rest });
add('ConfigMap', 'settings', { data: { colour: 'red', ${changed ? '' : "size: 'large'"} } });
add('Secret', 'login', { stringData: { password: '${changed ? 'second-password' : 'first-password'}' } });
add('Service', 'port', { spec: { type: 'NodePort', ports: [{ port: 80, nodePort: ${changed ? 30011 : 30010} }] } });
new k.HelmRelease(shop, 'web', { chart, values: { replicas: ${changed ? 2 : 1} } });
${
  changed
    ? "add('ConfigMap', 'first', {}, new k.Unit(cluster, 'wiki', { namespace: 'wiki' }));"
    : `add('ConfigMap', 'old', {});
add('ConfigMap', 'kept', { metadata: { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false', 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } } });`
}`;

// Without Flux's controllers nothing would keep a list of what was applied.
describe.each(REAL_FLUX ? (['argo', 'flux'] as const) : (['argo'] as const))('%s', (engine) => {
  const lab = useLab();
  let site: Site;
  const diff = () => site.project.keelson('diff', '--live', 'oak');
  const changesIn = (text: string) => [...text.matchAll(/^ {2}([-+~!] \w.*?) {2}\(/gm)].map(([, line]) => line).sort();

  beforeAll(async () => {
    site = await startSite(lab, engine);
    site.declare(code(false));
    expect(await site.project.keelson('lock')).toMatchObject({ status: 0 });
    const commit = await site.push();
    await site.deploy();
    await site.settle(commit, ['shop']);
    await eventually('the release', () => site.kube.get(`${MAPS}/web-values`));
  });

  step('a cluster that is as the code says shows no change', async () => {
    const { status, stdout } = await diff();
    expect([status, changesIn(stdout), stdout]).toEqual([0, [], stdout]);
  });

  step('it shows drift, changes, what would be pruned and what would be refused, and writes nothing', async () => {
    await site.kube.kubectl(['patch', 'configmap', 'settings', '-n', 'shop', '-p', '{"data":{"colour":"blue"}}']);
    await site.kube.kubectl(['create', 'service', 'nodeport', 'stranger', '--tcp=80', '--node-port=30011']);
    const versions = () =>
      site.kube.kubectl([
        'get',
        'configmaps,secrets,services,deployments',
        '-n',
        'shop',
        '-o',
        'jsonpath={.items[*].metadata.resourceVersion}',
      ]);
    const before = await versions();
    site.declare(code(true));
    const { status, stdout, output } = await diff();
    expect(changesIn(stdout).filter((line) => / (shop|wiki)\//.test(line) && !line.includes('HelmRelease'))).toEqual([
      '! ConfigMap shop/kept',
      '+ ConfigMap wiki/first',
      '- ConfigMap shop/old',
      '~ ConfigMap shop/settings',
      '~ ConfigMap shop/web-values',
      '~ Deployment shop/web',
      '~ Secret shop/login',
    ]);
    expect(stdout).toMatch(
      /data\.colour: "blue" -> "red"\n.*- +data\.size: "large"\n.*drift: changed in the cluster by "kubectl-patch"/,
    );
    expect(stdout).toMatch(/REFUSED node-port[^]*already allocated/);
    for (const password of ['first-password', 'second-password'])
      expect(output).not.toMatch(new RegExp(`${password}|${btoa(password)}`));
    expect([status, await versions(), await site.kube.get('/api/v1/namespaces/wiki')]).toEqual([1, before, undefined]);
  });
});
