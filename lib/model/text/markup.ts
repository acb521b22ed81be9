// Users' text inside other formats.

const entity = (character: string): string => `#${character.codePointAt(0) ?? 0};`;

export function mermaidText(text: string): string {
  return text.replace(/[^\p{L}\p{N} .,:/()'-]/gu, entity);
}

/** One line that shows as written, in a table too, and that mentions nobody. */
export function markdownText(text: string): string {
  return text
    .replace(/[\\`*_[\]<>|&~#!$@\r\n]/g, (character) => `&${entity(character)}`)
    .replaceAll('&#64;', '&#64;&#8203;');
}

export function xmlText(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ').replace(/[<>&"]/g, (character) => `&${entity(character)}`);
}

/** A code block that nothing in `text` can end. */
export function fenced(text: string, language: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** An engine's message may have several lines, and anything in them. */
export function oneLine(text: string): string {
  return text.replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, ' ').trimEnd();
}

export const counted = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;
