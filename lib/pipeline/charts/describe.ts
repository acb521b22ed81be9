import { dependenciesIn, documentIn, subchartsIn, textOfFile } from '../../model/charts/files';
import type { ChartFiles, ChartInfo } from '../../model/charts/render';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import { addDefaults, addSchema, addSwitches, addTemplate, markOpen, subchartKeys, type KeyTree } from './value-keys';
import { Kind, kindsToText, noteDefaults, noteOpenMaps, noteRange, noteTemplate, type Kinds } from './value-kinds';
import { rangedKeys, type Template } from './value-ranges';

const PROSE = ['description', 'title', 'examples', 'default', '$comment'];

function addKeys(tree: KeyTree, kinds: Kinds, seen: Template[], files: ChartFiles, folder = ''): KeyTree {
  const defaults = documentIn(files, `${folder}values.yaml`) ?? {};
  const schema = documentIn(files, `${folder}values.schema.json`);
  addDefaults(tree, defaults);
  noteDefaults(kinds, tree, defaults);
  addSchema(tree, schema);
  if (folder !== '') {
    const schemaKeys: KeyTree = {};
    addSchema(schemaKeys, schema);
    noteOpenMaps(kinds, tree, schemaKeys);
  }
  for (const path of [...files.keys()].filter((name) => name.startsWith(`${folder}templates/`)).sort()) {
    const template = textOfFile(files, path) ?? '';
    addTemplate(tree, template);
    noteTemplate(kinds, tree, template);
    seen.push({ text: template, values: tree });
  }
  const [subcharts, listed] = [subchartsIn(files, folder), dependenciesIn(files, folder)];
  const unlisted = [...subcharts.keys()].filter((name) => !listed.some((one) => at(one, 'name') === name));
  for (const dependency of [...listed, ...unlisted.map((name) => ({ name }))]) {
    const name = textAt(dependency, 'name') ?? '';
    const subchart = subcharts.get(name);
    // A library's templates read the values of the chart that uses it.
    const isLibrary = subchart !== undefined && at(documentIn(files, `${subchart}Chart.yaml`), 'type') === 'library';
    const keys = isLibrary ? tree : subchartKeys(tree, textAt(dependency, 'alias') ?? name);
    // The subchart says which keys it has, whatever the default here. One that is not there may have any.
    if (!isLibrary) kinds.set(keys, subchart === undefined ? Kind.printed : Kind.map);
    if (subchart === undefined) markOpen(keys);
    else addKeys(keys, kinds, seen, files, subchart);
    addSwitches(tree, dependency);
  }
  return tree;
}

export function describeChart(files: ChartFiles): ChartInfo {
  const schema = documentIn(files, 'values.schema.json');
  // A map under one of these names may be the schema of a property, and stays.
  const compact = JSON.stringify(schema ?? null, (key, value: unknown) =>
    PROSE.includes(key) && !isRecord(value) && value !== true ? undefined : value,
  );
  const kinds: Kinds = new Map();
  const templates: Template[] = [];
  const keys = addKeys({}, kinds, templates, files);
  for (const node of rangedKeys(templates)) noteRange(kinds, node);
  return {
    keys,
    kinds: kindsToText(keys, kinds),
    schema: (JSON.parse(compact) as unknown) ?? undefined,
  };
}
