import { celEnv, isCelError, parse, plan, type CelInput, type CelResult } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { remember } from '../../../model/memo';
import type { CelRule } from '../json-schema';
import type { SchemaNode } from '../node';
import { KUBERNETES_FUNCTIONS } from './functions';
import { toCel } from './values';

export interface Objection {
  readonly rule: CelRule;
  /** Why the rule gave no answer. Without one, it gave false. */
  readonly obstacle?: string;
}

type Program = (bindings: { self: CelInput }) => CelResult | undefined;

const environment = celEnv({ funcs: [...strings, ...KUBERNETES_FUNCTIONS] });
const programs = new Map<string, Program>();

function compile(rule: string): Program {
  try {
    return plan(environment, parse(rule));
  } catch {
    return () => undefined;
  }
}

/** The rules of `node` that `value` does not pass. */
export function evaluate(node: SchemaNode, value: unknown): Objection[] {
  const bindings = { self: toCel(node, value) };
  const objections: Objection[] = [];
  for (const rule of node.celRules ?? []) {
    const result = (programs.get(rule.rule) ?? remember(programs, rule.rule, compile(rule.rule)))(bindings);
    if (result === false) objections.push({ rule });
    else if (result !== true) {
      // The library's own message may quote the value.
      const obstacle = isCelError(result) ? 'could not be evaluated' : 'has syntax that the CEL library lacks';
      objections.push({ rule, obstacle });
    }
  }
  return objections;
}
