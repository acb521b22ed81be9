import { dependenciesIn, subchartsIn, textOfFile } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { at, isRecord, textAt, type Values } from '../../model/kubernetes/manifest';

// Helm hands a dependency only the values under its name. People often write them one level too high.

/** The keys under which a chart's dependencies get their values. */
export const dependencyKeys = (files: ChartFiles): string[] =>
  dependenciesIn(files).flatMap((one) => textAt(one, 'alias') ?? textAt(one, 'name') ?? []);

const ownTexts = (files: ChartFiles, pattern: RegExp): string[] =>
  [...files.keys()].flatMap((path) =>
    pattern.test(path) && !path.startsWith('charts/') ? (textOfFile(files, path) ?? []) : [],
  );

/** A template that takes all values, or includes one of a library, may read any. */
function mayReadAll(files: ChartFiles): boolean {
  const text = ownTexts(files, /^templates\//).join('\n');
  const actions = text.match(/\{\{[^]*?\}\}/g)?.join() ?? '';
  const included = actions.match(/(?<=\b(?:include|template) +)\S+/g) ?? [];
  return /\bValues\b(?!\.\w)/.test(actions) || included.some((name) => !actions.includes(`define ${name}`));
}

/** A map of nulls only shows which keys there are. */
const isSet = (value: unknown): boolean =>
  isRecord(value) && Object.keys(value).length > 0 ? Object.values(value).some(isSet) : value != null;

/** The top keys of `values` that neither a template nor a dependency reads. `files` lists all its dependencies. */
export function idleKeys(files: ChartFiles, values: Values): string[] {
  const passed = dependencyKeys(files);
  if (passed.length === 0 || mayReadAll(files)) return [];
  const switches = dependenciesIn(files).flatMap((one) => textAt(one, 'condition')?.split(',') ?? []);
  const withAnchors = ownTexts(files, /\.ya?ml$/)
    .flatMap((text) => text.split(/^(?=[^\s#-])/m))
    .flatMap((block) => (/\s&\w/.test(block) ? (/^["']?([^"':]+)/.exec(block)?.[1] ?? []) : []));
  const read = new Set([
    ...['global', 'tags', 'exports', ...passed, ...subchartsIn(files).keys(), ...withAnchors],
    ...switches.map((path) => path.trim().split('.')[0]),
    ...([...ownTexts(files, /./), JSON.stringify(values)].join('\n').match(/(?<=\.Values\.)\w+/g) ?? []),
  ]);
  return Object.keys(values).filter((key) => !read.has(key) && isSet(at(values, key)));
}
