import { type Finding, linked, type Subject, warning } from '../../model/findings/finding';
import { isStockWord } from '../../model/secrets/dummies';
import type { ClearSecret } from '../../model/secrets/values';
import { listText } from '../schemas/wording';

export const STOCK_PASSWORDS = 'stock passwords';

interface Passwords {
  /** The release or the object that has them. */
  readonly holder: string;
  readonly places: readonly string[];
  readonly found: readonly ClearSecret[];
  /** Where they belong. */
  readonly advice: string;
  /** Ties a real password to its copies. A stock word must not stand for one. */
  readonly withCopies: (finding: Finding) => Finding;
}

/** A word such as "admin" has not leaked, so there is nothing to rotate. All of them are one finding in a repository. */
export function passwordFinding(subject: Subject, { holder, places, found, advice, withCopies }: Passwords): Finding {
  const [where, suppress] = [listText([...new Set(places)]), 'suppress "literal-password" with that reason'];
  if (found.every(({ secret }) => isStockWord(secret))) {
    const message = `${holder} has a password in ${where} that anyone can guess.`;
    const fix = `Choose another password. ${advice}\nIf it protects nothing, ${suppress}.`;
    return linked(warning('literal-password', subject, message, fix), STOCK_PASSWORDS);
  }
  const message = `${holder} seems to have a password or token in ${where}. Anyone who can read the repository can read it.`;
  const fix = `${advice} If it was ever pushed, rotate it.\nIf it is no secret, ${suppress}.`;
  return withCopies(warning('literal-password', subject, message, fix));
}
