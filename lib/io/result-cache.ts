// Results of earlier runs, in the user's cache folder. Whatever is missing or damaged there is worked out again.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { buildDigest } from './programs/installation';
import { replaceFile } from './replace-file';
import { userCacheFolder } from './user-cache';

export const MAX_ENTRIES = 4096;
const MAX_ENTRY_BYTES = 64 * 1024;

export function digestOfParts(parts: Iterable<string | Uint8Array>): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${Buffer.byteLength(part)} `).update(part);
  return hash.digest('hex');
}

export class ResultCache<Result> {
  /** Undefined if KEELSON_CACHE is "off", or if Keelson runs from its source, which may change at any time. */
  static open<Result>(name: string): ResultCache<Result> | undefined {
    const own = process.env.KEELSON_CACHE ?? '';
    const version = buildDigest();
    if (own === 'off' || version === undefined) return undefined;
    return new ResultCache(join(own || userCacheFolder(), name), version);
  }

  /** How many more entries fit, once the folder has been listed. */
  private room = 0;

  constructor(
    private readonly folder: string,
    private readonly version: string,
  ) {}

  /** Each subject, such as a cluster, has one entry: that of its latest inputs. */
  private fileOf(subject: string): string {
    return join(this.folder, digestOfParts([subject]));
  }

  private stamp(inputs: string): string {
    return `${this.version} ${process.version} ${inputs}`;
  }

  /** `inputs` is a digest of all that the result depends on. */
  get(subject: string, inputs: string): Result | undefined {
    const file = this.fileOf(subject);
    if (!existsSync(file)) return undefined;
    try {
      // gzip's checksum finds any damage.
      const [stamp, result] = JSON.parse(gunzipSync(readFileSync(file)).toString()) as [string, Result];
      return stamp === this.stamp(inputs) ? result : undefined;
    } catch {
      return undefined;
    }
  }

  set(subject: string, inputs: string, result: Result): void {
    const bytes = gzipSync(JSON.stringify([this.stamp(inputs), result]));
    if (bytes.length > MAX_ENTRY_BYTES) return;
    try {
      if (this.room <= 0) this.room = this.makeRoom();
      this.room--;
      replaceFile(this.fileOf(subject), bytes);
    } catch {
      // A cache that cannot be written only costs time.
    }
  }

  /** A full folder loses its older half. */
  private makeRoom(): number {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const files = readdirSync(this.folder)
      .filter((name) => /^[0-9a-f]{64}\b/.test(name))
      .map((name) => join(this.folder, name));
    if (files.length < MAX_ENTRIES) return MAX_ENTRIES - files.length;
    const ages = files.map((file) => ({ file, time: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
    for (const { file } of ages.sort((a, b) => b.time - a.time).slice(MAX_ENTRIES / 2)) rmSync(file, { force: true });
    return MAX_ENTRIES / 2;
  }
}
