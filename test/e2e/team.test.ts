// A team's way from "init" to a promotion: Gitea, no Terraform, and a tenant.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { Argo, lightArgoChart } from '../lab/argo';
import { publishCharts, sampleChart, upstreamChart } from '../lab/charts';
import { Clone } from '../lab/clone';
import { Flux, fluxBuild, REAL_FLUX } from '../lab/flux';
import { type Gitea, OWNER, startGitea } from '../lab/gitea';
import { type Kube, startKube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { configMap, object } from '../lab/repository';
import { leaks } from '../support/files';

const passes = (text: string | RegExp = '') => ({ status: 0, output: expect.stringMatching(text) });
const fails = (text: string | RegExp) => ({ status: 1, output: expect.stringMatching(text) });
const SETTINGS = '/api/v1/namespaces/payments/configmaps/settings';
const HALF_BROKEN = {
  'templates/more.yaml': toYamlDocuments([configMap('added'), object('v1', 'Service', 'without-ports')]),
};

describe.each(['argo', 'flux'] as const)('%s', (engine) => {
  const lab = useLab();
  const [isReal, home] = [engine === 'argo' || REAL_FLUX, engine === 'argo' ? 'argocd' : 'flux-system'];
  let kube: Kube, gitea: Gitea, kubelet: Kubelet, controller: Argo | Flux, fleet: Clone, team: Clone;
  let [knownHosts, recipient] = ['', ''];

  async function push(clone: Clone, repo: string) {
    await clone.commit();
    await clone.git('push', '--quiet', gitea.sshUrl(repo), 'HEAD:main');
    await controller.refresh().catch(() => {});
  }
  const synthAndPush = async () => (expect(await fleet.keelson('synth')).toMatchObject(passes()), push(fleet, 'fleet'));
  const bootstrap = () => fleet.keelson('bootstrap', 'dev', '--no-terraform', '--timeout', isReal ? '3m' : '1s');

  beforeAll(async () => {
    [kube, gitea] = await Promise.all([startKube(lab, 'dev'), startGitea(lab)]);
    kubelet = new Kubelet(lab, kube);
    const { certFile } = gitea.tls;
    Object.assign(lab.env, { SSL_CERT_FILE: certFile, NODE_EXTRA_CA_CERTS: certFile });
    controller = engine === 'argo' ? new Argo(lab, kube, kubelet) : new Flux(lab, kube, kubelet);
    await publishCharts(lab, gitea, [
      ...(engine === 'argo'
        ? [lightArgoChart(lab), upstreamChart(lab, CHART_PINS.sopsOperator)]
        : [upstreamChart(lab, CHART_PINS.flux)]),
      ...['1.9.0', '1.10.0'].map((version) => sampleChart(lab, { name: 'shop', version })),
      ...(engine === 'flux' && REAL_FLUX ? [sampleChart(lab, { name: 'shop', version: '2.0.0' }, HALF_BROKEN)] : []),
    ]);
    const scopes = ['write:repository', 'write:user', 'write:issue'];
    const { sha1 } = await gitea.call('POST', `/api/v1/users/${OWNER}/tokens`, { name: 'lab', scopes });
    const { dir } = new Project(lab, 'projects', {});
    const env = {
      ...gitea.asOwner,
      KUBECONFIG: kube.kubeconfig,
      GITEA_TOKEN: sha1,
      TSX_TSCONFIG_PATH: join(dir, 'tsconfig.json'),
    };
    [fleet, team] = [new Clone(lab, 'projects/fleet', env), new Clone(lab, 'team', env)];
    knownHosts = lab.write('known_hosts', gitea.knownHosts);
  });

  step('init and cluster add give one platform with an environment each, and the repository is created', async () => {
    const repo = [
      '--repo',
      gitea.sshUrl('fleet'),
      '--host',
      'gitea',
      '--web-host',
      gitea.host,
      '--known-hosts',
      knownHosts,
    ];
    const rest = ['--create', '--no-terraform', '--no-install', '--install-from', 'x'];
    expect(await fleet.keelson('init', '--engine', engine, '--cluster', 'dev', ...repo, ...rest)).toMatchObject(
      passes('export GITEA_TOKEN'),
    );
    fleet.write('versions.yaml', '# Ours\ndev:\n  shop: 1.9.0 # why\n');
    expect(await fleet.keelson('cluster', 'add', 'prod-eu', '--environment', 'prod')).toMatchObject(passes());
    const edit = (file: string, from: string | RegExp, to: string) =>
      fleet.write(file, fleet.read(file).replace(from, to));
    edit('fleet.ts', "'gitops' }", `'gitops', chartMirror: { repository: '${gitea.helmRepository}' } }`);
    edit('platform.ts', 'Versions }', 'Versions, Unit, HelmRelease, Tenant, GitRepo }');
    edit('platform.ts', /^ {2}\/\/ (?!For)/gm, '');
    expect(await fleet.keelson('bootstrap', 'dev', '--repository-only')).toMatchObject(
      passes('created the repository'),
    );
    expect(await gitea.call('GET', `/api/v1/repos/${OWNER}/fleet`)).toMatchObject({ private: true });
    await synthAndPush();
  });

  step("doctor tries the cluster's key, and not the user's", async () => {
    const { GITEA_TOKEN } = fleet.env;
    fleet.env.GITEA_TOKEN = '';
    const { status, output } = await fleet.keelson('doctor', 'dev', '--no-terraform');
    fleet.env.GITEA_TOKEN = GITEA_TOKEN;
    expect([status, output]).toEqual([
      1,
      expect.stringMatching(/ok +ssh:\S+ can be read[^]*failed +dev: its key cannot read/),
    ]);
    expect(output).toContain(
      `at https://${gitea.host}/${OWNER}/fleet/settings/keys:\n        ${fleet.read('keys/dev.sshkey.pub').split(' ', 2).join(' ')}`,
    );
  });

  step('bootstrap takes the cluster to healthy without Terraform, and a second run changes nothing', async () => {
    const first = await bootstrap();
    expect(first.output).toContain('registered the deploy key of dev');
    if (isReal) expect(first).toMatchObject(passes('Every unit is healthy'));
    expect(await gitea.call('GET', `/api/v1/repos/${OWNER}/fleet/keys`)).toMatchObject([
      { title: expect.stringMatching(/^keelson dev \w{8}$/), read_only: true },
    ]);
    expect((await kube.secret(home, 'keelson-age'))!['identity.agekey']).toBe(fleet.read('keys/dev.agekey'));

    const own = async () =>
      (await kube.list(`/api/v1/namespaces/${home}/secrets`))
        .filter(({ metadata }) => metadata.name.includes('keelson'))
        .map(({ metadata }) => [metadata.name, metadata.resourceVersion]);
    const before = await own();
    expect((await bootstrap()).output).not.toMatch(/installing|registered/);
    expect([await own(), existsSync(join(fleet.dir, 'stacks'))]).toEqual([before, false]);
    expect(await fleet.keelson('doctor', 'dev', '--no-terraform')).toMatchObject(passes('ok +dev: its key can read'));
  });

  step('a tenant is a commit, and lock reads its repository', async () => {
    await gitea.createRepo('payments');
    await team.git('init', '--quiet');
    team.write('deploy/all.yaml', toYamlDocuments([configMap('settings', undefined, { a: '1' })]));
    await push(team, 'payments');
    const printed = await fleet.secrets(
      'add-tenant',
      'payments',
      '--repo',
      gitea.sshUrl('payments'),
      '--known-hosts',
      knownHosts,
    );
    await gitea.addDeployKey('payments', 'tenant', /ssh-ed25519 \S+/.exec(printed)![0]);
    const again = await fleet.keelson(
      'secrets',
      'add-tenant',
      'payments',
      '--repo',
      gitea.sshUrl('other'),
      '--known-hosts',
      knownHosts,
    );
    expect([again.status === 0, again.output]).toEqual([false, expect.stringContaining('made with another --repo')]);
    recipient = /age1\w+/.exec(printed)![0];
    const repo = `GitRepo.gitea('${gitea.sshUrl('payments')}', { knownHosts: ${JSON.stringify(gitea.knownHosts)} })`;
    const tenant = `new Tenant(cluster, 'payments', { repo: ${repo}, path: 'deploy', quota: { pods: 5 }, ${/keys: `.*/.exec(printed)![0]} });`;
    fleet.write(
      'platform.ts',
      fleet.read('platform.ts').replace(/\}\n$/, () => `${tenant}\n}\n`),
    );
    expect(await fleet.keelson('lock')).toMatchObject(passes('1 folders'));
    expect((await fleet.keelson('synth')).output).not.toContain('needs-deploy');
    await push(fleet, 'fleet');
    expect(
      leaks(
        { history: await fleet.git('log', '--patch', '--text') },
        fleet.read('keys/tenant-payments.sshkey').split('\n')[2],
      ),
    ).toEqual([]);

    if (engine === 'argo') {
      // What the operator does.
      const path = '/apis/isindir.github.com/v1alpha3/namespaces/argocd/sopssecrets/tenant-payments';
      const input = JSON.stringify(await eventually('the SopsSecret', () => kube.get(path)));
      const args = ['decrypt', '--ignore-mac', '--filename-override', 'object.json'];
      const opened = await lab.run('sops', args, { input, env: { SOPS_AGE_KEY: fleet.read('keys/dev.agekey') } });
      const [{ name, labels, stringData }] = JSON.parse(opened).spec.secretTemplates;
      await kube.apply([{ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: home, labels }, stringData }]);
      await kube.call('PATCH', `${path}/status`, { status: { message: 'Healthy' } });
    }
    if (isReal) await eventually("the tenant's object", () => kube.get(SETTINGS));
  });

  step('a tenant that reaches outside its namespaces is stopped', async () => {
    const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace: 'payments' }];
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
    const outside = [
      object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'mine', undefined, { subjects, roleRef }),
      object('v1', 'ResourceQuota', 'payments', 'payments', { spec: { hard: { pods: '500' } } }),
      configMap('planted', 'kube-system'),
    ];
    team.write('deploy/outside.yaml', toYamlDocuments(outside));
    await push(team, 'payments');
    await fleet.keelson('lock');
    const { output } = await fleet.keelson('check');
    expect(output.match(/warning tenant-limits/g)).toHaveLength(3);
    expect(output).toContain('It is the same on 2 clusters: dev, prod-eu.');
    expect(await fleet.keelson('check', '--strict')).toMatchObject(fails('a warning fails too'));

    if (isReal) {
      const explain = async () => (await fleet.keelson('status', 'dev', '--explain', 'payments')).output;
      await eventually(
        'the refusal',
        async () => (expect(await explain()).toMatch(/not permitted|forbidden/i), true),
        60,
      );
    } else {
      // The API server judges the rights of the account that Flux would use.
      const syncs = await fluxBuild(lab, fleet.dir, await (controller as Flux).kustomization('flux-system'));
      const syncOf = (name: string) => syncs.find((one) => one.kind === 'Kustomization' && one.metadata.name === name);
      await kube.apply(syncs);
      for (const name of ['namespaces', 'payments-limits'])
        await kube.apply(await fluxBuild(lab, fleet.dir, syncOf(name)));
      const account = `--as=system:serviceaccount:flux-system:${syncOf('payments').spec.serviceAccountName}`;
      await kube.apply([configMap('settings', 'payments')], account);
      const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'as-flux', 'payments', {
        spec: { interval: '1h', chartRef: { kind: 'OCIRepository', name: 'a' } },
      });
      for (const one of [...outside, release, object('v1', 'Namespace', 'payments')])
        await expect(kube.apply([one], account, '--validate=false')).rejects.toThrow('orbidden');
    }
    expect(await kube.get('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/mine')).toBeUndefined();
    expect(await kube.get('/api/v1/namespaces/kube-system/configmaps/planted')).toBeUndefined();
    expect((await kube.get('/api/v1/namespaces/payments/resourcequotas/payments')).spec.hard).toEqual({ pods: '5' });
    await team.git('rm', '--quiet', 'deploy/outside.yaml');
    await push(team, 'payments');
    await fleet.keelson('lock');
  });

  if (engine === 'flux' && REAL_FLUX)
    step('a tenant decrypts with its own key', async () => {
      team.write(
        'deploy/db.yaml',
        toYamlDocuments([object('v1', 'Secret', 'db', undefined, { stringData: { password: 'theirs' } })]),
      );
      await team.run(
        'sops',
        'encrypt',
        '--in-place',
        '--age',
        recipient,
        '--encrypted-regex',
        '^stringData$',
        'deploy/db.yaml',
      );
      await push(team, 'payments');
      expect(await eventually('the Secret', () => kube.secret('payments', 'db'))).toEqual({ password: 'theirs' });
    });

  if (!isReal) return;

  step('promote waits until the source runs the version, and keeps the comments', async () => {
    const promote = () => fleet.keelson('promote', 'shop', '--from', 'dev', '--to', 'prod', '--healthy');
    fleet.write('versions.yaml', fleet.read('versions.yaml').replace('1.9.0', '1.10.0'));
    await fleet.keelson('lock');
    expect(await promote()).toMatchObject(fails(/error unproven-version[^]*does not have what this code gives/));
    await synthAndPush();
    expect(await fleet.keelson('status', 'dev', '--wait', '--timeout', '3m')).toMatchObject(passes());
    const done = await eventually('the promotion', async () => [await promote()].find(({ status }) => status === 0));
    expect(done.output).toMatch(/prod: shop 1.9.0 -> 1.10.0[^]*prod-eu[^]*1\.10\.0/);
    expect(fleet.read('versions.yaml')).toBe('# Ours\ndev:\n  shop: 1.10.0 # why\nprod:\n  shop: 1.10.0\n');
  });

  if (engine === 'flux')
    step('after a failed upgrade is undone, status gives the command that deletes what it has left', async () => {
      const path = '/apis/helm.toolkit.fluxcd.io/v2/namespaces/shop/helmreleases/shop';
      for (const [version, outcome] of [
        ['2.0.0', 'failed'],
        ['1.10.0', 'deployed'],
      ]) {
        await kube.call('PATCH', path, { spec: { chart: { spec: { version } } } });
        await eventually(outcome, async () => (await kube.get(path)).status.history[0].status === outcome);
      }
      const commands = async () => (await fleet.keelson('status', 'dev')).stdout.match(/(?<=run: )kubectl .*/g);
      const [command, ...others] = await eventually('the warning', commands);
      expect([command, others]).toEqual([expect.stringMatching(/configmap added$/), []]);
      expect((await fleet.keelson('diff', '--live', 'dev')).stdout).toContain(command);
      await fleet.run('/bin/sh', '-c', command);
      expect(await commands()).toBeNull();
    });

  step('status follows a broken release to its pod, and shows the fleet', async () => {
    kubelet.held.add('shop');
    fleet.write('platform.ts', fleet.read('platform.ts').replace('replicaCount: settings.replicas', 'replicas: 2'));
    await synthAndPush();
    await eventually(
      'the change',
      async () => (await kube.get('/apis/apps/v1/namespaces/shop/deployments/shop')).spec.replicas === 2,
    );
    const [{ metadata, spec }] = await kube.list('/apis/apps/v1/namespaces/shop/replicasets');
    await kube.call('PATCH', `/apis/apps/v1/namespaces/shop/replicasets/${metadata.name}/status`, {
      status: { readyReplicas: 0, availableReplicas: 0 },
    });
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: metadata.name, uid: metadata.uid }];
    await kube.apply([
      object('v1', 'ServiceAccount', 'default', 'shop'),
      object('v1', 'Pod', 'shop-a', 'shop', { metadata: { ownerReferences }, spec: spec.template.spec }),
    ]);
    const state = { waiting: { reason: 'ImagePullBackOff', message: 'no such tag' } };
    const containerStatuses = [{ name: 'main', image: 'a', imageID: '', ready: false, restartCount: 0, state }];
    await kube.call('PATCH', '/api/v1/namespaces/shop/pods/shop-a/status', { status: { containerStatuses } });
    const involvedObject = { kind: 'Pod', name: 'shop-a', namespace: 'shop' };
    await kube.apply([
      object('v1', 'Event', 'pull', 'shop', {
        type: 'Warning',
        reason: 'Failed',
        message: 'manifest unknown',
        involvedObject,
      }),
    ]);

    await eventually('the cause', async () =>
      (await fleet.keelson('status', 'dev')).output.includes(
        'Cause: Pod shop/shop-a: container "main": ImagePullBackOff',
      ),
    );
    expect(await fleet.keelson('status', 'dev', '--explain', 'shop')).toMatchObject(
      fails(
        /Deployment shop\/shop: 1 of 2[^]*Pod shop\/shop-a[^]*Failed: manifest unknown\n\nNext: kubectl --context dev --namespace shop describe pod shop-a/,
      ),
    );
    expect(await fleet.keelson('status', '--all')).toMatchObject(
      fails(/dev +dev +waiting[^]*prod-eu +prod +failed .*no context "prod-eu"/),
    );
  });

  step("the workflow's last step comments on a pull request", async () => {
    await fleet.git('push', '--quiet', gitea.sshUrl('fleet'), 'HEAD~:refs/heads/older');
    const api = `/api/v1/repos/${OWNER}/fleet`;
    const { number } = await eventually('the pull request', () =>
      gitea.call('POST', `${api}/pulls`, { title: 'A', head: 'main', base: 'older' }),
    );
    const { run } = parse(readFileSync(join(fleet.dir, '.gitea/workflows/keelson.yml'), 'utf8')).jobs.check.steps.at(
      -1,
    );
    fleet.write('diff.md', '### dev\n"$HOME" `é`');
    const env = {
      TOKEN: fleet.env.GITEA_TOKEN,
      NUMBER: `${number}`,
      GITHUB_SERVER_URL: `https://${gitea.host}`,
      GITHUB_REPOSITORY: `${OWNER}/fleet`,
      CURL_CA_BUNDLE: gitea.tls.certFile,
    };
    await lab.run('/bin/sh', ['-ec', run], { cwd: fleet.dir, env });
    expect(await gitea.call('GET', `${api}/issues/${number}/comments`)).toMatchObject([
      { body: fleet.read('diff.md') },
    ]);
  });
});
