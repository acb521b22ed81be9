// Keelson as a new user gets it: installed into an empty folder, from its tarball and from Git.
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { step, useLab, type Lab } from '../lab/lab';
import { REPOSITORY } from '../lab/project';
import { NPM, useLockedRegistry } from '../lab/registry';
import { useLocalProviders } from '../lab/terraform';
import { leaks, readTree } from '../support/files';

/** The working tree as a commit would have it, with nothing built. */
async function snapshot(lab: Lab) {
  const source = lab.folder('source');
  const listed = await lab.run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: REPOSITORY,
  });
  for (const file of listed.split('\0').filter((path) => path && existsSync(join(REPOSITORY, path))))
    cpSync(join(REPOSITORY, file), join(source, file));
  return source;
}

async function gitUrl(lab: Lab) {
  const cwd = await snapshot(lab);
  for (const args of ['init --quiet', 'add --all', 'commit --quiet --message Snapshot'])
    await lab.run('git', args.split(' '), { cwd });
  return `git+file://${cwd}`;
}

/** Packs what the lab has built. The install from Git shows that npm builds it from nothing. */
async function tarball(lab: Lab) {
  const [cwd, folder] = [await snapshot(lab), lab.folder('packed')];
  symlinkSync(join(REPOSITORY, 'node_modules'), join(cwd, 'node_modules'));
  cpSync(join(REPOSITORY, 'dist'), join(cwd, 'dist'), { recursive: true });
  await lab.run(NPM, ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd });
  return join(folder, readdirSync(folder)[0]);
}

const OWN_APP = `import { App, Chart } from 'cdk8s';
import { ArgoAppOfApps, Cluster, Fleet, GitRepo } from 'keelson';
import { synthesize } from 'keelson/testing';
const app = new App();
new Chart(app, 'own');
new ArgoAppOfApps(new Cluster(app, 'elm', { repo: GitRepo.github('example/fleet') }), 'argocd');
const waves: readonly (readonly string[])[] = synthesize(app).cluster().waves;
console.log(JSON.stringify([waves, Fleet.synth(app, { outdir: 'own.out' }).written.length > 0]));
// @ts-expect-error The types are real.
export const wrong = (): unknown => new Fleet({ outdri: 'gitops' });
`;

describe.each([
  { from: 'its tarball', pack: tarball, type: 'commonjs', engine: 'flux', repo: 'git@github.com:example/fleet.git' },
  { from: 'a Git URL', pack: gitUrl, type: 'module', engine: 'argo', repo: 'https://gitlab.com/example/ops/fleet' },
])('installed from $from, as $type', ({ pack, type, engine, repo }) => {
  const lab = useLab();
  const cwd = lab.folder('my fleet');
  const npm = (...args: string[]) => lab.run(NPM, args, { cwd });
  const bin = (name: string) => join(cwd, 'node_modules/.bin', name);
  const npx = (name: string, ...args: string[]) => lab.run(bin(name), args, { cwd });
  const node = (...args: string[]) => lab.attempt(process.execPath, args, { cwd });

  async function expectManifestSideToWork() {
    await npx('cdk8s', 'synth', '--no-check-upgrade');
    expect(existsSync(join(cwd, 'gitops/oak/manifests.yaml'))).toBe(true);
    expect(await npx('keelson', 'check')).toMatch(/^0 errors, 0 warnings/m);
    expect(await npm('test')).toMatch(/pass 2\n.* fail 0/);
  }

  step('it brings its peers, and names what the Terraform side lacks', async () => {
    await useLockedRegistry(lab);
    useLocalProviders(lab);
    const spec = await pack(lab);
    lab.write(join(cwd, 'package.json'), JSON.stringify({ private: true, type }));
    await npm('install', '--save-dev', spec);
    expect(realpathSync(join(cwd, 'node_modules/keelson'))).toBe(join(realpathSync(cwd), 'node_modules/keelson'));
    expect(readdirSync(join(cwd, 'node_modules'))).toEqual(expect.arrayContaining(['cdk8s', 'constructs']));
    expect(await node('--eval', "import('keelson/terraform')")).toMatchObject({
      status: 1,
      output: expect.stringMatching(
        /error missing-package.*npm install --save-dev cdktf @cdktf.provider-helm @cdktf.provider-kubernetes @cdktf.provider-tls/s,
      ),
    });
  });

  step('init makes a project that synthesizes, checks and passes its test', async () => {
    await npx('keelson', 'init', '--engine', engine, '--repo', repo, '--cluster', 'oak', '--create');
    await expectManifestSideToWork();
  });

  step('its stacks synthesize, and no private key is in them or in Git', async () => {
    await npx('cdktf', 'synth');
    const stack = readFileSync(join(cwd, 'stacks/oak/cdk.tf.json'), 'utf8');
    expect(Object.keys(JSON.parse(stack).resource)).toEqual(
      expect.arrayContaining(['helm_release', 'kubernetes_secret_v1']),
    );
    expect(stack).not.toContain('tls_private_key');
    await lab.run('git', ['add', '--all'], { cwd });
    const staged = await lab.run('git', ['diff', '--cached'], { cwd });
    const keys = readTree(join(cwd, 'keys'));
    for (const secret of [keys['oak.agekey'].split('\n')[2], keys['oak.sshkey'].split('\n')[4]])
      expect(leaks({ stack, staged }, secret)).toEqual([]);
    expect(staged).toContain('keys/oak.enc.sshkey');
  });

  step('with no cdktf installed, the manifest side works, in a cdk8s App of your own too', async () => {
    const installed = Object.keys(JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8')).devDependencies);
    await lab.run(
      '/bin/rm',
      [
        '-r',
        'gitops',
        'stacks.ts',
        ...installed.filter((name) => name.includes('cdktf')).map((name) => `node_modules/${name}`),
      ],
      { cwd },
    );
    await expectManifestSideToWork();
    lab.write(join(cwd, 'own.ts'), OWN_APP);
    // Both installs have the same declarations, so one check of them is enough.
    const skipped = type === 'module' ? '--skipLibCheck' : '--skipDefaultLibCheck';
    await npx('tsc', 'own.ts', skipped, '--strict', '--module', 'node16', '--target', 'es2022', '--types', 'node');
    expect(await node('own.js')).toMatchObject({ status: 0, stdout: '[[["namespaces"],["argocd"]],true]\n' });
  });
});
