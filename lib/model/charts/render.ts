// A chart and what Helm makes of it, as the cache holds them. Nothing here may decide the tree.

import type { Manifest } from '../kubernetes/manifest';

/** The files of a chart by their paths, with its subcharts unpacked. */
export type ChartFiles = ReadonlyMap<string, Uint8Array>;

/** What holds for a chart whatever its values. */
export interface ChartInfo {
  /** A `KeyTree`. */
  readonly keys?: unknown;
  /** By `kindsToText`. */
  readonly kinds?: string;
  readonly schema?: unknown;
}

/** In place of a value that is not the same in two renders, such as a generated password. */
export const RANDOM = '(random)';

/** In place of the end of a name that is not the same in two renders. */
export const GENERATED = 'generated';

export const isGeneratedName = (text: string): boolean => text.endsWith(GENERATED);

/** In place of the data of a Secret. The digest tells whether it has changed. */
export const hiddenAs = (digest: string): string => `(hidden ${digest})`;

export const isMask = (text: string): boolean => text === RANDOM || /^\(hidden \w+\)$/.test(text);

export interface ChartObject {
  /** With `body`, this is only the object's identity and annotations. */
  readonly manifest: Manifest;
  /** Relative to the chart. */
  readonly template: string;
  /** It has passed its schema, and no other chart can change that. */
  readonly isValid?: true;
  /** Its template gives it a namespace, but its kind has none. `manifest` is without that namespace. */
  readonly hasStrayNamespace?: true;
  /** Its template names no namespace, so `manifest` has the release's. */
  readonly omitsNamespace?: true;
  /** A large object that no rule reads again is stored apart, under this digest. */
  readonly body?: string;
}

export interface RenderedChart {
  readonly objects: readonly ChartObject[];
  /** The chart's values schema refers to the network, so Helm did not get it. */
  readonly lacksSchema?: true;
  /** Helm gave these objects only once the chart no longer insisted on values. They count if values are hidden. */
  readonly despite?: FailedChart;
}

export interface FailedChart {
  readonly failure: string;
  /** The template that fails reads objects of the cluster, which are not there offline. */
  readonly usesLookup?: true;
  /** The engine fetches a dependency that the chart's folder lacks. */
  readonly lacksDependencies?: true;
  /** The templates are fine, and a patch does not fit what they render. */
  readonly isInPatch?: true;
}

export type Render = RenderedChart | FailedChart;

/** Undefined if the render says what the cluster gets. */
export function failureIn(render: Render, { hasHiddenValues }: { hasHiddenValues: boolean }): FailedChart | undefined {
  if ('failure' in render) return render;
  return hasHiddenValues ? undefined : render.despite;
}

/** Each method gives undefined for what the cache lacks. `content` is the digest of a chart's files. */
export interface ChartCache {
  hasPackage(content: string): boolean;
  info(content: string): ChartInfo | undefined;
  render(entryKey: string, content: string): Render | undefined;
  whole(object: ChartObject): Manifest;
}
