import { collecting } from '../../model/findings/finding';
import { at, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { selects } from '../../model/kubernetes/selector';
import { readGoYaml } from '../../model/text/yaml-go';
import { withDefaults } from './project-limits';

// An AppProject inherits from the global projects that select it by its labels.

export const GLOBAL_PROJECTS = 'globalProjects';

const INHERITED = [
  ...['cluster', 'namespace'].flatMap((scope) => [`${scope}ResourceWhitelist`, `${scope}ResourceBlacklist`]),
  ...['sourceRepos', 'destinations'],
];

/** `settings` are the data of argocd-cm. Undefined if a global project that selects it is not among `all`. */
export function withInherited(
  project: Manifest,
  settings: readonly unknown[],
  all: ReadonlyMap<string, readonly Manifest[]>,
): Manifest | undefined {
  const { name, labels = {} } = project.metadata;
  const parents = settings
    .flatMap((cm) => collecting([], () => readGoYaml(textAt(cm, GLOBAL_PROJECTS) ?? '', { path: '' })) ?? [])
    .flatMap((entries) => listAt(entries))
    .filter((entry) => at(entry, 'projectName') !== name && selects(at(entry, 'labelSelector'), labels))
    .map((entry) => all.get(textAt(entry, 'projectName') ?? '')?.[0]);
  if (parents.includes(undefined)) return undefined;
  const lists = INHERITED.flatMap((field) => {
    const inherited = parents.flatMap((parent) => listAt(parent && withDefaults(parent).spec, field));
    return inherited.length > 0 ? [[field, [...listAt(withDefaults(project).spec, field), ...inherited]] as const] : [];
  });
  return { ...project, spec: { ...(project.spec as object), ...Object.fromEntries(lists) } };
}
