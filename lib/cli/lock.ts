import { updateLocks, type LockOptions } from '../workflows/lock/lock';
import { listener } from './report';

export function lock(path: string | undefined, options: LockOptions): Promise<void> {
  return updateLocks(path, options, listener);
}
