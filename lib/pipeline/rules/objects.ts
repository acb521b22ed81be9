// Each object by itself, against its schema.

import { CHART_PINS } from '../../model/charts/chart-pins';
import {
  objectsOf,
  releasesOf,
  type ClusterContent,
  type PlannedObject,
  type UnitPlan,
} from '../../model/cluster/plan';
import { gather, uniqueBy } from '../../model/collections';
import { error, type Finding, type Unchecked } from '../../model/findings/finding';
import { describeObject, kindOf } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isOperatorSecret } from '../../model/secrets/ciphertext';
import { Providers } from '../order/providers';
import { Schemas, type SchemaProblem } from '../schemas/schemas';

const bare = (version: string): string => version.replace(/^v/, '');
const PINNED = new Set(Object.values(CHART_PINS).map(({ name, version }) => `${name} ${bare(version)}`));
const isCiphertext = (text: string): boolean => text.startsWith('ENC[');

export function checkObjects(cluster: ClusterContent, unchecked: Unchecked[]): Finding[] {
  const crds = objectsOf(cluster)
    .map(({ manifest }) => manifest)
    .filter(({ kind }) => kind === 'CustomResourceDefinition');
  const schemas = new Schemas([...releasesOf(cluster).flatMap((release) => release.crds ?? []), ...crds]);
  let providers: Providers | undefined;
  const isPinnedVersion = ({ manifest }: PlannedObject): boolean =>
    (providers ??= new Providers(cluster))
      .of(kindOf(manifest))
      .some(({ release }) => release && PINNED.has(`${release.chart.name} ${bare(release.chart.version)}`));

  const willFail = (
    { code, isSlip }: SchemaProblem,
    object: PlannedObject,
    unit: UnitPlan,
    isPinned: boolean,
  ): boolean => {
    if (code === 'unknown-field' && unit.sync?.strictFields === false) return false;
    // Another version of the CRD may have more fields and looser rules, but hardly this very slip.
    return !isPinned || isSlip === true || isPinnedVersion(object);
  };
  const check = (object: PlannedObject, unit: UnitPlan): Finding[] => {
    const { manifest, origin } = object;
    const isEncrypted = manifest.sops !== undefined;
    const applied =
      isEncrypted && !isOperatorSecret(manifest)
        ? Object.fromEntries(Object.entries(manifest).filter(([key]) => key !== 'sops'))
        : manifest;
    const { source, problems, skipped } = schemas.check(
      applied as typeof manifest,
      unit.substitutes ? isPlaceholder : isEncrypted ? isCiphertext : undefined,
    );
    if (source === 'none' && problems.length === 0)
      unchecked.push({ what: `the fields of ${manifest.apiVersion} ${manifest.kind}`, why: 'its CRD is not known' });
    if (skipped[0] !== undefined)
      unchecked.push({
        what: `some rules of ${manifest.apiVersion} ${manifest.kind}`,
        why: skipped[0].replace(/\.$/, ''),
      });
    // Client-side apply drops a null.
    const relevant = problems.filter(
      ({ message }) => unit.sync?.strictFields !== false || !message.endsWith('cannot be null.'),
    );
    return relevant.map((problem) => {
      const finding = error(problem.code, object, `${describeObject(manifest)}: ${problem.message}`, problem.fix);
      const severity = willFail(problem, object, unit, source === 'pinned') ? 'error' : 'warning';
      return { ...finding, severity, line: origin.lineOf?.(problem.keys) ?? finding.line };
    });
  };
  const findings = gather(cluster.units, (unit) => gather(unit.objects, (object) => check(object, unit)));
  // An old cluster may serve an old version to all its objects, and one warning says as much as a hundred.
  const isDoubt = ({ severity, code }: Finding): boolean => severity === 'warning' && code === 'unserved-version';
  return [
    ...findings.filter((finding) => !isDoubt(finding)),
    ...uniqueBy(findings.filter(isDoubt), ({ message }) => message.slice(message.indexOf(': '))),
  ];
}
