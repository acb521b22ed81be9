import { isRecord } from '../../../model/kubernetes/manifest';
import type { Report } from '../report';
import type { IsUnknown, Keys } from '../verdict';
import { show } from '../wording';
import type { Constraint, Fail, Rule } from './rule';

function refuse({ expects }: Constraint, value: unknown, report: Report, below: Keys): void {
  report.refuse(value, `cannot be ${show(value)}`, `Use ${expects}.`, below);
}

export function applyConstraint(constraint: Constraint, value: unknown, report: Report): void {
  if (typeof value !== 'object') {
    const isJudged = constraint.judgesZero === true || (value !== '' && value !== 0);
    if (isJudged && !constraint.accepts(value as never)) refuse(constraint, value, report, []);
    return;
  }
  const entries = value as Record<string, unknown>;
  for (const key in entries) {
    const entry = entries[key];
    if (entry != null && !constraint.accepts(entry as never))
      refuse(constraint, entry, report, [Array.isArray(value) ? Number(key) : key]);
  }
}

export function applyKeyConstraint({ accepts, expects }: Constraint, value: unknown, report: Report): void {
  if (!isRecord(value)) return;
  for (const key in value) {
    if (value[key] != null && !accepts(key as never))
      report.refuse(key, 'is not a valid key', `Use ${expects}.`, [key]);
  }
}

class ReadOfUnknown extends Error {}

/** A copy that throws when a placeholder is read, or a map that has one as a key. */
function guarded(value: unknown, isUnknown: IsUnknown): unknown {
  if (typeof value === 'string' ? isUnknown(value) : isRecord(value) && Object.keys(value).some(isUnknown))
    throw new ReadOfUnknown();
  if (typeof value !== 'object' || value === null) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, child] of Object.entries(value))
    Object.defineProperty(copy, key, { enumerable: true, get: () => guarded(child, isUnknown) });
  return copy;
}

// Shared, so that a rule that passes costs no closure.
let objections = 0;
const count: Fail = () => {
  objections++;
};

function objects(rule: Rule, value: unknown): boolean {
  const before = objections;
  rule(value as never, count);
  return objections > before;
}

/** Runs a rule for its words. It stops at the first placeholder that it reads, so no rule has to know of them. */
function explain(rule: Rule, value: unknown, report: Report): void {
  const fail: Fail = (path, cause, fix, code = 'invalid-field') => report.add(code, path, cause, fix);
  try {
    rule((report.isUnknown ? guarded(value, report.isUnknown) : value) as never, fail);
  } catch (thrown) {
    if (!(thrown instanceof ReadOfUnknown)) throw thrown;
  }
}

/** With `isDisguised`, a placeholder stands where a rule expects another type, so only the guarded run is safe. */
export function applyRules(rules: readonly Rule[], value: unknown, report: Report, isDisguised: boolean): void {
  for (const rule of rules) if (isDisguised || objects(rule, value)) explain(rule, value, report);
}
