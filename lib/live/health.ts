// Asks a cluster's engine how each unit stands.

import { groupOf, at, textAt, type Manifest } from '../model/manifest';
import { argoHealth } from './argo-health';
import { fluxHealth } from './flux-health';
import type { Kube } from './kube';
import type { HealthState, IsCurrent, Verdict } from './verdict';

export interface UnitHealth extends Verdict {
  readonly unit: string;
}

/** A cluster's folder as far as health is concerned. */
export interface Expectation {
  /** The objects of the engine that the folder holds. */
  readonly objects: readonly Manifest[];
  /** In install order. */
  readonly units: readonly string[];
}

type Find = (
  object: Pick<Manifest, 'apiVersion' | 'kind'>,
  namespace: string | undefined,
  name: string | undefined,
) => Promise<unknown>;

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

async function verdictOf(object: Manifest, root: Manifest, find: Find, isCurrent: IsCurrent): Promise<Verdict> {
  const { namespace, name } = object.metadata;
  const live = await find(object, namespace, name);
  if (!live)
    return object === root
      ? { state: 'failed', message: 'the engine is not running there; run "keelson bootstrap"' }
      : { state: 'waiting', message: 'not created yet' };
  if (object.kind === 'Application') {
    const isOwn = (source: unknown): boolean =>
      ['repoURL', 'targetRevision'].every((field) => at(source, field) === at(root.spec, 'source', field));
    return argoHealth(live, isOwn, isCurrent);
  }
  const [kind = '', sourceName] = ['kind', 'name'].map((field) => textAt(live, 'spec', 'sourceRef', field));
  const source = await find({ apiVersion: 'source.toolkit.fluxcd.io/v1', kind }, namespace, sourceName);
  return fluxHealth(live, source, sourceName === at(root.spec, 'sourceRef', 'name') ? isCurrent : undefined);
}

const SYNC_KINDS = ['argoproj.io/Application', 'kustomize.toolkit.fluxcd.io/Kustomization'];

/** The root first, then the units in install order. */
export async function healthOf(
  kube: Kube,
  { objects, units }: Expectation,
  isCurrent: IsCurrent,
): Promise<UnitHealth[]> {
  const syncs = objects.filter((object) => SYNC_KINDS.includes(`${groupOf(object)}/${object.kind}`));
  const [root] = syncs;
  if (!root) return [{ unit: 'root', state: 'failed', message: "Keelson cannot read this engine's status" }];
  const find = finder(kube);
  const all = await Promise.all(
    syncs.map(async (object) => ({ unit: object.metadata.name, ...(await verdictOf(object, root, find, isCurrent)) })),
  );
  const [first, ...children] = all;
  // Until the root has applied this content, a child's failure may be that of its old spec.
  const isRootCurrent = first?.revision !== undefined && isCurrent(first.revision);
  const judged = children.map((child) =>
    child.state === 'failed' && !isRootCurrent ? { ...child, state: 'waiting' as const } : child,
  );
  return [...all.slice(0, 1), ...judged.sort((a, b) => units.indexOf(a.unit) - units.indexOf(b.unit))];
}

const WORST_FIRST: HealthState[] = ['failed', 'waiting', 'rechecking', 'healthy'];

/** The first thing that blocks. A root that has seen the commit is only repeating its children, which say more. */
export function blockerOf([root, ...units]: readonly UnitHealth[]): UnitHealth | undefined {
  const isBehind =
    root?.message === 'at an older revision' || units.every(({ message }) => message === 'not created yet');
  const ordered = root ? (isBehind ? [root, ...units] : [...units, root]) : [];
  return WORST_FIRST.slice(0, -1).flatMap((state) => ordered.filter((unit) => unit.state === state))[0];
}
