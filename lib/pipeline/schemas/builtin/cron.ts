import { text } from './constraints';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const COLUMNS: readonly [least: number, most: number, names?: string[]][] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, MONTHS],
  [0, 6, DAYS],
];

function fits(range: string, [least, most, names = []]: (typeof COLUMNS)[number]): boolean {
  const [, from = '', to, step = '1'] = /^([^/-]+)(?:-([^/-]+))?(?:\/\+?(\d+))?$/.exec(range.toLowerCase()) ?? [];
  const valueOf = (word: string): number =>
    names.includes(word) ? names.indexOf(word) + least : /^\+?\d+$/.test(word) ? Number(word) : NaN;
  if (Number(step) === 0) return false;
  if (from === '*' || from === '?') return true;
  const [first, last] = [valueOf(from), valueOf(to ?? from)];
  return least <= first && first <= last && last <= most;
}

export const schedule = text(
  'five cron fields such as "30 2 * * 0-6", or a word such as @daily; a zone goes in timeZone',
  (value) => {
    if (value.startsWith('@')) return /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every \S+)$/.test(value);
    const columns = value.trim().split(/\s+/);
    return (
      columns.length === COLUMNS.length &&
      COLUMNS.every((column, index) => columns[index]?.split(',').every((range) => range === '' || fits(range, column)))
    );
  },
);
