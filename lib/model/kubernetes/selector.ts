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
