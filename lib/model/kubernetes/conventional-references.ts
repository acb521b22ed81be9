import { at, groupOf, isRecord, type Manifest, textAt } from './manifest';
import { Ref } from './ref';
import type { Reference } from './references';

// References in any kind, going by the names that Kubernetes' API conventions give such fields.

/** Each matches a field that holds a name, or a map with one. */
const KINDS: readonly (readonly [field: RegExp, kind: string])[] = [
  [/secret(Name|(Key)?Refs?)$|^imagePullSecrets$/i, 'Secret'],
  [/configMap(Name|(Key)?Refs?)?$/i, 'ConfigMap'],
  [/^serviceAccount(Name|Ref)$/, 'ServiceAccount'],
];
/** What is in these is data, a pattern, or meant for another namespace. */
const NO_REFERENCES = /^(metadata|status|data|stringData|values(Object)?|helm|match|patch(es)?|versions)$/;

function targetOf(field: string, value: unknown, { metadata }: Manifest): Ref | undefined {
  const name = typeof value === 'string' ? value : textAt(value, 'name');
  const namespace = textAt(value, 'namespace') ?? metadata.namespace;
  if (!name || at(value, 'optional') === true) return undefined;
  const kind = KINDS.find(([pattern]) => pattern.test(field))?.[1];
  if (kind) return namespace === undefined ? undefined : Ref.object('', kind, namespace, name);
  const [ownKind, apiVersion = ''] = [textAt(value, 'kind'), textAt(value, 'apiVersion')];
  const group = textAt(value, 'apiGroup') ?? textAt(value, 'group') ?? groupOf({ apiVersion });
  return ownKind && /Refs?$|^subjects$/.test(field)
    ? Ref.object(group, ownKind, ownKind.startsWith('Cluster') && ownKind !== 'Cluster' ? undefined : namespace, name)
    : undefined;
}

export function conventionalReferences(manifest: Manifest): Reference[] {
  const inField = (field: string, value: unknown, keys: Reference['keys']): Reference[] => {
    if (Array.isArray(value)) return value.flatMap((item, index) => inField(field, item, [...keys, index]));
    const ref = targetOf(field, value, manifest);
    if (ref) return [{ ref, keys }];
    const isOwnObject = keys.length > 0 && at(value, 'apiVersion') !== undefined;
    if (!isRecord(value) || isOwnObject || value.enabled === false) return [];
    return Object.entries(value).flatMap(([key, child]) =>
      NO_REFERENCES.test(key) ? [] : inField(key, child, [...keys, key]),
    );
  };
  return inField('', manifest, []);
}
