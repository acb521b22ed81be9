import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { at, isRecord, listAt, textAt } from '../model/manifest';
import { readGoYaml } from '../model/yaml-go';
import type { Lock } from './lock-file';
import { addDefaults, addSchema, addTemplate, subchartKeys, type KeyTree } from './value-keys';

const PROSE = ['description', 'title', 'examples', 'default', '$comment'];

function documentOf(file: string): unknown {
  return existsSync(file) ? readGoYaml(readFileSync(file, 'utf8'), { path: '', file })[0] : undefined;
}

function addKeys(tree: KeyTree, folder: string): KeyTree {
  addDefaults(tree, documentOf(join(folder, 'values.yaml')) ?? {});
  addSchema(tree, documentOf(join(folder, 'values.schema.json')));
  const templates = join(folder, 'templates');
  for (const name of existsSync(templates)
    ? readdirSync(templates, { recursive: true, encoding: 'utf8' }).sort()
    : []) {
    if (statSync(join(templates, name)).isFile()) addTemplate(tree, readFileSync(join(templates, name), 'utf8'));
  }
  for (const dependency of listAt(documentOf(join(folder, 'Chart.yaml')), 'dependencies')) {
    const name = textAt(dependency, 'name') ?? '';
    const subchart = join(folder, 'charts', name);
    // A library's templates read the values of the chart that uses it.
    const isLibrary = at(documentOf(join(subchart, 'Chart.yaml')), 'type') === 'library';
    addKeys(isLibrary ? tree : subchartKeys(tree, textAt(dependency, 'alias') ?? name), subchart);
  }
  return tree;
}

/** What holds for a chart whatever its values. */
export function chartEntry(folder: string): Lock['charts'][string] {
  const metadata = documentOf(join(folder, 'Chart.yaml'));
  const schema = documentOf(join(folder, 'values.schema.json'));
  // A map under one of these names may be the schema of a property, and stays.
  const compact = JSON.stringify(schema ?? null, (key, value: unknown) =>
    PROSE.includes(key) && !isRecord(value) && value !== true ? undefined : value,
  );
  return {
    resolved: textAt(metadata, 'version') ?? '',
    kubeVersion: textAt(metadata, 'kubeVersion'),
    keys: addKeys({}, folder),
    schema: (JSON.parse(compact) as unknown) ?? undefined,
  };
}
