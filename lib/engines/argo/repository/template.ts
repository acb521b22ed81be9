// The part of ApplicationSet templates that most sets use: parameters, and a few functions on them.

import { isRecord, type Values } from '../../../model/kubernetes/manifest';

const FUNCTIONS = new Map<string, (...args: string[]) => string>([
  ['lower', (text = '') => text.toLowerCase()],
  ['upper', (text = '') => text.toUpperCase()],
  ['quote', (text = '') => JSON.stringify(text)],
  ['default', (fallback = '', text = '') => text || fallback],
  ['replace', (from = '', to = '', text = '') => text.replaceAll(from, () => to)],
  ['trimPrefix', (prefix = '', text = '') => (text.startsWith(prefix) ? text.slice(prefix.length) : text)],
  ['trimSuffix', (suffix = '', text = '') => (suffix && text.endsWith(suffix) ? text.slice(0, -suffix.length) : text)],
  ['normalize', (text = '') => text.toLowerCase().replace(/[^-a-z0-9.]/g, '-')],
]);

function lookUp(start: unknown, keys: readonly string[]): unknown {
  return keys.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    start,
  );
}

const asText = (value: unknown): string | undefined =>
  ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;

function evaluate(expression: string, parameters: Values): string | undefined {
  // The older form has no dot in front, and writes the segments of a path as path[0].
  if (/^\w[-\w.[\]]*$/.test(expression)) {
    const value =
      parameters[expression] ?? lookUp(parameters, expression.replace(/\[(\d+)\]$/, '.segments.$1').split('.'));
    return asText(isRecord(value) ? value.path : value);
  }
  const valueOf = (word: string): unknown => {
    if (word.startsWith('.')) return lookUp(parameters, word.split('.').filter(Boolean));
    return /^("[^"\\]*"|\d+)$/.test(word) ? word.replaceAll('"', '') : undefined;
  };
  let piped: unknown[] = [];
  for (const command of expression.split('|')) {
    const [head = '', ...words] = command.match(/"[^"]*"|\S+/g) ?? [];
    const [args, known] = [[...words.map(valueOf), ...piped], FUNCTIONS.get(head)];
    if (head === 'index') piped = [lookUp(args[0], args.slice(1).map(String))];
    else if (known && (head === 'default' || !args.includes(undefined)))
      piped = [known(...args.map((arg) => asText(arg) ?? ''))];
    else if (head.startsWith('.') && args.length === 0) piped = [valueOf(head)];
    else return undefined;
  }
  return asText(piped[0]);
}

/** Undefined if any expression in it is beyond this. */
export function renderTemplate(template: unknown, parameters: Values): unknown {
  const failures: string[] = [];
  const text = JSON.stringify(template ?? null).replace(/\{\{-?((?:[^{}])*?)-?\}\}/g, (whole, expression: string) => {
    const value = evaluate(expression.replaceAll('\\"', '"').trim(), parameters);
    if (value === undefined) failures.push(whole);
    return JSON.stringify(value ?? '').slice(1, -1);
  });
  return failures.length === 0 ? JSON.parse(text) : undefined;
}
