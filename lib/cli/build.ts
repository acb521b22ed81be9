import { describeObject } from '../model/kubernetes/ref';
import { hasStandIns } from '../model/secrets/stand-ins';
import { toYamlDocuments } from '../model/text/yaml-text';
import { named } from '../workflows/named';
import { loadCluster } from '../workflows/project/app';
import { UsageError } from '../workflows/usage-error';

export interface BuildOptions {
  readonly unit?: string;
  readonly namespace?: string;
}

export function build(clusterName: string, { unit, namespace }: BuildOptions): void {
  const { rootObjects, units } = loadCluster(clusterName);
  const all =
    unit === undefined
      ? [...rootObjects, ...units.flatMap(({ objects }) => objects)]
      : named('unit', units, unit).objects;
  const chosen = all.filter(
    ({ kind, metadata }) =>
      namespace === undefined || (kind === 'Namespace' ? metadata.name : metadata.namespace) === namespace,
  );
  if (namespace !== undefined && chosen.length === 0)
    throw new UsageError(`There is no object in the namespace "${namespace}".`);
  // Applied to a cluster, the stand-ins would replace the real data.
  for (const manifest of chosen.filter(hasStandIns))
    console.error(`${describeObject(manifest)} is left out, because the lock does not contain its secret values.`);
  process.stdout.write(toYamlDocuments(chosen.filter((manifest) => !hasStandIns(manifest))));
}
