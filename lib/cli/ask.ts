import { createInterface } from 'node:readline/promises';
import { UsageError } from '../workflows/usage-error';

/** The value that was given; or else, on a terminal, the answer to a question; or else `fallback`. */
export async function askIfMissing(
  given: string | undefined,
  question: string,
  subject = question,
  fallback?: string,
): Promise<string> {
  if (given !== undefined) return given;
  if (!process.stdin.isTTY) {
    if (fallback !== undefined) return fallback;
    throw new UsageError(`${subject} is missing, and there is no terminal to ask on. See --help.`);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<never>((_resolve, reject) =>
    terminal.once('close', () => reject(new UsageError('\nCancelled.'))),
  );
  try {
    const answer = await Promise.race([
      terminal.question(`${question}${fallback === undefined ? '' : ` [${fallback}]`}: `),
      closed,
    ]);
    return answer.trim() || (fallback ?? '');
  } finally {
    terminal.close();
  }
}

/** The same, for an answer that `accept` may turn down with a UsageError. A typed one is then asked for again. */
export async function askUntilValid<Result>(
  accept: (answer: string) => Result,
  ...question: Parameters<typeof askIfMissing>
): Promise<Result> {
  for (;;) {
    const answer = await askIfMissing(...question);
    try {
      return accept(answer);
    } catch (thrown) {
      if (!(thrown instanceof UsageError) || question[0] !== undefined || !process.stdin.isTTY) throw thrown;
      console.error(thrown.message);
    }
  }
}
