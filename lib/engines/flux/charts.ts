import { localChartPlan, withMetadata } from '../../model/charts/files';
import { type ChartHandling, HELM_HANDLING } from '../../model/charts/handling';
import type { ChartFiles, ChartObject } from '../../model/charts/render';
import type { ReleaseSpec } from '../../model/cluster/spec';
import type { Release } from '../../model/cluster/stages';
import { error, type Finding } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';

export const CHART_HANDLING: ChartHandling = {
  ...HELM_HANDLING,
  features: ['folder', 'git', 'patches', 'caCertificate'],
};

const IMAGE = /"image":"[^"]*"/g;

const stamped = memoized((files: ChartFiles) => {
  const { version, content = '' } = localChartPlan(files);
  // Not after a "+", which many charts would put into a label unescaped.
  return withMetadata(files, { version: version.replace(/(?=\+)|$/, `-h${content.slice(0, 8)}`) });
});

/**
 * Flux upgrades a chart in Git when its version changes, or else at every commit, which restarts the pods of most
 * charts. So the copy in the tree gets a version that changes with its files.
 */
export function withVersionOfContent(release: ReleaseSpec): ReleaseSpec {
  const files = release.local && !release.templates && stamped(release.local.files);
  return files ? { ...release, chart: localChartPlan(files), local: { files } } : release;
}

/** No registry has an image with the version that only the copy in the tree has. */
export function imagesWithStamp(release: Release): Finding[] {
  const { local, render, chart } = release;
  const stamp = chart.version.replace(/\+.*/, '');
  const isStamped = ({ manifest }: ChartObject): boolean =>
    JSON.stringify(manifest)
      .match(IMAGE)
      ?.some((image) => image.includes(stamp)) ?? false;
  return (local && render && !release.templates ? render.objects.filter(isStamped) : []).map(
    ({ manifest, template }) => {
      const message = `${template} puts the chart's version into an image of ${describeObject(manifest)}. On Flux that version is ${chart.version}, and changes with the chart's files.`;
      return error('unsupported', release, message, 'Use ".Chart.AppVersion", or a value.');
    },
  );
}
