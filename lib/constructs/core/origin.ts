import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Construct } from 'constructs';
import { LIBRARY } from '../../library';
import type { Origin } from '../../model/findings/finding';

const FRAME = /(?:\(|at )((?:file:\/\/|\/|[A-Za-z]:\\).*):(\d+):\d+\)?$/;

interface Frame {
  readonly file: string;
  readonly line: number;
}

function* userFrames(stack = ''): Generator<Frame> {
  for (const frame of stack.split('\n')) {
    const [, location, line] = FRAME.exec(frame) ?? [];
    if (location === undefined) continue;
    const file = location.startsWith('file:') ? fileURLToPath(location) : location;
    if (file.startsWith(LIBRARY + sep) || file.includes(`${sep}node_modules${sep}`)) continue;
    yield { file: relative(process.cwd(), file), line: Number(line) };
  }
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

  /** The line itself, and then the lines of the user's code that have called it. */
  get frames(): Iterable<Frame> {
    return userFrames(this.#trace.stack);
  }

  get file(): string | undefined {
    const [first] = this.frames;
    return first?.file;
  }

  get line(): number | undefined {
    const [first] = this.frames;
    return first?.line;
  }

  toJSON(): Origin {
    return { path: this.path, file: this.file, line: this.line };
  }

  /** The same line, for a construct inside this one. */
  at(path: string): CallSite {
    return new CallSite(path, this.#trace);
  }
}
