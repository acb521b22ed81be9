export { synthesize, type FindingPattern, type SynthResult } from './synthesize';
export type { ObjectQuery, SynthesizedCluster, SynthesizedObject } from './cluster';
