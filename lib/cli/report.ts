import type { Review } from '../model/cluster/result';
import { groupBy } from '../model/collections';
import { formatFinding, hasErrors, type Finding } from '../model/findings/finding';
import type { Listener, User } from '../model/findings/listener';
import { LOCK_IT, NOT_LOCKED } from '../model/formats/lock';
import { askUntilValid } from './ask';

export type ReportFormat = 'text' | 'json' | 'github';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

function summary({ findings, unchecked, objects }: Review): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const counts = `${count(errors, 'error')}, ${count(findings.length - errors, 'warning')} in ${count(objects, 'object')}`;
  return unchecked.length > 0 ? `${counts}; ${count(unchecked.length, 'thing')} not checked.` : `${counts}.`;
}

function uncheckedLines({ unchecked }: Review): string[] {
  return [...groupBy(unchecked, ({ why }) => why)].map(([why, all]) =>
    [`not checked (${why === NOT_LOCKED ? LOCK_IT : why}):`, ...all.map(({ what }) => what)].join('\n  '),
  );
}

/** A workflow command of GitHub Actions, which shows as an annotation. */
function annotation({ severity, code, file, line, message, fix }: Finding): string {
  const properties = Object.entries({ title: code, file, line: file && line }).filter(([, value]) => value);
  const listed = properties.map(
    ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${severity} ${listed.join(',')}::${`${message}\n${fix}`.replace(/[%\r\n]/g, encodeURIComponent)}`;
}

/** Errors come last in text, where a terminal shows them, and first otherwise. */
export function printReport(report: Review, format: ReportFormat = 'text'): void {
  const [errors, warnings] = (['error', 'warning'] as const).map((wanted) =>
    report.findings.filter(({ severity }) => severity === wanted),
  );
  const findings = [...(errors ?? []), ...(warnings ?? [])];
  const unchecked = report.unchecked.map(({ what, why }) => `not checked: ${what} (${why})`.replace(/[\r\n]/g, ' '));
  const errorsLast = [...(warnings ?? []), ...(errors ?? [])];
  const texts = {
    json: () => JSON.stringify({ findings, unchecked: report.unchecked, objects: report.objects }, null, 2),
    github: () => [...findings.map(annotation), ...unchecked, summary(report)].join('\n'),
    text: () => [...uncheckedLines(report), ...errorsLast.map(formatFinding), summary(report)].join('\n\n'),
  };
  // A stranger's file must not be able to steer the terminal.
  console.log(texts[format]().replace(/(?![\n\t])\p{Cc}/gu, '\ufffd'));
  if (hasErrors(findings)) process.exitCode = 1;
}

/** Prints what a command does to files, as it goes. */
export const printer: Listener = {
  say: (line) => console.log(line),
  note: (line) => console.error(line),
  found: (finding) => console.error(formatFinding(finding)),
};

/** The same, but it can ask, and an error makes the command fail. */
export const listener: User = {
  ...printer,
  ask: askUntilValid,
  found(finding) {
    printer.found(finding);
    if (finding.severity === 'error') process.exitCode = 1;
  },
};
