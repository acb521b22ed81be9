import picomatch from 'picomatch';
import { Content } from '../../../io/source/content';
import { sourcePath, Sources } from '../../../io/source/sources';
import { aboutTemplates } from '../../../model/cluster/assumptions';
import { repeats, uniqueBy } from '../../../model/collections';
import { collecting, type Finding, warning } from '../../../model/findings/finding';
import {
  at,
  isPlainMap,
  isRecord,
  listAt,
  type Manifest,
  mergeValues,
  textAt,
  textsAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import { selects } from '../../../model/kubernetes/selector';
import { isMadeUp } from '../../../model/text/made-up';
import { readGoYaml } from '../../../model/text/yaml-go';
import { ARGO_API, FINALIZER } from '../read';
import { Generators, typeOf } from './generators';
import { withExistingFolders } from './made-up';
import { treeOfSource } from './source-tree';
import { TemplateError, Templates } from './template';

const withoutEmptyTexts = (value: unknown): unknown =>
  isPlainMap(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([key, child]) => (child === '' ? [] : [[key, withoutEmptyTexts(child)]])),
      )
    : value;

/** Argo CD fills the empty fields of a generator's own template from the set's. */
function templateOf({ spec }: Manifest, generator: unknown): Values {
  const own = at(generator, typeOf(generator), 'template');
  return mergeValues(...[own, at(spec, 'template'), withoutEmptyTexts(own)].filter(isRecord));
}

/** `mayBeIdle` is set for a generator that may select no cluster. */
function applicationOf(
  { spec, metadata }: Manifest,
  rendered: unknown,
  content: Content,
  mayBeIdle: boolean,
): Manifest {
  const [template, [patch]] = [
    at(rendered, 'template') as Values,
    readGoYaml(textAt(rendered, 'patch') ?? '', content.origin),
  ];
  // A patch cannot change the project, and its nulls take fields out.
  const patched = mergeValues(template, isRecord(patch) ? patch : undefined, {
    spec: { project: at(template, 'spec', 'project') },
  });
  const merged = JSON.parse(JSON.stringify(patched, (_key, value: unknown) => value ?? undefined)) as Values;
  const [own, preserves] = [
    textsAt(merged, 'metadata', 'finalizers'),
    at(spec, 'syncPolicy', 'preserveResourcesOnDeletion') === true,
  ];
  const name = textAt(merged, 'metadata', 'name') ?? '';
  if (name.includes('{{'))
    throw /\{\{-?\s*\./.test(name)
      ? new TemplateError(
          `the name "${name}" is left as it is. With a dot in front, a parameter needs "goTemplate: true"`,
          true,
        )
      : new TemplateError(`the name "${name}" has a parameter that one of the generators does not give`, !mayBeIdle);
  const placed = {
    ...(merged.metadata as object),
    name,
    namespace: metadata.namespace,
    finalizers: own.length > 0 || preserves ? own : [FINALIZER],
  };
  return { apiVersion: `${ARGO_API}/v1alpha1`, kind: 'Application', metadata: placed, spec: merged.spec };
}

/** For a set that generates nothing. A folder that exists may only be waiting for its first app. */
function matchesNothing(set: Manifest, sources: Sources, content: Content): Finding[] {
  const folders = listAt(set, 'spec', 'generators').flatMap((generator) => {
    const git = at(generator, 'git');
    return [...listAt(git, 'directories'), ...listAt(git, 'files')]
      .flatMap((entry) => (at(entry, 'exclude') !== true && textAt(entry, 'path')) || [])
      .map((glob) => sourcePath(picomatch.scan(glob).base))
      .map((path) => ({ path, tree: treeOfSource(sources, textAt(git, 'repoURL'), textAt(git, 'revision'), path) }));
  });
  if (folders[0] === undefined || folders.some(({ path, tree }) => !tree || tree.kindOf(path))) return [];
  const message = `ApplicationSet ${set.metadata.name} generates no Application, because the repository has no ${folders[0].path}.`;
  return [
    warning('no-effect', { origin: content.origin, manifest: set }, message, 'Correct the path in its generator.'),
  ];
}

/** The Applications that an ApplicationSet makes. What fails, or cannot be worked out offline, is noted in `content`. */
export async function expandApplicationSet(set: Manifest, sources: Sources, content: Content): Promise<Manifest[]> {
  const [what, templates, applications] = [`ApplicationSet ${set.metadata.name}`, new Templates(set), [] as Manifest[]];
  // The schema check reports that, and what it would generate has no name.
  if (isRecord(at(set, 'spec', 'template', 'metadata', 'name'))) {
    content.skip(what, 'the name in its template is not text');
    return [];
  }
  const generators = new Generators(set, templates, sources, content);
  for (const generator of listAt(set, 'spec', 'generators')) {
    try {
      const explained = content.unread.length;
      const all = await generators.parametersOf(generator);
      if (!all && content.unread.length === explained)
        content.skip(what, `its ${typeOf(generator)} generator cannot be followed offline`);
      const rendered = await templates.render(
        { template: templateOf(set, generator), patch: at(set, 'spec', 'templatePatch') },
        all ?? [],
      );
      const mayBeIdle = at(generator, 'clusters', 'selector') !== undefined && isMadeUp(all);
      const made = rendered.flatMap(
        (one) => collecting(content.findings, () => applicationOf(set, one, content, mayBeIdle)) ?? [],
      );
      applications.push(...made.flatMap((one) => withExistingFolders(one, sources.texts.folders)));
    } catch (thrown) {
      if (!(thrown instanceof TemplateError)) throw thrown;
      // Argo CD may know more about a cluster than Git does.
      if (thrown.lacksHelm || (!thrown.isCertain && JSON.stringify(generator).includes('"clusters":')))
        content.skip(what, `its templates cannot be run: ${thrown.message}`);
      else
        content.refuse(
          'build-failed',
          set,
          `Argo CD cannot generate the Applications of ${what}: ${thrown.message}.`,
          'Correct the template or the generator.',
        );
    }
  }
  if (content.unread.length > 0) content.assumed.push(aboutTemplates(set.spec));
  if (applications.length + content.unread.length + content.findings.length === 0)
    content.findings.push(...matchesNothing(set, sources, content));
  const nameOf = ({ metadata }: Manifest): string => metadata.name;
  for (const [first] of repeats(applications, nameOf).filter((pair) => !isMadeUp(pair))) {
    const message = `${what} generates the Application "${nameOf(first)}" more than once. Argo CD makes only the first.`;
    content.refuse('duplicate-unit', set, message, 'Put more of the parameters into the name.');
  }
  return uniqueBy(applications, nameOf);
}

/** With a rolling sync, the Applications of the step before that of `application`. */
export function earlierStep({ spec }: Manifest, all: readonly Manifest[], application: Manifest): Manifest[] {
  const steps = at(spec, 'strategy', 'type') === 'RollingSync' ? listAt(spec, 'strategy', 'rollingSync', 'steps') : [];
  const stepOf = ({ metadata }: Manifest): number => steps.findIndex((step) => selects(step, metadata.labels ?? {}));
  const previous = Math.max(0, ...all.map(stepOf).filter((step) => step < stepOf(application)));
  return previous < stepOf(application) ? all.filter((other) => stepOf(other) === previous) : [];
}
