import { type Finding, linked, lowered } from './finding';

// Words that people or their scripts replace before they use a file.

/** Written for a script to find. */
const MARKER = /__[A-Z][A-Z\d_]*__|%[A-Z][A-Z\d_]+%|@[A-Z][A-Z\d_]+@/;

const BLANK = new RegExp(
  [
    MARKER,
    /<[A-Za-z][-\w. ]*>/,
    /\b\w*(PLACEHOLDER|CHANGE[-_]?(ME|THIS)|REPLACE[-_]?(ME|WITH|THIS))[-\w]*|\b(YOUR|REPLACE|TODO|INSERT)[-_][-\w]+|\b(TODO|TBD|FIXME)\b/,
    /\b(change|replace)[-_]?me\b|\byour[-_][-\w]+/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Such as `__ENV__`, `<domain>` or `REPLACE_ME`. */
export const blankIn = (text: string): string | undefined => BLANK.exec(text)?.[0];

/** All that is wrong because of blanks has one cause: the repository has not been filled in. */
export function asBlank(finding: Finding, blank: string): Finding {
  const toFill = { ...finding, fix: `Replace ${blank} with the real value.` };
  // One that is meant for a person may just have been forgotten.
  return linked(MARKER.test(blank) ? lowered(toFill, `a script may fill in ${blank}`) : toFill, 'blank');
}
