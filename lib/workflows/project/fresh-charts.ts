import type { Listener } from '../../model/findings/listener';
import { type AppTree, runApp, type RunSettings, withoutErrors } from './app';
import type { AppRequest } from './hand-over';
import type * as Again from './run-again';

/**
 * If the cache has a chart but not its render, the app stops, and runs again once Helm has rendered it. A stale lock is
 * brought up to date in memory, except for `compare`, which must judge the committed one. Only `write` saves it.
 * `first` is a run with `waitsForRenders`.
 */
export async function runWithCharts(
  action: AppRequest['action'],
  names: readonly string[] = [],
  settings: Omit<RunSettings, 'locks' | 'waitsForRenders'> = {},
  listener?: Listener,
  first = runApp(action, names, { ...settings, waitsForRenders: true }),
): Promise<AppTree[]> {
  const inputs = first.flatMap(({ lockInputs }) => lockInputs);
  if (inputs.length === 0) return first;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- It takes most of the library, and few runs need it.
  return (require('./run-again') as typeof Again).renderAndRunAgain(
    first,
    inputs,
    { action, names, settings },
    listener,
  );
}

/** What the clusters will get. Throws if the app has errors. */
export async function loadTreesWithCharts(names: readonly string[]): Promise<AppTree[]> {
  return withoutErrors(await runWithCharts('build', names));
}
