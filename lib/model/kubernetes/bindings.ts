import { isBuiltinGroup } from './builtin-kinds';
import { groupOf, listAt, type Manifest, textAt } from './manifest';
import { RBAC_API, type Ref } from './ref';
import { isPlaceholder } from './substitution';

// To whom a RoleBinding or a ClusterRoleBinding gives its role.

const userOf = (namespace = '', name = ''): string => `system:serviceaccount:${namespace}:${name}`;

/** The user and the groups as which the API server knows a ServiceAccount. */
export const identitiesOf = ({ namespace = '', name }: Ref): string[] => [
  userOf(namespace, name),
  `system:serviceaccounts:${namespace}`,
];

/** The users and groups, with each ServiceAccount as its user. */
export function boundBy(manifest: Manifest): string[] {
  return (groupOf(manifest) === RBAC_API ? listAt(manifest, 'subjects') : []).map((subject) => {
    const [kind, name = '', namespace] = ['kind', 'name', 'namespace'].map((field) => textAt(subject, field));
    return kind === 'ServiceAccount' ? userOf(namespace ?? manifest.metadata.namespace, name) : name;
  });
}

/** A custom resource such as a tenant or a policy may have its operator make the binding. */
export function mayBind(manifest: Manifest, account: Ref): boolean {
  const identities = identitiesOf(account);
  if (isBuiltinGroup(groupOf(manifest)))
    return boundBy(manifest).some((one) => identities.includes(one) || isPlaceholder(one));
  const text = JSON.stringify(manifest);
  const has = (value = ''): boolean => text.includes(`"${value}"`);
  return identities.some((one) => has(one)) || (has('subjects') && has(account.name));
}
