import { bootstrapCluster, type BootstrapOptions } from '../workflows/bootstrap/bootstrap';
import { printer } from './report';
import { printStatus } from './status';

export async function bootstrap(name: string, options: BootstrapOptions): Promise<void> {
  const status = await bootstrapCluster(name, options, printer);
  if (status) printStatus(status, 'text');
  else process.exitCode = 1;
}
