import { localChartPlan, withMetadata } from '../../model/charts/files';
import { HELM_HANDLING, type ChartHandling } from '../../model/charts/handling';
import type { ChartFiles } from '../../model/charts/render';
import type { ReleaseSpec } from '../../model/cluster/spec';
import { memoized } from '../../model/memo';

export const CHART_HANDLING: ChartHandling = {
  ...HELM_HANDLING,
  features: ['folder', 'git', 'patches', 'caCertificate'],
};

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
  const files = release.local && stamped(release.local.files);
  return files ? { ...release, chart: localChartPlan(files), local: { files } } : release;
}
