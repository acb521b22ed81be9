// Tests usually run through a transpiler that checks no types, and an argument that is ignored makes one pass falsely.

import * as v from 'valibot';
import { CallSite } from '../constructs/core/origin';
import { checkProps, refuseProps, rule, shape, type Rule } from '../constructs/core/props';
import { isPlainMap } from '../model/kubernetes/manifest';

/** Unlike `shape` alone, it refuses a list or a RegExp, which would count as an object that sets no field. */
export function fields<Fields>(entries: Record<keyof Fields, Rule>): Rule {
  const fix = `It takes ${Object.keys(entries).join(', ')}.`;
  return v.pipe(rule(isPlainMap, 'It must be a plain object.', fix), shape<Fields>(entries));
}

/** `rules` has one entry for each parameter, in their order. */
export function checkArguments(method: string, rules: Record<string, Rule>, given: readonly unknown[]): void {
  const origin = new CallSite(method);
  const names = Object.keys(rules);
  if (given.length > names.length)
    refuseProps(origin, 'There are too many arguments.', `Call it as ${method}(${names.join(', ')}).`);
  checkProps(origin, shape(rules), Object.fromEntries(names.map((name, index) => [name, given[index]])));
}
