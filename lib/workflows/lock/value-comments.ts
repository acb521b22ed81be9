// What the comments of a chart's values.yaml say about each key.

import { isMap, isScalar, LineCounter, parseDocument } from 'yaml';
import { dependenciesIn, subchartsIn, textOfFile } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { textAt } from '../../model/kubernetes/manifest';

/** By the path of a key, with dots. */
export type Descriptions = ReadonlyMap<string, string>;

/** An example that is commented out, or an instruction for a generator. */
const NO_PROSE = /^(@|- |\s|[\w."/-]+:( \S+)?$|[[\]{}]|$)/;

function proseIn(comment: readonly string[]): string {
  // helm-docs marks the start of a description with two dashes.
  const marked = comment.findLastIndex((line) => line.startsWith('-- '));
  const lines =
    marked >= 0
      ? comment.slice(marked)
      : comment.slice(comment.findLastIndex((line) => line !== '' && NO_PROSE.test(line)) + 1);
  const end = lines.findIndex((line, index) => index > 0 && NO_PROSE.test(line));
  return lines
    .slice(0, end < 0 ? undefined : end)
    .join(' ')
    .replace(/^-- /, '')
    .trim();
}

function commentsIn(text: string): [path: string, text: string][] {
  const [lines, lineCounter] = [text.split(/\r?\n/), new LineCounter()];
  const below = (node: unknown, parent: string): [string, string][] =>
    (isMap(node) ? node.items : []).flatMap(({ key, value }) => {
      if (!isScalar(key)) return [];
      const [path, line] = [parent + String(key.value), lineCounter.linePos(key.range?.[0] ?? 0).line - 1];
      let start = line;
      while (/^\s*#/.test(lines[start - 1] ?? '')) start--;
      const comment = lines.slice(start, line).map((one) => one.replace(/^\s*#+ ?/, '').trimEnd());
      return [[path, proseIn(comment)], ...below(value, `${path}.`)];
    });
  const { contents } = parseDocument(text, { lineCounter, logLevel: 'silent', uniqueKeys: false });
  // Bitnami's generator names the key in the comment.
  const named = [...text.matchAll(/^\s*#+ @param (\S+) (?:\[.*?\] )?(.*)/gm)].map(
    ([, path = '', said = '']): [string, string] => [path, said],
  );
  return [...below(contents, ''), ...named].filter(([, said]) => said !== '');
}

export function descriptionsIn(files: ChartFiles, folder = ''): Descriptions {
  const ofSubcharts = [...subchartsIn(files, folder)].flatMap(([name, inner]) => {
    const prefix =
      textAt(
        dependenciesIn(files, folder).find((one) => textAt(one, 'name') === name),
        'alias',
      ) ?? name;
    return [...descriptionsIn(files, inner)].map(([path, text]) => [`${prefix}.${path}`, text] as const);
  });
  return new Map([...ofSubcharts, ...commentsIn(textOfFile(files, `${folder}values.yaml`) ?? '')]);
}
