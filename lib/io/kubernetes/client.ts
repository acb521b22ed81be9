import type * as Client from '@kubernetes/client-node' with { 'resolution-mode': 'import' };

/** It is a large ES module, so it is loaded only by the verbs that talk to a cluster. */
export const loadClient = (): Promise<typeof Client> => import('@kubernetes/client-node');
