// The real GitHub and GitLab providers, against mocks of their REST APIs.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createSshKey } from '../lab/gitea';
import { GITHUB_TOKEN, startGitHub } from '../lab/github';
import { GITLAB_TOKEN, startGitLab } from '../lab/gitlab';
import { step, useLab } from '../lab/lab';
import { startRedirectingProxy } from '../lab/mock-server';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { createCertificate } from '../lab/tls';
import { HOST_KEY } from '../support/fleet';

const lab = useLab();
let github: Awaited<ReturnType<typeof startGitHub>>, gitlab: Awaited<ReturnType<typeof startGitLab>>;
let gitHubCom: typeof github;
let ownKey: Awaited<ReturnType<typeof createSshKey>>;

beforeAll(async () => {
  const tls = await createCertificate(lab, 'hosts', ['api.github.com', 'gitlab.com']);
  gitHubCom = await startGitHub(lab, tls, { organisations: { acme: ['platform'] }, gitHubCom: true });
  github = await startGitHub(lab, tls, { organisations: { acme: ['platform', 'on-call'] } });
  gitlab = await startGitLab(lab, tls, ['acme', 'acme/infra']);
  ownKey = await createSshKey(lab, 'own');
  useLocalProviders(lab);
  const HTTPS_PROXY = await startRedirectingProxy(lab, { 'api.github.com': gitHubCom, 'gitlab.com': gitlab });
  Object.assign(lab.env, { HTTPS_PROXY, SSL_CERT_FILE: tls.certFile, GITHUB_TOKEN, GITLAB_TOKEN });
});

/** Deploys the repository's stack, and of each cluster's stack only the deploy key, which needs no cluster. */
async function deploy(type: 'github' | 'gitlab', path: string, options: string, clusters: Record<string, string>) {
  const declare = ([name, credentials]: string[]) =>
    `new FluxBootstrap(new Cluster(fleet, '${name}', { repo, kubeContext: 'none', repoCredentials: ${credentials} }), 'flux');`;
  const project = new Project(lab, `${type}-${path}`, {
    'clusters/index.ts': `import { Cluster, Fleet, FluxBootstrap, GitCredentials, GitRepo, SecretValue } from 'keelson';
export const fleet = new Fleet();
const repo = GitRepo.${type}('${path}', { create: true, description: 'Costs \${x} %{y}', ${options} });
${Object.entries(clusters).map(declare).join('\n')}`,
  });
  await project.synthStacks();
  const keyType = type === 'github' ? 'github_repository_deploy_key' : 'gitlab_deploy_key';
  const repositoryStack = `repo-${path.replaceAll('/', '-')}`;
  for (const stack of [repositoryStack, ...Object.keys(clusters)]) {
    const target = stack === repositoryStack ? [] : [`-target=${keyType}.keelson_${stack}_deploy_key`];
    await project.expectTerraform(stack, 'init');
    await project.expectTerraform(stack, 'apply', '-auto-approve', ...target);
    await project.expectTerraform(stack, 'plan', '-detailed-exitcode', ...target);
  }
  expect((await project.terraform(repositoryStack, 'destroy', '-auto-approve')).output).toContain('prevent_destroy');
}

const ownServer = ({ host }: { host: string }) => `host: '${host}', knownHosts: '127.0.0.1 ${HOST_KEY}',`;
const DESCRIPTION = 'Costs ${x} %{y}';

test("GitHub Enterprise: a user's repository, with a key of the user's own", async () => {
  await deploy('github', 'example/mine', ownServer(github), {
    oak: `GitCredentials.privateKey(SecretValue.fromFile('${ownKey.file}'))`,
  });
  expect(github.repos.get('example/mine')).toMatchObject({ private: true, description: DESCRIPTION });
  expect([...github.keys.values()]).toMatchObject([{ repo: 'example/mine', key: ownKey.publicKey, read_only: true }]);
});

test("GitHub Enterprise: an organisation's repository, with teams and a key for each cluster", async () => {
  const writer = "GitCredentials.generatedKey({ algorithm: 'ecdsa-p521', write: true })";
  await deploy('github', 'acme/fleet', `${ownServer(github)} teams: ['platform', 'on-call']`, {
    oak: 'undefined',
    elm: writer,
  });
  expect(github.repos.get('acme/fleet')).toMatchObject({ private: true });
  expect(Object.fromEntries(github.access)).toEqual({
    'platform acme/fleet': 'maintain',
    'on-call acme/fleet': 'maintain',
  });
  expect([...github.keys.values()].filter(({ repo }) => repo === 'acme/fleet')).toMatchObject([
    { title: 'keelson oak', read_only: true, key: expect.stringMatching(/^ssh-ed25519 /) },
    { title: 'keelson elm', read_only: false, key: expect.stringMatching(/^ecdsa-sha2-nistp521 /) },
  ]);
  expect(github.unknown).toEqual([]);
});

test.each([
  ['example/mine', 'gitlab.com', 'personal: true'],
  ['acme/fleet', 'an own server', ''],
  ['acme/infra/fleet', 'gitlab.com', ''],
])('GitLab: the project %s on %s', async (path, host, options) => {
  await deploy('gitlab', path, host === 'gitlab.com' ? options : ownServer(gitlab) + options, { oak: 'undefined' });
  expect(gitlab.projects.at(-1)).toMatchObject({
    path_with_namespace: path,
    visibility: 'private',
    description: DESCRIPTION,
  });
  expect([...gitlab.keys.values()].at(-1)).toMatchObject({ project: path, title: 'keelson oak', can_push: false });
  expect(gitlab.unknown).toEqual([]);
});

test.each([
  ['example/public', '', {}],
  ['acme/public', "teams: ['platform']", { 'platform acme/public': 'maintain' }],
])('github.com: the repository %s', async (path, options, access) => {
  await deploy('github', path, options, { oak: 'undefined' });
  expect(gitHubCom.repos.get(path)).toMatchObject({ private: true });
  expect([...gitHubCom.keys.values()].at(-1)).toMatchObject({ repo: path, read_only: true });
  expect([Object.fromEntries(gitHubCom.access), gitHubCom.unknown]).toEqual([access, []]);
});

describe.each([
  ['github', 'github_repository_deploy_key'],
  ['gitlab', 'gitlab_deploy_key'],
] as const)('a changed deploy key on %s', (type, keyType) => {
  const path = 'acme/changing';
  const target = `-target=${keyType}.keelson_oak_deploy_key`;
  const host = () => (type === 'github' ? github : gitlab);
  const records = () => [...host().keys.values()].filter((key) => (key.repo ?? key.project) === path);
  const registered = () => records().map(({ key, title, can_push, read_only }) => [key, title, can_push ?? !read_only]);
  let project: Project;

  const apply = () => project.expectTerraform('oak', 'apply', '-auto-approve', target);
  const expectNoChanges = () => project.expectTerraform('oak', 'plan', '-detailed-exitcode', target);

  async function declare(credentials: string) {
    project.write(
      'clusters/index.ts',
      `import { Cluster, Fleet, FluxBootstrap, GitCredentials, GitRepo, SecretValue } from 'keelson';
export const fleet = new Fleet();
const repo = GitRepo.${type}('${path}', { ${ownServer(host())} credentials: GitCredentials.${credentials} });
new FluxBootstrap(new Cluster(fleet, 'oak', { repo, kubeContext: 'none' }), 'flux');`,
    );
    await project.synthStacks();
  }

  beforeAll(() => {
    if (type === 'github') github.repos.set(path, {});
    else gitlab.projects.push({ id: 99, path_with_namespace: path });
    project = new Project(lab, `changing-${type}`, {});
  });

  step('"write" changes the access of the same key, from a state that created keys before deleting them', async () => {
    await declare('generatedKey()');
    const stack = JSON.parse(project.read('stacks/oak/cdk.tf.json'));
    stack.resource[keyType].keelson_oak_deploy_key.lifecycle = { create_before_destroy: true };
    project.write('stacks/oak/cdk.tf.json', JSON.stringify(stack));
    await project.expectTerraform('oak', 'init');
    await apply();
    const [[key]] = registered();
    await project.synthStacks();
    await expectNoChanges();

    await declare('generatedKey({ write: true })');
    await apply();
    expect(registered()).toEqual([[key, 'keelson oak', true]]);
  });

  step('a title and an access that were edited on the host are put back', async () => {
    const before = registered();
    Object.assign(records()[0], { title: 'edited' }, type === 'github' ? { read_only: true } : { can_push: false });
    await apply();
    expect(registered()).toEqual(before);
  });

  step('a rotation leaves only the new key', async () => {
    const [[old]] = registered();
    await declare('generatedKey({ revision: 2 })');
    await apply();
    const key = await project.expectTerraform('oak', 'output', '-raw', 'keelson_oak_deploy_key');
    expect(key).not.toBe(old);
    expect(registered()).toEqual([[key, 'keelson oak', false]]);
  });

  step("a key of the user's own loses write access, and is adopted after a lost state", async () => {
    const { file, publicKey } = await createSshKey(lab, `changing-${type}`);
    const commented = `${publicKey} oak@laptop`;
    const expected = type === 'github' ? publicKey : commented;
    lab.write(`${file}.pub`, `${commented}\r\n`);
    for (const write of [true, false]) {
      await declare(`privateKey(SecretValue.fromFile('${file}'), { write: ${write} })`);
      await apply();
      expect(registered()).toEqual([[expected, 'keelson oak', write]]);
    }

    const before = structuredClone(records());
    rmSync(join(project.dir, 'stacks/oak.tfstate'));
    await project.expectTerraform('oak', 'apply', '-auto-approve', target, '-var=keelson_allow=lost-state');
    expect(records()).toEqual(before);
    await expectNoChanges();
    await project.expectTerraform('oak', 'destroy', '-auto-approve', target);
    expect([records(), host().unknown]).toEqual([[], []]);
  });
});
