import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { aboutFile, refuse } from '../../model/findings/finding';
import type { KeyAlgorithm } from '../../model/git/repo';
import { run } from './run';

/** OpenSSH reads and writes keys only as files. The folder is private, and is gone afterwards. */
export function withKeyFile<Result>(privateKey: string | undefined, use: (file: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-key-'));
  try {
    const file = join(folder, 'key');
    if (privateKey !== undefined) writeFileSync(file, privateKey, { mode: 0o600 });
    return use(file);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function newSshKey(algorithm: KeyAlgorithm, comment: string): { privateKey: string; publicKey: string } {
  const [type = '', bits] = algorithm.split(/-p?/);
  return withKeyFile(undefined, (file) => {
    const { status, stderr } = run('ssh-keygen', [
      '-q',
      '-t',
      type,
      ...(bits ? ['-b', bits] : []),
      '-N',
      '',
      '-C',
      comment,
      '-f',
      file,
    ]);
    if (status !== 0) refuse('sops-failed', aboutFile(), `ssh-keygen failed:\n${stderr}`, 'Try it by hand.');
    return { privateKey: readFileSync(file, 'utf8'), publicKey: readFileSync(`${file}.pub`, 'utf8') };
  });
}

/** Without its comment. Undefined for what is no private key, or has a passphrase. */
export function publicKeyOf(privateKey: string): string | undefined {
  const { status, stdout } = withKeyFile(privateKey, (file) => run('ssh-keygen', ['-y', '-P', '', '-f', file]));
  return status === 0 ? bareKey(stdout.toString()) : undefined;
}

export const bareKey = (publicKey: string): string => publicKey.trim().split(/\s+/).slice(0, 2).join(' ');
