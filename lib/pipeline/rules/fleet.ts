import { reposOf } from '../../model/cluster/queries';
import { emptyUnit, type ClusterSpec } from '../../model/cluster/spec';
import { compareText, repeats } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { repoKey } from '../../model/git/repo';
import { checkSharedNetworks, isPool } from './pools';

function sharedFolders(clusters: readonly ClusterSpec[]): Finding[] {
  // Lower case, because the tree is also checked out on file systems that ignore case.
  const folder = ({ directory }: ClusterSpec): string => `${directory.toLowerCase()}/`;
  const sorted = clusters.toSorted((a, b) => compareText(folder(a), folder(b)));
  return sorted.flatMap((cluster, index) => {
    const previous = sorted[index - 1];
    if (!previous || !folder(cluster).startsWith(folder(previous))) return [];
    const message = `Clusters "${previous.name}" and "${cluster.name}" both write to ${previous.directory}.`;
    return error('shared-path', cluster, message, 'Their folders must differ and must not nest.');
  });
}

/** A Git host accepts one public key as a deploy key only once. */
function sharedKeys(clusters: readonly ClusterSpec[]): Finding[] {
  const uses = clusters.flatMap((cluster) =>
    reposOf(cluster).flatMap((repo) => {
      const { credentials, hosted } = repo;
      if (!hosted || credentials?.type !== 'privateKey') return [];
      const key = credentials.publicKey?.split(/\s+/)[1] ?? credentials.privateKey.location;
      return { cluster, repo: repoKey(repo), key: `${hosted.baseUrl} ${key}` };
    }),
  );
  return repeats(uses, ({ key }) => key)
    .filter(([first, again]) => first.cluster !== again.cluster || first.repo !== again.repo)
    .map(([first, again]) => {
      const message = `"${first.cluster.name}" uses the same deploy key for ${first.repo} as "${again.cluster.name}" for ${again.repo}. The host would refuse the second, and destroying one would lock the other out.`;
      return error('shared-key', again.cluster, message, 'Use one key per cluster and repository.');
    });
}

function sharedAgeKeys(clusters: readonly ClusterSpec[]): Finding[] {
  const withKeys = clusters.filter(({ ageKey }) => ageKey);
  return repeats(withKeys, ({ ageKey }) => ageKey?.recipient ?? '').map(([first, again]) => {
    const message = `"${first.name}" and "${again.name}" have the same age key, so each can open the other's secrets.`;
    return error('shared-key', again, message, 'Make one for each with "keelson secrets add-cluster".');
  });
}

export const isReadByFleet = (kind: string): boolean => kind === 'IPAddressPool';

/** All that `checkFleet` and suppressions read of a cluster, so that a large fleet need not stay in memory. */
export function outlineOf(cluster: ClusterSpec): ClusterSpec {
  const units = cluster.units.flatMap(({ name, origin, suppress, remote, objects: all }) => {
    const objects = all.filter(isPool);
    return suppress.length + objects.length > 0 || remote
      ? { ...emptyUnit(name, origin), suppress, remote, objects }
      : [];
  });
  return { ...cluster, units, findings: [] };
}

export function checkFleet(clusters: readonly ClusterSpec[]): Finding[] {
  const sameNames = repeats(clusters, ({ name }) => name).map(([first, again]) => {
    const message = `The cluster name "${again.name}" is taken by ${first.origin.path}.`;
    return error('duplicate-cluster', again, message, 'Choose another id.');
  });
  return [
    ...sameNames,
    ...sharedFolders(clusters),
    ...sharedKeys(clusters),
    ...sharedAgeKeys(clusters),
    ...checkSharedNetworks(clusters),
  ];
}
