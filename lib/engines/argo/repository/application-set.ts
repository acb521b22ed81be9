import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Content } from '../../../io/source/content';
import type { Sources } from '../../../io/source/sources';
import { filesBelow } from '../../../io/source/tree';
import { valuesFile } from '../../../io/source/values';
import { valuesText } from '../../../model/charts/values';
import {
  at,
  isRecord,
  listAt,
  mergeValues,
  textAt,
  type Manifest,
  type Values,
} from '../../../model/kubernetes/manifest';
import { ARGO_API } from '../read';
import { renderTemplate } from './template';

const normalized = (name: string): string => name.toLowerCase().replace(/[^-a-z0-9.]/g, '-');

function pathParameters(folder: string, filename?: string): Values {
  const basename = posix.basename(folder);
  return {
    path: folder,
    basename,
    basenameNormalized: normalized(basename),
    segments: folder.split('/'),
    filename,
    filenameNormalized: filename && normalized(filename),
  };
}

function gitParameters(git: unknown, sources: Sources, content: Content): Values[] | undefined {
  const { repository } = sources;
  const entries = [...listAt(git, 'directories'), ...listAt(git, 'files')];
  const globs = (exclude: boolean): string[] =>
    entries
      .flatMap((entry) => ((at(entry, 'exclude') === true) === exclude && textAt(entry, 'path')) || [])
      .map((glob) => glob.replace(/^\.\//, ''));
  const { base } = picomatch.scan(globs(false)[0] ?? '');
  if (
    !sources.isOwnUrl(textAt(git, 'repoURL') ?? '', textAt(git, 'revision') ?? '', base || '.') ||
    globs(false).some((glob) => glob.includes('{{'))
  )
    return undefined;
  const prefix = textAt(git, 'pathParamPrefix');
  const wrap = (path: Values): Values => ({
    ...(prefix ? { [prefix]: { path } } : { path }),
    values: at(git, 'values'),
  });
  const folders: string[] = [];
  const files = filesBelow(
    repository,
    '.',
    (folder) => !posix.basename(folder).startsWith('.') && folders.push(folder) > 0,
  );
  // For folders Argo CD uses Go's path.Match, in which two stars are no more than one.
  const options = { noglobstar: listAt(git, 'files').length === 0, nobrace: true };
  const [included, excluded] = [picomatch(globs(false), options), picomatch(globs(true), options)];
  const chosen = (paths: string[]): string[] => paths.filter((path) => included(path) && !excluded(path));
  if (options.noglobstar) return chosen(folders).map((folder) => wrap(pathParameters(folder)));
  return chosen(files).map((file) => ({
    ...valuesFile(content, repository, file),
    ...wrap(pathParameters(posix.dirname(file), posix.basename(file))),
  }));
}

/** Undefined for a generator that needs a cluster or a network. */
function parametersOf(generator: unknown, sources: Sources, content: Content): Values[] | undefined {
  if (
    at(generator, 'selector') !== undefined ||
    Object.values(generator ?? {}).some((settings) => at(settings, 'template') ?? at(settings, 'elementsYaml'))
  )
    return undefined;
  if (at(generator, 'list')) return listAt(generator, 'list', 'elements').filter(isRecord);
  if (at(generator, 'git')) return gitParameters(at(generator, 'git'), sources, content);
  const [left, right] = listAt(generator, 'matrix', 'generators').map((inner) => parametersOf(inner, sources, content));
  return left && right && left.flatMap((one) => right.map((other) => mergeValues(other, one)));
}

/** The Applications that an ApplicationSet makes. What cannot be worked out offline is noted in `content`. */
export function expandApplicationSet(
  { spec, metadata }: Manifest,
  sources: Sources,
  content: Content,
): { application: Manifest; isApproximate: boolean }[] {
  const what = `ApplicationSet ${metadata.name}`;
  return listAt(spec, 'generators').flatMap((generator) => {
    const sets = parametersOf(generator, sources, content);
    if (!sets) content.skip(what, `its ${Object.keys(generator ?? {})[0] ?? ''} generator cannot be followed offline`);
    return (sets ?? []).flatMap((parameters) => {
      const rendered = renderTemplate(at(spec, 'template'), parameters);
      const patch = renderTemplate(at(spec, 'templatePatch') ?? '', parameters);
      const merged = isRecord(rendered)
        ? mergeValues(rendered, typeof patch === 'string' ? valuesText(patch) : undefined)
        : undefined;
      if (!isRecord(merged?.metadata) || !textAt(merged.metadata, 'name')) {
        content.skip(what, 'its template uses more of Go templates than fields and simple functions');
        return [];
      }
      const application = {
        ...merged,
        apiVersion: `${ARGO_API}/v1alpha1`,
        kind: 'Application',
        metadata: { ...merged.metadata, namespace: metadata.namespace },
      };
      return { application: application as Manifest, isApproximate: patch === undefined };
    });
  });
}
