import { inspect } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import * as v from 'valibot';
import { error, KeelsonError, refuse, type Origin, type Problem } from '../../model/findings/finding';
import { isRecord } from '../../model/kubernetes/manifest';
import { HIDDEN } from '../../model/secrets/text';

// Apps usually run through a transpiler that checks no types, so props are checked again at run time.

export type Rule = v.GenericSchema;

const HIDE_VALUE = '\0';
const encode = ({ cause, fix }: Problem): string => `${cause}\n${fix}`;

export function rule(test: (value: unknown) => boolean, cause: string, fix: string): Rule {
  return v.custom(test, encode({ cause, fix }));
}

/** For a prop where a mistaken value may be a secret: the message never shows it. */
export function secretRule(test: (value: unknown) => boolean, cause: string, fix: string): Rule {
  return v.custom(test, HIDE_VALUE + encode({ cause, fix }));
}

/** Text that a parser must accept. */
export function parsedBy(parse: (text: string) => object): Rule {
  const problemOf = (value: unknown): Problem | undefined => {
    const parsed = typeof value === 'string' ? parse(value) : { cause: 'It must be text.', fix: 'Put it in quotes.' };
    return 'cause' in parsed ? (parsed as Problem) : undefined;
  };
  return v.custom(
    (value) => !problemOf(value),
    ({ input }) => encode(problemOf(input) ?? { cause: '', fix: '' }),
  );
}

/** An object with these props and no others. The type makes sure that none is forgotten. */
export function shape<Props>(entries: Record<keyof Props, Rule>): Rule {
  // A construct's id is checked with its props, but is an argument of its own.
  const known = Object.keys(entries).filter((name) => name !== 'id');
  return v.strictObject(entries, ({ expected, input }) => {
    if (expected === 'Object')
      return HIDE_VALUE + encode({ cause: 'It must be an object.', fix: `It takes ${known.join(', ')}.` });
    if (expected !== 'never') return HIDE_VALUE + encode({ cause: 'It is required.', fix: 'Set it.' });
    const near = closest(String(input), known);
    const fix = distance(String(input), near) <= 3 ? `Did you mean "${near}"?` : `The props are ${known.join(', ')}.`;
    return HIDE_VALUE + encode({ cause: 'There is no such prop.', fix });
  });
}

function show(value: unknown): string {
  if (isRecord(value)) return 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value) : inspect(value, { depth: 0, breakLength: Infinity });
  return text.replace(/\/\/\S*@/g, `//${HIDDEN}@`).replace(/^(.{120}).+/, '$1…');
}

function describe(issue: v.BaseIssue<unknown>): Problem {
  // Text in the place of a map or a list may be the secret that belonged inside it.
  const hidden = issue.message.startsWith(HIDE_VALUE) || issue.type === 'record' || issue.type === 'array';
  const [cause, fix] = issue.message.replace(HIDE_VALUE, '').split('\n');
  const name = v.getDotPath(issue) ?? 'props';
  const lead = hidden ? `"${name}":` : `"${name}" is ${show(issue.input)}.`;
  return fix === undefined
    ? { cause: `${lead} That is the wrong type or range.`, fix: `Expected ${issue.expected ?? 'another value'}.` }
    : { cause: `${lead} ${cause ?? ''}`, fix };
}

/** Throws one error that lists every bad prop. */
export function checkProps(origin: Origin, schema: Rule, props: unknown): void {
  const { issues } = v.safeParse(schema, props);
  if (issues)
    throw new KeelsonError(issues.map(describe).map(({ cause, fix }) => error('invalid-prop', { origin }, cause, fix)));
}

/** For a mistake that lies between props. */
export function refuseProps(origin: Origin, cause: string, fix: string): never {
  return refuse('invalid-prop', { origin }, cause, fix);
}
