// The real GitHub and GitLab providers, against mocks of their REST APIs.
import { createSshKey } from '../lab/gitea';
import { GITHUB_TOKEN, startGitHub } from '../lab/github';
import { GITLAB_TOKEN, startGitLab } from '../lab/gitlab';
import { useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { createCertificate } from '../lab/tls';
import { HOST_KEY } from '../support/fleet';

const lab = useLab();
let github: Awaited<ReturnType<typeof startGitHub>>, gitlab: Awaited<ReturnType<typeof startGitLab>>;
let ownKey: Awaited<ReturnType<typeof createSshKey>>;

beforeAll(async () => {
  const tls = await createCertificate(lab, 'hosts');
  github = await startGitHub(lab, tls, { organisations: { acme: ['platform', 'on-call'] } });
  gitlab = await startGitLab(lab, tls, ['acme', 'acme/infra']);
  ownKey = await createSshKey(lab, 'own');
  useLocalProviders(lab);
  Object.assign(lab.env, { SSL_CERT_FILE: tls.certFile, GITHUB_TOKEN, GITLAB_TOKEN });
});

/** Deploys the repository's stack, and of each cluster's stack only the deploy key, which needs no cluster. */
async function deploy(type: 'github' | 'gitlab', path: string, options: string, clusters: Record<string, string>) {
  const server = `host: '${{ github, gitlab }[type].host}', knownHosts: '127.0.0.1 ${HOST_KEY}'`;
  const declare = ([name, credentials]: string[]) =>
    `new FluxBootstrap(new Cluster(fleet, '${name}', { repo, kubeContext: 'none', repoCredentials: ${credentials} }), 'flux');`;
  const project = new Project(lab, `${type}-${path}`, {
    'clusters/index.ts': `import { Cluster, Fleet, FluxBootstrap, GitCredentials, GitRepo, SecretValue } from 'keelson';
export const fleet = new Fleet();
const repo = GitRepo.${type}('${path}', { ${server}, create: true, description: 'Costs \${x} %{y}', ${options} });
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

const DESCRIPTION = 'Costs ${x} %{y}';

test("GitHub: a user's repository, with a key of the user's own", async () => {
  await deploy('github', 'example/mine', '', {
    oak: `GitCredentials.privateKey(SecretValue.fromFile('${ownKey.file}'))`,
  });
  expect(github.repos.get('example/mine')).toMatchObject({ private: true, description: DESCRIPTION });
  expect([...github.keys.values()]).toMatchObject([{ repo: 'example/mine', key: ownKey.publicKey, read_only: true }]);
});

test("GitHub: an organisation's repository, with teams and a key for each cluster", async () => {
  const writer = "GitCredentials.generatedKey({ algorithm: 'ecdsa-p521', write: true })";
  await deploy('github', 'acme/fleet', "teams: ['platform', 'on-call']", { oak: 'undefined', elm: writer });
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
  ['example/mine', 'personal: true'],
  ['acme/fleet', ''],
  ['acme/infra/fleet', ''],
])('GitLab: the project %s', async (path, options) => {
  await deploy('gitlab', path, options, { oak: 'undefined' });
  expect(gitlab.projects.at(-1)).toMatchObject({
    path_with_namespace: path,
    visibility: 'private',
    description: DESCRIPTION,
  });
  expect([...gitlab.keys.values()].at(-1)).toMatchObject({ project: path, title: 'keelson oak', can_push: false });
  expect(gitlab.unknown).toEqual([]);
});
