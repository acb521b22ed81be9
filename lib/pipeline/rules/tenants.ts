import { reposReadBy } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, PlacedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { mayUseKind, type TenantPlan } from '../../model/cluster/tenant';
import { gather, repeats, uniqueBy } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { repoKey, type RepoPlan } from '../../model/git/repo';
import { groupOf, isKind, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject, RBAC_API } from '../../model/kubernetes/ref';
import { envelopesIn } from '../../model/secrets/ciphertext';
import { quoted } from '../../model/secrets/secret-data';

function checkObject(object: PlannedObject, { name, policy }: ResolvedUnit, tenant: TenantPlan): Finding[] {
  const [{ manifest }, { namespaces, ageKey }] = [object, tenant];
  const [what, group] = [describeObject(manifest), groupOf(manifest)];
  if (!mayUseKind(tenant, manifest)) {
    const mayAdd = group !== '' && manifest.metadata.namespace !== undefined;
    const fix = !mayAdd
      ? 'Move it into a unit of the platform.'
      : Object.hasOwn(tenant.forbidden, group)
        ? (tenant.forbidden[group] ?? '')
        : `If the team may use that group, add "${group}" to "apiGroups".`;
    return [
      warning(
        'tenant-limits',
        object,
        `The tenant "${name}" may not apply ${what}, so its whole sync would fail.`,
        fix,
      ),
    ];
  }
  if (tenant.mustNameNamespace && !object.namesNamespace) {
    const message = `${what} names no namespace. The tenant "${name}" has several, so its whole sync would fail.`;
    return [warning('tenant-limits', object, message, 'Have the team set "metadata.namespace".')];
  }
  if (!namespaces.includes(manifest.metadata.namespace ?? '')) {
    const message = `${what} is outside the namespaces of the tenant "${name}", which are ${quoted(namespaces)}. The engine would refuse it, or put it into the tenant's own.`;
    return [
      warning('tenant-limits', object, message, 'Have the team correct it, or add the namespace to "namespaces".'),
    ];
  }
  const opens = envelopesIn(manifest).every(
    ({ recipients }) => ageKey && recipients.some(({ key }) => key === ageKey.recipient),
  );
  if (opens) return [];
  const fix = ageKey
    ? `Have the team encrypt it to ${ageKey.recipient ?? 'that key'}.`
    : policy.decryption === 'on'
      ? 'Make a key with "keelson secrets add-tenant", and set "keys".'
      : 'This engine cannot decrypt for a tenant. Let the team use External Secrets or Sealed Secrets.';
  return [warning('no-decryption', object, `The tenant "${name}" has no key that opens ${what}.`, fix)];
}

/** Where the key or the password comes from. */
function loginOf(repo: RepoPlan | undefined): string | undefined {
  const { credentials } = repo ?? {};
  if (!repo || !credentials) return undefined;
  if (credentials.type === 'generatedKey') return repoKey(repo);
  return (credentials.type === 'basic' ? credentials.password : credentials.privateKey).location;
}

function checkLogin(unit: ResolvedUnit, { repo, units }: PlacedCluster): Finding[] {
  const login = unit.tenant?.readsLogin ? loginOf(unit.remote?.repo) : undefined;
  if (login === undefined) return [];
  const others = [repo, ...gather(units, (other) => (other === unit ? [] : reposReadBy(other)))];
  if (!others.some((other) => loginOf(other) === login)) return [];
  const message = `The tenant "${unit.name}" can read the Secret with its Git login, and that login is not its alone.`;
  return [
    error('shared-key', unit, message, 'Make a key for it with "keelson secrets add-tenant --repo", and set "keys".'),
  ];
}

/** A tenant can run a pod under any account of its namespace, and can edit the Secrets in which Helm records a release. */
export function checkTenantNeighbours({ units }: AnyCluster): Finding[] {
  const tenants = new Map(gather(units, (unit) => unit.tenant?.namespaces.map((one) => [one, unit] as const) ?? []));
  if (tenants.size === 0) return [];
  const guests = gather(units, ({ releases, objects }) => [
    ...releases.map(({ name, namespace }) => ({ namespace, what: `the Helm release "${name}"` })),
    ...objects
      .filter(({ manifest }) => isKind(manifest, RBAC_API, 'ClusterRoleBinding'))
      .flatMap(({ manifest }) => listAt(manifest, 'subjects'))
      .map((subject) => ({
        namespace: textAt(subject, 'namespace') ?? '',
        what: `the account "${textAt(subject, 'name') ?? ''}"`,
      })),
  ]);
  return gather(
    uniqueBy(guests, ({ namespace }) => namespace),
    ({ namespace, what }) => {
      const tenant = tenants.get(namespace);
      const message = `The platform has ${what} in "${namespace}". The tenant of that namespace could use it to take rights in the whole cluster.`;
      return tenant ? [error('two-owners', tenant, message, 'Give the tenant a namespace of its own.')] : [];
    },
  );
}

export function checkTenants(cluster: PlacedCluster): Finding[] {
  const { units } = cluster;
  const uses = gather(units, (unit) => unit.tenant?.namespaces.map((namespace) => ({ unit, namespace })) ?? []);
  const shared = repeats(uses, ({ namespace }) => namespace).map(([first, { unit, namespace }]) => {
    const message = `The tenants "${first.unit.name}" and "${unit.name}" both have the namespace "${namespace}". Each could read the other's Secrets.`;
    return error('two-owners', unit, message, 'Give each a namespace of its own.');
  });
  const inside = gather(units, (unit) => {
    const { tenant, remoteObjects = [] } = unit;
    return tenant ? gather(remoteObjects, (object) => checkObject(object, unit, tenant)) : [];
  });
  return [...shared, ...gather(units, (unit) => checkLogin(unit, cluster)), ...inside];
}
