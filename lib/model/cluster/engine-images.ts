// The versions that a deploy would give the engine's images, read from its releases after the user's overrides.

import coerce from 'semver/functions/coerce';
import lte from 'semver/functions/lte';
import valid from 'semver/functions/valid';
import { CHART_PINS } from '../charts/chart-pins';
import { at, textAt, textsAt } from '../kubernetes/manifest';
import { ARGO_CHARTS, controllerVersion, FLUX_CHARTS, FLUX_CONTROLLERS, type ChartHistory } from './engine-versions';
import type { ManifestInstall, ReleasePlan } from './plan';
import type { EngineImage } from './takeover';

type Planned = Pick<EngineImage, 'version' | 'unknownChart'>;

const ofTag = (tag: string): Planned => ({ version: /^v?\d+\.\d+\.\d+/.test(tag) ? coerce(tag)?.version : undefined });

/** A chart that is newer than the pinned one installs at least the pinned engine. */
function ofChart({ chart: { name, version } }: ReleasePlan, history: ChartHistory, pinned: string): Planned {
  if (!valid(version)) return {};
  const engine = history.findLast(([chart]) => lte(chart, version))?.[1];
  return { version: engine, unknownChart: engine && lte(version, pinned) ? undefined : { name, version } };
}

function fluxChart(release: ReleasePlan): EngineImage[] {
  const { version: flux, unknownChart } = ofChart(release, FLUX_CHARTS, CHART_PINS.flux.version);
  return Object.entries(FLUX_CONTROLLERS)
    .filter(([, key]) => at(release.values, key, 'create') === true)
    .map(([name, key]) => {
      const tag = textAt(release.values, key, 'tag');
      const planned = tag ? ofTag(tag) : { version: controllerVersion(flux, name), unknownChart };
      return { engine: 'Flux', name, ...planned, fix: 'Set "version" on FluxBootstrap to the Flux that runs.' };
    });
}

function fluxInstance({ values }: ReleasePlan): EngineImage[] {
  const flux = valid(textAt(values, 'instance', 'distribution', 'version')) ?? undefined;
  return textsAt(values, 'instance', 'components').map((name) => ({
    engine: 'Flux',
    name,
    version: controllerVersion(flux, name),
    fix: 'Set "version" on FluxBootstrap to the Flux that runs.',
  }));
}

function fluxOperator({ chart, values }: ReleasePlan): EngineImage[] {
  const planned = ofTag([textAt(values, 'image', 'tag')].find(Boolean) ?? chart.version);
  const fix = 'Set "chart.version" on FluxBootstrap to the version of the operator that runs.';
  return [{ engine: 'Flux Operator', name: 'flux-operator', ...planned, fix }];
}

function argoCd(release: ReleasePlan): EngineImage[] {
  const tag = textAt(release.values, 'global', 'image', 'tag');
  const planned = tag ? ofTag(tag) : ofChart(release, ARGO_CHARTS, CHART_PINS.argoCd.version);
  const fix =
    'On ArgoAppOfApps, set "chart.version" to the chart that runs, or "values.global.image.tag" to its version.';
  return [{ engine: 'Argo CD', name: 'argocd', ...planned, fix }];
}

const BY_CHART = new Map<string, (release: ReleasePlan) => EngineImage[]>([
  [CHART_PINS.flux.name, fluxChart],
  [CHART_PINS.fluxInstance.name, fluxInstance],
  [CHART_PINS.fluxOperator.name, fluxOperator],
  [CHART_PINS.argoCd.name, argoCd],
]);

export function engineImages(engine: readonly ReleasePlan[], install: ManifestInstall | undefined): EngineImage[] {
  if (!install) return engine.flatMap((release) => BY_CHART.get(release.chart.name)?.(release) ?? []);
  const version = /\/v(\d+\.\d+\.\d+)[^/]*\/[^/]+$/.exec(install.manifest.location)?.[1];
  const fix = 'Set "version" on ConfigSync to the version that runs.';
  return [{ engine: 'Config Sync', name: 'reconciler-manager', version, fix }];
}
