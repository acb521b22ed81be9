import { compareText, groupBy, reachable, uniqueBy } from '../collections';
import type { Finding } from './finding';

// Shows the findings of one cause as one, which says where the others are.

/** What a finding says, apart from whom it names and why it was lowered. */
function wordsOf({ line, message, object, path }: Finding): string {
  const names = line === undefined ? [] : [object?.name, object?.namespace, path].flatMap((name) => name || []);
  const text = message.replace(/^On "[^"]*",|\nThis is only[^]*/g, '');
  return names.reduce((rest, name) => rest.replaceAll(name, ''), text);
}

/** Findings belong together if they share any of these. */
function keysOf(finding: Finding): string[] {
  const { severity, code, cause, file, line, links = [] } = finding;
  return [
    JSON.stringify([code, file, line, wordsOf(finding)]),
    ...(cause === undefined ? [] : [JSON.stringify([severity, code, cause])]),
    // A copied file gives the same warning again.
    ...(severity === 'warning' ? [JSON.stringify([code, finding.message])] : []),
    // One object or template gives several findings of one code. A kustomization may list unrelated files on one line.
    ...(line !== undefined && (severity === 'warning' || finding.object)
      ? [JSON.stringify([severity, code, file, line])]
      : []),
    ...links,
  ];
}

/** Each group keeps the order of `findings`. */
function connected(findings: readonly Finding[]): Finding[][] {
  const keys = new Map(findings.map((finding) => [finding, keysOf(finding)]));
  const byKey = groupBy(
    [...keys].flatMap(([finding, own]) => own.map((key) => ({ finding, key }))),
    ({ key }) => key,
  );
  const take = (key: string): Finding[] => {
    const members = byKey.get(key) ?? [];
    byKey.delete(key);
    return members.map(({ finding }) => finding);
  };
  const leaders = new Map<Finding, number>();
  for (const [index, finding] of findings.entries())
    if (!leaders.has(finding))
      for (const member of reachable([finding], (one) => keys.get(one)?.flatMap(take) ?? []))
        leaders.set(member, index);
  return [...groupBy(findings, (finding) => String(leaders.get(finding))).values()];
}

/** That a file is not listed says less than that a workload needs it. */
const rankOf = ({ code }: Finding): number => Number(code === 'unlisted-file');

/** One finding for each cause. An error stands for the warnings of its cause, and never the other way round. */
export function folded(findings: readonly Finding[]): Finding[] {
  // Several units may build one folder.
  const distinct = uniqueBy(
    findings.toSorted((a, b) => compareText(a.severity, b.severity)),
    ({ code, file, line, message }) => JSON.stringify([code, file, line, message.split('\nThis is only')[0]]),
  );
  return connected(distinct).flatMap((all) => {
    const [first, ...others] = all
      .toSorted((a, b) => rankOf(a) - rankOf(b))
      .map((finding) => ({ ...finding, cause: undefined, links: undefined }));
    return first ? { ...first, ...(others.length > 0 && { count: all.length, others }) } : [];
  });
}
