import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Branch } from './branch';
import { gitFailed } from './git';

const MAX_ATTEMPTS = 10;

/**
 * Adds one commit on top of the branch. Gives the commit, or undefined if nothing had to change.
 * `change` alters the checkout and gives the paths that it wrote or deleted. It is called again after a lost race.
 */
export async function publish(
  branch: Branch,
  message: string,
  change: () => readonly string[],
  marks: readonly string[] = [],
  source?: string,
): Promise<string | undefined> {
  for (let round = 1; round <= MAX_ATTEMPTS; round++) {
    const paths = change();
    if (paths.length === 0) return undefined;
    const commit = branch.push(paths, message, marks, source);
    if (commit !== undefined) return commit;
    await sleep(randomInt(200 * round));
    branch.update();
  }
  return gitFailed('push', `The branch moved during each of ${MAX_ATTEMPTS} attempts.`);
}
