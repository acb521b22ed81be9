import type { Construct } from 'constructs';
import { mergeValues, type Values } from '../../model/kubernetes/manifest';
import { CHART_RULES, type HelmChart } from './chart-source';
import { HelmRelease, type HelmReleaseProps } from './helm-release';
import { shape, type Rule } from './props';
import { dnsLabel, optional, plainMap } from './rules';
import { UNIT_OPTION_RULES, type UnitOptions } from './unit';

/** What every built-in construct that installs a chart takes. */
export interface ChartOptions extends UnitOptions {
  /** @default the construct's usual namespace */
  readonly namespace?: string;
  /**
   * Another version or source of the chart.
   * @default the pinned chart
   */
  readonly chart?: Partial<HelmChart>;
  /**
   * Helm values, merged over those that the construct sets.
   * @default none
   */
  readonly values?: Values;
}

export const CHART_OPTION_RULES: Record<keyof ChartOptions, Rule> = {
  ...UNIT_OPTION_RULES,
  namespace: optional(dnsLabel),
  chart: optional(
    shape<HelmChart>({
      ...CHART_RULES,
      repository: optional(CHART_RULES.repository),
      name: optional(CHART_RULES.name),
      version: optional(CHART_RULES.version),
    }),
  ),
  values: optional(plainMap),
};

/** The release of a pinned chart, with the user's choices on top. */
export function pinnedRelease(
  scope: Construct,
  name: string,
  pinned: HelmReleaseProps,
  options: ChartOptions,
): HelmRelease {
  const chart = mergeValues({ ...pinned.chart }, options.chart) as unknown as HelmChart;
  const release = new HelmRelease(scope, name, {
    ...pinned,
    chart,
    values: mergeValues(pinned.values, options.values),
  });
  release._pinnedVersion = pinned.chart.version;
  return release;
}
