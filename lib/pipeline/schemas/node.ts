import type { Constraint, TypeRules } from './builtin/rule';
import { ANYTHING, type CelRule, type JsonSchema } from './json-schema';

const BOUNDS = ['enum', 'pattern', 'format', 'minLength', 'maxLength', 'minimum', 'maximum', 'multipleOf'] as const;
const COUNTS = ['minItems', 'maxItems', 'minProperties', 'maxProperties'] as const;

export interface Field {
  readonly node: SchemaNode;
  readonly constraint: Constraint | undefined;
  readonly keyConstraint: Constraint | undefined;
}

/** How a family of schemas is read. Built-in kinds are Go structs, in which null and "" mean absent. */
export interface Dialect {
  readonly isBuiltin: boolean;
  /** Gives the node of a nested schema. `parent` and `field` say where that is. */
  child(schema: JsonSchema, parent: SchemaNode, field?: string): SchemaNode;
}

/** A schema prepared for walking. All nodes have one shape, and children are made when a value first needs them. */
export class SchemaNode {
  readonly type: string | undefined;
  readonly required: readonly string[];
  readonly celRules: readonly CelRule[] | undefined;
  readonly hasBounds: boolean;
  readonly hasCounts: boolean;
  readonly hasBranches: boolean;
  readonly isKeyedList: boolean;
  readonly isNullable: boolean;
  readonly defaults: readonly (readonly [field: string, value: unknown])[];
  /** The values, as JSON, in which nothing was found. */
  readonly passed = new Map<string, true>();
  readonly #fields = new Map<string, Field>();
  #items: SchemaNode | undefined = undefined;
  #values: Field | undefined = undefined;

  constructor(
    readonly schema: JsonSchema,
    readonly dialect: Dialect,
    /** Whether fields that the schema does not name pass. */
    readonly isOpen: boolean,
    readonly rules?: TypeRules,
  ) {
    const isIntOrString = schema['x-kubernetes-int-or-string'] === true;
    const listType = schema['x-kubernetes-list-type'];
    this.type = isIntOrString ? 'int-or-string' : schema.type;
    this.required = rules?.required ?? schema.required ?? [];
    this.celRules = schema['x-kubernetes-validations'];
    this.hasBounds = BOUNDS.some((keyword) => keyword in schema);
    this.hasCounts = COUNTS.some((keyword) => keyword in schema);
    this.hasBranches = Boolean(schema.allOf ?? schema.anyOf ?? schema.oneOf ?? schema.not);
    this.isKeyedList = listType === 'map' || listType === 'set';
    this.isNullable = schema.nullable === true;
    this.defaults = Object.entries(schema.properties ?? {})
      .filter(([, field]) => field.default !== undefined)
      .map(([name, field]) => [name, field.default]);
  }

  get items(): SchemaNode {
    return (this.#items ??= this.dialect.child(this.schema.items ?? ANYTHING, this));
  }

  /** A named field, or else an entry of a map. */
  field(name: string): Field | undefined {
    const known = this.#fields.get(name) ?? this.#values;
    if (known) return known;
    const { properties, additionalProperties: values } = this.schema;
    const named = properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
    const schema = named ?? (values === true ? ANYTHING : values);
    if (!schema) return undefined;
    const field = {
      node: this.dialect.child(schema, this, named && name),
      constraint: named && this.rules?.fields?.[name],
      keyConstraint: named && this.rules?.keys?.[name],
    };
    if (properties) this.#fields.set(name, field);
    else this.#values = field;
    return field;
  }
}
