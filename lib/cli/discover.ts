import { discoverClusters, type DiscoverOptions } from '../workflows/discover';
import { printer } from './report';

export function discover(options: DiscoverOptions): Promise<void> {
  return discoverClusters(options, printer);
}
