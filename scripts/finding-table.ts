// Run it to write the table of codes into docs/findings.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CODES } from '../lib/model/findings/codes';

export const FINDINGS_PAGE = resolve(__dirname, '../docs/findings.md');

export function withFindingTable(page: string): string {
  const rows = Object.entries(CODES).map(([code, { means }]) => `| \`${code}\` | ${means} |\n`);
  return page.replace(/(?<=\| Code \| Means \|\n\|---\|---\|\n)[^]*/, () => rows.sort().join(''));
}

if (require.main === module) writeFileSync(FINDINGS_PAGE, withFindingTable(readFileSync(FINDINGS_PAGE, 'utf8')));
