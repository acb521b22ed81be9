// Puts a chart's text into TypeScript, where it must stay text.

const MAX_COMMENT = 300;

/** JSON leaves these two line ends as they are. */
export function escaped(json: string): string {
  return json.replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`);
}

export const propertyName = (key: string): string => (/^[a-z_]\w*$/i.test(key) ? key : escaped(JSON.stringify(key)));

/** The first paragraph on one line, with a line end. Empty for no text. */
export function docComment(description: string | undefined): string {
  const text =
    description
      ?.trim()
      .split(/\n\s*\n/)[0]
      ?.replace(/[\s\p{Cc}]+/gu, ' ') ?? '';
  const short = text.length > MAX_COMMENT ? `${text.slice(0, MAX_COMMENT).replace(/ \S*$/, '')} …` : text;
  return short && `/** ${short.replaceAll('*/', '*\\/').replaceAll('@', '\\@')} */\n`;
}

export const braced = (rows: readonly string[]): string => `{\n  ${rows.join('\n').replaceAll('\n', '\n  ')}\n}`;
