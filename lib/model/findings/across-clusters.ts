import { groupBy } from '../collections';
import type { Finding } from './finding';

const MAX_NAMES = 8;

/** The first part of a construct's path is its cluster. */
export const clusterOf = ({ path = '' }: Finding): string => path.split('/')[0] ?? '';

function withoutCluster(finding: Finding): string {
  const [{ severity, code, file, line, message, fix, path = '' }, cluster] = [finding, clusterOf(finding)];
  const texts = [message, fix].map((text) => text.replaceAll(`"${cluster}"`, ''));
  return JSON.stringify([severity, code, file, line, path.slice(cluster.length), ...texts]);
}

/** For people to read: a finding that several clusters of a project have is there once, with their names. */
export function onceForAllClusters(findings: readonly Finding[]): Finding[] {
  return [...groupBy(findings, withoutCluster).values()].map(([first, ...others]) => {
    const names = [...new Set([first, ...others].map(clusterOf))];
    if (names.length === 1) return first;
    const shown =
      names.length > MAX_NAMES ? [...names.slice(0, MAX_NAMES), `and ${names.length - MAX_NAMES} more`] : names;
    return { ...first, message: `${first.message}\nIt is the same on ${names.length} clusters: ${shown.join(', ')}.` };
  });
}
