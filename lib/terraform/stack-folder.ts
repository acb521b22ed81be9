import { join } from 'node:path';
import type { TerraformStack } from 'cdktf';

/** Runs `write` in place of the stack's own synthesis, with the stack's folder under cdktf.out and that synthesis. */
export function aroundSynthesis(stack: TerraformStack, write: (folder: string, synthesize: () => void) => void): void {
  const inner = stack.synthesizer;
  stack.synthesizer = {
    synthesize: (session) =>
      write(join(session.outdir, session.manifest.forStack(stack).workingDirectory), () => inner.synthesize(session)),
  };
}
