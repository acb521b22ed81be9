import type { ClusterContent } from '../../model/cluster/plan';
import type { Finding, Origin, Suppression } from '../../model/findings/finding';

/** After these there is no sound tree to write. */
const BINDING = new Set([
  'cycle',
  'duplicate-cluster',
  'duplicate-unit',
  'engine-count',
  'invalid-object',
  'invalid-patch',
  'invalid-value',
  'invalid-yaml',
  'misplaced',
  'not-encrypted',
  'secret-in-git',
  'shared-path',
  'terraform-token',
  'unreadable-file',
]);

export function suppresses({ code, kind, name }: Suppression, finding: Finding): boolean {
  const { object } = finding;
  return code === finding.code && (kind ?? object?.kind) === object?.kind && (name ?? object?.name) === object?.name;
}

function isInScope({ path = '' }: Finding, scope: Origin): boolean {
  return path.startsWith(scope.path) && /^($|[/ ])/.test(path.slice(scope.path.length));
}

/** Without the findings that a cluster or a unit has suppressed for itself. */
export function unsuppressed(findings: readonly Finding[], clusters: readonly ClusterContent[]): Finding[] {
  const scopes = clusters.flatMap((cluster) => [cluster, ...cluster.units]).filter(({ suppress }) => suppress?.length);
  return findings.filter(
    (finding) =>
      BINDING.has(finding.code) ||
      !scopes.some(
        ({ origin, suppress }) => isInScope(finding, origin) && suppress?.some((one) => suppresses(one, finding)),
      ),
  );
}
