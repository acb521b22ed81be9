import { publishClusters, type PublishOptions } from '../workflows/publish/publish';
import { printer } from './report';

export function publish(names: readonly string[], options: PublishOptions): Promise<void> {
  return publishClusters(names, options, printer);
}
