// Asks a cluster's engine how each unit stands.

import { argoHealth, sourcesOf } from '../../engines/argo/status';
import { configSyncHealth } from '../../engines/config-sync/status';
import { fluxHealth } from '../../engines/flux/status';
import type { Kube } from '../../io/kubernetes/kube';
import { CONFIG_SYNC_ROOT, FLUX_SOURCE_API_VERSION, isConfigSync } from '../../model/cluster/engine-kinds';
import type { HealthState, IsCurrent, Verdict } from '../../model/cluster/health';
import { at, groupOf, textAt, type Manifest } from '../../model/kubernetes/manifest';

export interface UnitHealth extends Verdict {
  readonly unit: string;
}

/** A cluster's folder as far as health is concerned. */
export interface Expectation {
  /** Where it is in the repository. */
  readonly folder: string;
  readonly branch: string;
  /** The objects of the engine that the folder holds. */
  readonly objects: readonly Manifest[];
  /** In install order. Their objects matter only on Config Sync, where a release has a sync of its own. */
  readonly units: readonly { readonly name: string; readonly objects: readonly Manifest[] }[];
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

/** What a sync of any engine reads: its folders, and from where. */
function originOf(sync: unknown): { readonly path: string; readonly source: string } {
  const spec = at(sync, 'spec');
  const holders = [spec, at(spec, 'sourceRef'), at(spec, 'git'), ...sourcesOf(spec)];
  const words = (...fields: string[]): string =>
    holders.flatMap((holder) => fields.flatMap((field) => textAt(holder, field) ?? [])).join(' ');
  return {
    path: words('path', 'dir').replace(/^\.\//, ''),
    source: words('name', 'repoURL', 'targetRevision', 'branch', 'revision'),
  };
}

/** Health says nothing about this content if someone has pinned the sync, or if this is another cluster. */
function driftOf(object: Manifest, live: unknown, isRoot: boolean): Verdict | undefined {
  const [wanted, actual] = [originOf(object), originOf(live)];
  if (isRoot && wanted.path !== actual.path)
    return { state: 'failed', message: `this cluster follows ${actual.path}, not ${wanted.path}; check "kubeContext"` };
  if (wanted.path === actual.path && wanted.source === actual.source) return undefined;
  return {
    state: 'waiting',
    message: `it follows ${actual.source} ${actual.path}, not ${wanted.source} ${wanted.path}`,
  };
}

async function verdictOf(object: Manifest, root: Manifest, find: Find, isCurrent: IsCurrent): Promise<Verdict> {
  const { namespace, name } = object.metadata;
  const live = await find(object, namespace, name);
  if (!live)
    return object === root
      ? { state: 'failed', message: 'the engine is not running there; run "keelson bootstrap"' }
      : { state: 'waiting', message: 'not created yet' };
  const drift = driftOf(object, live, object === root);
  if (drift) return drift;
  if (object.kind === 'Application') {
    const isOwn = (source: unknown): boolean =>
      ['repoURL', 'targetRevision'].every((field) => at(source, field) === at(root.spec, 'source', field));
    return argoHealth(live, isOwn, isCurrent);
  }
  if (isConfigSync(object)) {
    const isOwn =
      originOf(object).source === originOf(root).source && originOf(object).path.startsWith(originOf(root).path);
    const group = await find({ apiVersion: 'kpt.dev/v1alpha1', kind: 'ResourceGroup' }, namespace, name);
    return configSyncHealth(live, group, isOwn ? isCurrent : () => true);
  }
  const [kind = '', sourceName] = ['kind', 'name'].map((field) => textAt(live, 'spec', 'sourceRef', field));
  const source = await find({ apiVersion: FLUX_SOURCE_API_VERSION, kind }, namespace, sourceName);
  return fluxHealth(live, source, sourceName === at(root.spec, 'sourceRef', 'name') ? isCurrent : undefined);
}

const SYNC_KINDS = ['argoproj.io/Application', 'kustomize.toolkit.fluxcd.io/Kustomization'];

interface Sync {
  readonly unit: string;
  readonly object: Manifest;
}

/** The root first. Config Sync's is in no folder, because no sync may contain itself. */
function syncsOf({ folder, branch, objects, units }: Expectation): [Sync, ...Sync[]] {
  const named = (object: Manifest): Sync => ({ unit: object.metadata.name, object });
  const [root, ...children] = objects.filter((object) => SYNC_KINDS.includes(`${groupOf(object)}/${object.kind}`));
  if (root) return [named(root), ...children.map(named)];
  const { kind, ...metadata } = CONFIG_SYNC_ROOT;
  return [
    named({ apiVersion: 'configsync.gke.io/v1beta1', kind, metadata, spec: { git: { branch, dir: folder } } }),
    ...objects.filter(isConfigSync).map(named),
    ...units.flatMap(({ name, objects: own }) =>
      own.filter(isConfigSync).map((object) => ({ unit: `${name}/${object.metadata.name}`, object })),
    ),
  ];
}

/** The root first, then the units in install order. */
export async function healthOf(kube: Kube, expectation: Expectation, isCurrent: IsCurrent): Promise<UnitHealth[]> {
  const [syncs, find] = [syncsOf(expectation), finder(kube)];
  const all = await Promise.all(
    syncs.map(async ({ unit, object }) => ({ unit, ...(await verdictOf(object, syncs[0].object, find, isCurrent)) })),
  );
  const [first, ...children] = all;
  // Until the root has applied this content, a child's failure may be that of its old spec.
  const isRootCurrent = first?.revision !== undefined && isCurrent(first.revision);
  const judged = children.map((child) =>
    child.state === 'failed' && !isRootCurrent ? { ...child, state: 'waiting' as const } : child,
  );
  const placeOf = ({ unit }: UnitHealth): number =>
    expectation.units.findIndex(({ name }) => name === unit.split('/')[0]);
  return [...all.slice(0, 1), ...judged.sort((a, b) => placeOf(a) - placeOf(b))];
}

const WORST_FIRST: HealthState[] = ['failed', 'waiting', 'rechecking', 'healthy'];

/** The first thing that blocks. A root that has seen the commit is only repeating its children, which say more. */
export function blockerOf([root, ...units]: readonly UnitHealth[]): UnitHealth | undefined {
  const isBehind =
    root?.message === 'at an older revision' || units.every(({ message }) => message === 'not created yet');
  const ordered = root ? (isBehind ? [root, ...units] : [...units, root]) : [];
  return WORST_FIRST.slice(0, -1).flatMap((state) => ordered.filter((unit) => unit.state === state))[0];
}
