// Edits to add-ons that look harmless in the code, and are not.

import { describeRef, GATEWAY_API, Ref, refAsCode } from '../../model/kubernetes/ref';
import { isDeclared, isGateway } from './address-holders';
import { PUSH_AND_WAIT, type Change } from './change';
import type { Item } from './inventory';

/** A CA's key is generated into its Secret, so another Secret means another CA. */
function reviewAuthorities(change: Change): void {
  const authorities = (items: ReadonlyMap<string, Item>): Map<string, Item> =>
    new Map(
      [...items.values()].flatMap((item) =>
        item.watched.authority === undefined ? [] : [[`${item.ref.namespace ?? ''}/${item.watched.authority}`, item]],
      ),
    );
  const [before, after] = [authorities(change.old), authorities(change.items)];
  const [secret, added] = [...after].find(([name]) => !before.has(name)) ?? [];
  for (const [name, old] of before) {
    if (!added || after.has(name) || change.isTakenBack(old.key)) continue;
    if (isDeclared(change, 'remove', old) || isDeclared(change, 'abandon', old)) continue;
    const message = `A new CA in the Secret ${secret ?? ''} takes the place of the one in ${name}. No client trusts it yet.`;
    if (change.declares('replace', old.key)) change.allow(added, message);
    else
      change.refuse(
        'new-authority',
        added,
        message,
        `If this is a rename, keep the Secret: on a CaIssuer, set issuerName to its old id, and keep cert-manager's namespace.\n` +
          `If you want a new CA, declare cluster.allowReplacement(${refAsCode(old.ref)}).`,
      );
  }
}

/** In a tree of format 1, the unit of an `expose` does not delete its route yet. It is known by its name. */
function reviewOldRoutes(change: Change): void {
  if (change.before.version !== 1) return;
  const gateways = [...change.old.values()].filter(isGateway);
  for (const item of change.old.values()) {
    const { key, ref, unit } = item;
    if (ref.group !== GATEWAY_API || ref.kind !== 'HTTPRoute' || ref.name !== unit.name || !unit.prune) continue;
    if (change.items.has(key) || change.units.has(unit.name) || change.fateOf(item) !== 'stays') continue;
    if (isDeclared(change, 'remove', item) || isDeclared(change, 'abandon', item)) continue;
    if (!gateways.some((gateway) => unit.name.startsWith(`${gateway.unit.name}-`))) continue;
    change.refuse(
      'removal-phase',
      item,
      `${describeRef(ref)} would go on serving, because an earlier version of Keelson wrote its unit.`,
      `Put the "expose" back for one commit. ${PUSH_AND_WAIT} Then take it out.\n` +
        `To leave it running, declare cluster.abandon(${refAsCode(Ref.unit(unit.name))}).`,
    );
  }
}

export function reviewAddOns(change: Change): void {
  reviewAuthorities(change);
  reviewOldRoutes(change);
}
