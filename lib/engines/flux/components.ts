import { CHART_KINDS } from '../../../imports/chart-kinds';
import type { Ref } from '../../model/ref';

/** A controller of Flux. */
export type FluxComponent =
  | 'source-controller'
  | 'kustomize-controller'
  | 'helm-controller'
  | 'notification-controller'
  | 'image-reflector-controller'
  | 'image-automation-controller';

/** A version of Flux whose chart Keelson knows. */
export type FluxVersion = '2.7.2' | '2.7.5' | '2.8.1' | '2.8.2' | '2.8.3' | '2.8.5';

/** Each controller's key in the chart's values, and the API group and kinds that it brings. */
export const COMPONENTS = {
  'source-controller': { key: 'sourceController', kinds: /^source\./ },
  'kustomize-controller': { key: 'kustomizeController', kinds: /^kustomize\./ },
  'helm-controller': { key: 'helmController', kinds: /^helm\./ },
  'notification-controller': { key: 'notificationController', kinds: /^notification\./ },
  'image-reflector-controller': { key: 'imageReflectionController', kinds: /\/Image(Repository|Policy)$/ },
  'image-automation-controller': { key: 'imageAutomationController', kinds: /\/ImageUpdateAutomation$/ },
} as const satisfies Record<FluxComponent, unknown>;

/** Flux upgrades itself through a HelmRelease, so it needs all three. */
export const REQUIRED_COMPONENTS: readonly FluxComponent[] = [
  'source-controller',
  'kustomize-controller',
  'helm-controller',
];

export function kindsOf(components: readonly FluxComponent[]): Ref[] {
  return CHART_KINDS.flux2.filter(({ group, kind }) =>
    components.some((name) => COMPONENTS[name].kinds.test(`${group}/${kind}`)),
  );
}

/** The newest release of the flux2 chart for each version of Flux. */
export const CHART_VERSIONS: Readonly<Record<FluxVersion, string>> = {
  '2.7.2': '2.17.1',
  '2.7.5': '2.17.2',
  '2.8.1': '2.18.0',
  '2.8.2': '2.18.1',
  '2.8.3': '2.18.2',
  '2.8.5': '2.18.3',
};
