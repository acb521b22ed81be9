// Helm's syntax for one value on the command line, which engines pass their parameters through.

import { isRecord, type Values } from '../kubernetes/manifest';

/** Helm's own limit. */
const MAX_INDEX = 65_536;

const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');
/** At each `separator` that no backslash escapes. */
const split = (text: string, separator: string): string[] =>
  text.split(new RegExp(String.raw`(?<=(?:^|[^\\])(?:\\\\)*)[${separator}]`));

function stepsOf(path: string): (string | number)[] {
  return split(path, '.').flatMap((part) => {
    const [key = '', ...indexes] = split(part, '[');
    return [unescaped(key), ...indexes.map((index) => Math.min(parseInt(index) || 0, MAX_INDEX))];
  });
}

function typed(text: string): unknown {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  return /^(0|[-+]\d{1,15}|[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

function setAt(holder: unknown, [step, ...rest]: readonly (string | number)[], value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const map = isRecord(holder) ? holder : {};
    return { ...map, [step]: setAt(Object.hasOwn(map, step) ? map[step] : undefined, rest, value) };
  }
  const list: unknown[] = Array.isArray(holder) ? holder : [];
  return Array.from({ length: Math.max(list.length, step + 1) }, (_, index) =>
    index === step ? setAt(list[index], rest, value) : (list[index] ?? null),
  );
}

export interface Parameter {
  /** Such as `ports[0].port`. */
  readonly path: string;
  readonly value: string;
  /** `string` is `--set-string`, and `literal` has no lists and no escapes either. */
  readonly as: 'typed' | 'string' | 'literal';
}

function valueOf({ value, as }: Parameter): unknown {
  if (as === 'literal') return value;
  const read = (text: string): unknown => (as === 'typed' ? typed(unescaped(text)) : unescaped(text));
  return /^\{.*\}$/s.test(value) ? split(value.slice(1, -1), ',').map(read) : read(value);
}

export function withParameters(values: Values, parameters: readonly Parameter[]): Values {
  return parameters.reduce((all, one) => setAt(all, stepsOf(one.path), valueOf(one)) as Values, values);
}

/** To a template, a number in a values file is a float, and only one from `--set` is an integer. */
export function integersAmong(parameters: readonly Parameter[]): string[] {
  const last = new Map(parameters.map((one) => [one.path, one]));
  return [...last.values()].flatMap((one) => (typeof valueOf(one) === 'number' ? `${one.path}=${one.value}` : []));
}
