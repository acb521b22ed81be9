import type { ChartFeature } from '../../model/charts/handling';
import { isOci, releasesOf, reposReadBy } from '../../model/cluster/queries';
import type { AnyCluster, Release, ResolvedCluster } from '../../model/cluster/stages';
import { gather, repeats } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { repoKey } from '../../model/git/repo';
import { quoted } from '../../model/secrets/secret-data';
import { isInCrdsFolder } from '../charts/facts';

const FEATURES: Record<ChartFeature, readonly [isUsed: (release: Release) => unknown, what: string, fix: string]> = {
  folder: [
    ({ local }) => local,
    'a chart from a folder of the project',
    'Package the chart, and serve it from a Helm repository or an OCI registry.',
  ],
  git: [
    ({ chart }) => chart.git,
    'a chart from a Git repository',
    'Package the chart, and serve it from a Helm repository or an OCI registry.',
  ],
  patches: [
    ({ patchTargets }) => patchTargets,
    'patches on what a chart renders',
    'Use the values of the chart, or change a copy of it.',
  ],
  caCertificate: [
    ({ chart }) => chart.caCertificate,
    "the CA of a chart's repository",
    'Have the engine trust the CA in another way, and take "caCertificate" out.',
  ],
};

function unsupportedFeatures(release: Release, isFromTerraform: boolean): Finding[] {
  return Object.entries(FEATURES).flatMap(([feature, [isUsed, what, fix]]) => {
    if (!isUsed(release)) return [];
    if (!release.handling.features.includes(feature as ChartFeature))
      return error('unsupported', release, `The engine of this cluster cannot take ${what}.`, fix);
    const message = `Terraform installs "${release.name}", and cannot take ${what}.`;
    if (!isFromTerraform) return [];
    return feature === 'caCertificate'
      ? warning(
          'unsupported',
          release,
          message,
          'Have the machine that runs Terraform trust the CA, and then suppress this.',
        )
      : error('bootstrap-need', release, message, fix);
  });
}

/** kustomize passes over a patch that selects nothing. */
function idlePatches(release: Release): Finding[] {
  const { patchTargets = [], render } = release;
  const patchable = patchTargets.length > 0 ? render?.objects.filter((object) => !isInCrdsFolder(object)) : undefined;
  return patchTargets.flatMap(({ kind, name }) => {
    const names = patchable?.flatMap(({ manifest }) => (manifest.kind === kind ? manifest.metadata.name : []));
    if (!names || names.some((one) => one === (name ?? one))) return [];
    const message = `A patch is for ${kind}${name === undefined ? '' : ` "${name}"`}, but the templates of "${release.name}" render no such object.`;
    return error(
      'invalid-patch',
      release,
      message,
      names.length > 0 ? `Choose from ${quoted(names)}.` : 'Correct the kind, or take the patch out.',
    );
  });
}

/** A chart that was pulled has the right address. */
export function checkChartReferences(cluster: AnyCluster): Finding[] {
  return (
    releasesOf(cluster)
      .filter(
        ({ chart, entry, hasWholeAddress }) =>
          !entry && !hasWholeAddress && isOci(chart) && chart.repository.split('/').slice(4).at(-1) === chart.name,
      )
      // On GitHub and GitLab, a chart often has the name of the Git repository that publishes it.
      .filter(
        ({ chart }) =>
          !cluster.isOpenWorld ||
          !/^oci:\/\/(ghcr\.io|registry\.[^/]+(?!\/(helm-)?charts\/))\/[^/]+\/[^/]+$/.test(chart.repository),
      )
      .map((release) => {
        const message = `The chart would be pulled from ${release.chart.repository}/${release.chart.name}. If that is wrong, registries answer 401 or 403.`;
        const fix = `If "${release.chart.name}" should stand there once, take it off the address of the repository.`;
        return warning('chart-reference', release, message, fix);
      })
  );
}

/** Where charts and remote units come from. */
export function checkSources(cluster: ResolvedCluster): Finding[] {
  const releases = releasesOf(cluster);

  const reads = [
    { repo: cluster.repo, origin: cluster.origin },
    ...gather(cluster.units, (unit) => reposReadBy(unit).map((repo) => ({ repo, origin: unit.origin }))),
  ];
  const logins = [
    ...reads.map(({ repo, origin }) => ({ url: repoKey(repo), credentials: repo.credentials, origin })),
    ...releases
      .filter(({ chart }) => !chart.git)
      .map(({ chart, origin }) => ({ url: chart.repository, credentials: chart.credentials, origin })),
    ...gather(cluster.units, ({ remote, origin }) =>
      remote && !remote.repo ? [{ url: remote.url, credentials: remote.credentials, origin }] : [],
    ),
  ];
  const disagreements = repeats(logins, ({ url }) => url)
    .filter(([first, again]) => JSON.stringify(first.credentials) !== JSON.stringify(again.credentials))
    .map(([first, again]) => {
      const message = `${again.url} has other credentials here than in ${first.origin.path}. A cluster keeps one set per repository.`;
      return error('two-credentials', again, message, 'Use the same credentials in both places.');
    });
  const features = gather(cluster.units, (unit) =>
    gather(unit.releases, (release) =>
      unsupportedFeatures(release, release.beforeEngine || unit.name === cluster.engineUnit),
    ),
  );
  return [...disagreements, ...features, ...gather(releases, idlePatches)];
}
