import { addClusterFile, type ClusterOptions, type User } from '../workflows/init/cluster';
import { initProject, type InitOptions } from '../workflows/init/init';
import { askUntilValid } from './ask';
import { listener } from './report';

const user: User = { ...listener, ask: askUntilValid };

export function init(directory: string | undefined, options: InitOptions): Promise<void> {
  return initProject(directory, options, user);
}

export function addCluster(name: string | undefined, options: ClusterOptions): Promise<void> {
  return addClusterFile(name, options, user);
}
