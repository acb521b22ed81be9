import { documentIn } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Finding, linked, type Subject, withCause } from '../../model/findings/finding';
import { at } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { isDummy, isStockWord, isTurnedOff } from '../../model/secrets/dummies';
import { secretDataOf } from '../../model/secrets/hide';
import { type ClearSecret, clearSecrets, helmValuesOf } from '../../model/secrets/values';
import { isMadeUp } from '../../model/text/made-up';
import { shortHash } from '../../model/text/names';
import { aboutValue } from '../charts/objects';
import { Providers } from '../order/providers';
import { passwordFinding } from './password-finding';
import { passwordsInVariables } from './variable-passwords';

const OWN_OPTION = 'the chart\'s option for an existing Secret, often called "existingSecret"';

function adviceFor({ policy, releases }: ResolvedUnit, { source }: AnyCluster): string {
  if (source === 'repository')
    return `Move it into an encrypted Secret, and name that Secret in ${policy.readsValuesFrom ? '"valuesFrom" or in ' : ''}${OWN_OPTION}.`;
  if (releases.some(({ beforeEngine }) => beforeEngine))
    return `Move it into a BootstrapSecret, and name that Secret in ${OWN_OPTION}.`;
  const takesValuesFrom = policy.readsValuesFrom && !releases.some(({ pinnedVersion }) => pinnedVersion);
  return takesValuesFrom
    ? 'Move it into a values file, run "keelson secrets encrypt", add the ciphertext with SopsSecret, and put its "valuesReference" into "valuesFrom".'
    : `Move it into a Secret that you add with SopsSecret, and name that Secret in ${OWN_OPTION}.`;
}

/** In code, somebody has typed each value, so only a stock word in an unused part is passed over. */
const usedAmong = (secrets: readonly ClearSecret[], values: unknown, { isOpenWorld }: AnyCluster): ClearSecret[] =>
  secrets.filter((one) =>
    isOpenWorld ? !isDummy(one, values) : !(isStockWord(one.secret) && isTurnedOff(values, one.keys)),
  );

/** A chart in the repository shows one password in each environment's values, and again in its Secret. */
export const amongPasswordsOf = ({ local }: Release, finding: Finding): Finding =>
  local?.folder === undefined ? finding : linked(finding, 'passwords of', local.folder);

/** Those in the values.yaml of the user's own chart. A published chart names its home, and its defaults are public anyway. */
const secretsInDefaults = memoized((files: ChartFiles): ClearSecret[] => {
  const [metadata, defaults] = [documentIn(files, 'Chart.yaml'), documentIn(files, 'values.yaml')];
  const isPublished = at(metadata, 'home') !== undefined || at(metadata, 'sources') !== undefined;
  return isPublished ? [] : clearSecrets(defaults).filter((one) => !isStockWord(one.secret) && !isDummy(one, defaults));
});

/** A warning only, because a name and a value cannot prove that something is a password. */
export function checkLiteralPasswords(cluster: AnyCluster): Finding[] {
  const scanned = releasesOf(cluster).map((release) => ({ release, secrets: clearSecrets(release.values) }));
  const ofReleases = new Map(
    scanned.map(({ release, secrets }) => [release, usedAmong(secrets, release.values, cluster)]),
  );
  const inReleases = new Set(scanned.flatMap(({ secrets }) => secrets).map(({ secret }) => secret));
  let inSecrets: Set<string> | undefined;
  // The engine took it there from a plain Secret, which has a finding of its own.
  const isFromSecret = ({ secret }: ClearSecret): boolean =>
    (inSecrets ??= new Set(secretDataOf(objectsOf(cluster).map(({ manifest }) => manifest)))).has(secret);

  let providers: Providers | undefined;
  const namesSecret = ({ secret }: ClearSecret): boolean =>
    secret.includes('-') &&
    (providers ??= new Providers(cluster)).all.some(({ ref }) => ref.kind === 'Secret' && ref.name === secret);

  // A chart hands its values on to a dependency.
  const isInParent = ({ secret }: ClearSecret, { name }: Release, { releases }: ResolvedUnit): boolean =>
    releases.some(
      (other) =>
        !other.isDependency && other.name === name && ofReleases.get(other)?.some((one) => one.secret === secret),
    );

  // Each app has its own name for a password.
  const hasOnlyItsName = (release: Release): boolean =>
    cluster.isOpenWorld && ofReleases.get(release)?.every(({ secret }) => secret === release.name) === true;

  const report = (found: readonly ClearSecret[], what: string, subject: Subject, unit: ResolvedUnit): Finding[] => {
    const shown = found.filter(
      (one) => cluster.source === 'code' || !(isFromSecret(one) || namesSecret(one) || isMadeUp(one.secret)),
    );
    if (shown.length === 0) return [];
    const paths = shown.map(({ keys }) => ['values', ...keys].join('.').replaceAll('.[', '['));
    const withCopies = (finding: Finding): Finding => {
      if (cluster.source === 'code') return finding;
      // A template, the sync that it makes and the release all show one line. Each environment has a copy.
      const once = withCause(finding, `${finding.file ?? what} ${paths.join()}`);
      const copy = linked(once, 'password', shortHash(JSON.stringify(found)).slice(0, 6));
      // One credential is rotated once, however many releases have it.
      return found.reduce(
        (all, { secret }) => (isStockWord(secret) ? all : linked(all, 'credential', shortHash(secret))),
        copy,
      );
    };
    const advice = adviceFor(unit, cluster);
    return [passwordFinding(subject, { holder: what, places: paths, found: shown, advice, withCopies })];
  };
  return gather(cluster.units, (unit) => [
    ...unit.releases.flatMap((release) =>
      report(
        (ofReleases.get(release) ?? []).filter((one) => !release.isDependency || !isInParent(one, release, unit)),
        `Helm release "${release.name}"`,
        cluster.source === 'code' ? release : aboutValue(release, ofReleases.get(release)?.[0]?.keys),
        unit,
      ).map((finding) =>
        amongPasswordsOf(release, hasOnlyItsName(release) ? linked(finding, 'named passwords') : finding),
      ),
    ),
    ...gather(unit.releases, (release) => {
      const { local, chart } = release;
      const origin = local?.originOf?.('values.yaml');
      if (!local || !origin || cluster.source === 'code') return [];
      // The values of a dependency that is not there count as a release of their own.
      const found = secretsInDefaults(local.files).filter(({ secret }) => !inReleases.has(secret));
      return report(found, `The chart ${chart.name}`, { origin }, unit).map((finding) =>
        // Charts are copied from each other, with their defaults.
        linked(amongPasswordsOf(release, finding), 'default', found[0]?.keys.join()),
      );
    }),
    // What is left was written by hand, or patched into one of the engine's objects.
    ...gather(unit.objects, (object) => {
      const found = gather(helmValuesOf(object.manifest), (values) =>
        usedAmong(clearSecrets(values), values, cluster),
      ).filter(({ secret }) => !inReleases.has(secret));
      return found.length > 0 ? report(found, describeObject(object.manifest), object, unit) : [];
    }),
    ...(cluster.isOpenWorld ? gather(unit.objects, passwordsInVariables) : []),
  ]);
}
