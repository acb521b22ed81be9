import { KeelsonError } from '../../model/findings/finding';
import { EXPORT_VARIABLE, handOver } from './export';

/** Where a command line tool runs the app, a refusal that ends it is shown as findings, not as a stack trace. */
export function reportUncaughtRefusals(): void {
  const { [EXPORT_VARIABLE]: exportFile, CDK8S_OUTDIR, CDKTF_OUTDIR } = process.env;
  if ((exportFile ?? CDK8S_OUTDIR ?? CDKTF_OUTDIR) === undefined) return;
  // The monitor sees an error without handling it, so any other still ends the app in Node's own way.
  process.on('uncaughtExceptionMonitor', (thrown) => {
    if (!(thrown instanceof KeelsonError)) return;
    if (exportFile !== undefined) {
      handOver(exportFile, { refused: thrown.findings });
      process.exit(0);
    }
    if (process.listenerCount('uncaughtException') > 0) return;
    process.once('uncaughtException', () => process.stderr.write(`${thrown.message}\n`, () => process.exit(1)));
  });
}
