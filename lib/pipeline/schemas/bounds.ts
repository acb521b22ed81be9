import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../model/kubernetes/manifest';
import { FORMATS } from './formats';
import type { JsonSchema } from './json-schema';
import type { SchemaNode } from './node';
import { matchesRe2 } from './patterns';
import { parseQuantity } from './quantity';
import type { Report } from './report';
import { listText, shorten, show } from './wording';

// The keywords that limit one value: its type, range, length and the uniqueness of its items.

export function hasType(type: string | undefined, value: unknown): boolean {
  switch (type) {
    case 'string':
      return typeof value === 'string';
    case 'object':
      return isRecord(value);
    case 'array':
      return Array.isArray(value);
    case 'integer':
      return Number.isInteger(value);
    case 'number':
      return typeof value === 'number';
    case 'boolean':
      return typeof value === 'boolean';
    case 'int-or-string':
      return typeof value === 'string' || Number.isInteger(value);
    case 'quantity':
      return typeof value === 'number' || (typeof value === 'string' && !Number.isNaN(parseQuantity(value)));
    default:
      return true;
  }
}

function checkText({ minLength, maxLength, pattern, format }: JsonSchema, text: string, report: Report): void {
  // The server counts code points, of which there are never more than UTF-16 units.
  if (maxLength !== undefined && text.length > maxLength && Array.from(text).length > maxLength)
    report.refuse(text, `is longer than ${maxLength} characters`, 'Shorten it.');
  if (minLength !== undefined && text.length < 2 * minLength && Array.from(text).length < minLength)
    report.refuse(text, text ? `is shorter than ${minLength} characters` : 'is empty', 'Give it a longer value.');
  if (pattern !== undefined) {
    const matches = matchesRe2(pattern, text);
    if (matches === undefined) report.skip(`the pattern ${shorten(pattern)} cannot be evaluated`);
    else if (!matches) report.refuse(text, 'does not have the required form', `Make it match ${shorten(pattern, 200)}`);
  }
  const known = format === undefined ? undefined : FORMATS.get(format);
  if (known && !known.accepts(text)) report.refuse(text, `is not ${known.expects}`, `Write it as ${known.expects}.`);
}

function checkNumber(schema: JsonSchema, value: number, report: Report): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum))
    report.refuse(value, `must be ${exclusiveMinimum ? 'above' : 'at least'} ${minimum}, not ${value}`, 'Raise it.');
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum))
    report.refuse(value, `must be ${exclusiveMaximum ? 'below' : 'at most'} ${maximum}, not ${value}`, 'Lower it.');
  if (multipleOf && Number.isInteger(multipleOf) && Number.isInteger(value) && value % multipleOf !== 0)
    report.refuse(value, `must be a multiple of ${multipleOf}, not ${value}`, 'Round it.');
}

export function checkBounds({ schema }: SchemaNode, value: unknown, report: Report): void {
  const options = schema.enum;
  if (options?.length && !options.includes(value) && !options.some((option) => isDeepStrictEqual(option, value)))
    report.refuse(value, `cannot be ${show(value)}`, `Choose from ${listText(options.map(show))}.`);
  if (typeof value === 'string') checkText(schema, value, report);
  else if (typeof value === 'number') checkNumber(schema, value, report);
}

export function checkCount({ schema }: SchemaNode, value: object, report: Report): void {
  const [count, least = 0, most = Infinity] = Array.isArray(value)
    ? [value.length, schema.minItems, schema.maxItems]
    : [Object.keys(value).length, schema.minProperties, schema.maxProperties];
  if (count < least) report.add('invalid-field', [], `has ${count} entries but needs ${least}`, 'Add the rest.');
  if (count > most) report.add('invalid-field', [], `has ${count} entries but takes ${most}`, 'Remove some.');
}

/** Server-side apply tells the items of a set or a keyed list apart, and refuses those that it cannot. */
export function checkUnique(node: SchemaNode, items: readonly unknown[], report: Report): void {
  const keys = node.schema['x-kubernetes-list-map-keys'];
  const fields = node.items.schema.properties;
  const seen = items.length > 1 ? new Set<string>() : undefined;
  items.forEach((item, index) => {
    if (keys && !isRecord(item)) return;
    const identity =
      isRecord(item) && keys
        ? keys.map((key) => (item[key] === undefined ? fields?.[key]?.default : item[key]))
        : [item];
    if (keys && identity.every((part) => part === undefined)) {
      if (!report.holdsUnknown(Object.keys(item ?? {})) && !keys.some((key) => node.items.required.includes(key)))
        report.add('missing-field', [index], `needs ${keys.join(' or ')} to tell it from other items`, 'Set it.');
    } else if (seen) {
      const text = JSON.stringify(identity);
      const cause = `repeats ${keys ? `the ${keys.join(' and ')} of ` : ''}an earlier item`;
      if (seen.has(text)) report.refuse(identity, cause, 'Remove or change one of them.', [index], { isRepeat: true });
      seen.add(text);
    }
  });
}
