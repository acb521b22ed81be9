import globToRegExp from 'glob-to-regexp';
import type { Manifest } from './manifest';

// Variables in manifests, in the syntax of Flux's post-build substitution.

export const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

export interface Variables {
  /** An undefined value: the variable exists, but only the cluster knows it. */
  readonly values: ReadonlyMap<string, string | undefined>;
  /** There may be more. */
  readonly isOpen: boolean;
}

/** Whether text still stands for something that only the cluster knows. */
export function isPlaceholder(text: string): boolean {
  return text.includes('${') || text.includes('ENC[');
}

export function optsOutOfSubstitution({ metadata }: Manifest): boolean {
  return metadata.annotations?.[SUBSTITUTE] === 'disabled' || metadata.labels?.[SUBSTITUTE] === 'disabled';
}

/** What is wrong in the texts that were substituted. */
export interface Faults {
  readonly undefinedNames: Set<string>;
  /** Each starts with "${", and is no variable that the engine can read. */
  readonly malformed: string[];
}

export const noFaults = (): Faults => ({ undefinedNames: new Set(), malformed: [] });

const NAME = '[\\p{L}\\p{Nd}_]+';
const OPERATOR = ':[-=?+]|[=:]|[,^]{1,2}(?=\\})|##?|%%?|/[/#%]?';
const HEAD = new RegExp(`\\$\\{(?:#(${NAME})(?=\\})|(${NAME})(${OPERATOR}|(?=\\})))`, 'uy');
const MAX_NESTING = 20;
const isDefault = (operator: string): boolean => /^(=|:.)$/.test(operator);

/** A pattern that starts or ends the value is cut off, as short or as long as it can be. */
function trimmed(value: string, operator: string, pattern: string): string {
  const [fromStart, expression] = [operator.startsWith('#'), globToRegExp(pattern, { extended: true })];
  const lengths = Array.from(value, (_, index) => (operator.length === 1 ? index + 1 : value.length - index));
  const length = lengths.find((count) => expression.test(fromStart ? value.slice(0, count) : value.slice(-count))) ?? 0;
  return fromStart ? value.slice(length) : value.slice(0, value.length - length);
}

function applied(value: string, operator: string, operand: string): string {
  if (operator === '' || isDefault(operator)) return value || operand;
  if (/^[#%]/.test(operator)) return trimmed(value, operator, operand);
  if (operator === ':') {
    const [start = 0, length] = operand.split(':').map((text) => (/^[-+]?\d+$/.test(text) ? Number(text) : NaN));
    return Number.isNaN(start) || Number.isNaN(length) ? value : value.slice(start).slice(0, length);
  }
  if (!operator.startsWith('/')) {
    const [head, tail] = operator.length === 1 ? [value.slice(0, 1), value.slice(1)] : [value, ''];
    return ({ ',': head.toLowerCase(), '^': head.toUpperCase() }[operator[0] ?? ''] ?? head) + tail;
  }
  const [from = '', to = ''] = (/^((?:\\.|[^/])*)\/+([^]*)$/.exec(operand) ?? [])
    .slice(1)
    .map((text) => text.replace(/\\([/\\])/g, '$1'));
  if (operator === '//') return value.replaceAll(from, () => to);
  if (operator === '/') return value.replace(from, () => to);
  if (to === '') return value;
  if (operator === '/#') return value.startsWith(from) ? to + value.slice(from.length) : value;
  return value.endsWith(from) ? value.slice(0, value.length - from.length) + to : value;
}

/** Only a default may join text and variables. A replacement needs the slash that ends its pattern. */
function fitsOperator(operator: string, shape: string): boolean {
  if (isDefault(operator) || /^[,^]*$/.test(operator)) return true;
  const part = (others: string): string => `(\0|(\\\\.|[^\0${others}])+)`;
  const pattern =
    operator === ':'
      ? `${part(':')}(:+${part('')})?`
      : operator.startsWith('/')
        ? `${part('/')}/+${part('')}?`
        : part('');
  return new RegExp(`^${pattern}$`).test(shape);
}

/** The value of the variable at `start`, and where it ends. Undefined if it is malformed. */
function variableAt(
  text: string,
  start: number,
  variables: Variables,
  faults: Faults,
  depth = 0,
): [string, number] | undefined {
  HEAD.lastIndex = start;
  const [head, counted, name = counted, operator = ''] = HEAD.exec(text) ?? [];
  if (head === undefined || name === undefined || depth > MAX_NESTING) return undefined;
  let [end, operand, shape] = [start + head.length, '', ''];
  while (text[end] !== '}') {
    const isNested = text.startsWith('${', end);
    const part = isNested ? variableAt(text, end, variables, faults, depth + 1) : ([text[end], end + 1] as const);
    if (part?.[0] === undefined) return undefined;
    [end, operand, shape] = [part[1], operand + part[0], shape + (isNested ? '\0' : part[0])];
  }
  if (!fitsOperator(operator, shape)) return undefined;
  const isDefined = variables.values.has(name);
  if (!isDefined && !isDefault(operator) && !variables.isOpen) faults.undefinedNames.add(name);
  const value = isDefined ? variables.values.get(name) : isDefault(operator) ? '' : undefined;
  if (value === undefined || (!isDefault(operator) && operator !== '' && isPlaceholder(value + operand)))
    return [`\${${name}}`, end + 1];
  return [counted ? String(Buffer.byteLength(value)) : applied(value, operator, operand), end + 1];
}

/** What cannot be known is left as `${NAME}`, and what is malformed as it is. */
export function substitute(text: string, variables: Variables, faults = noFaults()): string {
  let [result, done] = ['', 0];
  for (const { 0: opening, index } of text.matchAll(/\$[${]/g)) {
    if (index < done) continue;
    const found = opening === '$$' ? (['$', index + 2] as const) : variableAt(text, index, variables, faults);
    if (!found) faults.malformed.push(/^\$\{[^\s"'}]{0,60}\}?/.exec(text.slice(index, index + 70))?.[0] ?? opening);
    else [result, done] = [result + text.slice(done, index) + found[0], found[1]];
  }
  return result + text.slice(done);
}

export function quotingAdvice(text: string): string {
  return `kustomize drops the quotes around a variable. Write \${QUOTE:="}${text}\${QUOTE:="} instead.`;
}

export const VARIABLE_NAME = /^[_a-z]\w*$/i;
