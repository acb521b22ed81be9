import { join } from 'node:path';
import { FluxBootstrap, GitRepo, SecretValue, Tenant } from 'keelson';
import { Git } from '../../lib/io/git/git';
import { diagnoseLogin } from '../../lib/workflows/doctor/logins';
import { diagnoseMachine } from '../../lib/workflows/doctor/machine';
import { ENC, encrypted, RECIPIENT } from '../support/ciphertext';
import { folderWith } from '../support/files';
import { bareCluster, synth } from '../support/fleet';

jest.mock('cross-spawn', () => ({ sync: () => ({ status: 1, stdout: '', stderr: '' }) }));
afterEach(() => jest.restoreAllMocks());

function withTenant(keys?: string) {
  const { fleet, cluster } = bareCluster({ ageKey: { recipient: RECIPIENT, privateKey: SecretValue.fromFile('a') } });
  new FluxBootstrap(cluster, 'flux');
  new Tenant(cluster, 'payments', { repo: GitRepo.github('acme/payments'), path: 'deploy', keys });
  return synth(fleet).cluster;
}

test("a host's token is asked for only if a deploy registers a key there", () => {
  const secret = `apiVersion: v1\nkind: Secret\nmetadata: { name: own }\nstringData: { identity: "${ENC}", known_hosts: "${ENC}" }`;
  const clusters = [withTenant(), withTenant(join(folderWith({ 'a.enc.yaml': encrypted(secret) }), 'a.enc.yaml'))];
  const message = 'error:\nerror: Cannot find repository';
  jest.spyOn(Git, 'apart').mockReturnValue({ attempt: () => ({ ok: false, message }) } as any);
  const found = clusters.map((cluster) => diagnoseMachine([cluster], true));
  expect(found.map((all) => all.some(({ subject }) => subject === 'GITHUB_TOKEN'))).toEqual([true, false]);
  expect(found[0].at(-1)?.message).toBe('error: Cannot find repository');
});

test.each([
  ['is new, and the deploy registers it', true, true, 'Permission denied', 'warning'],
  ['is new, and nothing registers it', true, false, 'Permission denied', 'failed'],
  ['is in the cluster already', false, true, 'Permission denied', 'failed'],
  ['meets another server', true, true, 'Host key verification failed', 'failed'],
])('a refused key that %s', (_, isNew, terraform, message, state) => {
  const repo = withTenant().bootstrap.repos.find(({ hosted }) => hosted)!;
  const login = { repo, publicKey: 'ssh-ed25519 A', isNew, trial: { outcome: 'refused' as const, message } };
  expect(diagnoseLogin('oak', login, terraform).state).toBe(state);
});
