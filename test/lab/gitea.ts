import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, freePort, type Lab } from './lab';
import { createCertificate, requestJson } from './tls';

export const OWNER = 'example';
export const PASSWORD = 'lab-password';

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

export async function createSshKey(lab: Lab, name: string) {
  const file = join(lab.folder('keys'), name);
  await lab.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', file]);
  return { file, publicKey: readFileSync(`${file}.pub`, 'utf8').trim() };
}

/** A real Git host over SSH and HTTPS, which also serves charts, as a Helm repository and as an OCI registry. */
export async function startGitea(lab: Lab) {
  const [port, sshPort] = [await freePort(), await freePort()];
  const host = `127.0.0.1:${port}`;
  const tls = await createCertificate(lab, 'gitea');
  const hostKey = await createSshKey(lab, 'gitea-host');
  const home = lab.folder('gitea');
  const config = lab.write(
    'gitea/app.ini',
    `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${home}
[server]
PROTOCOL = https
CERT_FILE = ${tls.certFile}
KEY_FILE = ${tls.keyFile}
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
DOMAIN = 127.0.0.1
ROOT_URL = https://${host}/
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = ${sshPort}
SSH_SERVER_HOST_KEYS = ${hostKey.file}
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
; Each request hashes the password.
PASSWORD_HASH_ALGO = pbkdf2$1$50
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`,
  );
  const gitea = (...args: string[]) => lab.run('gitea', ['--config', config, ...args]);
  await gitea('migrate');
  await gitea(
    'admin',
    'user',
    'create',
    '--admin',
    '--username',
    OWNER,
    '--password',
    PASSWORD,
    '--email',
    'owner@example.test',
  );
  lab.start('gitea', 'gitea', ['--config', config, 'web']);

  const call = (method: string, path: string, body?: unknown) =>
    requestJson(`https://${host}${path}`, { method, ca: tls.cert, auth: `${OWNER}:${PASSWORD}` }, body);
  await eventually('Gitea', () => call('GET', '/api/v1/user'));
  const knownHosts = `[127.0.0.1]:${sshPort} ${hostKey.publicKey}\n`;
  const knownHostsFile = lab.write('gitea/known_hosts', knownHosts);
  const sshWith = (keyFile: string, hostsFile = knownHostsFile) =>
    `ssh -F none -i ${keyFile} -o IdentitiesOnly=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile=${hostsFile}`;
  const sshRoot = `ssh://git@127.0.0.1:${sshPort}/`;
  const ownerKey = await createSshKey(lab, 'owner');
  await call('POST', '/api/v1/user/keys', { title: 'owner', key: ownerKey.publicKey });

  return {
    host,
    sshPort,
    tls,
    knownHosts,
    call,
    sshWith,
    /** The environment in which `git` acts as the owner. */
    asOwner: { GIT_SSH_COMMAND: sshWith(ownerKey.file) },
    /** With this, `git` pushes as before, but reads from disk: each SSH login costs Gitea a process. */
    readingFromDisk: {
      GIT_CONFIG_COUNT: '2',
      GIT_CONFIG_KEY_0: `url.${home}/data/gitea-repositories/.insteadOf`,
      GIT_CONFIG_VALUE_0: sshRoot,
      GIT_CONFIG_KEY_1: `url.${sshRoot}.pushInsteadOf`,
      GIT_CONFIG_VALUE_1: sshRoot,
    },
    /** The commit of `main`, read from disk: the API would start several processes for each look. */
    tipOf(repo: string) {
      const file = join(home, 'data/gitea-repositories', OWNER, `${repo}.git/refs/heads/main`);
      return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
    },
    helmRepository: `https://${host}/api/packages/${OWNER}/helm`,
    sshUrl: (repo: string) => `${sshRoot}${OWNER}/${repo}.git`,
    httpsUrl: (repo: string) => `https://${host}/${OWNER}/${repo}.git`,
    createRepo: (name: string) => call('POST', '/api/v1/user/repos', { name, private: true, default_branch: 'main' }),
    addDeployKey: (repo: string, title: string, key: string, readOnly = true) =>
      call('POST', `/api/v1/repos/${OWNER}/${repo}/keys`, { title, key, read_only: readOnly }),
  };
}
