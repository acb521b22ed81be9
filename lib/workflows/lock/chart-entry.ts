import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Lock } from '../../model/formats/lock';
import { at, isRecord, listAt, textAt } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import {
  addDefaults,
  addSchema,
  addSwitches,
  addTemplate,
  subchartKeys,
  type KeyTree,
} from '../../pipeline/resolve/value-keys';
import { Kind, kindsToText, noteDefaults, noteOpenMaps, noteRange, noteTemplate, type Kinds } from './value-kinds';
import { rangedKeys, type Template } from './value-ranges';

const PROSE = ['description', 'title', 'examples', 'default', '$comment'];

function documentOf(file: string): unknown {
  return existsSync(file) ? readGoYaml(readFileSync(file, 'utf8'), { path: '', file })[0] : undefined;
}

function addKeys(tree: KeyTree, kinds: Kinds, seen: Template[], folder: string, isSubchart = false): KeyTree {
  const defaults = documentOf(join(folder, 'values.yaml')) ?? {};
  const schema = documentOf(join(folder, 'values.schema.json'));
  addDefaults(tree, defaults);
  noteDefaults(kinds, tree, defaults);
  addSchema(tree, schema);
  if (isSubchart) {
    const schemaKeys: KeyTree = {};
    addSchema(schemaKeys, schema);
    noteOpenMaps(kinds, tree, schemaKeys);
  }
  const templates = join(folder, 'templates');
  for (const name of existsSync(templates)
    ? readdirSync(templates, { recursive: true, encoding: 'utf8' }).sort()
    : []) {
    if (!statSync(join(templates, name)).isFile()) continue;
    const template = readFileSync(join(templates, name), 'utf8');
    addTemplate(tree, template);
    noteTemplate(kinds, tree, template);
    seen.push({ text: template, values: tree });
  }
  for (const dependency of listAt(documentOf(join(folder, 'Chart.yaml')), 'dependencies')) {
    const name = textAt(dependency, 'name') ?? '';
    const subchart = join(folder, 'charts', name);
    // A library's templates read the values of the chart that uses it.
    const isLibrary = at(documentOf(join(subchart, 'Chart.yaml')), 'type') === 'library';
    const keys = isLibrary ? tree : subchartKeys(tree, textAt(dependency, 'alias') ?? name);
    // The subchart says which keys it has, whatever the default here. One that is not unpacked may have any.
    if (!isLibrary) kinds.set(keys, existsSync(subchart) ? Kind.map : Kind.printed);
    addKeys(keys, kinds, seen, subchart, true);
    addSwitches(tree, dependency);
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
  const kinds: Kinds = new Map();
  const templates: Template[] = [];
  const keys = addKeys({}, kinds, templates, folder);
  for (const node of rangedKeys(templates)) noteRange(kinds, node);
  return {
    resolved: textAt(metadata, 'version') ?? '',
    kubeVersion: textAt(metadata, 'kubeVersion'),
    keys,
    kinds: kindsToText(keys, kinds),
    schema: (JSON.parse(compact) as unknown) ?? undefined,
  };
}
