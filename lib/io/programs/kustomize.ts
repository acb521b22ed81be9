import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { refuseMissing, start, type Outcome } from './run';

/** One more than there are cores, so that none idles while the next is started. */
const limit = pLimit(availableParallelism() + 1);
/** Each core has a build of its own, and most are over before a garbage collection would pay. */
const ONE_OF_MANY = { env: { GOMAXPROCS: '1', GOGC: '400' } };

export function kustomize(args: readonly string[]): Promise<Outcome> {
  return limit(
    async () =>
      (await start('kustomize', ['build', ...args], ONE_OF_MANY)) ??
      (await start('kubectl', ['kustomize', ...args], ONE_OF_MANY)) ??
      refuseMissing('kustomize', 'Neither "kustomize" nor "kubectl" is on PATH.'),
  );
}

let identity: Promise<string> | undefined;

/** The version of the program that builds. */
export function kustomizeIdentity(): Promise<string> {
  const ask = async (): Promise<string> =>
    ((await start('kustomize', ['version'])) ?? (await start('kubectl', ['version', '--client'])))?.stdout.toString() ??
    '';
  return (identity ??= ask());
}
