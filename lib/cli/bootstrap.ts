import { bootstrapCluster, createRepositoryOf, type BootstrapOptions } from '../workflows/bootstrap/bootstrap';
import { printer } from './report';
import { printStatus } from './status';

export async function bootstrap(
  name: string,
  options: BootstrapOptions & { readonly repositoryOnly?: boolean },
): Promise<void> {
  if (options.repositoryOnly) return createRepositoryOf(name, printer);
  const status = await bootstrapCluster(name, options, printer);
  if (status) printStatus(status, 'text');
  else process.exitCode = 1;
}
