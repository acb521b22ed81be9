import { writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { quote } from 'shell-quote';
import type { RepoPlan } from '../../model/git/repo';
import { run, without } from '../programs/run';
import { withKeyFile } from '../programs/ssh-keys';

const NO_ANSWER =
  /Could not resolve|Connection (refused|timed out|closed|reset)|Failed to connect|is unreachable|No route|no answer|Operation timed out/i;
const SSH = [
  'ssh',
  '-F',
  'none',
  ...[
    'BatchMode=yes',
    'IdentitiesOnly=yes',
    'IdentityAgent=none',
    'StrictHostKeyChecking=yes',
    'GlobalKnownHostsFile=none',
    'ConnectTimeout=15',
  ].flatMap((option) => ['-o', option]),
];

export interface Trial {
  readonly outcome: 'accepted' | 'refused' | 'no-answer';
  /** The words of Git or the server. */
  readonly message: string;
}

/** Reads the repository as the cluster would: with this key or password, and with nothing of the user's own. */
export function tryLogin({ url, knownHosts, credentials, caCertificate }: RepoPlan, secret: string): Trial {
  const username = credentials?.type === 'basic' ? credentials.username : undefined;
  const { status, stderr } = withKeyFile(username === undefined ? secret : undefined, (file) => {
    const trusted = `${file}.trusted`;
    writeFileSync(trusted, caCertificate ?? `${knownHosts.join('\n')}\n`);
    const overHttp = username !== undefined && {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'http.extraHeader',
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`${username}:${secret}`).toString('base64')}`,
      ...(caCertificate !== undefined && { GIT_SSL_CAINFO: trusted }),
    };
    const env = {
      ...without(['GIT_DIR', 'GIT_CONFIG_COUNT', 'GIT_CONFIG_PARAMETERS', 'GIT_ASKPASS', 'SSH_ASKPASS']),
      ...{ GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' },
      GIT_SSH_COMMAND: quote([...SSH, '-i', file, '-o', `UserKnownHostsFile="${trusted}"`]),
      ...overHttp,
    };
    return run('git', ['ls-remote', '--heads', '--', url, 'HEAD'], { cwd: dirname(file), env, limitSeconds: 30 });
  });
  const lines = stderr
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /[a-z]/.test(line));
  const message = lines.find((line) => /denied|fail|not |error/i.test(line)) ?? lines[0] ?? '';
  return { outcome: status === 0 ? 'accepted' : NO_ANSWER.test(stderr) ? 'no-answer' : 'refused', message };
}
