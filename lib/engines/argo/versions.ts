import lt from 'semver/functions/lt';
import satisfies from 'semver/functions/satisfies';
import { refuseProps } from '../../constructs/core/props';
import { CHART_PINS } from '../../model/charts/chart-pins';
import type { Origin } from '../../model/findings/finding';
import { at, isRecord, type Manifest, omit } from '../../model/kubernetes/manifest';

/** The last release of the chart, and so of the CRDs, for each minor version before the pinned one. */
const CHARTS: Readonly<Record<string, string>> = {
  '2.6': '5.27.2',
  '2.7': '5.42.3',
  '2.8': '5.50.0',
  '2.9': '5.53.13',
  '2.10': '6.7.18',
  '2.11': '7.3.11',
  '2.12': '7.6.12',
  '2.13': '7.7.22',
  '2.14': '7.8.28',
  '3.0': '8.2.2',
  '3.1': '9.0.1',
  '3.2': '9.3.5',
  '3.3': '9.5.11',
};

export function chartVersionFor(version: string, origin: Origin): string {
  if (lt(version, '2.6.0'))
    refuseProps(origin, `Argo CD ${version} cannot give an Application several sources.`, 'Use Argo CD 2.6 or newer.');
  return CHARTS[version.replace(/\.\d+$/, '')] ?? CHART_PINS.argoCd.version;
}

/** Retries take the newest commit since Argo CD 3.2. An older CRD would drop the field, and the root never be synced. */
export function forChart(application: Manifest, chartVersion: string | undefined): Manifest {
  const policy = at(application, 'spec', 'syncPolicy');
  if (
    !chartVersion ||
    // A lower number is that of a fork.
    !satisfies(chartVersion, '>=5.0.0 <9.1.0') ||
    !isRecord(policy) ||
    !isRecord(policy.retry)
  )
    return application;
  return {
    ...application,
    spec: { ...(application.spec as object), syncPolicy: { ...policy, retry: omit(policy.retry, 'refresh') } },
  };
}
