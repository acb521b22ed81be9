import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Construct } from 'constructs';
import ignore from 'ignore';
import * as v from 'valibot';
import { withSubchartsUnpacked } from '../../io/charts/package';
import { dependenciesIn, localChartPlan, subchartsIn } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import type { ReleaseSpec } from '../../model/cluster/spec';
import { type Origin, refuse } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import { memoized, remember } from '../../model/memo';
import { refuseInvisible } from '../../model/text/invisible';
import { decodeText } from '../../model/text/yaml-reader';
import type { SecretHandle } from './handles';
import { readBytes, readFolder, requirePath } from './manifest-files';
import { chartCredentials, type ChartCredentials, type ChartMirror, chartRepository, planLogin } from './mirrors';
import { refuseProps, type Rule, shape } from './props';
import { planRemote, REMOTE_SOURCE_RULES, type RemoteSource, versionRange } from './remote-source';
import { certificate, flag, matching, optional, repoPath, text, tidyCertificate } from './rules';
import { secretHandle } from './secret-handle';

// Where the chart of a HelmRelease comes from.

/** A chart in a Helm repository or an OCI registry. */
export interface HelmChart {
  /** `https://…` or `oci://…`, without the chart's name. */
  readonly repository: string;
  readonly name: string;
  /** A version, or a range of versions. */
  readonly version: string;
  /** @default none */
  readonly credentials?: ChartCredentials;
  /**
   * In place of `credentials`, a Secret that Git delivers, such as a SopsSecret. It takes no deploy.
   * @default none
   */
  readonly credentialsSecret?: SecretHandle;
  /**
   * The PEM text of the CA that signed the server's certificate.
   * @default a public CA
   */
  readonly caCertificate?: string;
  /**
   * With false, the chart comes from `repository` even where there is a `chartMirror`.
   * @default true
   */
  readonly mirror?: boolean;
}

/** A chart that is a folder: of the project, or with `repo` of a Git repository. Give at most one revision. */
export interface ChartFolder extends Pick<RemoteSource, 'repo' | 'branch' | 'tag' | 'semver' | 'commit'> {
  /** The folder with the Chart.yaml. Without `repo`, a relative path starts at the project's folder. */
  readonly path: string;
}

export const CHART_RULES: Record<keyof HelmChart, Rule> = {
  repository: chartRepository,
  name: matching(
    /^[a-zA-Z0-9][-\w.]*$/,
    'It is not the name of a chart.',
    'Give the name alone; the path before it belongs in "repository".',
  ),
  version: versionRange,
  credentials: optional(chartCredentials),
  credentialsSecret: optional(secretHandle),
  caCertificate: optional(certificate),
  mirror: optional(flag),
};

const { repo, branch, tag, semver, commit } = REMOTE_SOURCE_RULES;
const IN_GIT = shape<ChartFolder>({ path: repoPath, repo, branch, tag, semver, commit });
const IN_PROJECT = shape<Pick<ChartFolder, 'path'>>({ path: text });
const PACKAGED = shape<HelmChart>(CHART_RULES);

export const chartSource: Rule = v.lazy((chart) => {
  if (at(chart, 'repo') !== undefined && at(chart, 'name') === undefined) return IN_GIT;
  return at(chart, 'path') === undefined ? PACKAGED : IN_PROJECT;
});

const foldersByApp = memoized<Construct, Map<string, ChartFiles>>(() => new Map());

/** The files that a clone has too, without those that the chart's .helmignore lists. */
function readChart(folder: string, construct: Construct, origin: Origin): ChartFiles {
  requirePath(folder, 'folder', origin);
  const { files: all } = readFolder(folder, construct);
  const rules = join(folder, '.helmignore');
  const patterns = existsSync(rules) ? decodeText(readBytes(rules, origin.path), { ...origin, file: rules }) : '';
  refuseInvisible(patterns, rules);
  // Helm trims each line, which Git does not.
  const ignored = ignore().add(patterns.split('\n').map((line) => line.trim()));
  const files = new Map(all.filter(({ path }) => !ignored.ignores(path)).map(({ path, content }) => [path, content]));
  const { name, version } = localChartPlan(files);
  if (name === '' || version === '') {
    const message = `${folder} has no Chart.yaml with a name and a version.`;
    refuse('invalid-prop', { origin }, message, 'Point "path" at the folder of a chart. Write the version like 1.0.0.');
  }
  return files;
}

/** The engine can fetch a dependency, but the lock could then not pin it. */
function lackedDependency(files: ChartFiles, origin: Origin): string | undefined {
  const subcharts = subchartsIn(withSubchartsUnpacked(files, { origin }));
  return dependenciesIn(files)
    .flatMap((one) => textAt(one, 'name') ?? [])
    .find((one) => !subcharts.has(one));
}

const lacksOf = memoized((files: ChartFiles) => ({ name: lackedDependency(files, { path: '' }) }));

export function planChart(
  chart: HelmChart | ChartFolder,
  part: Construct,
  mirror: ChartMirror | undefined,
  origin: Origin,
  mayLackDependencies = false,
): Pick<ReleaseSpec, 'chart' | 'local'> {
  if (!('path' in chart)) {
    const source: Omit<HelmChart, 'name' | 'version'> = (chart.mirror !== false && mirror) || chart;
    const { repository, credentials, credentialsSecret: secret, caCertificate } = source;
    if (credentials && secret)
      refuseProps(origin, '"credentials" and "credentialsSecret" are both set.', 'Keep one of them.');
    const plan = {
      repository: repository.replace(/\/+$/, ''),
      name: chart.name,
      version: chart.version,
      credentials: planLogin(credentials),
      ...(secret && { loginSecret: { name: secret.name, namespace: secret.namespace } }),
    };
    return { chart: caCertificate === undefined ? plan : { ...plan, caCertificate: tidyCertificate(caCertificate) } };
  }
  if (chart.repo) {
    const git = planRemote(chart, origin);
    return { chart: { repository: git.url, name: git.path, version: git.revision.value, git } };
  }
  const folders = foldersByApp(part.node.root);
  const files = folders.get(chart.path) ?? remember(folders, chart.path, readChart(chart.path, part, origin));
  const missing = lacksOf(files).name;
  if (missing !== undefined && !mayLackDependencies) {
    const message = `The chart in ${chart.path} depends on "${missing}", which is not in its charts folder, or which Git ignores.`;
    refuse('missing-file', { origin }, message, `Run "helm dependency build" there, and commit what it downloads.`);
  }
  return {
    chart: localChartPlan(files),
    local: missing === undefined ? { files } : { files, lacksDependencies: true },
  };
}
