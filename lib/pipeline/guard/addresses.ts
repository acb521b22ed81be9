// Changes that would leave a Gateway or a Service without its address.

import { uniqueBy } from '../../model/collections';
import { common, countAddresses, subtract, type AddressRange } from '../../model/kubernetes/addresses';
import { describeRef, refAsCode } from '../../model/kubernetes/ref';
import { describeRanges, keepName, reviewAllHandovers } from './address-handovers';
import {
  holdersIn,
  isBalanced,
  isDeclared,
  isGateway,
  isPool,
  takesAny,
  type Holder,
  type Holders,
} from './address-holders';
import type { Change } from './change';

const PIN = 'Read its address with "kubectl get", and name that address in the code, or update DNS afterwards.';

/** The addresses of `pools` from which a load balancer may have its own. */
function choiceOf(user: Holder, pools: readonly Holder[]): AddressRange[] {
  const { pool, family, stack } = user.facts;
  const isOpen = ({ ref, facts }: Holder): boolean =>
    pool === undefined ? !takesAny(user) || facts.autoAssign === undefined : ref.name === pool;
  const ranges = pools.filter(isOpen).flatMap((one) => one.ranges);
  if (!takesAny(user)) return common(user.ranges, ranges);
  return ranges.filter((range) => stack === 'dual' || family === undefined || String(range.family) === family);
}

/** The API server never changes a Service's primary family, and drops its second one only when told to. */
function reviewFamily(change: Change, was: Holder, now: Holder, pools: readonly Holder[]): void {
  if (was.service !== now.service || now.item?.watched.recreated !== undefined || was.ref.kind === 'EnvoyProxy') return;
  const offered = uniqueBy(choiceOf(was, pools), ({ family }) => String(family));
  const old = was.facts.family ?? (offered.length === 1 ? String(offered[0]?.family) : undefined);
  const { family = old, stack } = now.facts;
  const [name, step] = [describeRef(now.ref), `from IPv${old ?? 4} to IPv${family ?? 4}`];
  const replace = isGateway(now)
    ? 'Give its Service a new name, so that Envoy Gateway replaces it: set serviceName on an EnvoyGateway, or envoyService.name in an EnvoyProxy.'
    : 'Give the Service a new name, so that the engine replaces it.';
  const refuse = (message: string, fix: string): void => {
    if (!change.declares('replace', now.key)) return change.refuse('immutable-field', now, message, fix);
    change.allow(now, message, 'Once you have pushed this, delete the live Service yourself.');
  };
  if (old !== undefined && old !== family)
    refuse(`${name} goes ${step}, but a live Service cannot change its primary IP family.`, replace);
  else if (was.facts.stack === 'dual' && stack === undefined && now.ranges.length === 1) {
    const message = `${name} asks for one address, but its live Service stays dual-stack. MetalLB would give it none.`;
    refuse(message, isGateway(now) ? replace : 'Set ipFamilyPolicy: SingleStack.');
  } else if (old === undefined && family === '6') {
    const message = `${name} becomes IPv6. If the live Service is IPv4, which only the cluster knows, it cannot follow.`;
    change.warn('immutable-field', now, message, replace);
  }
}

/** For a load balancer that stays in the code while its pools, or its Service, change under it. */
function reviewSupply(change: Change, was: Holder, now: Holder, [old, pools]: readonly [Holder[], Holder[]]): void {
  const [name, had, has] = [describeRef(now.ref), choiceOf(was, old), choiceOf(now, pools)];
  const isSameWish = was.facts.asks === now.facts.asks;
  if (had.length === 0 || !isSameWish) return;
  const others = takesAny(now) && now.facts.pool === undefined ? pools.flatMap(({ ranges }) => ranges) : has;
  const lost = subtract(had, others);
  const poolsOf = (all: Holder[]): string =>
    all
      .filter((one) => common(one.ranges, had).length > 0)
      .map(({ key }) => key)
      .join();
  if (
    has.length === 0 &&
    lost.length > 0 &&
    now.item &&
    !change.after.existing.some((ref) => ref.includes('metallb.io'))
  ) {
    const message = `${name} gets its address from a pool that goes, and would have none.`;
    change.replacement('address-change', now.item, message);
  } else if (takesAny(now) && lost.length > 0) {
    const message = `${name} gets another address if it now has one of ${describeRanges(lost)}.`;
    change.warn('address-change', now, message, PIN);
  } else if (takesAny(now) && was.service !== now.service)
    change.warn('address-change', now, `${name} gets a new Service, and with it another address.`, PIN);
  else if (!takesAny(now) && has.length > 0 && poolsOf(old) !== poolsOf(pools)) {
    const message = `${name} is without ${describeRanges(has)} from when one pool gives it up until the engine has applied the other.`;
    change.warn('address-change', now, message, 'Push this at a time when it may be down for a few minutes.');
  }
}

/** The checks of the code count only the load balancers that the code has. */
function reviewRoom(change: Change, user: Holder, { after, staying }: Holders, pools: readonly Holder[]): void {
  const choice = choiceOf(user, pools);
  const isRival = (one: Holder): boolean => {
    const own = isBalanced(one) ? choiceOf(one, pools) : [];
    return own.length > 0 && subtract(own, choice).length === 0;
  };
  const outside = staying.filter(isRival);
  if (outside.length === 0) return;
  const rivals = uniqueBy(
    [...outside, ...[...after.values()].filter(isRival)],
    (one) => one.facts.sharingKey ?? one.service,
  );
  if (BigInt(rivals.length) <= choice.reduce((sum, range) => sum + countAddresses(range), 0n)) return;
  const message = `${describeRef(user.ref)} would stay pending: ${describeRanges(choice)} is used up, also by what has left the code: ${outside.map(({ ref }) => describeRef(ref)).join(', ')}.`;
  change.refuse('pool-exhausted', user, message, 'Widen the pool, or first delete what was left behind.');
}

/** The routes follow a renamed Gateway, but DNS and its clients go on using the old address. */
function reviewSuccession(change: Change, user: Holder, holders: Holders, pools: readonly Holder[]): void {
  const { before, after, staying } = holders;
  const old = [...before.values()].find((one) => {
    if (!isGateway(one) || !one.item || after.has(one.key) || one.service === user.service) return false;
    if (isDeclared(change, 'remove', one) || isDeclared(change, 'abandon', one) || change.isTakenBack(one.key))
      return false;
    const mayHold = staying.includes(one) && takesAny(one) && common(choiceOf(one, pools), user.ranges).length > 0;
    return takesAny(user) || mayHold;
  });
  if (!old) return;
  const [name, was] = [describeRef(user.ref), describeRef(old.ref)];
  const message = takesAny(user)
    ? `${name} takes the place of ${was}, but gets another address, to which no client goes.`
    : `${name} needs ${describeRanges(user.ranges)}, which ${was} may have. That has left the code but still runs.`;
  if (change.declares('replace', old.key)) return change.allow(user, message);
  const otherwise = `If it is another gateway, declare cluster.allowReplacement(${refAsCode(old.ref)}).`;
  change.refuse('address-change', user, message, `${keepName(old, user)}\n${otherwise}`);
}

export function reviewAddresses(change: Change): void {
  const holders = holdersIn(change);
  const { before, after, staying } = holders;
  const [old, pools] = [[...before.values()].filter(isPool), [...after.values(), ...staying].filter(isPool)];
  const start = change.findings.length;
  reviewAllHandovers(change, holders);
  // What follows from a refused handover would only bury it.
  const isRefused = change.findings.length > start;
  const hasUnknownPool = [...after.values()].some((one) => one.ref.kind === 'IPAddressPool' && !isPool(one));
  for (const now of after.values()) {
    const was = before.get(now.key);
    if (was) reviewFamily(change, was, now, old);
    if (!isBalanced(now) || isRefused) continue;
    if (was && !hasUnknownPool) reviewSupply(change, was, now, [old, pools]);
    if (!was && isGateway(now)) reviewSuccession(change, now, holders, old);
    if (takesAny(now) && (was?.facts.asks !== now.facts.asks || was?.facts.pool !== now.facts.pool))
      reviewRoom(change, now, holders, pools);
  }
}
