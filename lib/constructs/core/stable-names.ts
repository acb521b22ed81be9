import { ApiObject, Chart, Names } from 'cdk8s';
import type { Construct } from 'constructs';
import { isPlainMap } from '../../model/kubernetes/manifest';
import { toDnsLabel } from '../../model/text/names';

// cdk8s and cdk8s-plus derive names and selectors from the construct path. Wrapping a construct or renaming its unit
// would then replace live objects, or fail on an immutable selector.

const WRAPPED_IDS = ['Resource', 'Default'];
const CONSTRUCT_ADDRESS = /c8[0-9a-f]{40}/g;
const LABELLED_BY_PATH = new Set(['Pod', 'Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob', 'ClusterRole']);
const AGGREGATION_LABEL = 'cdk8s.cluster-role/aggregate-to-';

function wrappedObject(construct: Construct): ApiObject | undefined {
  return WRAPPED_IDS.map((id) => construct.node.tryFindChild(id)).find((child) => child instanceof ApiObject);
}

/** The construct's own id, after the ids of the objects that it belongs to. Constructs that only group do not count. */
function idsOf(construct: Construct): string[] {
  const { scope, id, root } = construct.node;
  if (scope && WRAPPED_IDS.includes(id)) return idsOf(scope);
  const owners = (scope?.node.scopes ?? []).filter((owner) => !Chart.isChart(owner) && wrappedObject(owner));
  // cdk8s-plus names the NetworkPolicies of `connections` after the address of the peer.
  const ownId = id.replace(CONSTRUCT_ADDRESS, (address) => {
    const peer = root.node.findAll().find(({ node }) => node.addr === address);
    return peer ? `-${idsOf(peer).join('-')}` : address;
  });
  return [...owners.map(({ node }) => node.id), ownId];
}

export function stableObjectName(object: ApiObject): string {
  return toDnsLabel(idsOf(object).join('-'), object.kind === 'CronJob' ? 52 : 63);
}

/** What to put in place of each label value and volume name that cdk8s-plus made from a path. */
export function pathDerivedNames(constructs: readonly Construct[]): Map<string, string> {
  const replacements = new Map<string, string>();
  for (const construct of constructs) {
    const { scope, id } = construct.node;
    if (!scope) continue;
    if (construct instanceof ApiObject && WRAPPED_IDS.includes(id) && LABELLED_BY_PATH.has(construct.kind)) {
      const [byPath, stable] = [Names.toLabelValue(scope), toDnsLabel(`${construct.kind}-${construct.name}`, 50)];
      replacements.set(byPath, stable).set(AGGREGATION_LABEL + byPath, AGGREGATION_LABEL + stable);
    } else if ('asVolume' in construct) {
      replacements.set(Names.toDnsLabel(scope, { extra: [id] }), toDnsLabel(id));
    }
  }
  return replacements;
}

function mentionsAny(item: unknown, names: ReadonlyMap<string, string>): boolean {
  if (typeof item === 'string') return names.has(item);
  if (Array.isArray(item)) return item.some((child) => mentionsAny(child, names));
  if (isPlainMap(item)) for (const key in item) if (names.has(key) || mentionsAny(item[key], names)) return true;
  return false;
}

/** Only what holds one of the names is copied. */
export function replaceNames<Value>(value: Value, replacements: ReadonlyMap<string, string>): Value {
  const replace = (item: unknown): unknown => {
    if (!mentionsAny(item, replacements)) return item;
    if (typeof item === 'string') return replacements.get(item);
    if (Array.isArray(item)) return item.map(replace);
    return Object.fromEntries(
      Object.entries(item as object).map(([key, child]) => [replacements.get(key) ?? key, replace(child)]),
    );
  };
  return replacements.size === 0 ? value : (replace(value) as Value);
}
