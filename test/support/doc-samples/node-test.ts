type Body = (context?: unknown) => unknown;

/** Stands in for node:test, whose own runner would report after Jest has finished, and not to it. */
export function nodeTest() {
  const steps: Body[] = [];
  const bodyIn = (args: unknown[]) => args.findLast((arg) => typeof arg === 'function') as Body;
  const test = (...args: unknown[]) => void steps.push(bodyIn(args));
  const describe = (...args: unknown[]) => void bodyIn(args)();
  const subtest = async (...args: unknown[]): Promise<unknown> => bodyIn(args)({ test: subtest });
  return {
    module: Object.assign(test, { test, it: test, describe, suite: describe }),
    async runTests() {
      for (const step of steps) await subtest(step);
    },
  };
}
