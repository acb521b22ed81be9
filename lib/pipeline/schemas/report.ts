import { isRecord } from '../../model/kubernetes/manifest';
import { HIDDEN } from '../../model/secrets/text';
import { contextAt, likelySecrets } from '../../model/secrets/values';
import type { IsUnknown, Keys, SchemaProblem } from './verdict';
import { pathText, show } from './wording';

/** What one check has found so far, and where in the object it is. */
export class Report {
  /** A stack, so that a path is only built for a problem. */
  readonly keys: (string | number)[] = [];
  readonly problems: SchemaProblem[] = [];
  readonly skipped: string[] = [];
  /** Counts the values of a wrong type. Rules above one do not run, so that they can trust the schema. */
  misshapen = 0;
  /** Counts the placeholders that stand for something other than text. */
  disguised = 0;

  /** `minor` is that of the cluster's Kubernetes, if it is known. */
  constructor(
    readonly isUnknown: IsUnknown | undefined,
    readonly minor?: number,
  ) {}

  /** Grows with anything that is found. */
  get remarks(): number {
    return this.problems.length + this.skipped.length + this.misshapen + this.disguised;
  }

  /** `cause` continues a sentence that starts with the path. */
  add(
    code: SchemaProblem['code'],
    below: Keys,
    cause: string,
    fix: string,
    more?: Pick<SchemaProblem, 'isSlip' | 'isNull' | 'isRepeat'>,
  ): void {
    const keys = [...this.keys, ...below];
    this.problems.push({ code, keys, message: `${pathText(keys)} ${cause}.`, fix, ...more });
  }

  /** Refuses `value`, unless a placeholder in it could still make it right. */
  refuse(value: unknown, cause: string, fix: string, below: Keys = [], more?: Pick<SchemaProblem, 'isRepeat'>): void {
    if (this.holdsUnknown(value)) return;
    const isSecret = likelySecrets(value, contextAt([...this.keys, ...below])).length > 0;
    this.add('invalid-field', below, isSecret ? cause.replace(show(value), HIDDEN) : cause, fix, more);
  }

  missing(field: string): void {
    this.add('missing-field', [field], 'is required', `Set ${field}.`);
  }

  skip(why: string, below: Keys = []): void {
    this.skipped.push(`${pathText([...this.keys, ...below])}: ${why}.`);
  }

  holdsUnknown(value: unknown): boolean {
    if (!this.isUnknown) return false;
    if (typeof value === 'string') return this.isUnknown(value);
    if (Array.isArray(value)) return value.some((item) => this.holdsUnknown(item));
    return isRecord(value) && this.holdsUnknown(Object.entries(value).flat());
  }
}
