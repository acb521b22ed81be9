// The variable with which a user lifts a refusal for one run.

import { TerraformStack, TerraformVariable } from 'cdktf';
import type { Construct } from 'constructs';
import { ALLOW_VARIABLE, ALLOWANCES, type Allowance } from '../model/cluster/takeover';
import { interpolate, quoted } from './text';

const WORDS = `regexall("[^, ]+", var.${ALLOW_VARIABLE})`;

/** An expression for the list of what is allowed. */
export function allowances(scope: Construct): string {
  const stack = TerraformStack.of(scope);
  if (!stack.node.tryFindChild(ALLOW_VARIABLE)) {
    const description = `Any of ${ALLOWANCES.join(', ')}, with commas between them.`;
    const variable = new TerraformVariable(stack, ALLOW_VARIABLE, { type: 'string', default: '', description });
    variable.overrideLogicalId(ALLOW_VARIABLE);
    variable.addValidation({
      condition: interpolate(`length(setsubtract(${WORDS}, ${JSON.stringify(ALLOWANCES)})) == 0`),
      errorMessage: description,
    });
  }
  return WORDS;
}

/** An expression. */
export function isAllowed(scope: Construct, what: Allowance): string {
  return `contains(${allowances(scope)}, ${quoted(what)})`;
}
