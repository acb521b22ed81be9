import { at, isRecord, listAt, textAt, textsAt } from './manifest';

/** Whether a Kubernetes label selector picks these labels. */
export function selects(selector: unknown, labels: Readonly<Record<string, string>>): boolean {
  const exact = at(selector, 'matchLabels');
  if (isRecord(exact) && Object.entries(exact).some(([key, value]) => labels[key] !== value)) return false;
  return listAt(selector, 'matchExpressions').every((expression) => {
    const key = textAt(expression, 'key') ?? '';
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const listed = value !== undefined && textsAt(expression, 'values').includes(value);
    const verdicts: Record<string, boolean> = {
      In: listed,
      NotIn: !listed,
      Exists: value !== undefined,
      DoesNotExist: value === undefined,
    };
    return verdicts[textAt(expression, 'operator') ?? ''] === true;
  });
}

interface Requirement {
  readonly key?: string;
  readonly operator?: string;
  readonly values: readonly unknown[];
}

const requirementsOf = (selector: unknown): Requirement[] => [
  ...Object.entries(at(selector, 'matchLabels') ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  })),
  ...listAt(selector, 'matchExpressions').map((one) => ({
    key: textAt(one, 'key'),
    operator: textAt(one, 'operator'),
    values: listAt(one, 'values'),
  })),
];

function implies(given: Requirement, wanted: Requirement): boolean {
  if (given.key !== wanted.key) return false;
  if (given.operator !== wanted.operator) return given.operator === 'In' && wanted.operator === 'Exists';
  const [some, all] = given.operator === 'In' ? [given, wanted] : [wanted, given];
  return some.values.every((value) => all.values.includes(value));
}

/** Whether `wide` is sure to pick all that `narrow` picks. */
export const isAtLeastAsWide = (wide: unknown, narrow: unknown): boolean =>
  requirementsOf(wide).every((wanted) => requirementsOf(narrow).some((given) => implies(given, wanted)));
