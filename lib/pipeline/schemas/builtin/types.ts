import { BUILTIN_PACKAGES } from '../../../../imports/schemas';
import { ANYTHING, type JsonSchema } from '../json-schema';
import { SchemaNode, type Dialect } from '../node';
import { ACCESS } from './access';
import { CONFIGURATION } from './configuration';
import { CONTAINERS } from './containers';
import { EXTENSIONS } from './extensions';
import { JOBS } from './jobs';
import { METADATA } from './metadata';
import { NETWORKING } from './networking';
import { PODS } from './pods';
import type { RuleTable } from './rule';
import { SCALING } from './scaling';
import { SCHEDULING } from './scheduling';
import { SERVICES } from './services';
import { STORAGE } from './storage';
import { VOLUMES } from './volumes';
import { WORKLOADS } from './workloads';

export const RULES: RuleTable = {
  ...ACCESS,
  ...CONFIGURATION,
  ...CONTAINERS,
  ...EXTENSIONS,
  ...JOBS,
  ...METADATA,
  ...NETWORKING,
  ...PODS,
  ...SCALING,
  ...SCHEDULING,
  ...SERVICES,
  ...STORAGE,
  ...VOLUMES,
  ...WORKLOADS,
};

function definitionOf(name: string): JsonSchema {
  const types = BUILTIN_PACKAGES.get(name.slice(0, name.lastIndexOf('.')))?.() as
    Record<string, JsonSchema> | undefined;
  return types?.[name] ?? ANYTHING;
}

const isOpen = (schema: JsonSchema): boolean => schema['x-kubernetes-preserve-unknown-fields'] === true;

const SHAPE_ONLY: Dialect = {
  isBuiltin: true,
  child(source) {
    const { enum: _options, ...schema } = source.$ref ? definitionOf(source.$ref) : source;
    return new SchemaNode(schema, SHAPE_ONLY, isOpen(schema));
  },
};

const BUILTIN: Dialect = {
  isBuiltin: true,
  child(schema, parent, field) {
    if (field && parent.rules?.shapeOnly?.includes(field)) return SHAPE_ONLY.child(schema, parent);
    if (!schema.$ref) return new SchemaNode(schema, BUILTIN, isOpen(schema));
    const nested = RULES[`${schema.$ref} nested`];
    return nested ? new SchemaNode(definitionOf(schema.$ref), BUILTIN, false, nested) : builtinType(schema.$ref);
  },
};

const nodes = new Map<string, SchemaNode>();

/** The schema of a type such as `apps.v1.Deployment`, joined with our rules for it. */
export function builtinType(name: string): SchemaNode {
  let node = nodes.get(name);
  if (!node) nodes.set(name, (node = new SchemaNode(definitionOf(name), BUILTIN, false, { name, ...RULES[name] })));
  return node;
}
