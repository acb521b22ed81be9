import { createInterface } from 'node:readline/promises';
import { UsageError } from './usage-error';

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
