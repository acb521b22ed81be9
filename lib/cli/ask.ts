import { createInterface } from 'node:readline/promises';
import { UsageError } from './usage-error';

/** The value that was given; or else, on a terminal, the answer to a question. */
export async function askIfMissing(given: string | undefined, label: string): Promise<string> {
  if (given !== undefined) return given;
  if (!process.stdin.isTTY)
    throw new UsageError(`${label} is missing, and there is no terminal to ask on. See --help.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return (await terminal.question(`${label}: `)).trim();
  } finally {
    terminal.close();
  }
}
