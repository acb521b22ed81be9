// Which version of an engine a chart installs.

import coerce from 'semver/functions/coerce';
import lte from 'semver/functions/lte';
import valid from 'semver/functions/valid';
import type { ReleasePlan } from '../cluster/engine-view';
import type { EngineImage } from '../cluster/takeover';

/** A release of a chart, and the version of the engine that it and the following releases install. Oldest first. */
export type ChartHistory = readonly (readonly [chart: string, engine: string])[];

type Planned = Pick<EngineImage, 'version' | 'unknownChart'>;

export const versionOfTag = (tag: string): Planned => ({
  version: /^v?\d+\.\d+\.\d+/.test(tag) ? coerce(tag)?.version : undefined,
});

/** A chart that is newer than the pinned one installs at least the pinned engine. */
export function versionOfChart(release: ReleasePlan, history: ChartHistory, pinned: string): Planned {
  const {
    chart: { name, version },
  } = release;
  if (!valid(version)) return {};
  const engine = history.findLast(([chart]) => lte(chart, version))?.[1];
  return { version: engine, unknownChart: engine && lte(version, pinned) ? undefined : { name, version } };
}
