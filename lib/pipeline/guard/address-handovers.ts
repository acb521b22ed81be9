// An address has one pool and one user at a time. MetalLB judges a newcomer against what runs, not against Git.

import { reachable } from '../../model/collections';
import { common, formatRange, subtract, type AddressRange } from '../../model/kubernetes/addresses';
import { describeRef, refAsCode } from '../../model/kubernetes/ref';
import { isBalanced, isGateway, isPool, unitRefOf, type Holder, type Holders } from './address-holders';
import { PUSH_AND_WAIT, type Change } from './change';

interface Handover {
  readonly from: Holder;
  readonly to: Holder;
  readonly shared: readonly AddressRange[];
}

export const describeRanges = (ranges: readonly AddressRange[]): string => ranges.map(formatRange).join(', ');

const NAME_PROPS: Partial<Record<string, string>> = {
  IPAddressPool: 'on a MetalLbPool, set poolName',
  BGPPeer: 'on a MetalLbBgpPeer, set peerName',
  Gateway: 'on an EnvoyGateway, set gatewayName',
};

/** The way out for an object that has only changed its name. */
export function keepName({ ref }: Holder, to: Holder): string {
  const [{ kind = '', name = '', namespace = '' }, prop] = [ref, NAME_PROPS[ref.kind ?? '']];
  if (name === to.ref.name) return `If it is the same ${kind}, keep it in the namespace "${namespace}".`;
  return `If this is a rename, keep the ${kind}'s name${prop ? `: ${prop}: '${name}'` : ` "${name}"`}.`;
}

function mayShare({ facts: one }: Holder, { facts: other }: Holder): boolean {
  const ports = one.ports?.split(' ') ?? [];
  const clashes = other.ports?.split(' ').some((port) => ports.includes(port));
  return one.sharingKey !== undefined && one.sharingKey === other.sharingKey && !clashes;
}

function handoversOf({ before, after }: Holders, isChosen: (one: Holder) => boolean): Handover[] {
  const old = [...before.values()].filter(isChosen);
  return [...after.values()].filter(isChosen).flatMap((to) => {
    const gained = subtract(to.ranges, before.get(to.key)?.ranges ?? []);
    return (gained.length > 0 ? old : [])
      .filter((from) => from.key !== to.key && from.service !== to.service && !mayShare(from, to))
      .map((from) => ({ from, to, shared: subtract(common(gained, from.ranges), after.get(from.key)?.ranges ?? []) }))
      .filter(({ shared }) => shared.length > 0);
  });
}

/** How to get rid of an object that has left the code, before `next` is done. */
function deletionSteps(change: Change, from: Holder, next: string): string {
  const hasUnit = change.units.has(from.unit.name);
  const target = refAsCode(hasUnit ? from.ref : unitRefOf(from));
  if (!from.item)
    return `Delete it by hand, and declare cluster.abandon(${target}). If you have deleted it, declare only that.`;
  if (change.fateOf(from.item) === 'deleted')
    return `To replace it, take it out in a commit of its own. ${PUSH_AND_WAIT} Then ${next}.`;
  const prune = hasUnit ? ' and turn "prune" on' : '';
  return (
    `To replace it, undo this change, declare cluster.allowRemoval(${target})${prune}. Then take it out. Then ${next}. ` +
    'Commit and push each of these steps, and wait until the cluster has applied it.'
  );
}

function refuseLeaver(change: Change, { before, staying }: Holders, from: Holder, to: Holder, what: string): void {
  const state = staying.includes(from) ? 'has left the code but still runs' : 'may be deleted only afterwards';
  const isRename = !before.has(to.key) && from.ref.kind === to.ref.kind;
  const message = `${describeRef(to.ref)} needs ${what}, but ${describeRef(from.ref)} has it, and ${state}.`;
  const steps = deletionSteps(change, from, `give ${what} to "${to.ref.name ?? ''}"`);
  change.refuse('address-in-use', to, message, isRename ? `${keepName(from, to)}\n${steps}` : steps);
}

function refuseInOneCommit(change: Change, { from, to, shared }: Handover, cause: string): void {
  const [old, what] = [from.ref.name ?? '', describeRanges(shared)];
  const first = isPool(from)
    ? `take ${what} out of "${old}". A pool cannot be empty, so give it unused addresses if it has no others`
    : `give "${old}" an unused address`;
  const message = `${describeRef(to.ref)} takes ${what} from ${describeRef(from.ref)}. ${cause}`;
  const fix = `Undo this change, and first only ${first}. ${PUSH_AND_WAIT} Then make this change.`;
  change.refuse('address-in-use', to, message, fix);
}

/** Why MetalLB's webhook would refuse the new pool for ever, although both pools are in the code. */
function deadlockOf(change: Change, all: readonly Handover[], { from, to }: Handover): string | undefined {
  const awaitedBy = (key: string): string[] => all.filter((one) => one.to.key === key).map((one) => one.from.key);
  if (reachable([from.key], awaitedBy).has(to.key))
    return 'MetalLB refuses a pool that overlaps a live one, so each pool would wait for the other.';
  const unitOf = ({ key, unit }: Holder): string => change.items.get(key)?.unit.name ?? unit.name;
  const waveOf = (one: Holder): number => change.units.get(unitOf(one))?.wave ?? 0;
  if (unitOf(from) === unitOf(to) || waveOf(to) < waveOf(from))
    return `MetalLB refuses a pool that overlaps a live one, and that refusal blocks "${unitOf(from)}".`;
  return undefined;
}

const NO_RETRY = 'If it asks while the address is taken, MetalLB leaves it with none and does not try again.';

function reviewHandovers(change: Change, holders: Holders, isChosen: (one: Holder) => boolean): void {
  const { after, staying } = holders;
  const all = handoversOf(holders, isChosen).filter(
    ({ from }) => from.item !== undefined || staying.includes(from) || after.has(from.key),
  );
  for (const handover of all) {
    const { from, to, shared } = handover;
    const deadlock = isPool(to) ? deadlockOf(change, all, handover) : undefined;
    if (after.has(from.key)) {
      const cause = isPool(to) ? deadlock : NO_RETRY;
      if (cause) refuseInOneCommit(change, handover, cause);
      // An engine may delete a unit only once the new ones are healthy.
    } else if (staying.includes(from) || !change.units.has(from.unit.name) || deadlock) {
      refuseLeaver(change, holders, from, to, describeRanges(shared));
    }
  }
}

/** What no address stands for: a session with a router, and the name of a Gateway's Service. */
function reviewNames(change: Change, holders: Holders): void {
  const { before, after, staying } = holders;
  const nameOf = (one: Holder | undefined): string | undefined =>
    one && isGateway(one) && !one.facts.merges ? one.facts.serviceName : one?.facts.session;
  for (const to of after.values()) {
    const name = nameOf(to);
    if (name === undefined || name === nameOf(before.get(to.key))) continue;
    const rivals = isGateway(to)
      ? [...staying, ...[...before.values()].filter(({ item }) => item), ...after.values()]
      : staying;
    const from = rivals.find((one) => one.key !== to.key && nameOf(one) === name);
    if (!from) continue;
    if (!isGateway(to)) refuseLeaver(change, holders, from, to, `the session with ${name.split(' ')[0] ?? ''}`);
    else {
      const message = `${describeRef(to.ref)} names its Service "${name}", as ${describeRef(from.ref)} does. Each would overwrite or delete the other's.`;
      change.refuse('address-in-use', to, message, 'Choose another name for the Service.');
    }
  }
}

export function reviewAllHandovers(change: Change, holders: Holders): void {
  reviewHandovers(change, holders, isPool);
  reviewHandovers(change, holders, isBalanced);
  reviewNames(change, holders);
}
