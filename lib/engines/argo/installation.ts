// How to find Argo CD on a cluster, and the version that a deploy would give its image.

import { CHART_PINS } from '../../model/charts/chart-pins';
import { versionOfChart, versionOfTag, type ChartHistory } from '../../model/charts/engine-version';
import type { ReleasePlan } from '../../model/cluster/engine-view';
import type { EngineImage, EngineInstallation } from '../../model/cluster/takeover';
import { textAt } from '../../model/kubernetes/manifest';
import { TRACKING_ID } from './annotations';

const ARGO_CHARTS: ChartHistory = [
  ['9.1.0', '3.2.0'],
  ['9.1.5', '3.2.1'],
  ['9.1.9', '3.2.2'],
  ['9.2.1', '3.2.3'],
  ['9.3.1', '3.2.4'],
  ['9.3.4', '3.2.5'],
  ['9.3.5', '3.2.6'],
  ['9.4.0', '3.3.0'],
  ['9.4.3', '3.3.1'],
  ['9.4.4', '3.3.2'],
  ['9.4.10', '3.3.3'],
  ['9.4.11', '3.3.4'],
  ['9.4.16', '3.3.5'],
  ['9.4.17', '3.3.6'],
  ['9.5.2', '3.3.7'],
  ['9.5.3', '3.3.8'],
  ['9.5.11', '3.3.9'],
  ['9.5.12', '3.4.1'],
  ['9.5.14', '3.4.2'],
  ['9.5.16', '3.4.3'],
  ['9.5.22', '3.4.4'],
];

const ARGO = { engine: 'Argo CD', label: { key: 'app.kubernetes.io/part-of', value: 'argocd' } };

function argoCd(release: ReleasePlan): EngineImage[] {
  const tag = textAt(release.values, 'global', 'image', 'tag');
  const planned = tag ? versionOfTag(tag) : versionOfChart(release, ARGO_CHARTS, CHART_PINS.argoCd.version);
  const fix = 'On ArgoAppOfApps, set "version" to the Argo CD that runs, or "chart.version" to its chart.';
  return [{ ...ARGO, name: 'argocd', ...planned, fix }];
}

export const argoInstallation: EngineInstallation = {
  programs: [{ ...ARGO, images: /^argocd$/ }],
  rootKind: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', plural: 'applications' },
  plannedImages: (releases) => releases.filter(({ chart }) => chart.name === CHART_PINS.argoCd.name).flatMap(argoCd),
  applierOf: (metadata) =>
    textAt(metadata, 'annotations', TRACKING_ID)?.split(':')[0] ??
    textAt(metadata, 'labels', 'argocd.argoproj.io/instance'),
};
