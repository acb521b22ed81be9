import { compareText, groupBy, uniqueBy } from '../collections';
import type { Finding } from './finding';

/** Without a stated cause, findings share one if they say the same about one line, apart from whom they name. */
function causeOf({ cause, file, line, message, object, path }: Finding): unknown {
  if (cause !== undefined) return cause;
  const names = line === undefined ? [] : [object?.name, object?.namespace, path].flatMap((name) => name || []);
  return [file, line, names.reduce((text, name) => text.replaceAll(name, ''), message.replace(/^On "[^"]*",/, ''))];
}

/** One finding for each cause, with a count. */
export function folded(findings: readonly Finding[]): Finding[] {
  // Several units may build one folder.
  const distinct = uniqueBy(
    findings.toSorted((a, b) => compareText(a.severity, b.severity)),
    ({ code, file, line, message }) => JSON.stringify([code, file, line, message.split('\nThis is only')[0]]),
  );
  const groups = groupBy(distinct, (finding) => JSON.stringify([finding.severity, finding.code, causeOf(finding)]));
  return [...groups.values()].map((all) => ({
    ...all[0],
    cause: undefined,
    count: all.length > 1 ? all.length : undefined,
  }));
}
