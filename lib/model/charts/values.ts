import type { ChartInput } from '../cluster/spec';
import { collecting, error, type Finding, type Subject } from '../findings/finding';
import { isRecord, mergeValues, type Values } from '../kubernetes/manifest';
import { remember } from '../memo';
import { isMadeUp } from '../text/made-up';
import { readGoYaml } from '../text/yaml-go';
import { isMask } from './render';

/** Many clusters have the same values. */
const parsed = new Map<string, Values | undefined>();

/** Undefined if the text is no map, which is then for Helm to complain about. */
export function valuesText(text: string): Values | undefined {
  if (parsed.has(text)) return parsed.get(text);
  const [values = {}] = collecting([], () => readGoYaml(text, { path: '' })) ?? [null];
  return remember(parsed, text, isRecord(values) ? values : undefined);
}

/** A template or a variable may still change the text. The message has no part of it, because it may be a secret. */
export function unparsedText(text: string, what: string, subject: Subject): Finding[] {
  if (valuesText(text) !== undefined || /\{\{|\$\{/.test(text) || isMadeUp(text) || isMask(text)) return [];
  const message = `${what} are not a valid YAML map, so Helm cannot read them.`;
  return [error('invalid-yaml', subject, message, 'Correct the YAML. Look for a tab, or a wrong indentation.')];
}

/** Later layers win. An undefined layer is known only in the cluster. */
export function mergedLayers(layers: readonly (Values | undefined)[]): Pick<ChartInput, 'values' | 'hasHiddenValues'> {
  return { values: mergeValues(...layers), hasHiddenValues: layers.includes(undefined) };
}
