// ApiObject.toJson copies an object four times and offers every value to the App's resolvers. For plain data that comes
// to one sorted copy without nulls, which is made here. An object with anything else in it is left to cdk8s.

import { ApiObject, ApiObjectMetadataDefinition, App, type IResolver } from 'cdk8s';
import { extended } from '../../model/collections';
import type { Manifest } from '../../model/kubernetes/manifest';

type Fields = Record<string, unknown>;

/** Private to cdk8s, so their absence is expected too. */
interface ObjectState {
  readonly props?: Fields;
  readonly patches?: readonly unknown[];
  readonly metadata: Fields & { readonly _additionalAttributes?: Fields };
}

const NOT_PLAIN = Symbol('not plain');
let builtInResolvers: readonly IResolver[] | undefined;

/** An insertion sort: Array.sort costs more than the rest of the copy, on the few keys that most maps have. */
function sortedKeys(map: object): string[] {
  const keys = Object.keys(map);
  if (keys.length > 12) return keys.sort();
  for (let end = 1; end < keys.length; end++) {
    const key = keys[end] ?? '';
    let slot = end;
    for (; slot > 0 && (keys[slot - 1] ?? '') > key; slot--) keys[slot] = keys[slot - 1] ?? '';
    keys[slot] = key;
  }
  return keys;
}

function copyFields(map: Fields, into: Fields, dropsEmpty: boolean): Fields | undefined | typeof NOT_PLAIN {
  let isEmpty = true;
  for (const key of sortedKeys(map)) {
    const child = copy(map[key], dropsEmpty);
    if (child === NOT_PLAIN || key === '__proto__' || key === 'constructor') return NOT_PLAIN;
    if (child === undefined) continue;
    into[key] = child;
    isEmpty = false;
  }
  return isEmpty && dropsEmpty ? undefined : into;
}

function copy(value: unknown, dropsEmpty: boolean): unknown {
  if (typeof value !== 'object') return typeof value === 'function' ? NOT_PLAIN : value;
  if (value === null) return undefined;
  if (value.constructor === Object) return 'resolve' in value ? NOT_PLAIN : copyFields(value as Fields, {}, dropsEmpty);
  if (!Array.isArray(value) || 'resolve' in value || 'value' in value) return NOT_PLAIN;
  if (dropsEmpty && value.length === 0) return undefined;
  const items = value.map((item) => copy(item, dropsEmpty));
  return items.includes(NOT_PLAIN) ? NOT_PLAIN : items;
}

/** Undefined where only cdk8s knows the result. */
export function plainManifest(object: ApiObject): Manifest | undefined {
  const { props, patches, metadata } = object as unknown as ObjectState;
  const isUsual =
    object.toJson === ApiObject.prototype.toJson &&
    object.metadata.toJson === ApiObjectMetadataDefinition.prototype.toJson &&
    patches?.length === 0;
  if (!isUsual || !props?.apiVersion || !props.kind || !metadata._additionalAttributes) return undefined;
  const { name, namespace, annotations, finalizers, ownerReferences, labels } = metadata;
  const standard = { name, namespace, annotations, finalizers, ownerReferences, labels };
  const declared = extended(metadata._additionalAttributes, standard);
  const copied = copy(declared, true);
  if (copied === NOT_PLAIN || copied === undefined) return undefined;
  const rest = extended(props, { metadata: undefined });
  const manifest = copyFields(rest, { apiVersion: '', kind: '', metadata: copied }, false);
  return manifest === NOT_PLAIN ? undefined : (manifest as Manifest);
}

/** How to turn the objects of this App into data. */
export function serializerFor({ resolvers }: App): (object: ApiObject) => Manifest {
  builtInResolvers ??= new App().resolvers;
  const hasOwnResolvers =
    resolvers.length !== builtInResolvers.length ||
    builtInResolvers.some(({ constructor }, index) => resolvers[index]?.constructor !== constructor);
  const isUsual = !hasOwnResolvers && !process.env.CDK8S_DISABLE_SORT;
  return (object) => (isUsual ? plainManifest(object) : undefined) ?? (object.toJson() as Manifest);
}
