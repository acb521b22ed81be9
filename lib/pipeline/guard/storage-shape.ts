// Finds the storage that a custom resource asks for, whatever its kind.

import { isRecord, textAt } from '../../model/kubernetes/manifest';

const CLASS_KEY = /storage_?class(_?name)?$/i;
const TEMPLATE_KEY = /(claim|pvc|data_?volume)_?(template|spec)s?$/i;
const SIZE_KEY = /^(allocated)?storage$|(storage|volume|disk|pvc)_?(size|capacity)(_?[gm]i?b)?$/i;
const STORAGE_KEY = /storage|volume|persist|disk|pvc/i;
/** It lives and dies with a pod, or is no storage at all. */
const SKIPPED_KEY = /ephemeral|emptyDir|resourceClaim|quota/i;
const AMOUNT = /^\d+(\.\d+)? ?([kKMGTPE]i?B?)?$/;

export interface Storage {
  readonly path: string;
  readonly type: 'size' | 'class' | 'template';
  readonly value: string;
}

function storageAt(key: string, value: unknown, parent: string): Storage[] {
  if (SKIPPED_KEY.test(key)) return [];
  const path = `${parent}.${key}`;
  if (typeof value === 'object' && value !== null) {
    const isTemplate = TEMPLATE_KEY.test(key) && Object.keys(value).length > 0;
    const inside = storageIn(value, path);
    return isTemplate && inside.length === 0 ? [{ path, type: 'template', value: '' }] : inside;
  }
  if (typeof value !== 'string' && typeof value !== 'number') return [];
  if (CLASS_KEY.test(key)) return value === '' ? [] : [{ path, type: 'class', value: String(value) }];
  const isSize = SIZE_KEY.test(key) || (/^(size|capacity)$/.test(key) && STORAGE_KEY.test(parent));
  return isSize && (AMOUNT.test(String(value)) || String(value).includes('${'))
    ? [{ path, type: 'size', value: String(value) }]
    : [];
}

/** The sizes, storage classes and claim templates in a value. Items of a list go by their names where they have any. */
export function storageIn(value: unknown, path: string): Storage[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) =>
      storageIn(item, `${path}[${textAt(item, 'name') ?? textAt(item, 'metadata', 'name') ?? index}]`),
    );
  if (!isRecord(value) || value.enabled === false) return [];
  return Object.entries(value).flatMap(([key, child]) => storageAt(key, child, path));
}
