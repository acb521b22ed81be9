// Where a command line tool runs the app, an error that ends it is shown as findings, not as a stack trace.

import { CallSite } from './constructs/core/origin';
import { KeelsonError } from './model/findings/finding';
import { DEBUG_VARIABLE, findingOfThrown } from './model/findings/thrown';
import { currentRequest, handOver, REQUEST_VARIABLE } from './workflows/project/hand-over';

function asRefusal(thrown: Error): KeelsonError | undefined {
  // The command and the app may each have loaded a copy of this class.
  if (thrown.name === 'KeelsonError') return thrown as KeelsonError;
  if (process.env[DEBUG_VARIABLE]) return undefined;
  const [place] = new CallSite('', thrown).frames;
  return new KeelsonError([findingOfThrown(thrown, place)]);
}

if ((process.env[REQUEST_VARIABLE] ?? process.env.CDK8S_OUTDIR ?? process.env.CDKTF_OUTDIR) !== undefined) {
  process.on('uncaughtExceptionMonitor', (thrown: unknown) => {
    const isHandled = process.listenerCount('uncaughtException') > 0;
    const refusal = thrown instanceof Error && (!isHandled || thrown instanceof KeelsonError) && asRefusal(thrown);
    if (!refusal) return;
    const request = currentRequest();
    handOver(request, { refused: refusal.findings });
    if (request.folder !== undefined) process.exit(1);
    if (!isHandled)
      process.once('uncaughtException', () => process.stderr.write(`${refusal.message}\n`, () => process.exit(1)));
  });
}
