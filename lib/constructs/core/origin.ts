import { relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Construct } from 'constructs';
import type { Origin } from '../../model/findings/finding';

const LIBRARY = resolve(__dirname, '../..') + sep;
const FRAME = /(?:\(|at )((?:file:\/\/|\/|[A-Za-z]:\\).*):(\d+):\d+\)?$/;

function userFrame(stack: string): { file: string; line: number } | undefined {
  for (const frame of stack.split('\n')) {
    const [, location, line] = FRAME.exec(frame) ?? [];
    if (location === undefined) continue;
    const file = location.startsWith('file:') ? fileURLToPath(location) : location;
    if (file.startsWith(LIBRARY) || file.includes(`${sep}node_modules${sep}`)) continue;
    return { file: relative(process.cwd(), file), line: Number(line) };
  }
  return undefined;
}

/** The line of the user's code that is running now. Formatting a stack is slow, so that waits until a finding asks. */
export class CallSite implements Origin {
  readonly #trace: Error;

  constructor(
    readonly path: string,
    trace = new Error(),
  ) {
    this.#trace = trace;
  }

  static of(scope: Construct, id: string): CallSite {
    return new CallSite([scope.node.path, id].filter(Boolean).join('/'));
  }

  get file(): string | undefined {
    return userFrame(this.#trace.stack ?? '')?.file;
  }

  get line(): number | undefined {
    return userFrame(this.#trace.stack ?? '')?.line;
  }

  toJSON(): Origin {
    return { path: this.path, file: this.file, line: this.line };
  }

  /** The same line, for a construct inside this one. */
  at(path: string): CallSite {
    return new CallSite(path, this.#trace);
  }
}
