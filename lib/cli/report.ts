import { LOCK_IT, NOT_LOCKED } from '../model/charts/not-locked';
import type { Review } from '../model/cluster/result';
import { groupBy, uniqueBy } from '../model/collections';
import { onceForAllClusters } from '../model/findings/across-clusters';
import { type Finding, formatFinding, hasErrors } from '../model/findings/finding';
import type { Listener, User } from '../model/findings/listener';
import { NOT_FETCHED } from '../model/git/remote-source';
import { counted } from '../model/text/markup';
import type { RepositoryReview } from '../workflows/check';
import { askUntilValid } from './ask';

export type ReportFormat = 'text' | 'json' | 'github';

type Report = Review & Partial<RepositoryReview>;

const MAX_LISTED = 12;

function listed(heading: string, items: readonly string[]): string {
  const shown =
    items.length > MAX_LISTED + 1
      ? [...items.slice(0, MAX_LISTED), `and ${items.length - MAX_LISTED} more; --format json lists all`]
      : items;
  return [heading, ...shown].join('\n  ');
}

function entryLines({ entries = [], isSearch }: Report): string[] {
  return isSearch || entries.length > 1
    ? [listed(`Checked ${entries.length === 1 ? 'this entry' : `these ${entries.length} entries`}:`, entries)]
    : [];
}

function summary(report: Report): string {
  const { files = 0, filesRead, units = 0, unitsRead } = report.read ?? {};
  const read =
    report.read &&
    `Read ${filesRead ?? 0} of ${counted(files, 'file')} with Kubernetes objects, and ${unitsRead ?? 0} of ${counted(units, 'unit')}.`;
  return [read, totals(report)].filter(Boolean).join('\n');
}

export function totals({ findings, unchecked, objects }: Review): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const counts = `${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')} in ${counted(objects, 'object')}`;
  return unchecked.length > 0 ? `${counts}; ${counted(unchecked.length, 'thing')} not checked.` : `${counts}.`;
}

const ADVICE = new Map([
  [NOT_LOCKED, LOCK_IT],
  [NOT_FETCHED, 'in another source; run "keelson lock", or pass --source'],
]);

function uncheckedLines({ unchecked }: Review): string[] {
  return [...groupBy(unchecked, ({ why }) => why)].map(([why, all]) =>
    listed(
      `not checked (${ADVICE.get(why) ?? why}):`,
      all.map(({ what }) => what),
    ),
  );
}

/** A workflow command of GitHub Actions, which shows as an annotation. */
function annotation({ severity, code, file, line, message, fix }: Finding): string {
  const properties = Object.entries({ title: code, file, line: file && line }).filter(([, value]) => value);
  const written = properties.map(
    ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${severity} ${written.join(',')}::${`${message}\n${fix}`.replace(/[%\r\n]/g, encodeURIComponent)}`;
}

/** A pull request shows only the annotations on its own lines, so each place of a cause gets one. */
const annotations = (finding: Finding): string[] =>
  uniqueBy([finding, ...(finding.others ?? [])], ({ file, line }) => `${file ?? ''}:${line ?? ''}`).map(annotation);

/** Errors come last in text, where a terminal shows them, and first otherwise. */
export function printReport(report: Report, format: ReportFormat = 'text', isStrict = false): void {
  const [errors, warnings] = (['error', 'warning'] as const).map((wanted) =>
    report.findings.filter(({ severity }) => severity === wanted),
  );
  const findings = [...(errors ?? []), ...(warnings ?? [])];
  const unchecked = report.unchecked.map(({ what, why }) => `not checked: ${what} (${why})`.replace(/[\r\n]/g, ' '));
  const all = [...(warnings ?? []), ...(errors ?? [])];
  const errorsLast = report.entries ? all : onceForAllClusters(all);
  const texts = {
    json: () =>
      JSON.stringify(
        { findings, unchecked: report.unchecked, objects: report.objects, entries: report.entries, read: report.read },
        (key, value: unknown) => (['cause', 'links', 'lacks'].includes(key) ? undefined : value),
        2,
      ),
    github: () => [...entryLines(report), ...findings.flatMap(annotations), ...unchecked, summary(report)].join('\n'),
    text: () =>
      [...entryLines(report), ...uncheckedLines(report), ...errorsLast.map(formatFinding), summary(report)].join(
        '\n\n',
      ),
  };
  console.log(printable(texts[format]()));
  if (hasErrors(findings) || (isStrict && findings.length > 0)) process.exitCode = 1;
  if (isStrict && findings.length > 0 && !hasErrors(findings)) console.error('With --strict, a warning fails too.');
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

/** A stranger's file must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, '\ufffd');
}
