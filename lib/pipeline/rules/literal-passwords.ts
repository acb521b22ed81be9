import { documentIn } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Finding, linked, type Subject, warning, withCause } from '../../model/findings/finding';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { secretDataOf } from '../../model/secrets/hide';
import { type ClearSecret, clearSecrets, helmValuesOf } from '../../model/secrets/values';
import { isMadeUp } from '../../model/text/made-up';
import { shortHash } from '../../model/text/names';
import { aboutValue } from '../charts/objects';
import { Providers } from '../order/providers';
import { listText } from '../schemas/wording';
import { passwordsInVariables } from './variable-passwords';

const STOCK_WORD = /^(my|super)?(secret)?(pass(word)?|secret|token|root|admin|test|changeit|postgres|Harbor12345)$/i;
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

/** Whether `enabled: false`, an existing Secret, or a `type` that picks another block, turns off the place that `keys` lead to. */
function isTurnedOff(values: unknown, [key, ...rest]: readonly string[]): boolean {
  if (key === undefined) return false;
  const [type, inner] = [textAt(values, 'type'), at(values, key)];
  const picksOther = type !== undefined && type !== key && isRecord(at(values, type)) && isRecord(inner);
  const hasSecret =
    rest.length === 0 &&
    isRecord(values) &&
    Object.entries(values).some(
      ([name, value]) => name.startsWith('existingSecret') && !name.endsWith('Key') && Boolean(value),
    );
  return (
    hasSecret || (at(values, 'enabled') ?? at(values, 'enable')) === false || picksOther || isTurnedOff(inner, rest)
  );
}

/** A copy of a chart's values has its stock words in the unused parts. A real password is exposed even there. */
const usedAmong = (secrets: readonly ClearSecret[], values: unknown): ClearSecret[] =>
  secrets.filter(({ keys, secret }) => !(STOCK_WORD.test(secret) && isTurnedOff(values, keys)));

/** A chart in the repository shows one password in each environment's values, and again in its Secret. */
export const amongPasswordsOf = ({ local }: Release, finding: Finding): Finding =>
  local?.folder === undefined ? finding : linked(finding, 'passwords of', local.folder);

/** Those in the values.yaml of the user's own chart. A published chart names its home, and its defaults are public anyway. */
const secretsInDefaults = memoized((files: ChartFiles): ClearSecret[] => {
  const [metadata, defaults] = [documentIn(files, 'Chart.yaml'), documentIn(files, 'values.yaml')];
  const isPublished = at(metadata, 'home') !== undefined || at(metadata, 'sources') !== undefined;
  return isPublished ? [] : clearSecrets(defaults).filter(({ secret }) => !STOCK_WORD.test(secret));
});

/** A warning only, because a name and a value cannot prove that something is a password. */
export function checkLiteralPasswords(cluster: AnyCluster): Finding[] {
  const scanned = releasesOf(cluster).map((release) => ({ release, secrets: clearSecrets(release.values) }));
  const ofReleases = new Map(scanned.map(({ release, secrets }) => [release, usedAmong(secrets, release.values)]));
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
    const paths = found
      .filter((one) => cluster.source === 'code' || !(isFromSecret(one) || namesSecret(one) || isMadeUp(one.secret)))
      .map(({ keys }) => ['values', ...keys].join('.').replaceAll('.[', '['));
    if (paths.length === 0) return [];
    const message = `${what} seems to have a password or token in ${listText([...new Set(paths)])}. Anyone who can read the repository can read it.`;
    const fix = `${adviceFor(unit, cluster)} If it was ever pushed, rotate it.\nIf it is no secret, suppress "literal-password" with that reason.`;
    const finding = warning('literal-password', subject, message, fix);
    if (cluster.source === 'code') return [finding];
    // A template, the sync that it makes and the release all show one line. Each environment has a copy.
    const once = withCause(finding, `${finding.file ?? what} ${paths.join()}`);
    const copy = linked(once, 'password', shortHash(JSON.stringify(found)).slice(0, 6));
    // One credential is rotated once, however many releases have it.
    return [
      found.reduce(
        (all, { secret }) => (STOCK_WORD.test(secret) ? all : linked(all, 'credential', shortHash(secret))),
        copy,
      ),
    ];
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
        amongPasswordsOf(release, finding),
      );
    }),
    // What is left was written by hand, or patched into one of the engine's objects.
    ...gather(unit.objects, (object) => {
      const found = gather(helmValuesOf(object.manifest), (values) => usedAmong(clearSecrets(values), values)).filter(
        ({ secret }) => !inReleases.has(secret),
      );
      return found.length > 0 ? report(found, describeObject(object.manifest), object, unit) : [];
    }),
    ...(cluster.isOpenWorld ? gather(unit.objects, passwordsInVariables) : []),
  ]);
}
