import type { RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';
import { isMadeUp } from '../../model/text/made-up';
import { isGuide } from '../../model/text/unused-paths';
import { isApplication } from './read';

const WATCHES_OTHERS = /application\.namespaces|application-namespaces|APPLICATION_NAMESPACES|sourceNamespaces/;
/** The namespace of another Argo CD usually says so. */
const OF_ARGO = /argo|gitops|\$|\{/;

/** Argo CD passes over the Applications outside its own namespace, unless it is told to watch others. */
export function unwatchedApplications(cluster: RepositoryCluster): Finding[] {
  // Another cluster may have its own Argo CD, in any namespace.
  const parents = cluster.destination ? (cluster.engineUnits ?? []) : cluster.units;
  const byName = new Map(parents.map((unit) => [unit.name, unit]));
  const byNamespace = groupBy(
    [...new Set([...parents, ...cluster.units])],
    ({ sync }) => sync?.metadata.namespace ?? '',
  );
  const countIn = (namespace: string): number => byNamespace.get(namespace)?.length ?? 0;
  // Under an entry that is no Application, only the others tell where Argo CD is.
  const usual = [...byNamespace.keys()].find((namespace) => countIn(namespace) > 2 && OF_ARGO.test(namespace)) ?? '';
  const check = ({ sync, origin, parent = '' }: RepositoryUnit): Finding[] => {
    const above = byName.get(parent);
    if (!sync || !above || !isApplication(sync) || (above.sync && !isApplication(above.sync))) return [];
    const [own = '', home = usual] = [sync.metadata.namespace, above.sync?.metadata.namespace];
    if (OF_ARGO.test(own) || isMadeUp(own) || !OF_ARGO.test(home)) return [];
    // The namespace of a root that a chart makes may be only a guess.
    if (countIn(own) > countIn(home)) return [];
    if (cluster.filesWith?.(WATCHES_OTHERS).some((file) => !isGuide(file))) return [];
    const message = `${describeObject(sync)} is never synced, because Argo CD watches only the namespace "${home}".`;
    const fix = `Move it to "${home}", or list its namespace in "application.namespaces" and in the "sourceNamespaces" of its project.`;
    return [withCause(warning('no-effect', { origin, manifest: sync }, message, fix), 'unwatched')];
  };
  return cluster.units.flatMap(check);
}
