import lt from 'semver/functions/lt';
import type { ChartHistory } from '../../model/charts/engine-version';

/** In the order of the columns of FLUX_RELEASES, each with its key in the values of the flux2 chart. */
export const FLUX_CONTROLLERS = {
  'source-controller': 'sourceController',
  'kustomize-controller': 'kustomizeController',
  'helm-controller': 'helmController',
  'notification-controller': 'notificationController',
  'image-reflector-controller': 'imageReflectionController',
  'image-automation-controller': 'imageAutomationController',
  'source-watcher': 'sourceWatcher',
} as const;

/** The versions of the controllers in each release of Flux. */
export const FLUX_RELEASES: Readonly<Record<string, string>> = {
  '2.5.0': '1.5.0 1.5.0 1.2.0 1.5.0 0.34.0 0.40.0',
  '2.5.1': '1.5.0 1.5.1 1.2.0 1.5.0 0.34.0 0.40.0',
  '2.6.0': '1.6.0 1.6.0 1.3.0 1.6.0 0.35.0 0.41.0',
  '2.6.1': '1.6.0 1.6.0 1.3.0 1.6.0 0.35.1 0.41.0',
  '2.6.2': '1.6.1 1.6.0 1.3.0 1.6.0 0.35.2 0.41.1',
  '2.6.3': '1.6.2 1.6.0 1.3.0 1.6.0 0.35.2 0.41.2',
  '2.6.4': '1.6.2 1.6.1 1.3.0 1.6.0 0.35.2 0.41.2',
  '2.7.0': '1.7.0 1.7.0 1.4.0 1.7.1 1.0.1 1.0.1 2.0.1',
  '2.7.1': '1.7.1 1.7.0 1.4.1 1.7.2 1.0.1 1.0.1 2.0.1',
  '2.7.2': '1.7.2 1.7.1 1.4.2 1.7.3 1.0.2 1.0.2 2.0.2',
  '2.7.3': '1.7.3 1.7.2 1.4.3 1.7.4 1.0.3 1.0.3 2.0.2',
  '2.7.4': '1.7.4 1.7.3 1.4.4 1.7.5 1.0.4 1.0.4 2.0.3',
  '2.7.5': '1.7.4 1.7.3 1.4.5 1.7.5 1.0.4 1.0.4 2.0.3',
  '2.8.0': '1.8.0 1.8.0 1.5.0 1.8.0 1.1.0 1.1.0 2.1.0',
  '2.8.1': '1.8.0 1.8.1 1.5.1 1.8.1 1.1.0 1.1.0 2.1.0',
  '2.8.2': '1.8.1 1.8.2 1.5.2 1.8.2 1.1.1 1.1.1 2.1.1',
  '2.8.3': '1.8.1 1.8.2 1.5.3 1.8.2 1.1.1 1.1.1 2.1.1',
  '2.8.4': '1.8.1 1.8.2 1.5.3 1.8.2 1.1.1 1.1.1 2.1.1',
  '2.8.5': '1.8.2 1.8.3 1.5.3 1.8.3 1.1.1 1.1.1 2.1.1',
  '2.8.6': '1.8.3 1.8.4 1.5.4 1.8.4 1.1.1 1.1.2 2.1.1',
  '2.8.7': '1.8.4 1.8.5 1.5.4 1.8.4 1.1.1 1.1.3 2.1.1',
  '2.8.8': '1.8.5 1.8.5 1.5.5 1.8.4 1.1.2 1.1.4 2.1.1',
  '2.9.0': '1.9.1 1.9.1 1.6.1 1.9.1 1.2.1 1.2.1 2.2.1',
  '2.9.1': '1.9.2 1.9.2 1.6.2 1.9.2 1.2.2 1.2.2 2.2.2',
  '2.9.2': '1.9.3 1.9.3 1.6.2 1.9.2 1.2.3 1.2.3 2.2.2',
  '2.9.3': '1.9.3 1.9.4 1.6.3 1.9.2 1.2.3 1.2.3 2.2.2',
  '2.9.4': '1.9.4 1.9.4 1.6.3 1.9.3 1.2.4 1.2.4 2.2.3',
};

export function controllerVersion(flux: string | undefined, controller: string): string | undefined {
  return FLUX_RELEASES[flux ?? '']?.split(' ')[Object.keys(FLUX_CONTROLLERS).indexOf(controller)];
}

export const FLUX_CHARTS: ChartHistory = [
  ['2.15.0', '2.5.1'],
  ['2.16.0', '2.6.1'],
  ['2.16.1', '2.6.2'],
  ['2.16.2', '2.6.3'],
  ['2.16.3', '2.6.4'],
  ['2.16.4', '2.6.4'],
  ['2.17.0', '2.7.2'],
  ['2.17.1', '2.7.2'],
  ['2.17.2', '2.7.5'],
  ['2.18.0', '2.8.1'],
  ['2.18.1', '2.8.2'],
  ['2.18.2', '2.8.3'],
  ['2.18.3', '2.8.5'],
];

/** Undefined for any other chart, such as a fork, which then counts as current. */
export function fluxInChart(chart: string | undefined): string | undefined {
  return FLUX_CHARTS.find(([one]) => one === chart)?.[1];
}

/** Before this, deleting a Kustomization always deleted what it had applied. */
export const OLDEST_FLUX = '2.5.0';

export function isOlder({ version }: { readonly version?: string }, than: string): boolean {
  return version !== undefined && lt(version, than);
}
