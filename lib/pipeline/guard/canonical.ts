// One spelling for the values that the API server takes for equal.

import { compareText } from '../../model/collections';
import { isRecord } from '../../model/kubernetes/manifest';
import { parseQuantity } from '../schemas/quantity';

/** Their keys are the user's own, so no default applies inside. */
const TEXT_MAPS = new Set(
  'annotations binaryData data labels matchLabels nodeSelector parameters stringData volumeAttributes'.split(' '),
);
const QUANTITY_MAPS = new Set(['limits', 'requests']);
/** Any other empty map means something, as `emptyDir: {}` does. */
const EMPTY_IS_ABSENT = new Set([...TEXT_MAPS, ...QUANTITY_MAPS, 'metadata', 'resources']);

const DEFAULTS = new Map<string, unknown>([
  ['dnsPolicy', 'ClusterFirst'],
  ['hostNetwork', false],
  ['protocol', 'TCP'],
  ['readOnly', false],
  ['schedulerName', 'default-scheduler'],
  ['terminationGracePeriodSeconds', 30],
  ['terminationMessagePath', '/dev/termination-log'],
  ['terminationMessagePolicy', 'File'],
  ['volumeMode', 'Filesystem'],
]);

function entryOf(map: string, key: string, value: unknown): unknown {
  if (TEXT_MAPS.has(map)) return value;
  if (QUANTITY_MAPS.has(map) && (typeof value === 'string' || typeof value === 'number')) {
    const thousandths = Math.round(parseQuantity(value) * 1000);
    return Number.isNaN(thousandths) ? value : thousandths / 1000;
  }
  return DEFAULTS.get(key) === value ? undefined : canonical(value, key);
}

/** With sorted keys, quantities as numbers, and no defaults. Undefined if nothing is left of the field `name`. */
export function canonical(value: unknown, name = ''): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => canonical(item)) : undefined;
  if (!isRecord(value)) return value ?? undefined;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, entryOf(name, key, child)] as const)
    .filter(([, child]) => child !== undefined)
    .sort(([a], [b]) => compareText(a, b));
  return entries.length === 0 && EMPTY_IS_ABSENT.has(name) ? undefined : Object.fromEntries(entries);
}
