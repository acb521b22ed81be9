import { collecting } from '../findings/finding';
import { readGoYaml } from '../text/yaml-go';
import { isRecord, listAt, textAt, textsAt } from './manifest';

// Where a kustomization, or the settings of one of kustomize's own plug-ins, can name a file. No other path may reach it.

type Keys = readonly (string | number)[];

/** Gives the path to use in place of one, or undefined to drop the entry. */
export type PathMapper = (path: string, keys: Keys) => string | undefined;

export const KUSTOMIZATION_FIELDS = [
  ...[
    'apiVersion',
    'kind',
    'metadata',
    'namePrefix',
    'nameSuffix',
    'namespace',
    'commonLabels',
    'labels',
    'commonAnnotations',
  ],
  ...[
    'patchesStrategicMerge',
    'patchesJson6902',
    'patches',
    'images',
    'imageTags',
    'replacements',
    'replicas',
    'vars',
    'sortOptions',
  ],
  ...[
    'resources',
    'bases',
    'components',
    'crds',
    'configMapGenerator',
    'secretGenerator',
    'generatorOptions',
    'configurations',
  ],
  ...[
    'generators',
    'transformers',
    'validators',
    'openapi',
    'buildMetadata',
    'helmCharts',
    'helmGlobals',
    'helmChartInflationGenerator',
  ],
];

/** In a kustomization, each of these holds entries that name files. */
const HOLDERS = ['patches', 'patchesJson6902', 'replacements', 'configMapGenerator', 'secretGenerator'];
const PATH_FIELDS = ['path', 'env', 'targetFilePath'];
const PATH_LISTS = ['paths', 'envs', 'files', 'crds', 'configurations', 'patchesStrategicMerge'];

/** Go matches field names whatever their case, so each is given its one spelling before it is looked at. */
export function withKnownSpelling(value: Record<string, unknown>, fields: readonly string[]): Record<string, unknown> {
  const fold = (key: string): string => key.normalize('NFKC').toLowerCase();
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [fields.find((field) => fold(field) === fold(key)) ?? key, child]),
  );
}

function mapListEntry(field: string, entry: unknown, keys: Keys, map: PathMapper): string | undefined {
  if (typeof entry !== 'string') return undefined;
  if (['patchesStrategicMerge', 'paths'].includes(field) && /\n|^\{/.test(entry)) {
    // kustomize takes inline text that it cannot parse for a path. As JSON, it cannot end in the name of a file.
    const patches = collecting([], () => readGoYaml(entry, { path: '' }));
    return patches && `${patches.map((patch) => JSON.stringify(patch)).join('\n---\n')}\n`;
  }
  if (field !== 'files') return map(entry, keys);
  const path = entry.slice(entry.indexOf('=') + 1);
  const mapped = map(path, keys);
  return (
    mapped &&
    `${entry.includes('=') ? entry.slice(0, entry.indexOf('=')) : path.slice(path.lastIndexOf('/') + 1)}=${mapped}`
  );
}

/** Undefined if the one file that `holder` stands for was dropped. */
export function mapPaths(
  holder: Record<string, unknown>,
  keys: Keys,
  map: PathMapper,
): Record<string, unknown> | undefined {
  const result = withKnownSpelling(holder, [...HOLDERS, ...PATH_FIELDS, ...PATH_LISTS, 'openapi']);
  for (const [field, value] of Object.entries(result)) {
    const entries: unknown[] = Array.isArray(value) ? value : [];
    if (PATH_FIELDS.includes(field) && value) {
      result[field] = typeof value === 'string' ? map(value, [...keys, field]) : undefined;
      if (result[field] === undefined) return undefined;
    } else if (PATH_LISTS.includes(field)) {
      result[field] = entries.flatMap((entry, index) => mapListEntry(field, entry, [...keys, field, index], map) ?? []);
    } else if (HOLDERS.includes(field) && Array.isArray(value)) {
      result[field] = entries.flatMap((entry, index) =>
        isRecord(entry) ? (mapPaths(entry, [...keys, field, index], map) ?? []) : [entry],
      );
    } else if (field === 'openapi') {
      result[field] = isRecord(value) ? mapPaths(value, [...keys, field], map) : undefined;
    }
  }
  return result;
}

export function isRemote(entry: string): boolean {
  return /^([a-z][-+\w]*(:\/\/|::)|[-\w.]+@[-\w.]+:|(github\.com|gitlab\.com|bitbucket\.org)[/:])/i.test(entry);
}

/** The paths that a kustomization names. */
export function referencesOf(kustomization: unknown): string[] {
  const references = ['resources', 'bases', 'components', 'generators', 'transformers'].flatMap((field) =>
    textsAt(kustomization, field),
  );
  for (const chart of listAt(kustomization, 'helmCharts'))
    references.push(...[textAt(chart, 'valuesFile') ?? [], textsAt(chart, 'additionalValuesFiles')].flat());
  mapPaths(isRecord(kustomization) ? kustomization : {}, [], (reference) => {
    references.push(reference);
    return reference;
  });
  return references.filter((reference) => !/\n|^\{/.test(reference));
}

/** What kustomize refuses by default: a file outside the folder, a chart, or a plug-in. */
export type Liberty = 'outside' | 'chart' | 'plugin';

/** For each: the option of kustomize that allows it, how to find that option in a text, and what it is. */
export const LIBERTIES: Record<Liberty, readonly [option: string, isSet: RegExp, cause: string]> = {
  outside: [
    '--load-restrictor LoadRestrictionsNone',
    /load.restrictor/i,
    'is a file outside the folder of its kustomization',
  ],
  chart: ['--enable-helm', /enable.helm/i, 'has kustomize run Helm'],
  plugin: ['--enable-alpha-plugins', /enable.alpha.plugins/i, 'is no part of kustomize'],
};

/** Why the patches of a kustomization were not read. */
export const UNBUILT_PATCHES = 'they do not build without what was left out';

/** These change each object by itself, and name no file. */
export const STEP_FIELDS = ['namePrefix', 'nameSuffix', 'commonLabels', 'labels', 'commonAnnotations', 'images'];

/** The `target` of a patch, for a message. */
export const describeTarget = (target: object): string =>
  Object.entries(target)
    .map(([key, value]) => `${key} "${String(value)}"`)
    .join(', ');
