import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** Outside any repository, because a stranger's must not choose what runs or what counts as checked. */
export function userCacheFolder(): string {
  const given = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(given) ? given : join(homedir(), '.cache'), 'keelson');
}
