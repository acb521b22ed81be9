import { setFlagsFromString } from 'node:v8';

/** Node 20's own. Later versions have no such setting. */
const USUAL_BUDGET = 67_584;

/**
 * Most of the pipeline is warm, and little of it is hot. V8 would optimize all of it on other threads, which costs
 * a run of a few seconds more than it saves. Gives the step that ends this.
 */
export function optimizeLater(): () => void {
  if (!process.version.startsWith('v20.')) return () => undefined;
  setFlagsFromString(`--interrupt-budget=${USUAL_BUDGET * 10}`);
  return () => setFlagsFromString(`--interrupt-budget=${USUAL_BUDGET}`);
}
