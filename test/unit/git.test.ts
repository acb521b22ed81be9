import { createHmac } from 'node:crypto';
import { ArgoAppOfApps, Cluster, GitCredentials, GitRepo, SecretValue, Unit } from 'keelson';
import { parseGitUrl } from '../../lib/model/git/git-url';
import { argoCluster, expectRefusal, HOST_KEY, synth } from '../support/fleet';

test.each([
  ['git@git.example.test:ops/fleet.git', 'ssh://git@git.example.test/ops/fleet.git'],
  ['ssh://git@git.example.test:ops/fleet.git', 'ssh://git@git.example.test/ops/fleet.git'],
  ['ssh://git@git.example.test:22/ops/fleet', 'ssh://git@git.example.test/ops/fleet'],
  ['ssh://git.example.test:2222/ops/fleet/', 'ssh://git@git.example.test:2222/ops/fleet'],
  ['[git@git.example.test:2222]:ops/fleet.git', 'ssh://git@git.example.test:2222/ops/fleet.git'],
  ['org-42@Git.Example.Test:ops/Fleet.git', 'ssh://org-42@git.example.test/ops/Fleet.git'],
  ['git@[fd00::1]:ops/fleet.git', 'ssh://git@[fd00::1]/ops/fleet.git'],
  ['ssh://git@[fd00::1]:2222/fleet', 'ssh://git@[fd00::1]:2222/fleet'],
  ['git@ssh.dev.azure.com:v3/org/My%20Project/fleet', 'ssh://git@ssh.dev.azure.com/v3/org/My%20Project/fleet'],
  ['git clone https://someone@bitbucket.org/ops/fleet.git\n', 'https://bitbucket.org/ops/fleet.git'],
  ['https://org@dev.azure.com/org/project/_git/fleet', 'https://dev.azure.com/org/project/_git/fleet'],
  ['https://git.example.test:8443/ops/fleet', 'https://git.example.test:8443/ops/fleet'],
])('the URL %j becomes %s', (given, url) => {
  expect(parseGitUrl(given)).toMatchObject({ url });
});

test.each([
  ['git@git.example.test:2222/ops/fleet', 'Is 2222 a port'],
  ['git://git.example.test/fleet', 'cannot fetch over git'],
  [
    'https://me:swordfish@git.example.test/fleet',
    '"https://(hidden)@git.example.test/fleet". The URL contains a password',
  ],
  ['ops/fleet', 'not a Git URL'],
  ['https://git.example.test', 'not a Git URL'],
  ['-oProxyCommand=x:fleet', 'not a Git URL'],
])('the URL %s is refused', (url, phrase) => {
  expectRefusal(() => GitRepo.url(url), 'invalid-prop', phrase);
});

describe('known hosts', () => {
  const URL = 'ssh://git@git.example.test:2222/ops/fleet';
  const NAME = '[git.example.test]:2222';
  const salt = Buffer.alloc(20, 7);
  const hashed = `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(NAME).digest('base64')}`;
  const trusted = (knownHosts: string) =>
    synth(argoCluster({ repo: GitRepo.url(URL, { knownHosts }) }).fleet).valuesOf('argocd').configs.ssh.extraHosts;

  test.each([NAME, hashed, `other,${NAME}`, '[*.example.test]:2222'])(
    'accept the entry %s, however the file was saved',
    (names) => {
      expect(trusted(`\ufeff# scanned\r\nelsewhere ${HOST_KEY}\r\n\r\n  ${names}\t${HOST_KEY} comment\r\n`)).toBe(
        `${names} ${HOST_KEY}\n`,
      );
    },
  );

  test.each(['', `git.example.test ${HOST_KEY}`, `[*]:2222,!${NAME} ${HOST_KEY}`, `@revoked ${NAME} ${HOST_KEY}`])(
    'refuse %j',
    (knownHosts) => {
      expectRefusal(
        () => trusted(knownHosts),
        'invalid-prop',
        `no entry for ${NAME}`,
        'ssh-keyscan -p 2222 git.example.test',
      );
    },
  );

  test('refuse a key that was cut short', () => {
    expectRefusal(() => trusted(`\n${NAME} ${HOST_KEY.slice(0, -8)}`), 'invalid-prop', 'Line 2');
  });
});

test.each([
  [GitRepo.github('example/fleet'), 'ssh://git@github.com/example/fleet.git'],
  [GitRepo.github('https://github.com/example/fleet.git'), 'ssh://git@github.com/example/fleet.git'],
  [GitRepo.gitlab('git@gitlab.com:group/sub/fleet.git'), 'ssh://git@gitlab.com/group/sub/fleet.git'],
  [
    GitRepo.github('example/fleet', {
      host: 'ghe.example:8443',
      credentials: GitCredentials.token(SecretValue.fromVariable('t')),
    }),
    'https://ghe.example:8443/example/fleet.git',
  ],
])('a hosted repository is fetched from the right URL (%#)', (repo, url) => {
  expect(repo.url).toBe(url);
});

describe('credentials', () => {
  const key = GitCredentials.privateKey(SecretValue.fromFile('keys/one'));

  test('must fit the protocol and the host', () => {
    expectRefusal(
      () => GitRepo.url('https://git.example.test/fleet', { credentials: key }),
      'invalid-prop',
      'a key over SSH',
    );
    expectRefusal(
      () => GitRepo.github('a/b', { credentials: GitCredentials.privateKey(SecretValue.fromVariable('k')) }),
      'invalid-prop',
      'publicKey',
    );
  });

  test('cannot be one deploy key for two clusters', () => {
    const repo = GitRepo.github('example/fleet', { credentials: key });
    const { fleet } = argoCluster({ repo });
    new ArgoAppOfApps(new Cluster(fleet, 'elm', { repo, repoCredentials: GitCredentials.generatedKey() }), 'argocd');
    expect(synth(fleet).findings).toEqual([]);
    new ArgoAppOfApps(new Cluster(fleet, 'ash', { repo }), 'argocd');
    expectRefusal(fleet, 'shared-key', '"oak"', '"ash"');
  });

  test('are one set per repository on a cluster', () => {
    const { fleet, cluster } = argoCluster({ repo: GitRepo.github('example/fleet') });
    new Unit(cluster, 'app', { source: { repo: GitRepo.github('example/fleet', { credentials: key }) } });
    expectRefusal(fleet, 'two-credentials', 'ssh://git@github.com/example/fleet');
  });
});
