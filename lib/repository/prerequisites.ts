import type { Texts } from '../io/source/texts';
import type { Ref } from '../model/kubernetes/ref';
import { wordPattern } from '../model/text/names';
import { isGuide, isNeverRun } from '../model/text/unused-paths';

// What a guide says that a cluster must have already.

const HEADING = /^#+ .*\b(pre-?requisites?|assumptions?|existing infrastructure|external dependencies)\b/im;
const SECRETS_ELSEWHERE =
  /\bsecrets\b.{0,80}\b(not (defined|stored|kept|included|committed)|must (already )?exist|expected to exist)\b/i;

/** Each goes on to the next heading of its own level or a higher one. */
function sectionsIn(text: string): string[] {
  const parts = text.replace(/^```[^]*?^```/gm, '').split(/^(?=#+ )/m);
  const levelOf = (part: string): number => part.indexOf(' ');
  return parts.flatMap((part, index) => {
    if (!HEADING.test(part)) return [];
    const end = parts.findIndex((other, at) => at > index && levelOf(other) <= levelOf(part));
    return parts.slice(index, end < 0 ? undefined : end).join('');
  });
}

/** `addOns` are the names of what brings it. A guide in a subfolder may speak of what the rest of the repository installs. */
export function guideThatRequires(
  { kind = '', name }: Ref,
  addOns: readonly string[],
  texts: Texts,
): string | undefined {
  const names = name === undefined ? [`${kind}s`, ...addOns] : /[-.]/.test(name) ? [name] : [];
  const tells = (section: string): boolean =>
    names.some((one) => new RegExp(wordPattern(one), 'i').test(section)) ||
    (kind === 'Secret' && SECRETS_ELSEWHERE.test(section));
  return texts
    .find(HEADING)
    .filter((file) => isGuide(file) && !isNeverRun(file) && /^(docs?\/)?[^/]+$/.test(file))
    .find((file) => sectionsIn(texts.all.get(file) ?? '').some(tells));
}
