import type * as Re2 from '@bufbuild/re2';
import { remember } from './memo';

type Matcher = (text: string) => boolean | undefined;

const matchers = new Map<string, Matcher>();

function compile(pattern: string): Matcher {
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
