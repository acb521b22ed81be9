/** Programs may compare the JSON output with this, so only what people read has the remedy. */
export const NOT_LOCKED = 'not in the lock file';
export const LOCK_IT = `${NOT_LOCKED}; run "keelson lock"`;
