import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const REPOSITORY = resolve(__dirname, '../../..');

export interface Sample {
  readonly page: string;
  /** The line of the opening fence, so that line n of the code is line `line + n` of the page. */
  readonly line: number;
  readonly code: string;
}

/** Every fence is matched, so that one quoted inside another is not taken for a sample. */
const FENCED = /^[ \t]*(`{3,}|~{3,})[ \t]*(\w*).*\n([^]*?)(?:^[ \t]*\1[`~]*[ \t]*$|(?![^]))/gm;

export function samplesIn(page: string, markdown: string): Sample[] {
  const text = markdown.replaceAll('\r\n', '\n');
  return [...text.matchAll(FENCED)]
    .filter(([, , language]) => /^(ts|typescript)$/i.test(language))
    .map((match) => ({ page, line: text.slice(0, match.index).split('\n').length, code: match[3] }));
}

export function manualSamples(): Sample[] {
  const docs = readdirSync(join(REPOSITORY, 'docs'), { recursive: true, encoding: 'utf8' });
  const pages = ['README.md', ...docs.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
  return pages.sort().flatMap((page) => samplesIn(page, readFileSync(join(REPOSITORY, page), 'utf8')));
}
