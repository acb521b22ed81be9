import type { Finding } from './finding';

/** Is told of each thing as it happens. The command line prints it. */
export interface Listener {
  /** A result, or a step that was taken. */
  say(line: string): void;
  /** A remark that is no part of the result. */
  note(line: string): void;
  found(finding: Finding): void;
}

/** A listener that can also answer. `given` is the value of the flag, if that was passed. */
export interface User extends Listener {
  ask<Answer>(
    accept: (answer: string) => Answer,
    given: string | undefined,
    question: string,
    flag: string,
    fallback?: string,
  ): Promise<Answer>;
}
