import { remember } from '../../../model/memo';
import type { CelRule } from '../json-schema';
import type { SchemaNode } from '../node';
import type { Report } from '../report';
import { shorten } from '../wording';
import type * as Evaluator from './evaluate';

const memos = new WeakMap<SchemaNode, Map<string, readonly Evaluator.Objection[]>>();
let evaluator: typeof Evaluator | undefined;

export function loadEvaluator(): typeof Evaluator {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the CEL library is slow to load
  return (evaluator ??= require('./evaluate') as typeof Evaluator);
}

/** Evaluating is slow, and a value that does not pass comes again in the next cluster. */
function objectionsTo(node: SchemaNode, value: unknown): readonly Evaluator.Objection[] {
  let memo = memos.get(node);
  if (!memo) memos.set(node, (memo = new Map<string, readonly Evaluator.Objection[]>()));
  const content = JSON.stringify(value);
  return memo.get(content) ?? remember(memo, content, loadEvaluator().evaluate(node, value));
}

const oneLine = (text: string, length: number): string => shorten(text.replace(/\s+/g, ' ').trim(), length);

function causeOf({ rule, message }: CelRule): string {
  return `breaks a rule of its CRD: ${oneLine(message ?? rule, 300).replace(/\.$/, '')}`;
}

export function checkCel(node: SchemaNode, value: unknown, report: Report): void {
  for (const { rule, obstacle } of objectionsTo(node, value)) {
    const text = oneLine(rule.rule, 120);
    if (report.holdsUnknown(value)) report.skip(`the rule "${text}" may depend on a value that is not known yet`);
    else if (obstacle) report.skip(`the rule "${text}" ${obstacle}`);
    else report.add('invalid-field', [], causeOf(rule), `Change it so that this is true: ${text}`);
  }
}
