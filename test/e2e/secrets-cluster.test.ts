// From a plaintext on a laptop to a Secret in the cluster, on each engine.
import { setTimeout as sleep } from 'node:timers/promises';
import { Clone, createAgeKey } from '../lab/clone';
import { REAL_FLUX } from '../lab/flux';
import { eventually, freePort, onPath, step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';
import { leaks, readTree } from '../support/files';
import { parseDocuments } from '../support/fleet';

const PLANTED = 'planted-${HOME}-$$-ü-90c4e7d2';
const SOPS_SECRET = '/apis/isindir.github.com/v1alpha3/namespaces/shop/sopssecrets/db';
const REAL_OPERATOR = onPath('sops-secrets-operator');
const WEB = `const web = new kplus.Deployment(new k.Unit(cluster, 'web', { namespace: 'shop' }), 'web', { containers: [{ image: 'registry.example/web' }] });
web.containers[0].env.copyFrom(kplus.Env.fromSecret(kplus.Secret.fromSecretName(web, 'db', 'db')));`;

describe.each(['flux', 'argo'] as const)('%s', (engine) => {
  const lab = useLab();
  let site: Site, clone: Clone;
  let commit: string, ageKey: string, installedKey: string;
  let printed = '';

  /** As the controller does it: from the object as JSON, with the key that is in the cluster. */
  async function decryptLikeController(object: unknown) {
    const args = ['decrypt', '--ignore-mac', '--filename-override', 'object.json'];
    return JSON.parse(
      await lab.run('sops', args, { input: JSON.stringify(object), env: { SOPS_AGE_KEY: installedKey } }),
    );
  }

  beforeAll(async () => {
    site = await startSite(lab, engine);
    const person = await createAgeKey(lab, 'person');
    clone = new Clone(lab, 'project', { SOPS_AGE_KEY_FILE: person.file });
    await clone.secrets('add-recipient', 'person', person.recipient);
    ageKey = /ageKey: .*/
      .exec(await clone.secrets('add-cluster', 'oak', ...(engine === 'argo' ? ['--operator'] : [])))![0]
      .replace('Secret', 'k.Secret');
    clone.write(
      'secrets/oak/db.yaml',
      `apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData:\n  password: ${PLANTED}\n`,
    );
    clone.write('secrets/oak/values.yaml', `password: ${PLANTED}\n`);
    await clone.secrets('encrypt');
    const fluxOnly = `const values = new k.SopsSecret(shop, 'cache-secrets', { file: 'secrets/oak/values.enc.yaml' });
new k.HelmRelease(shop, 'cache', { chart, valuesFrom: [values.valuesReference], provides: [] });
engine.configure(shop, { substitute: { HOME: 'replaced' } });`;
    site.declare(
      `const shop = new k.Unit(cluster, 'shop', { namespace: 'shop' });
new k.SopsSecret(shop, 'db', { file: 'secrets/oak/db.enc.yaml' });
${WEB}
${engine === 'flux' ? fluxOnly : ''}`,
      ageKey,
    );
  });

  step("synth takes no key, and Terraform installs the cluster's, but not another", async () => {
    commit = await site.push();
    const ownKey = clone.read('keys/oak.agekey');
    clone.write('keys/oak.agekey', await lab.run('age-keygen', []));
    await expect(site.deploy()).rejects.toThrow('is not the private half');
    await clone.secrets('decrypt', '--force', 'keys/oak.agekey');
    printed += await site.project.apply('oak');
    installedKey = (await site.kube.secret(engine === 'flux' ? 'flux-system' : 'argocd', 'keelson-age'))![
      'identity.agekey'
    ];
    expect(installedKey).toBe(ownKey);
  });

  if (engine === 'flux') {
    step('the Secret and the Helm values arrive as they were written, in a unit with substitution', async () => {
      if (REAL_FLUX) {
        await site.settle(commit, []);
        expect(await site.kube.secret('shop', 'db')).toEqual({ password: PLANTED });
        const { binaryData } = await site.kube.get('/api/v1/namespaces/shop/configmaps/cache-values');
        expect(JSON.parse(Buffer.from(binaryData.values, 'base64').toString()).password).toBe(PLANTED);
        return;
      }
      const built = parseDocuments(await clone.run('kustomize', 'build', 'gitops/oak/shop')).filter(
        ({ kind }) => kind === 'Secret',
      );
      expect(built.map(({ metadata }) => [metadata.namespace, metadata.annotations])).toEqual(
        Array(2).fill(['shop', { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' }]),
      );
      expect((await decryptLikeController(built[1])).stringData).toEqual({ password: PLANTED });
      expect(Buffer.from(built[0].data['values.yaml'], 'base64').toString()).toBe(
        clone.read('secrets/oak/values.enc.yaml'),
      );
      await site.kube.apply(parseDocuments(clone.read('gitops/oak/manifests.yaml')), '--dry-run=server');
    });
  } else {
    step('what needs the Secret waits until the operator has made it', async () => {
      const { argo, kube } = site;
      const object = await eventually('the SopsSecret', () => kube.get(SOPS_SECRET), 180);
      await eventually(
        'its health',
        async () => (await argo!.application('shop')).status.health.status === 'Progressing',
      );
      await sleep(4000);
      expect(await argo!.application('web')).toBeUndefined();
      if (REAL_OPERATOR) {
        const env = { KUBECONFIG: kube.kubeconfig, SOPS_AGE_KEY: installedKey };
        const addresses = ['--metrics-bind-address=0', `--health-probe-bind-address=127.0.0.1:${await freePort()}`];
        lab.start('operator', REAL_OPERATOR, addresses, { env });
      } else {
        const [{ name, stringData }] = (await decryptLikeController(object)).spec.secretTemplates;
        await kube.apply([{ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'shop' }, stringData }]);
        await kube.call('PATCH', `${SOPS_SECRET}/status`, { status: { message: 'Healthy' } });
      }
      await site.settle(commit, ['sops-secrets-operator', 'shop', 'web']);
      expect(await kube.secret('shop', 'db')).toEqual({ password: PLANTED });
      expect(await clone.run('sops', 'decrypt', 'gitops/oak/shop/db.enc.yaml')).toContain(PLANTED);
    });

    step("an edit with plain sops stops the synth until the operator's form follows it", async () => {
      await clone.run('sops', 'set', 'secrets/oak/db.enc.yaml', '["stringData"]["user"]', '"shop"');
      await expect(site.push()).rejects.toThrow('stale-operator-form');
      expect(await clone.secrets('encrypt')).toContain('encrypted secrets/oak/db.operator.enc.yaml');
      await site.push();
      expect(await clone.run('sops', 'decrypt', 'gitops/oak/shop/db.enc.yaml')).toContain('user: shop');
    });
  }

  step('neither the value nor the key is in Git, cdktf.out, the state or any output', async () => {
    const history = await clone.git('log', '--patch', '--text');
    const written = readTree(clone.dir, 'utf8', ['node_modules', '.terraform', '.git', 'secrets', 'keys']);
    expect(Object.keys(written)).toEqual(
      expect.arrayContaining(['stacks/oak.tfstate', 'cdktf.out/stacks/oak/cdk.tf.json']),
    );
    const texts = { ...written, history, printed: printed + clone.printed };
    expect([...leaks(texts, PLANTED), ...leaks(texts, /AGE-SECRET-KEY-\w+/.exec(installedKey)![0])]).toEqual([]);
  });
});
