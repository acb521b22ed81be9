// Which ciphertext each plaintext came from. It holds digests of plaintexts, so it never leaves the clone.

import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { parseJson } from '../../model/text/yaml-reader';
import { LOCAL_FOLDER, PRIVATE, type Workspace } from './workspace';

const Link = v.object({
  plain: v.string(),
  cipher: v.string(),
  /** What sops gives back, which differs from `plain` in layout. Absent if the user cannot decrypt it. */
  content: v.optional(v.string()),
  /** Set if the ciphertext was written here, and so may be the only other copy of an edit: its id in Git. */
  blob: v.optional(v.string()),
});
const Stored = v.object({ version: v.literal(1), link: v.optional(Link), next: v.optional(Link) });

export type Link = v.InferOutput<typeof Link>;

export function digest(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export class Memory {
  private readonly file: string;

  constructor(
    private readonly workspace: Workspace,
    private readonly plainPath: string,
  ) {
    this.file = `${LOCAL_FOLDER}/secrets/${digest(plainPath)}.json`;
  }

  /** A record that cannot be read counts as none, which can only turn a doubt into a conflict. */
  recall(cipherDigest: string | undefined): Link | undefined {
    const stored = parseJson(this.workspace.read(this.file)?.toString() ?? '');
    if (!v.is(Stored, stored)) return undefined;
    return stored.next && stored.next.cipher === cipherDigest ? stored.next : stored.link;
  }

  /** `next` announces a ciphertext before it is written, so that a kill on either side of that write confuses nothing. */
  remember(link: Link | undefined, next?: Link): void {
    this.workspace.keepOutOfGit(this.plainPath);
    this.workspace.write(this.file, JSON.stringify({ version: 1, link, next }), PRIVATE);
  }

  get exists(): boolean {
    return this.workspace.read(this.file) !== undefined;
  }

  forget(): void {
    this.workspace.remove(this.file);
  }
}
