import { dependenciesIn, textOfFile } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { at, textAt, type Values } from '../../model/kubernetes/manifest';

// Helm hands a dependency only the values under its name. People often write them one level too high.

/** The keys under which a chart's dependencies get their values. */
export const dependencyKeys = (files: ChartFiles): string[] =>
  dependenciesIn(files).flatMap((one) => textAt(one, 'alias') ?? textAt(one, 'name') ?? []);

/** The top keys of `values` that neither a template nor a dependency reads. `files` lists all its dependencies. */
export function idleKeys(files: ChartFiles, values: Values): string[] {
  const passed = dependencyKeys(files);
  if (passed.length === 0) return [];
  const templates = [...files.keys()].flatMap((path) =>
    path.startsWith('templates/') ? (textOfFile(files, path) ?? []) : [],
  );
  const text = [...templates, JSON.stringify(values)].join('\n');
  const isOwn = ([, name = '']: RegExpExecArray): boolean => text.includes(`define ${name}`);
  // A library's template may read any value.
  if (
    /\bValues\b(?!\.\w)/.test(
      templates
        .join('\n')
        .match(/\{\{[^]*?\}\}/g)
        ?.join() ?? '',
    )
  )
    return [];
  if (![...text.matchAll(/\{\{[^}]*?\b(?:include|template) +(\S+)/g)].every(isOwn)) return [];
  const switches = dependenciesIn(files).flatMap((one) => textAt(one, 'condition')?.split(',') ?? []);
  const read = new Set([
    ...['global', 'tags', 'exports', ...passed],
    ...switches.map((path) => path.trim().split('.')[0]),
    ...(text.match(/(?<=\.Values\.)\w+/g) ?? []),
  ]);
  return Object.keys(values).filter((key) => !read.has(key) && at(values, key) != null);
}
