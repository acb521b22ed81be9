// The vocabulary for what the API server demands of built-in types beyond their OpenAPI schema.
import type { Keys, SchemaProblem } from '../verdict';

/** A condition on one text or number. On a list or a map it applies to each entry. */
export interface Constraint {
  /** Completes "must be". */
  readonly expects: string;
  readonly accepts: (value: never) => boolean;
  /** Whether "" and 0 are judged too. In most fields Go cannot tell them from an absent value. */
  readonly judgesZero?: boolean;
}

/** `path` is relative to the value that the rule got, and `cause` continues a sentence that starts with it. */
export type Fail = (path: Keys, cause: string, fix: string, code?: SchemaProblem['code']) => void;

/** A condition between fields. It can trust the types of the schema, but any field may be absent or null. */
export type Rule = (value: never, fail: Fail) => void;

/** The fields that a rule reads. */
export type Shape<Fields> = { readonly [Name in keyof Fields]?: Fields[Name] | null };
export type Fields = Readonly<Record<string, unknown>>;

export interface TypeRules {
  readonly name?: string;
  /** Fields that may be neither absent nor "", 0 or []. */
  readonly required?: readonly string[];
  readonly fields?: Readonly<Record<string, Constraint>>;
  /** For the keys of a field that is a map. */
  readonly keys?: Readonly<Record<string, Constraint>>;
  /** Fields of which the server checks the shape only, whatever rules their type has elsewhere. */
  readonly shapeOnly?: readonly string[];
  readonly checks?: readonly Rule[];
}

/** By the name of the type, such as `core.v1.Container`. An entry with the suffix ` nested` holds inside other objects. */
export type RuleTable = Readonly<Record<string, TypeRules>>;

export function isZero(value: unknown): boolean {
  return value == null || value === '' || value === 0 || (Array.isArray(value) && value.length === 0);
}

export function needs(fail: Fail, path: Keys, when: string): void {
  fail(path, `is required ${when}`, `Set ${String(path.at(-1))}.`, 'missing-field');
}

export function atMostOneOf(...names: string[]): Rule {
  return (value: Fields, fail) => {
    const given = names.filter((name) => value[name] != null);
    if (given.length > 1) fail([], `has both ${given.join(' and ')}`, 'Keep one of them.');
  };
}

export function exactlyOneOf(...names: string[]): Rule {
  const atMostOne = atMostOneOf(...names);
  return (value: Fields, fail) => {
    if (names.some((name) => value[name] != null)) atMostOne(value as never, fail);
    else fail([], `needs one of ${names.join(', ')}`, 'Set one of them.', 'missing-field');
  };
}

/** `field` is for the given values of `selector` only. The value "" stands for an absent selector. */
export function onlyWhen(field: string, selector: string, ...values: string[]): Rule {
  return (value: Fields, fail) => {
    if (isZero(value[field]) || values.includes((value[selector] ?? '') as string)) return;
    const cause = `only applies when ${selector} is ${values.filter(Boolean).join(' or ')}`;
    fail([field], cause, `Remove it, or change ${selector}.`);
  };
}

export function requiredWhen(field: string, selector: string, ...values: string[]): Rule {
  return (value: Fields, fail) => {
    const selected = (value[selector] ?? '') as string;
    if (values.includes(selected) && isZero(value[field]))
      needs(fail, [field], `when ${selector} is ${selected || 'absent'}`);
  };
}

/** No two items of the list `field` have the same `key`. */
export function uniqueIn(field: string, key: string): Rule {
  return (value: Shape<Record<string, Fields[]>>, fail) => {
    const items = value[field];
    if (!items || items.length < 2) return;
    const seen = new Set<unknown>();
    items.forEach((item, index) => {
      if (!isZero(item[key]) && seen.has(item[key]))
        fail([field, index, key], 'repeats that of an earlier item', 'Change one of them.');
      seen.add(item[key]);
    });
  };
}
