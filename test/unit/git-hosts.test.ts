import { FluxBootstrap, GitCredentials, GitRepo, SecretValue } from 'keelson';
import { parse } from 'yaml';
import { HOSTS, howToRegister, likelyHostOf } from '../../lib/hosts';
import { bareCluster, expectRefusal, HOST_KEY, synth } from '../support/fleet';

const credentials = GitCredentials.token(SecretValue.fromVariable('token'));
const knownHosts = `[ssh.example.test]:2222,[git.example.test]:7999 ${HOST_KEY}`;
const AZURE = 'ssh://git@ssh.dev.azure.com/v3/acme/My%20Platform/fleet';

function onFlux(repo: GitRepo) {
  const { fleet, cluster } = bareCluster({ repo });
  new FluxBootstrap(cluster, 'flux');
  return synth(fleet);
}

test.each([
  [
    'forgejo',
    'acme/fleet',
    {},
    'ssh://git@codeberg.org/acme/fleet.git',
    'https://codeberg.org/acme/fleet/settings/keys',
  ],
  [
    'gitea',
    'ssh://gitea@ssh.example.test:2222/acme/fleet.git',
    { knownHosts, host: 'git.example.test:3000' },
    'ssh://gitea@ssh.example.test:2222/acme/fleet.git',
    'https://git.example.test:3000/acme/fleet/settings/keys',
  ],
  [
    'bitbucket',
    'https://ann@bitbucket.org/acme/fleet.git',
    {},
    'ssh://git@bitbucket.org/acme/fleet.git',
    'https://bitbucket.org/acme/fleet/admin/access-keys/',
  ],
  ['bitbucket', 'acme/fleet', { credentials }, 'https://bitbucket.org/acme/fleet.git', ''],
  [
    'bitbucket',
    'ssh://git@git.example.test:7999/ops/fleet.git',
    { credentials },
    'https://git.example.test/scm/ops/fleet.git',
    'projects/ops/repos/fleet',
  ],
  ['azureDevOps', 'acme/My Platform/fleet', {}, AZURE, 'https://dev.azure.com/acme/_usersSettings/keys'],
  ['azureDevOps', 'https://acme@dev.azure.com/acme/My%20Platform/_git/fleet', {}, AZURE, ''],
  ['azureDevOps', 'https://acme.visualstudio.com/DefaultCollection/My%20Platform/_git/fleet', {}, AZURE, ''],
  ['azureDevOps', 'https://dev.azure.com/acme/_git/fleet', {}, 'ssh://git@ssh.dev.azure.com/v3/acme/fleet/fleet', ''],
  [
    'azureDevOps',
    'git@ssh.dev.azure.com:v3/acme/platform/fleet',
    { credentials },
    'https://dev.azure.com/acme/platform/_git/fleet',
    '',
  ],
] as const)('GitRepo.%s(%j) is read at the right address (%#)', (factory, name, options, url, page) => {
  const { find, cluster } = onFlux(GitRepo[factory](name, options));
  expect(find('GitRepository', 'flux-system').spec.url).toBe(url);
  expect(howToRegister(cluster.bootstrap.repo)).toContain(page);
  expect(cluster.prerequisites.repositoryStacks).toEqual([]);
});

test('Bitbucket gets its user name with a token, and Azure DevOps an RSA key', () => {
  expect(onFlux(GitRepo.bitbucket('acme/fleet', { credentials })).cluster.bootstrap.repo.credentials).toMatchObject({
    username: 'x-token-auth',
  });
  const azure = onFlux(GitRepo.azureDevOps('acme/platform/fleet'));
  expect(azure.cluster.bootstrap.repo.credentials).toMatchObject({ algorithm: 'rsa-4096' });
  expect(azure.valuesOf('flux').sourceController.container.additionalArgs).toEqual([
    expect.stringContaining('rsa-sha2-512'),
  ]);
  expect(onFlux(GitRepo.url(AZURE)).valuesOf('flux').sourceController.container).toBeUndefined();
  expectRefusal(
    () => GitRepo.azureDevOps('a/b/c', { credentials: GitCredentials.generatedKey() }),
    'invalid-prop',
    'rsa-4096',
  );
  expectRefusal(() => GitRepo.bitbucket('a/b', { create: true } as object), 'invalid-prop', 'no such prop');
});

test.each([
  ['git@ssh.dev.azure.com:v3/a/b/c', 'azure-pipelines.yml'],
  ['https://ann@bitbucket.org/a/b.git', 'bitbucket-pipelines.yml'],
  ['https://codeberg.org/a/b', '.forgejo/workflows/keelson.yml'],
  ['ssh://gitlab@gitea.example.test/a/b', '.gitea/workflows/keelson.yml'],
])('%s reads %s', (url, file) => {
  expect(likelyHostOf(url).pipeline.file).toBe(file);
});

test.each(HOSTS.map((host) => [host.title, host] as const))(
  'the pipeline of %s checks, comments, and rehearses with one line',
  (_, { pipeline }) => {
    const text = pipeline.content("it's: #a/");
    const commandsIn = (yaml: string) => JSON.stringify(parse(yaml)).replace(/\\n *#[^\\]*(\\"[^\\]*)*/g, '');
    expect(commandsIn(text)).toMatch(/synth --check --base[^]*keelson diff[^]*(comment|notes|threads)/);
    expect(commandsIn(text)).not.toContain('rehearse');
    expect(commandsIn(text.replace(/# (?=.*keelson rehearse)/, ''))).toContain('rehearse');
  },
);
