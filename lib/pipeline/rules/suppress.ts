import { closest, distance } from 'fastest-levenshtein';
import type { ClusterBase } from '../../model/cluster/spec';
import { CODES, rowOf } from '../../model/findings/codes';
import { warning, type Finding, type Origin, type Suppression } from '../../model/findings/finding';

export function suppresses(suppression: Suppression, { code, object }: Finding): boolean {
  const fits = (field: 'kind' | 'namespace' | 'name'): boolean =>
    (suppression[field] ?? object?.[field]) === object?.[field];
  return suppression.code === code && fits('kind') && fits('namespace') && fits('name');
}

function isInScope({ path = '' }: Finding, scope: Origin): boolean {
  return path.startsWith(scope.path) && /^($|[/ ])/.test(path.slice(scope.path.length));
}

/** Without the findings that a cluster or a unit has suppressed for itself. */
export function unsuppressed(findings: readonly Finding[], clusters: readonly ClusterBase[]): Finding[] {
  const scopes = clusters
    .flatMap((cluster) => [cluster, ...cluster.units])
    .filter(({ suppress }) => suppress.length > 0);
  const isSuppressed = (finding: Finding): boolean =>
    scopes.some(
      ({ origin, suppress }) => isInScope(finding, origin) && suppress.some((one) => suppresses(one, finding)),
    );
  return findings.filter((finding) => rowOf(finding.code)?.isBinding ?? !isSuppressed(finding));
}

/** An add-on of somebody's own has codes of its own, so a code that matches a finding is fine. */
export function unknownCodes(cluster: ClusterBase, findings: readonly Finding[]): Finding[] {
  return [cluster, ...cluster.units].flatMap((scope) =>
    scope.suppress
      .filter(({ code }) => !rowOf(code) && !findings.some((finding) => finding.code === code))
      .map(({ code }) => {
        const near = closest(code, Object.keys(CODES));
        const fix =
          distance(code, near) <= 3
            ? `Did you mean "${near}"?`
            : 'Copy the code from the finding, or take the entry out.';
        return warning('unknown-code', scope, `No finding has the code "${code}", so this suppresses nothing.`, fix);
      }),
  );
}
