import type { PlannedObject } from '../../model/cluster/spec';
import type { PlacedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { mayUseKind, type TenantPlan } from '../../model/cluster/tenant';
import { gather, repeats } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { groupOf } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { envelopesIn } from '../../model/secrets/ciphertext';
import { quoted } from '../../model/secrets/secret-data';

function checkObject(object: PlannedObject, { name, policy }: ResolvedUnit, tenant: TenantPlan): Finding[] {
  const [{ manifest }, { namespaces, ageKey }] = [object, tenant];
  const [what, group] = [describeObject(manifest), groupOf(manifest)];
  if (!mayUseKind(tenant, manifest)) {
    const mayAdd = group !== '' && manifest.metadata.namespace !== undefined;
    const fix = mayAdd
      ? `If the team may use that group, add "${group}" to "apiGroups".`
      : 'Move it into a unit of the platform.';
    return [
      warning(
        'tenant-limits',
        object,
        `The tenant "${name}" may not apply ${what}, so its whole sync would fail.`,
        fix,
      ),
    ];
  }
  if (!namespaces.includes(manifest.metadata.namespace ?? '')) {
    const message = `${what} would not get there, because the tenant "${name}" has only ${quoted(namespaces)}.`;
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

export function checkTenants({ units }: PlacedCluster): Finding[] {
  const uses = gather(units, (unit) => unit.tenant?.namespaces.map((namespace) => ({ unit, namespace })) ?? []);
  const shared = repeats(uses, ({ namespace }) => namespace).map(([first, { unit, namespace }]) => {
    const message = `The tenants "${first.unit.name}" and "${unit.name}" both have the namespace "${namespace}". Each could read the other's Secrets.`;
    return error('two-owners', unit, message, 'Give each a namespace of its own.');
  });
  const inside = gather(units, (unit) => {
    const { tenant, remoteObjects = [] } = unit;
    return tenant ? gather(remoteObjects, (object) => checkObject(object, unit, tenant)) : [];
  });
  return [...shared, ...inside];
}
