export { synthesize, type FindingPattern, type SynthesizedFleet } from './synthesize';
export type { ObjectQuery, SynthesizedCluster, SynthesizedObject } from './cluster';
