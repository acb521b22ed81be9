// How to find Flux on a cluster, and the versions that a deploy would give its images.

import valid from 'semver/functions/valid';
import { CHART_PINS } from '../../model/charts/chart-pins';
import { versionOfChart, versionOfTag } from '../../model/charts/engine-version';
import type { ReleasePlan } from '../../model/cluster/engine-view';
import type { EngineImage, EngineInstallation } from '../../model/cluster/takeover';
import { at, textAt, textsAt } from '../../model/kubernetes/manifest';
import { controllerVersion, FLUX_CHARTS, FLUX_CONTROLLERS, FLUX_RELEASES } from './versions';

const FLUX = { engine: 'Flux', label: { key: 'app.kubernetes.io/part-of', value: 'flux' } };
const OPERATOR = { engine: 'Flux Operator', label: { key: 'app.kubernetes.io/name', value: 'flux-operator' } };
const FLUX_INSTANCE = { apiVersion: 'fluxcd.controlplane.io/v1', kind: 'FluxInstance', plural: 'fluxinstances' };

function fluxChart(release: ReleasePlan): EngineImage[] {
  const { version: flux, unknownChart } = versionOfChart(release, FLUX_CHARTS, CHART_PINS.flux.version);
  return Object.entries(FLUX_CONTROLLERS)
    .filter(([, key]) => at(release.values, key, 'create') === true)
    .map(([name, key]) => {
      const tag = textAt(release.values, key, 'tag');
      const planned = tag ? versionOfTag(tag) : { version: controllerVersion(flux, name), unknownChart };
      return { ...FLUX, name, ...planned, fix: 'Set "version" on FluxBootstrap to the Flux that runs.' };
    });
}

function fluxInstance({ values }: ReleasePlan): EngineImage[] {
  const flux = valid(textAt(values, 'instance', 'distribution', 'version')) ?? undefined;
  return textsAt(values, 'instance', 'components').map((name) => ({
    ...FLUX,
    name,
    version: controllerVersion(flux, name),
    fix: 'Set "version" on FluxBootstrap to the Flux that runs.',
  }));
}

function fluxOperator({ chart, values }: ReleasePlan): EngineImage[] {
  const planned = versionOfTag([textAt(values, 'image', 'tag')].find(Boolean) ?? chart.version);
  const fix = 'Set "chart.version" on FluxBootstrap to the version of the operator that runs.';
  return [{ ...OPERATOR, name: 'flux-operator', ...planned, fix }];
}

const BY_CHART = new Map<string, (release: ReleasePlan) => EngineImage[]>([
  [CHART_PINS.flux.name, fluxChart],
  [CHART_PINS.fluxInstance.name, fluxInstance],
  [CHART_PINS.fluxOperator.name, fluxOperator],
]);

export const fluxInstallation: EngineInstallation = {
  programs: [
    { ...FLUX, images: /-(controller|watcher)$/ },
    { ...OPERATOR, images: /^flux-operator$/ },
  ],
  rootKind: { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', plural: 'kustomizations' },
  plannedImages: (releases) => releases.flatMap((release) => BY_CHART.get(release.chart.name)?.(release) ?? []),
  rivalKinds: (releases) => (releases.some(({ chart }) => chart.name === CHART_PINS.flux.name) ? [FLUX_INSTANCE] : []),
  applierOf: (metadata) =>
    textAt(metadata, 'labels', 'kustomize.toolkit.fluxcd.io/name') ??
    textAt(metadata, 'labels', 'helm.toolkit.fluxcd.io/name'),
  versionOf(images) {
    if (images[0]?.engine !== FLUX.engine) return images[0]?.version;
    const fitting = Object.keys(FLUX_RELEASES).filter((flux) =>
      images.every(({ name, version }) => controllerVersion(flux, name) === version),
    );
    // The label has the chart's default, whatever the images are.
    const labelled = valid(textAt(images[0].labels, 'app.kubernetes.io/version')) ?? undefined;
    return fitting.find((flux) => flux === labelled) ?? fitting.at(-1) ?? labelled;
  },
};
