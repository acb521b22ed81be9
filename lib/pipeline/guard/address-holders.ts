// The pools and load balancers that a cluster runs, before a change and after it.

import { validRanges, type AddressRange } from '../../model/kubernetes/addresses';
import { ENVOY_GATEWAY_API, GATEWAY_API, Ref, refFromKey, refKey } from '../../model/kubernetes/ref';
import { ANY_ADDRESS, type AddressFacts } from './address-facts';
import type { Change, Place } from './change';
import { chartItemsOf } from './chart-contents';
import { declaredName, type Item } from './inventory';

export interface Holder extends Place {
  readonly key: string;
  /** Absent for what an earlier commit left behind. */
  readonly item?: Item;
  /** A Gateway's include those of its EnvoyProxy. */
  readonly facts: AddressFacts;
  /** What a pool hands out, or what a load balancer asks for by name. */
  readonly ranges: readonly AddressRange[];
  /** Equal for two holders if one live Service serves both. */
  readonly service: string;
}

export interface Holders {
  readonly before: ReadonlyMap<string, Holder>;
  /** What the code has now. */
  readonly after: ReadonlyMap<string, Holder>;
  /** What runs outside the code after the change. */
  readonly staying: readonly Holder[];
}

type Known = Pick<Holder, 'key' | 'ref' | 'unit' | 'item' | 'facts'>;

const KINDS = new Set(['IPAddressPool', 'BGPPeer', 'Service', 'Gateway', 'GatewayClass', 'EnvoyProxy']);

export const isGateway = ({ ref }: Place): boolean => ref.group === GATEWAY_API && ref.kind === 'Gateway';
export const isPool = ({ facts }: Holder): boolean => facts.ranges !== undefined;
export const isBalanced = ({ ref, facts }: Holder): boolean => ref.kind !== 'EnvoyProxy' && facts.asks !== undefined;
export const takesAny = ({ facts }: Holder): boolean => facts.asks === ANY_ADDRESS;

/** A Gateway's Service gets the Gateway's annotations, and those of the EnvoyProxy over them. */
function withProxy({ ref, facts }: Known, all: ReadonlyMap<string, Known>): AddressFacts {
  const reference = facts.proxy ?? all.get(refKey(Ref.gatewayClass(facts.gatewayClass ?? '')))?.facts.proxy;
  const [namespace = '', name = ''] = reference?.split('/') ?? [];
  const key = refKey(Ref.object(ENVOY_GATEWAY_API, 'EnvoyProxy', namespace === '' ? ref.namespace : namespace, name));
  const proxy = all.get(key)?.facts;
  return proxy ? { ...facts, ...proxy, asks: proxy.asks === ANY_ADDRESS ? facts.asks : proxy.asks } : facts;
}

function holdersOf(known: readonly Known[]): Map<string, Holder> {
  const all = new Map(known.filter(({ ref }) => KINDS.has(ref.kind ?? '')).map((one) => [one.key, one]));
  const holders = [...all.values()].map((one): Holder => {
    const facts = isGateway(one) ? withProxy(one, all) : one.facts;
    const ranges = validRanges((facts.ranges ?? facts.asks)?.split(' ') ?? []);
    const merged = facts.merges && `class ${facts.gatewayClass ?? ''}`;
    return { ...one, facts, ranges, service: facts.serviceName ?? merged ?? one.key };
  });
  return new Map(holders.map((one) => [one.key, one]));
}

const inCode = (items: ReadonlyMap<string, Item>): Known[] =>
  [...items.values()].map((item) => ({ key: item.key, ref: item.ref, unit: item.unit, item, facts: item.watched }));

/** The name by which the code would declare something about its unit. */
export const unitRefOf = ({ item, unit }: Pick<Holder, 'item' | 'unit'>): Ref =>
  Ref.unit(declaredName(item?.unit ?? unit));

export function isDeclared(change: Change, intent: 'remove' | 'abandon', one: Known | Item): boolean {
  return change.declares(intent, one.key) || change.declares(intent, refKey(unitRefOf(one)));
}

export function holdersIn(change: Change): Holders {
  const leftBehind = (change.context.leftBehind ?? []).flatMap(({ what, unit, watched }) =>
    watched ? { key: what, ref: refFromKey(what), unit: { name: unit }, facts: watched } : [],
  );
  const withCharts = (own: ReadonlyMap<string, Item>, side: 'before' | 'after'): Map<string, Item> =>
    new Map([...chartItemsOf(change, side).map((item) => [item.key, item] as const), ...own]);
  const items = withCharts(change.items, 'after');
  const before = holdersOf([...leftBehind, ...inCode(withCharts(change.old, 'before'))]);
  // To abandon what was left behind earlier is also how users say that they have deleted it.
  const stays = (one: Holder): boolean =>
    one.item
      ? change.old.has(one.key)
        ? change.fateOf(one.item) !== 'deleted'
        : one.item.isKept
      : !isDeclared(change, 'abandon', one) && !change.deletesNamespace(one.ref.namespace);
  const staying = [...before.values()].filter((one) => !items.has(one.key) && stays(one));
  const all = holdersOf([...staying, ...inCode(items)]);
  return { before, after: new Map([...all].filter(([key]) => items.has(key))), staying };
}
