// A cluster whose inputs were checked before, and whose folder is as that synth wrote it, is not emitted again.
// Nor is it checked again, unless it had a warning.
// The cache has only digests and names. The files come from the tree.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { digestOfParts, type ResultCache } from '../../io/result-cache';
import { releasesOf } from '../../model/cluster/queries';
import type { Files } from '../../model/cluster/result';
import { memoized } from '../../model/memo';
import type { Reuse, Sound } from '../../pipeline/build-cluster';
import { withPassed } from '../../pipeline/schemas/passed';
import { inputDigest } from './input-digest';

export interface KeptCluster extends Omit<Sound, 'files'> {
  readonly paths: readonly (readonly [path: string, isText: boolean])[];
  readonly content: string;
}

/** For a lock or a render, which many clusters share. */
const sharedDigest = memoized((value: object) => digestOfParts([JSON.stringify(value)]));

function filesIn(folder: string, { paths, content }: KeptCluster): Files | undefined {
  try {
    const files: Files = new Map();
    for (const [path, isText] of paths) files.set(path, readFileSync(join(folder, path), isText ? 'utf8' : null));
    return digestOfParts(files.values()) === content ? files : undefined;
  } catch {
    return undefined;
  }
}

export function reuseIn(outdir: string, cache: ResultCache<KeptCluster>): Reuse {
  return (spec, { cluster, output, driver, drivers, lock }, earlier) => {
    // The code of somebody's own engine may change without Keelson's.
    if (!drivers.includes(driver)) return undefined;
    const charts = releasesOf(cluster).map(({ content, render }) => [
      content.state,
      'why' in content && content.why,
      render && sharedDigest(render),
    ]);
    const inputs = inputDigest([spec, output, driver.title, earlier, lock && sharedDigest(lock), charts]);
    if (inputs === undefined) return undefined;
    const folder = resolve(outdir, spec.directory);
    const kept = cache.get(folder, inputs);
    const files = kept && filesIn(folder, kept);
    return {
      found: files && { clean: kept.clean, files },
      keep: ({ clean, files: made }) => {
        const paths = Array.from(made, ([path, content]) => [path, typeof content === 'string'] as const);
        cache.set(folder, inputs, { clean, paths, content: digestOfParts(made.values()) });
      },
    };
  };
}

/** About as many as fit into one entry. */
const MAX_PASSED = 3000;

/** Runs `build` with the objects that have passed their CRDs in earlier runs, and stores those that pass now. */
export function withPassedObjects<Result>(
  outdir: string,
  cache: ResultCache<string[]> | undefined,
  build: () => Result,
): Result {
  if (!cache) return build();
  const subject = resolve(outdir);
  const before = new Set(cache.get(subject, ''));
  const digests = new Set(before);
  const result = withPassed(digests, build);
  const now = [...digests].slice(-MAX_PASSED);
  if (now.some((digest) => !before.has(digest))) cache.set(subject, '', now);
  return result;
}
