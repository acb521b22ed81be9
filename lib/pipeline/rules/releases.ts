// Each release as a whole: what it generates or repeats, the Kubernetes that it needs, and what was not checked in it.

import satisfies from 'semver/functions/satisfies';
import { minimumKubernetesOf } from '../../model/charts/chart-pins';
import { HELM_HANDLING, phasesOf } from '../../model/charts/handling';
import { isMask, RANDOM, type ChartObject, type RenderedChart } from '../../model/charts/render';
import { canMove, installedAs } from '../../model/cluster/queries';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather, groupBy } from '../../model/collections';
import { error, type Finding, linked, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { chartTitle, NOT_CACHED } from '../../model/formats/lock';
import { isKind, type Manifest, textsAt } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { secretEntries } from '../../model/secrets/ciphertext';
import { isFilledFromVault, quoted } from '../../model/secrets/secret-data';
import { mentionsSecret } from '../../model/secrets/text';
import { isMadeUp } from '../../model/text/made-up';
import { isInCrdsFolder } from '../charts/facts';
import { objectsInChart } from '../charts/objects';
import { amongPasswordsOf } from './literal-passwords';

const secretsIn = memoized(({ objects }: RenderedChart) =>
  objects
    .filter(({ manifest }) => isKind(manifest, '', 'Secret'))
    .map((object) => {
      const keysWhere = (isWanted: (value: unknown) => boolean): string[] =>
        secretEntries(object.manifest).flatMap(([, key, value]) => (isWanted(value) ? key : []));
      return {
        object,
        random: keysWhere((value) => value === RANDOM),
        fixed: keysWhere((value) => value !== RANDOM && isMask(String(value))),
      };
    }),
);

function keepsData({ policy }: ResolvedUnit, { controlledFields }: Release, { kind, metadata }: Manifest): boolean {
  const fits = (wanted: string | undefined, own: string | undefined): boolean =>
    (wanted ?? '*') === '*' || wanted === own;
  return [...policy.keepsDataOf, ...controlledFields].some(
    (one) =>
      fits(one.kind, kind) &&
      fits(one.name, metadata.name) &&
      fits('namespace' in one ? one.namespace : undefined, metadata.namespace),
  );
}

/** Some values of the release are hidden or made up, and the template takes this key from a value. */
function hasStandIn({ local, values, hasHiddenValues }: Release, { template }: ChartObject, key: string): boolean {
  const lines =
    hasHiddenValues || isMadeUp(values)
      ? Buffer.from(local?.files.get(template) ?? '')
          .toString()
          .split('\n')
      : [];
  return lines.some(
    (line, index) =>
      line.includes(key) && (line + (/[|>]-?\s*$/.test(line) ? (lines[index + 1] ?? '') : '')).includes('{{'),
  );
}

/** Equal values have equal masks, and one credential is one cause. */
const withEqualData = (finding: Finding, secret: Manifest, keys: readonly string[]): Finding =>
  secretEntries(secret).reduce(
    (all, [, key, mask]) => (keys.includes(key) ? linked(all, 'data', String(mask)) : all),
    finding,
  );

/** A plug-in may decrypt the chart's files before Helm reads them. */
function leftEncrypted(release: Release, secret: ChartObject): Finding[] {
  return (release.hasHiddenValues ? [] : objectsInChart(release, (one) => one === secret)).map((object) => {
    const message = `${describeObject(object.manifest)} is encrypted, but no engine decrypts the templates of a chart.`;
    return warning('no-decryption', object, message, 'Move the file out of the chart, to a unit that decrypts.');
  });
}

function checkSecretsIn(release: Release, render: RenderedChart, unit: ResolvedUnit): Finding[] {
  return gather(secretsIn(render), ({ object: secret, random, fixed }) => {
    if (secret.manifest.sops !== undefined) return leftEncrypted(release, secret);
    const isReplaced = random.length > 0 && !release.handling.isRelease && !keepsData(unit, release, secret.manifest);
    // Only the user's own template puts its Secret into Git. The values for another are judged as values.
    const readable =
      release.local && !secret.template.startsWith('charts/') && !isFilledFromVault(secret.manifest)
        ? fixed.filter((key) => mentionsSecret(key) && !hasStandIn(release, secret, key))
        : [];
    const [object] = isReplaced || readable.length > 0 ? objectsInChart(release, (one) => one === secret) : [];
    if (!object) return [];
    const [name, fix] = [
      describeObject(object.manifest),
      "Create the Secret yourself, and name it in the chart's option for an existing Secret.",
    ];
    const replaced = `${name} gets a new random value in ${quoted(random)} each time the chart is rendered. This engine renders it without the cluster, so the value changes at each sync.`;
    const inGit = `${name} gets ${quoted(readable)} from a chart and values that are in Git unencrypted.`;
    const suppressible = `${fix} If nothing in it is secret, suppress "plaintext-secret" with that reason.`;
    return [
      ...(isReplaced
        ? [
            withCause(
              warning(
                'random-secret',
                object,
                replaced,
                `${fix} Or have the engine ignore its data: list it in "controlledFields", or in the engine's own setting.`,
              ),
              release.chart.name,
            ),
          ]
        : []),
      ...(readable.length > 0
        ? [
            amongPasswordsOf(
              release,
              withEqualData(warning('plaintext-secret', object, inGit, suppressible), secret.manifest, readable),
            ),
          ]
        : []),
    ];
  });
}

const oddObjectsIn = memoized(({ objects }: RenderedChart) => {
  const ordinary = objects.filter((one) => !isInCrdsFolder(one) && !phasesOf(one.manifest.metadata, HELM_HANDLING));
  const twins = [...groupBy(ordinary, ({ manifest }) => refKey(refOf(manifest))).values()];
  return {
    repeated: twins.flatMap((same) => same.slice(1, 2)),
    random: ordinary.filter(({ manifest }) => JSON.stringify(manifest).includes(JSON.stringify(RANDOM))),
  };
});

function checkRepeats(release: Release, render: RenderedChart): Finding[] {
  const { repeated } = oddObjectsIn(render);
  return objectsInChart(release, (one) => repeated.includes(one)).map((object) => {
    const { isRelease } = release.handling;
    const message = `The chart renders ${describeObject(object.manifest)} twice, ${isRelease ? 'so the install fails' : 'and only one can apply'}.`;
    return (isRelease ? error : warning)('two-owners', object, message, 'Give one another name, or turn it off.');
  });
}

/** A generated Secret also changes the checksums and certificates in other objects, and has its own warning. */
function checkRandom(release: Release, render: RenderedChart, unit: ResolvedUnit): Finding[] {
  const { random } = oddObjectsIn(render);
  if (release.handling.isRelease || random.some(({ manifest }) => manifest.kind === 'Secret')) return [];
  return objectsInChart(release, (one) => random.includes(one) && !keepsData(unit, release, one.manifest))
    .filter(({ manifest }) => !phasesOf(manifest.metadata, release.handling))
    .map((object) => {
      const message = `${describeObject(object.manifest)} gets a new random value each time the chart is rendered, so it changes at each sync.`;
      return warning('random-secret', object, message, 'Set that value in the values of the release.');
    });
}

/** Helm checks a chart's own "kubeVersion" when it renders it. */
function checkVersion(release: Release, { name, kubernetesVersion }: AnyCluster): Finding[] {
  const range = minimumKubernetesOf(release.chart);
  if (kubernetesVersion === undefined || range === undefined || satisfies(kubernetesVersion, range)) return [];
  const message = `${chartTitle(release)} needs Kubernetes ${range}, and "${name}" has ${kubernetesVersion}.`;
  return [error('kubernetes-version', release, message, 'Upgrade the cluster, or set an older version in "chart".')];
}

export function checkReleases(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  return gather(cluster.units, (unit) =>
    gather(unit.releases, (release) => {
      const [{ render, content }, title] = [release, chartTitle(installedAs(release))];
      if (!render && content.state === 'summary')
        unchecked.push({ what: `the objects of chart ${title}`, why: NOT_CACHED });
      if (render?.lacksSchema)
        unchecked.push({ what: `the values of chart ${title}`, why: 'its schema refers to other files' });
      const leftOut = new Set(render && release.options?.postRenderers?.flatMap((step) => textsAt(step, 'leftOut')));
      if (leftOut.size > 0)
        unchecked.push({
          what: `what ${quoted([...leftOut])} change in chart ${title}`,
          why: 'the chart is rendered apart from the other objects of its kustomization',
        });
      if (release.entry && canMove(installedAs(release).chart))
        unchecked.push({
          what: `newer versions of chart ${title}`,
          why: 'the engine installs them before they are locked',
        });
      const checks = [checkSecretsIn, checkRandom, checkRepeats];
      return [
        ...checkVersion(release, cluster),
        ...gather(checks, (check) => (render ? check(release, render, unit) : [])),
      ];
    }),
  );
}
