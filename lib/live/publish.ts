import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Git, gitFailed } from '../programs/git';

const MAX_ATTEMPTS = 10;

export interface Publication {
  readonly url: string;
  readonly branch: string;
  readonly message: string;
  /** Changes a checkout of the branch, and gives the paths that it wrote or deleted. It is called again after a lost race. */
  readonly update: (checkout: string) => readonly string[];
}

function remoteTip(git: Git, url: string, ref: string): string | undefined {
  const lines = git.run(['ls-remote', '--', url, ref]).split('\n');
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0];
}

function initCheckout(folder: string): Git {
  const git = Git.apart(folder);
  git.run(['init', '--quiet']);
  // A link in the repository must not lead a write out of the checkout.
  git.run(['config', 'core.symlinks', 'false']);
  // Whatever the repository's attributes say, files go in and out byte for byte.
  mkdirSync(join(folder, '.git/info'), { recursive: true });
  writeFileSync(join(folder, '.git/info/attributes'), '* -text -filter -ident -working-tree-encoding\n');
  // The author is often set in the project's own repository only.
  for (const key of ['user.name', 'user.email']) {
    const { ok, output } = Git.apart(process.cwd()).attempt(['config', key]);
    if (ok) git.run(['config', key, output]);
  }
  return git;
}

function attempt(
  folder: string,
  { url, branch, message, update }: Publication,
): { commit?: string; lostRace?: string } {
  const git = initCheckout(folder);
  const ref = `refs/heads/${branch}`;
  let base = remoteTip(git, url, ref);
  if (base !== undefined) {
    git.run(['fetch', '--quiet', '--depth=1', '--', url, ref]);
    git.run(['checkout', '--quiet', '--detach', 'FETCH_HEAD']);
    base = git.run(['rev-parse', 'HEAD']);
  }
  const changed = update(folder);
  if (changed.length === 0) return {};
  git.run(
    ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
    changed.map((path) => `${path}\0`).join(''),
  );
  git.run(['commit', '--quiet', '--file=-'], message);
  const commit = git.run(['rev-parse', 'HEAD']);
  const push = git.attempt(['push', '--quiet', '--', url, `HEAD:${ref}`]);
  if (push.ok) return { commit };
  return remoteTip(git, url, ref) === base ? gitFailed('push', push.message) : { lostRace: push.message };
}

/** Adds one commit on top of the branch, never by force. Gives the commit, or undefined if nothing had to change. */
export async function publish(publication: Publication): Promise<string | undefined> {
  for (let round = 1; ; round++) {
    const folder = mkdtempSync(join(tmpdir(), 'keelson-publish-'));
    try {
      const { commit, lostRace } = attempt(folder, publication);
      if (lostRace === undefined) return commit;
      if (round === MAX_ATTEMPTS)
        gitFailed('push', `The branch moved during each of ${MAX_ATTEMPTS} attempts.\n${lostRace}`);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
    await sleep(randomInt(200 * round));
  }
}
