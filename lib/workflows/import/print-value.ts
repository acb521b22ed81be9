import { isPlainMap, type Values } from '../../model/kubernetes/manifest';
import { literal } from '../init/code';
import type { Comments } from './program';

// Data as TypeScript, laid out as Prettier would.

const WIDTH = 120;

/** A piece of code among data. With `argument`, it is a call. */
export class Expression {
  constructor(
    readonly text: string,
    readonly argument?: unknown,
  ) {}
}

/** A key that spreads its value into the map. */
export const SPREAD = '...';

function textOf(text: string): string {
  // eslint-disable-next-line no-control-regex -- A template literal would not keep these.
  if (text.trimEnd().includes('\n') && !/[\0-\x08\x0b-\x1f\u2028\u2029]| \n|\p{Cs}/u.test(text))
    return `\`${text.replace(/\\|`|\$(?=\{)/g, '\\$&')}\``;
  const escaped = JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\(.)/g, (whole, next) => (next === '"' ? '"' : whole));
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

const keyOf = (key: string): string =>
  key === '__proto__' ? `['__proto__']` : /^[a-z_$][\w$]*$/i.test(key) ? key : literal(key);

export const commentLines = (comment: string | undefined, indent: string): string =>
  comment
    ?.split('\n')
    .map((line) => `${indent}// ${line}`.trimEnd() + '\n')
    .join('') ?? '';

/** `used` is the length of the line so far. */
export function printValue(
  value: unknown,
  indent = '',
  used = 0,
  comments: Comments = new Map(),
  keys: readonly string[] = [],
): string {
  if (value instanceof Expression)
    return value.argument === undefined ? value.text : `${value.text}(${printValue(value.argument)})`;
  if (typeof value === 'string') return textOf(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const [isList, inner] = [Array.isArray(value), `${indent}  `];
  const items = Object.entries(value as Values)
    .filter(([, child]) => child !== undefined)
    .map(([key, child]) => {
      const isShorthand = child instanceof Expression && child.text === key;
      const head = isList || isShorthand ? '' : key === SPREAD ? SPREAD : `${keyOf(key)}: `;
      return {
        comment: comments.get([...keys, key].join('\n')),
        text: head + printValue(child, inner, inner.length + head.length, comments, [...keys, key]),
      };
    });
  const [open, close] = isList ? ['[', ']'] : ['{', '}'];
  const flat =
    items.length === 0 ? open + close : [open, items.map(({ text }) => text).join(', '), close].join(isList ? '' : ' ');
  const isTable =
    isList &&
    items.length > 1 &&
    (value as unknown[]).every((item) => isPlainMap(item) && Object.keys(item).length > 1);
  if (
    !isTable &&
    used + flat.length + 2 <= WIDTH &&
    !flat.includes('\n') &&
    items.every(({ comment }) => comment === undefined)
  )
    return flat;
  return `${open}\n${items.map(({ comment, text }) => `${commentLines(comment, inner)}${inner}${text},\n`).join('')}${indent}${close}`;
}
