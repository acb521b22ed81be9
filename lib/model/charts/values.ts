import type { ChartInput } from '../cluster/spec';
import { collecting } from '../findings/finding';
import { isRecord, mergeValues, type Values } from '../kubernetes/manifest';
import { remember } from '../memo';
import { readGoYaml } from '../text/yaml-go';

/** Many clusters have the same values. */
const parsed = new Map<string, Values | undefined>();

/** Undefined if the text is no map, which is then for Helm to complain about. */
export function valuesText(text: string): Values | undefined {
  if (parsed.has(text)) return parsed.get(text);
  const [values = {}] = collecting([], () => readGoYaml(text, { path: '' })) ?? [undefined];
  return remember(parsed, text, isRecord(values) ? values : undefined);
}

/** Later layers win. An undefined layer is known only in the cluster. */
export function mergedLayers(layers: readonly (Values | undefined)[]): Pick<ChartInput, 'values' | 'hasHiddenValues'> {
  return { values: mergeValues(...layers), hasHiddenValues: layers.includes(undefined) };
}
