import type * as Re2 from '@bufbuild/re2';
import { remember } from '../../model/memo';

type Matcher = (text: string) => boolean | undefined;

const matchers = new Map<string, Matcher>();

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME = `${LABEL}(\\.${LABEL})*`;

/** The patterns of names, which differ in every cluster. They mean the same in JavaScript, and cannot make it backtrack far. */
export const NATIVE_PATTERNS = [`^${LABEL}$`, `^${NAME}$`, `^$|^${NAME}$`, `^(\\*\\.)?${NAME}$`];

function compile(pattern: string): Matcher {
  if (NATIVE_PATTERNS.includes(pattern)) {
    const expression = new RegExp(pattern);
    return (text) => expression.test(text);
  }
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- built-in kinds never need it
  const { RE2JS } = require('@bufbuild/re2') as typeof Re2;
  try {
    const [expression, results] = [RE2JS.compile(pattern), new Map<string, boolean>()];
    return (text) => results.get(text) ?? remember(results, text, expression.test(text));
  } catch {
    return () => undefined;
  }
}

/** Matches as Go does, whose syntax differs from JavaScript's. Undefined if the pattern does not compile. */
export function matchesRe2(pattern: string, text: string): boolean | undefined {
  return (matchers.get(pattern) ?? remember(matchers, pattern, compile(pattern)))(text);
}
