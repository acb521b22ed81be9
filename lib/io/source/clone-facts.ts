import { readFileSync } from 'node:fs';
import { join } from 'node:path';

// What a clone's own files say about it. A repository needs no .git folder.

export interface CloneFacts {
  /** Those of its remotes. */
  readonly urls: readonly string[];
  /** The one that is checked out. */
  readonly branch?: string;
  /** The one that its origin gives to a new clone. */
  readonly defaultBranch?: string;
}

export function factsOfClone(clone: string): CloneFacts {
  const read = (file: string): string => {
    try {
      return readFileSync(join(clone, '.git', file), 'utf8');
    } catch {
      return '';
    }
  };
  return {
    urls: read('config').match(/(?<=^\s*url = ).*$/gm) ?? [],
    branch: /^ref: refs\/heads\/(.+)/.exec(read('HEAD'))?.[1],
    defaultBranch: /^ref: refs\/remotes\/origin\/(.+)/.exec(read('refs/remotes/origin/HEAD'))?.[1],
  };
}
