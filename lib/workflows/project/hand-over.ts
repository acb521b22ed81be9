// What passes between the keelson command and the app that it runs. Both are of one installation, and nothing is kept.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeChanges } from '../../io/tree/tree';
import type { ClusterOutput, ClusterPlace, Files, LockInputs, Review } from '../../model/cluster/result';
import type { Finding } from '../../model/findings/finding';
import type { ClusterDiff } from '../../pipeline/diff/format';

export const REQUEST_VARIABLE = 'KEELSON_REQUEST';

/** The file descriptor on which an app that was started ahead says that it has ended well. */
export const SUCCESS_PIPE = 3;

export interface AppRequest {
  /**
   * `write` is what an app does by itself. `guard` stops before the tree is written, and `compare` then fails if the tree
   * is out of date. `build` and `lock` stop before the guard, and hand over each cluster's output or its lock inputs.
   */
  readonly action: 'write' | 'compare' | 'guard' | 'build' | 'lock';
  /** The app builds no other clusters than these. */
  readonly clusters?: readonly string[];
  /** The commit whose tree the guard compares with. */
  readonly base?: string;
  /** A warning keeps the tree from being written, as an error does. */
  readonly isStrict?: boolean;
  /** If Helm could render more from the cache, the app does as for `lock`. */
  readonly waitsForRenders?: boolean;
  /** The summary is to say how the objects differ from those in the tree. */
  readonly wantsDiff?: boolean;
  /** By the path of a lock, the file to read in its place. */
  readonly locks?: Readonly<Record<string, string>>;
  /** Where the app puts its messages. Absent unless the command runs it. */
  readonly folder?: string;
}

/** Where one call of `synth` writes. */
export interface TreePlace {
  readonly outdir: string;
  readonly removedClusters: readonly string[];
  /** The clusters that are not part of it. */
  readonly others: readonly ClusterPlace[];
}

export interface TreeSummary extends TreePlace, Review {
  readonly names: readonly string[];
  /** Set if the tree was written. */
  readonly changes?: TreeChanges;
  readonly diffs?: readonly ClusterDiff[];
}

/** The messages about the clusters of a tree come before its summary. */
export interface Message {
  readonly output?: ClusterOutput;
  readonly lockInputs?: LockInputs;
  readonly summary?: TreeSummary;
  /** What ended the app. */
  readonly refused?: readonly Finding[];
}

export function currentRequest(): AppRequest {
  return JSON.parse(process.env[REQUEST_VARIABLE] ?? '{ "action": "write" }') as AppRequest;
}

let sent = 0;

/** Each message has a file of its own, because a string could not hold a large fleet. */
export function handOver({ folder }: AppRequest, message: Message): void {
  if (folder === undefined) return;
  const encode = (key: string, value: unknown): unknown =>
    key === 'files' && value instanceof Map ? { $files: encodeFiles(value as Files) } : value;
  // An app may be several processes, one after another.
  const name = `${process.hrtime.bigint().toString().padStart(24, '0')}-${sent++}.json`;
  writeFileSync(join(folder, name), JSON.stringify(message, encode));
}

export function encodeFiles(files: ReadonlyMap<string, string | Uint8Array>): [path: string, base64: string][] {
  return [...files].map(([path, content]) => [path, Buffer.from(content).toString('base64')]);
}

function decodeFiles(encoded: unknown): Map<string, Buffer> {
  const { $files } = encoded as { $files: ReturnType<typeof encodeFiles> };
  return new Map($files.map(([path, base64]) => [path, Buffer.from(base64, 'base64')]));
}

export function* messagesIn(folder: string): Generator<Message> {
  for (const name of readdirSync(folder)
    .filter((file) => file.endsWith('.json'))
    .sort()) {
    const { output, lockInputs, ...rest } = JSON.parse(readFileSync(join(folder, name), 'utf8')) as Message;
    const folders = lockInputs?.folders.map((one) => ({ ...one, files: decodeFiles(one.files) })) ?? [];
    yield {
      ...rest,
      output: output && { ...output, files: decodeFiles(output.files) },
      lockInputs: lockInputs && {
        ...lockInputs,
        folders,
        packages: lockInputs.packages.map(({ files }) => ({ files: decodeFiles(files) })),
      },
    };
  }
}
