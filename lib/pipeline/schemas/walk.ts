import { remember } from '../../model/memo';
import { checkBounds, checkCount, checkUnique, hasType } from './bounds';
import { applyConstraint, applyKeyConstraint, applyRules } from './builtin/apply';
import { FIELDS_SINCE, minorOf } from './builtin/releases';
import { isZero } from './builtin/rule';
import { checkCel } from './cel/check';
import type { JsonSchema } from './json-schema';
import { type Dialect, SchemaNode } from './node';
import { Report } from './report';
import { listText, nearest, TYPE_NAMES, typeText } from './wording';

/** A branch of allOf, anyOf, oneOf or not only adds conditions, so it does not name every field. */
const BRANCH: Dialect = { isBuiltin: false, child: (schema) => branchNode(schema) };
const branches = new WeakMap<JsonSchema, SchemaNode>();

function branchNode(schema: JsonSchema): SchemaNode {
  let node = branches.get(schema);
  if (!node) branches.set(schema, (node = new SchemaNode(schema, BRANCH, true)));
  return node;
}

function checkBranches({ schema }: SchemaNode, value: unknown, report: Report): void {
  for (const branch of schema.allOf ?? []) visit(branchNode(branch), value, report);
  const skips = report.skipped.length;
  const objection = (branch: JsonSchema): string | undefined => {
    const trial = new Report(undefined);
    trial.keys.push(...report.keys);
    visit(branchNode(branch), value, trial);
    report.skipped.push(...trial.skipped);
    return trial.problems[0]?.message;
  };
  const refuse = (cause: string, fix: string): void => {
    if (report.skipped.length === skips) report.refuse(value, cause, fix);
  };
  for (const options of [schema.anyOf, schema.oneOf]) {
    if (!options?.length) continue;
    const objections = options.map(objection);
    const fitting = objections.filter((found) => found === undefined).length;
    if (fitting === 0) refuse('fits none of its allowed forms', `Resolve one of these: ${objections.join(' ')}`);
    else if (fitting > 1 && options === schema.oneOf)
      refuse('fits several forms that exclude each other', 'Keep the fields of one form only.');
  }
  if (schema.not && objection(schema.not) === undefined) refuse('has a form that its schema forbids', 'Change it.');
}

function refuseField(node: SchemaNode, name: string, siblings: object, report: Report): void {
  if (report.holdsUnknown(name)) return;
  if (FIELDS_SINCE.get(node.rules?.name ?? '')?.[name] !== undefined && (report.minor ?? Infinity) > minorOf()) {
    report.skip('only a later release of Kubernetes has this field', [name]);
    return;
  }
  const known = Object.keys(node.schema.properties ?? {});
  const guess = nearest(name, known);
  const holder = known.find((other) => Object.hasOwn(node.field(other)?.node.schema.properties ?? {}, name));
  const fix =
    holder !== undefined && (guess === undefined || guess === holder)
      ? `Move it under ${holder}.`
      : guess
        ? `Did you mean ${guess}?`
        : `Remove it, or move it. The fields here are ${listText(known)}.`;
  // Such as podSecurityContext beside securityContext, which is another word and no typing error.
  const isStray = guess !== undefined && Object.hasOwn(siblings, guess) && Math.abs(name.length - guess.length) > 2;
  const isSlip = guess !== undefined && name.length > 3 && !isStray;
  report.add('unknown-field', [name], 'is not a known field', fix, { isSlip });
}

function refuseLaterFields(node: SchemaNode, value: Record<string, unknown>, report: Report, minor: number): void {
  for (const [name, since = 0] of Object.entries(FIELDS_SINCE.get(node.rules?.name ?? '') ?? {})) {
    if (since <= minor || value[name] == null || !node.field(name)) continue;
    report.add('unknown-field', [name], `needs Kubernetes 1.${since}, and the cluster has 1.${minor}`, 'Remove it.');
  }
}

function visitFields(node: SchemaNode, value: Record<string, unknown>, report: Report): void {
  const { isBuiltin } = node.dialect;
  if (isBuiltin && report.minor !== undefined) refuseLaterFields(node, value, report, report.minor);
  for (const name in value) {
    const child = value[name];
    if (child === undefined) continue;
    const field = node.field(name);
    if (!field) {
      if (!node.isOpen) refuseField(node, name, value, report);
    } else if (child !== null || !field.node.dialect.isBuiltin) {
      const { misshapen } = report;
      report.keys.push(name);
      visit(field.node, child, report);
      if (report.misshapen === misshapen) {
        if (field.constraint) applyConstraint(field.constraint, child, report);
        if (field.keyConstraint) applyKeyConstraint(field.keyConstraint, child, report);
      }
      report.keys.pop();
    }
  }
  for (const name of node.required) {
    const isMissing = isBuiltin ? isZero(value[name]) : value[name] === undefined;
    if (isMissing && !report.holdsUnknown(Object.keys(value))) report.missing(name);
  }
}

function visitItems(node: SchemaNode, items: readonly unknown[], report: Report): void {
  for (let index = 0; index < items.length; index++) {
    report.keys.push(index);
    const item = items[index];
    // Go reads a null item as an empty one, which is for the rules of its type to judge.
    if (item == null && node.dialect.isBuiltin && !node.isKeyedList) {
      if (node.items.type === 'object') visit(node.items, {}, report);
      report.misshapen++;
    } else visit(node.items, item ?? null, report);
    report.keys.pop();
  }
  if (node.isKeyedList) checkUnique(node, items, report);
}

function refuseType(type: string, value: unknown, report: Report): void {
  if (typeof value === 'string' && report.holdsUnknown(value)) {
    report.disguised++;
    return;
  }
  report.misshapen++;
  if (value === null) {
    report.add('invalid-field', [], 'cannot be null', 'Give it a value, or remove it.', { isNull: true });
    return;
  }
  const expected = TYPE_NAMES[type] ?? type;
  const isScalar = typeof value !== 'object';
  const isQuoted = typeof value === 'string' && type !== 'quantity' && /^(true|false|-?\d+)$/.test(value);
  const fix = type === 'string' && isScalar ? 'Put it in quotes.' : `Write it as ${expected}.`;
  const found = type === 'quantity' && typeof value === 'string' ? '' : `, not ${typeText(value)}`;
  report.add('invalid-field', [], `must be ${expected}${found}`, isQuoted ? `${fix} Leave out the quotes.` : fix, {
    isSlip: true,
  });
}

function visitAnew(node: SchemaNode, value: unknown, report: Report): void {
  if (value === null && (node.isNullable || node.type === undefined)) return;
  if (!hasType(node.type, value)) {
    refuseType(node.type ?? '', value, report);
    return;
  }
  const { misshapen, disguised } = report;
  const problems = report.problems.length;
  if (typeof value === 'object' && value !== null) {
    if (Array.isArray(value)) visitItems(node, value, report);
    else visitFields(node, value as Record<string, unknown>, report);
    if (node.hasCounts) checkCount(node, value, report);
  }
  if (node.hasBounds && !(value === '' && node.dialect.isBuiltin)) checkBounds(node, value, report);
  if (node.hasBranches) checkBranches(node, value, report);
  if (report.misshapen !== misshapen) return;
  if (node.rules?.checks) applyRules(node.rules.checks, value, report, report.disguised !== disguised);
  if (node.celRules && report.problems.length === problems) checkCel(node, value, report);
}

/** Checks `value`, which is at `report.keys`, and all below it. */
export function visit(node: SchemaNode, value: unknown, report: Report): void {
  if (!node.celRules || report.isUnknown) {
    visitAnew(node, value, report);
    return;
  }
  // A fleet repeats the same routes and policies in every cluster, and evaluating their rules is slow.
  const content = JSON.stringify(value);
  if (node.passed.has(content)) return;
  const before = report.remarks;
  visitAnew(node, value, report);
  if (report.remarks === before) remember(node.passed, content, true);
}
