import type { Finding } from '../model/findings/finding';
import { listText } from '../pipeline/schemas/wording';

export interface EntryFindings {
  /** As the user knows it. */
  readonly entry: string;
  readonly units: ReadonlySet<string>;
  readonly findings: readonly Finding[];
}

const keyOf = ({ code, file, line, message }: Finding): string => JSON.stringify([code, file, line, message]);

/** Clusters share files and the names of units, so a finding that holds for only some of them says for which. */
export function withTheirEntries(findings: readonly Finding[], all: readonly EntryFindings[]): Finding[] {
  const keys = new Map(all.map((one) => [one, new Set(one.findings.map(keyOf))]));
  return findings.map((finding) => {
    const [{ path = '', file = '', fix }, key] = [finding, keyOf(finding)];
    const where = all.filter((one) => keys.get(one)?.has(key));
    const isClear =
      where.every(({ entry }) => file.startsWith(entry)) ||
      all.every((one) => where.includes(one) || !one.units.has(path));
    return isClear
      ? finding
      : { ...finding, fix: `${fix}\nThis concerns ${listText(where.map(({ entry }) => entry))}.` };
  });
}
