// Asks a cluster's engine how each unit stands.

import { ENGINES } from '../../engines';
import type { Kube } from '../../io/kubernetes/kube';
import type {
  EngineHealth,
  Expectation,
  Find,
  HealthState,
  IsCurrent,
  UnitHealth,
  UnitSync,
  Verdict,
} from '../../model/cluster/health';
import { at, type Manifest } from '../../model/kubernetes/manifest';

/** Each kind is listed once, so that the root and its children are seen at the same moment. */
function finder(kube: Kube): Find {
  const lists = new Map<string, Promise<unknown[] | undefined>>();
  return async ({ apiVersion, kind }, namespace = '', name) => {
    const path = `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase().replace(/y$/, 'ie')}s`;
    const list = lists.get(path) ?? kube.list(path);
    lists.set(path, list);
    return (await list)?.find((item) => at(item, 'metadata', 'name') === name);
  };
}

/** Health says nothing about this content if someone has pinned the sync, or if this is another cluster. */
function driftOf(health: EngineHealth, object: Manifest, live: unknown, isRoot: boolean): Verdict | undefined {
  const [wanted, actual] = [health.originOf(object), health.originOf(live)];
  if (isRoot && wanted.path !== actual.path)
    return { state: 'failed', message: `this cluster follows ${actual.path}, not ${wanted.path}; check "kubeContext"` };
  if (wanted.path === actual.path && wanted.source === actual.source) return undefined;
  return {
    state: 'waiting',
    message: `it follows ${actual.source} ${actual.path}, not ${wanted.source} ${wanted.path}`,
  };
}

const NOT_RUNNING: Verdict = { state: 'failed', message: 'the engine is not running there; run "keelson bootstrap"' };
const NOT_CREATED: Verdict = { state: 'waiting', message: 'not created yet', reason: 'not-created' };

const engineOf = (expectation: Expectation): EngineHealth | undefined =>
  ENGINES.map((engine) => engine.health).find((one) => one.syncsOf(expectation).length > 0);

export const syncsOf = (expectation: Expectation): UnitSync[] => engineOf(expectation)?.syncsOf(expectation) ?? [];

/** The root first, then the units in install order. */
export async function healthOf(kube: Kube, expectation: Expectation, isCurrent: IsCurrent): Promise<UnitHealth[]> {
  const [health, find] = [engineOf(expectation), finder(kube)];
  const syncs = health?.syncsOf(expectation) ?? [];
  const root = syncs[0]?.object;
  if (!health || !root)
    return [{ unit: 'root', state: 'failed', message: 'Keelson cannot read the health of this engine' }];
  const verdictOf = async (object: Manifest): Promise<Verdict> => {
    const live = await find(object, object.metadata.namespace, object.metadata.name);
    if (!live) return object === root ? NOT_RUNNING : NOT_CREATED;
    return driftOf(health, object, live, object === root) ?? health.judge(live, { object, root }, find, isCurrent);
  };
  const all = await Promise.all(syncs.map(async ({ unit, object }) => ({ unit, ...(await verdictOf(object)) })));
  const [first, ...children] = all;
  // Until the syncs above it have applied this content, a child's failure may be that of its old spec.
  const isBehind = (sync?: UnitHealth): boolean => sync?.revision === undefined || !isCurrent(sync.revision);
  const hasOldSpec = ({ unit }: UnitHealth): boolean =>
    isBehind(first) || children.some((parent) => unit.startsWith(`${parent.unit}/`) && isBehind(parent));
  const judged = children.map((child) =>
    child.state === 'failed' && hasOldSpec(child) ? { ...child, state: 'waiting' as const } : child,
  );
  const placeOf = ({ unit }: UnitHealth): number =>
    expectation.units.findIndex(({ name }) => name === unit.split('/')[0]);
  return [...all.slice(0, 1), ...judged.sort((a, b) => placeOf(a) - placeOf(b))];
}

const WORST_FIRST: HealthState[] = ['failed', 'waiting', 'rechecking', 'healthy'];

/** The first thing that blocks. A root that has seen the commit is only repeating its children, which say more. */
export function blockerOf([root, ...units]: readonly UnitHealth[]): UnitHealth | undefined {
  const isBehind = root?.reason === 'old-revision' || units.every(({ reason }) => reason === 'not-created');
  const ordered = root ? (isBehind ? [root, ...units] : [...units, root]) : [];
  return WORST_FIRST.slice(0, -1).flatMap((state) => ordered.filter((unit) => unit.state === state))[0];
}
