// A cdk8s class for each CRD. Fields keep the names that they have in YAML, so none is renamed or dropped on the way.

import { compareText, groupBy, uniqueBy } from '../../model/collections';
import { at, isRecord, listAt, textAt, textsAt, type Manifest } from '../../model/kubernetes/manifest';
import { DNS_NAME } from '../../model/text/names';
import { definedKind } from '../../pipeline/order/provides';
import { braced, docComment, escaped, propertyName } from './type-text';

const SCALARS: Partial<Record<string, string>> = {
  string: 'string',
  integer: 'number',
  number: 'number',
  boolean: 'boolean',
};
const IDENTITY = ['apiVersion', 'kind', 'metadata', 'status'];

function rowsOf(schema: unknown, without: readonly string[] = []): string[] {
  const [properties, required] = [at(schema, 'properties'), textsAt(schema, 'required')];
  const rows = Object.entries(isRecord(properties) ? properties : {})
    .filter(([key]) => !without.includes(key))
    .map(([key, field]) => {
      // The API server fills in a default before it asks for the field.
      const mark = required.includes(key) && at(field, 'default') === undefined ? '' : '?';
      return `${docComment(textAt(field, 'description'))}readonly ${propertyName(key)}${mark}: ${typeOf(field)};`;
    });
  const others = at(schema, 'additionalProperties');
  if (rows.length === 0 && isRecord(others)) return [`readonly [key: string]: ${typeOf(others)};`];
  const isOpen =
    others === true || at(schema, 'x-kubernetes-preserve-unknown-fields') === true || !isRecord(properties);
  return isOpen ? [...rows, 'readonly [key: string]: unknown;'] : rows;
}

function typeOf(schema: unknown): string {
  const [type = '', choices] = [textAt(schema, 'type'), listAt(schema, 'enum')];
  if (at(schema, 'x-kubernetes-int-or-string') === true) return 'string | number';
  if (type in SCALARS && choices.length > 0)
    return choices.map((choice) => escaped(JSON.stringify(choice))).join(' | ');
  if (type === 'array') return `readonly (${typeOf(at(schema, 'items'))})[]`;
  return type === 'object' ? braced(rowsOf(schema)) : (SCALARS[type] ?? 'unknown');
}

/** The version in which objects are stored has the plain name. */
function classesOf(crd: Manifest): string[] {
  const { group = '', kind = '' } = definedKind(crd) ?? {};
  const served = listAt(crd, 'spec', 'versions').filter((version) => at(version, 'served') === true);
  const main = served.find((version) => at(version, 'storage') === true) ?? served[0];
  return served.map((version) => {
    const [name = '', schema] = [textAt(version, 'name'), at(version, 'schema', 'openAPIV3Schema')];
    const type = `${kind}${version === main ? '' : name.toUpperCase().slice(0, 1) + name.slice(1)}`
      .replace(/\W/g, '_')
      .replace(/^(?![A-Z])/, 'Kind');
    const rows = rowsOf(schema, IDENTITY);
    const isBare = textsAt(schema, 'required').every((key) => IDENTITY.includes(key));
    const identity = escaped(`apiVersion: ${JSON.stringify(`${group}/${name}`)}, kind: ${JSON.stringify(kind)}`);
    return `export interface ${type}Props ${braced(['readonly metadata?: cdk8s.ApiObjectMetadata;', ...rows])}

${docComment(textAt(schema, 'description'))}export class ${type} extends cdk8s.ApiObject {
  constructor(scope: constructs.Construct, id: string, props: ${type}Props${isBare ? ' = {}' : ''}) {
    super(scope, id, { ...props, ${identity} });
  }
}`;
  });
}

/** By file name. There is one file for each API group, because groups use the same names for their kinds. */
export function formatClasses(crds: readonly Manifest[], marker: string): Map<string, string> {
  const header = `${marker} Do not edit: "keelson lock" rewrites it.
/* eslint-disable */
import * as cdk8s from 'cdk8s';
import type * as constructs from 'constructs';`;
  const named = uniqueBy(crds, ({ metadata }) => metadata.name).sort((a, b) =>
    compareText(a.metadata.name, b.metadata.name),
  );
  const groups = [...groupBy(named, (crd) => definedKind(crd)?.group ?? '')].filter(([group]) => DNS_NAME.test(group));
  return new Map(
    groups.map(([group, members]) => [`${group}.ts`, `${[header, ...members.flatMap(classesOf)].join('\n\n')}\n`]),
  );
}
