import { CHART_PINS } from '../../model/charts/chart-pins';
import { isMask } from '../../model/charts/render';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryUnit, type ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { asBlank, blankIn } from '../../model/findings/blanks';
import {
  error,
  type Finding,
  folderOfOrigin,
  linked,
  lowered,
  type Origin,
  type Unchecked,
  withCause,
} from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { groupOf, type Manifest, textAt, valueAt } from '../../model/kubernetes/manifest';
import { describeObject, kindOf } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isDecryptedInCluster } from '../../model/secrets/ciphertext';
import { isFilledFromVault } from '../../model/secrets/secret-data';
import { aboutField } from '../charts/objects';
import { Providers } from '../order/providers';
import { type SchemaProblem, Schemas } from '../schemas/schemas';
import type { IsUnknown, SchemaVerdict } from '../schemas/verdict';
import { mayBeMerged } from './partial-objects';
import { isReplacedStub, isStub } from './stub-crds';

// Each object by itself, against its schema.

const bare = (version: string): string => version.replace(/^v/, '');
const PINNED = new Set(Object.values(CHART_PINS).map(({ name, version }) => `${name} ${bare(version)}`));
const isOpenInChart = (text: string): boolean => isMask(text) || isPlaceholder(text);
const isCiphertext = (text: string): boolean => text.startsWith('ENC[');

const FROM_VAULT = /<path:[^\s>#]+#/;

/** What a plug-in that was not run may fill in, such as `<path:vault#key>`. */
const isForPlugin = (text: string): boolean =>
  /<[-\w]+[:>]|< *[-\w]+ *\||^\{\{|([~%@#])[-\w:./]+\1/.test(text) || isPlaceholder(text);

/** Only the origin of an object that was read from YAML knows about anchors. */
type ReadOrigin = Origin & { holdsAnchors?: (keys: SchemaProblem['keys']) => boolean };

/** The groups of one project, such as `a.toolkit.example.io` and `b.toolkit.example.io`, get new versions together. */
const familyOf = (manifest: Manifest): string => groupOf(manifest).split('.').slice(-3).join('.');

/** A mistake is copied to each environment's file. One that stops nothing goes on to other objects too. */
function withCopies(finding: Finding, manifest: Manifest, problem: SchemaProblem, doubt: string | false): Finding {
  const { code, keys, message } = problem;
  const scope = doubt || (code.startsWith('unknown-') ? '' : manifest.metadata.name);
  // A patch lacks many fields.
  const mistake = code === 'missing-field' && doubt ? code : message.replace(/\[\d+\]/g, '');
  // Files that lie side by side are copied from each other, and every object may have one label.
  const around =
    keys[0] === 'metadata' && keys.length > 2 ? [] : [manifest.kind, folderOfOrigin({ path: '', file: finding.file })];
  const own = linked(linked(finding, manifest.kind, scope, mistake), 'copied', ...around, mistake);
  // A misspelt field is also missing. A block in the wrong place has several unknown fields, and leaves a gap there or one level down.
  const levels = code === 'missing-field' ? [1, 2] : code === 'unknown-field' ? [1] : [];
  const copied = levels
    .map((level) =>
      keys
        .slice(0, -level)
        .join()
        .replace(/(?<!ontainers),\d+$/, ''),
    )
    .reduce((one, place) => linked(one, 'block', finding.file, manifest.kind, manifest.metadata.name, place), own);
  // A wrong name, such as a host's, is used in several fields.
  const value = code === 'invalid-field' ? textAt(valueAt(manifest, keys)) : undefined;
  return value !== undefined && value.length > 8 ? linked(copied, 'value', value) : copied;
}

export function checkObjects(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  const releases = releasesOf(cluster).toReversed();
  const crds = objectsOf(cluster)
    .map(({ manifest }) => manifest)
    .filter(
      (one) => one.kind === 'CustomResourceDefinition' && !(cluster.isOpenWorld && isReplacedStub(one, releases)),
    );
  const crdOf = (groupKind: string): Manifest | undefined =>
    releases.reduce<Manifest | undefined>((found, release) => found ?? release.crdOf?.(groupKind), undefined);
  const schemas = new Schemas(crds, { kubernetesVersion: cluster.kubernetesVersion, crdOf });
  let providers: Providers | undefined;
  /** A CRD from elsewhere in a repository serves where no other is known. One that the user names also replaces a pinned one. */
  const judge = (manifest: Manifest, isUnknown?: IsUnknown): SchemaVerdict & { isOtherVersion: boolean } => {
    const verdict = schemas.check(manifest, isUnknown);
    const other =
      isRepository(cluster) && ['none', 'pinned'].includes(verdict.source) ? cluster.crdFor?.(manifest) : undefined;
    // The repository's own CRD, such as that of an older engine, tells which versions its cluster serves.
    const isServed = !verdict.problems.some(({ code }) => code === 'unserved-version');
    if (
      !other &&
      !isServed &&
      verdict.source === 'pinned' &&
      isRepository(cluster) &&
      cluster.isStillServed?.(manifest)
    )
      return { source: 'none', problems: [], skipped: [], isOtherVersion: true };
    const isReplaced = other !== undefined && !other.isGiven && isReplacedStub(other.crd, releases);
    if (!other || isReplaced || (verdict.source === 'pinned' && isServed && !other.isGiven))
      return { ...verdict, isOtherVersion: verdict.source === 'pinned' };
    const second = new Schemas([other.crd]).check(manifest, isUnknown);
    const problems = second.problems.filter(
      ({ code, isSlip }) => code !== 'unknown-field' || isSlip === true || other.isGiven || !isStub(other.crd),
    );
    const skipped = problems.length < second.problems.length ? ['the CRD in the repository seems to be a stub'] : [];
    return { ...second, problems, skipped: [...skipped, ...second.skipped], isOtherVersion: !other.isGiven };
  };
  const isPinnedVersion = ({ manifest }: PlannedObject): boolean =>
    (providers ??= new Providers(cluster))
      .of(kindOf(manifest))
      .some(({ release }) => release && PINNED.has(`${release.chart.name} ${bare(release.chart.version)}`));

  /** Why a problem may not stop the apply. */
  const doubtAbout = (
    { code, keys, isSlip, isNull, isRepeat }: SchemaProblem,
    object: PlannedObject,
    unit: ResolvedUnit,
    isPinned: boolean,
  ): string | false => {
    if (code === 'unknown-field' && !unit.policy.rejectsUnknownFields) return 'the engine drops such a field';
    // A misspelt field stays an error, because it was meant to have an effect.
    if (code === 'unknown-field' && cluster.isOpenWorld && object.marks?.losesUnknownFields && !isSlip)
      return 'the engine drops such a field';
    if ((code === 'unknown-field' || isNull) && cluster.isOpenWorld && object.source?.release.handling.isRelease)
      return 'Helm drops such a field unless it uses server-side apply, as Helm 4 does';
    if (
      isRepeat &&
      cluster.isOpenWorld &&
      isBuiltinGroup(groupOf(object.manifest)) &&
      (!unit.policy.rejectsUnknownFields || object.source?.release.handling.isRelease)
    )
      return 'only server-side apply refuses that';
    // Another version of the CRD may have more fields and looser rules, but hardly this very slip.
    // No CRD has a say in the metadata.
    return (
      isPinned &&
      !isSlip &&
      keys[0] !== 'metadata' &&
      !isPinnedVersion(object) &&
      'the cluster may have another version of the CRD'
    );
  };
  const doubtedVersions = new Set<string>();

  const check = (object: PlannedObject, unit: ResolvedUnit): Finding[] => {
    if (object.source?.isValid) return [];
    const { manifest } = object;
    if (isCiphertext(manifest.kind)) {
      unchecked.push({ what: `the object in ${object.origin.file ?? unit.name}`, why: 'even its kind is encrypted' });
      return [];
    }
    const isEncrypted = manifest.sops !== undefined;
    const applied =
      isEncrypted && !isDecryptedInCluster(manifest)
        ? Object.fromEntries(Object.entries(manifest).filter(([key]) => key !== 'sops'))
        : manifest;
    const own = object.source
      ? isOpenInChart
      : unit.policy.substitutes
        ? isPlaceholder
        : isEncrypted
          ? isCiphertext
          : undefined;
    const isUnknown =
      (unit as Partial<RepositoryUnit>).doubt === undefined &&
      !(cluster.isOpenWorld && (isFilledFromVault(manifest) || FROM_VAULT.test(JSON.stringify(manifest))))
        ? own
        : (text: string): boolean => isForPlugin(text) || own?.(text) === true;
    const { source, problems, skipped, isOtherVersion } = judge(applied as typeof manifest, isUnknown);
    if (source === 'none')
      unchecked.push({ what: `the fields of ${manifest.apiVersion} ${manifest.kind}`, why: 'its CRD is not known' });
    if (skipped[0] !== undefined)
      unchecked.push({
        what: `some rules of ${manifest.apiVersion} ${manifest.kind}`,
        why: skipped[0].replace(/\.$/, ''),
      });
    // The data of a chart's Secret is hidden, and with it any sign that a plug-in fills it in.
    const isForSecret =
      manifest.kind === 'Secret' && object.source?.release.hasHiddenValues === true && isUnknown !== own;
    // Client-side apply drops a null.
    const relevant = problems.filter(
      ({ isNull, keys }) => (unit.policy.rejectsUnknownFields || !isNull) && !(isForSecret && keys[0] === 'data'),
    );
    return relevant.flatMap((problem) => {
      const partial = mayBeMerged(problem, object, cluster);
      if (partial?.isUsual) {
        unchecked.push({ what: `whether ${describeObject(manifest)} is complete`, why: partial.why });
        return [];
      }
      let finding = error(
        problem.code,
        aboutField(object, problem.keys),
        `${describeObject(manifest)}: ${problem.message}`,
        object.typeAdvice?.get(problem.keys.join('.')) ?? problem.fix,
      );
      const doubt =
        (partial?.why ?? doubtAbout(problem, object, unit, isOtherVersion)) ||
        (source === 'none' && !/^metadata,(?!name$)/.test(problem.keys.join()) && 'its CRD is not known');
      const isStray = problem.code === 'unknown-field' && !problem.isSlip && !object.source;
      const isDropped = !unit.policy.rejectsUnknownFields || object.marks?.losesUnknownFields === true;
      if (isStray && isDropped && cluster.isOpenWorld && valueAt(manifest, problem.keys) === null) return [];
      if (isStray && (object.origin as ReadOrigin).holdsAnchors?.(problem.keys)) {
        // Dropping it is what the author wants.
        if (isDropped) return [];
        finding = { ...finding, fix: 'It only holds YAML anchors. Define each where it is first used.' };
      }
      if (problem.code === 'unserved-version' && source === 'pinned' && doubt)
        finding = {
          ...finding,
          message: `${describeObject(manifest)}: the CRD that Keelson knows does not serve apiVersion ${manifest.apiVersion}.`,
          fix: `${finding.fix} If the cluster's CRD serves this version, give that CRD with --schemas.`,
        };
      if (
        !unit.policy.substitutes &&
        cluster.isOpenWorld &&
        /\$\{[\w:]+\}/.test(textAt(valueAt(manifest, problem.keys)) ?? '')
      )
        finding = withCause(
          {
            ...finding,
            fix: `It has a variable, but nothing in Git says that "${unit.name}" substitutes variables. Turn that on, or write the value itself.`,
          },
          'variables',
        );
      const blank = cluster.isOpenWorld ? blankIn(textAt(valueAt(manifest, problem.keys)) ?? '') : undefined;
      if (blank !== undefined) finding = asBlank(finding, blank);
      if (cluster.isOpenWorld) finding = withCopies(finding, manifest, problem, doubt);
      // An object and those that are generated from it show one mistake at one line.
      if (finding.line !== undefined && finding.cause === undefined)
        finding = withCause(finding, `${finding.file ?? ''}:${finding.line} ${problem.keys.at(-1) ?? ''}`);
      // One template makes the same mistake in every item and every release.
      if (object.source)
        finding = withCause(
          finding,
          `${object.source.release.chart.name} ${object.source.template} ${problem.keys.filter((key) => typeof key === 'string').join()}`,
        );
      if (problem.code === 'unserved-version')
        finding = withCause(finding, doubt ? familyOf(manifest) : `${manifest.apiVersion} ${manifest.kind}`);
      if (
        problem.code === 'unserved-version' &&
        source === 'builtin' &&
        cluster.isOpenWorld &&
        !cluster.kubernetesVersion
      )
        finding = linked(
          { ...finding, fix: `${finding.fix} For an older cluster, pass --kubernetes-version.` },
          'written for an older cluster',
          unit.name,
        );
      if (!doubt) return finding;
      // An old cluster may serve an old version to all its objects, and one warning says as much as a hundred.
      const kind = `${manifest.apiVersion} ${manifest.kind}`;
      if (problem.code === 'unserved-version' && doubtedVersions.size === doubtedVersions.add(kind).size) return [];
      return lowered(finding, doubt);
    });
  };
  return gather(cluster.units, (unit) => gather(unit.objects, (object) => check(object, unit)));
}
