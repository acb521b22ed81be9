// Synthesizes again whenever a file of the project is saved.

import { once } from 'node:events';
import { basename, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from 'chokidar';
import { collecting, collectingLater, type Finding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { APP_CONFIG } from '../../model/formats/file-names';
import { isWithinOnDisk } from '../../model/text/paths';
import type { AppTree } from '../project/app';
import { runWithCharts } from '../project/fresh-charts';
import { WaitingApp } from '../project/waiting-app';

const NOT_INPUT = /^(node_modules|\.git|\.keelson|\.terraform|cdk8s\.out|cdktf\.out|\.#.*|.*(~|\.sw[px]|\.new))$/;
/** An editor may save in several steps. */
const SETTLE_MILLISECONDS = 15;

/** A waiting app has read these already. */
const isSetting = (path: string): boolean => /^(package|tsconfig).*\.json$/.test(basename(path)) || path === APP_CONFIG;

export interface WatchedRun {
  readonly trees: readonly AppTree[];
  /** What has kept the app from giving any. */
  readonly failures: readonly Finding[];
}

/** It runs until it is stopped. Each run but the first has diffs. */
export async function* watchedRuns(
  names: readonly string[],
  isStrict: boolean | undefined,
  listener: Listener,
  stop: AbortSignal,
): AsyncGenerator<WatchedRun> {
  const [outdirs, saved] = [new Set<string>(), new Set<string>()];
  const isOutput = (path: string): boolean => [...outdirs].some((outdir) => isWithinOnDisk(outdir, resolve(path)));
  const watcher = watch('.', {
    ignoreInitial: true,
    ignored: (path) => NOT_INPUT.test(basename(path)) || isOutput(path),
  });
  watcher.on('all', (_event, path) => saved.add(path));
  let waiting: WaitingApp | undefined;
  try {
    await once(watcher, 'ready');
    for (let wantsDiff = false; !stop.aborted; wantsDiff = true) {
      const [failures, app] = [[] as Finding[], waiting];
      const run = async (): Promise<AppTree[]> =>
        runWithCharts('write', names, { isStrict, wantsDiff }, listener, await app?.run());
      const trees = (await collectingLater(failures, run())) ?? [];
      for (const { outdir } of trees) if (resolve(outdir) !== resolve()) outdirs.add(resolve(outdir));
      yield { trees, failures };
      waiting = collecting([], () => WaitingApp.start(names, { isStrict, wantsDiff: true, waitsForRenders: true }));
      while ([...saved].every(isOutput)) await once(watcher, 'all', { signal: stop });
      await sleep(SETTLE_MILLISECONDS);
      if ([...saved].some(isSetting)) {
        waiting?.dismiss();
        waiting = undefined;
      }
      saved.clear();
    }
  } catch (thrown) {
    if (!stop.aborted) throw thrown;
  } finally {
    waiting?.dismiss();
    await watcher.close();
  }
}
