import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { ResolvedCluster } from '../../model/cluster/stages';
import { warning, type Finding } from '../../model/findings/finding';
import { describeRef, Ref, refOf } from '../../model/kubernetes/ref';
import { isProtected } from '../guard/holds-data';

/** A misspelt name would leave the object unprotected. A kind may be meant for objects that come later. */
export function unusedProtections(cluster: ResolvedCluster): Finding[] {
  const named = cluster.intents.protect.filter(({ name }) => name !== undefined);
  if (named.length === 0 || cluster.units.some(({ kustomizeFolders }) => kustomizeFolders.length > 0)) return [];
  const present = [
    ...objectsOf(cluster).map(({ manifest }) => refOf(manifest)),
    ...releasesOf(cluster).flatMap(({ namespace, name, content }) => [
      Ref.release(namespace, name),
      ...(content.inventory ?? []),
    ]),
  ];
  return named
    .filter((wanted) => !present.some((ref) => isProtected(ref, [wanted])))
    .map((wanted) => {
      const message = `${describeRef(wanted)} is not among the objects that Keelson writes for "${cluster.name}".`;
      const fix =
        'Correct the Ref, or take it out. An object inside a chart or another repository needs its annotation there.';
      return warning('protects-nothing', wanted, message, fix);
    });
}
