import { type EngineDriver, withEngineObject } from '../../../model/cluster/driver';
import type { PlannedObject } from '../../../model/cluster/spec';
import type { RepositoryCluster, RepositoryUnit } from '../../../model/cluster/stages';
import { uniqueBy } from '../../../model/collections';
import { conventionalReferences } from '../../../model/kubernetes/conventional-references';
import { at, isKind, listAt } from '../../../model/kubernetes/manifest';
import { MIDDLEWARES_FIELD, middlewaresOf } from '../../../model/kubernetes/middlewares';
import { describeObject, Ref, refKey } from '../../../model/kubernetes/ref';
import { type Need, objectNeeds, releaseNeeds } from '../../order/needs';
import { mayMakeSecret } from '../../order/operator-products';
import { isNeededByPod, podSpecOf } from '../../order/pod-needs';
import { needOf, referenceNeeds } from '../../rules/references';
import { isIdle, isUnmounted } from '../../rules/unmet-needs';
import { asksForSecret } from '../../rules/unread-charts';
import { type Applied, appliedBy, BINDING_FOR, JOINED_MIDDLEWARE } from './supplies';

// Each place where something in a cluster names another object.

export interface Use extends Applied, Pick<Need, 'ref' | 'subject' | 'by'> {
  /** Why it may do without the object. It continues "because". */
  readonly doubt?: string;
}

type OwnUse = Omit<Use, keyof Applied>;

/** An engine's secrets, and the certificate and middlewares of an Ingress, are known to be required. */
function usesByConvention(object: PlannedObject): OwnUse[] {
  const { manifest, engineObject } = object;
  const isKnown = engineObject !== undefined || isKind(manifest, 'networking.k8s.io', 'Ingress');
  const doubt = isKnown ? undefined : 'Keelson does not know whether anything fails without it';
  const middlewares = middlewaresOf(manifest).map((name) => ({
    ref: Ref.object('', JOINED_MIDDLEWARE, name),
    keys: MIDDLEWARES_FIELD,
  }));
  return [...conventionalReferences(manifest), ...middlewares]
    .filter(({ ref }) => !engineObject || /^(Secret|ConfigMap|ServiceAccount)$/.test(ref.kind ?? ''))
    .filter(({ keys }) => !engineObject?.actsAs || keys.join('.') !== 'spec.serviceAccountName')
    .filter(({ ref }) => !mayMakeSecret(manifest, ref))
    .map((reference) => ({ ...needOf(object, reference), doubt }));
}

/** An account that the engine only impersonates need not exist, but needs its binding. */
function usesOfSync(object: PlannedObject): OwnUse[] {
  const { alsoNeeds = [], actsAs } = object.engineObject ?? {};
  const refs = [...alsoNeeds, ...(actsAs ? [{ ...actsAs, kind: BINDING_FOR }] : [])];
  return refs.map((ref) => ({ ref, subject: object, by: describeObject(object.manifest) }));
}

function usesOfObject(object: PlannedObject): OwnUse[] {
  const known = [...objectNeeds(object), ...referenceNeeds(object)].filter(
    (need) => !need.optional && !isUnmounted(need),
  );
  const guessed = podSpecOf(object.manifest) ? [] : usesByConvention(object);
  const isNew = ({ ref }: OwnUse): boolean =>
    !known.some(
      ({ ref: { kind, name, namespace } }) =>
        kind === ref.kind && name === ref.name && (namespace ?? ref.namespace) === ref.namespace,
    );
  return uniqueBy([...known, ...usesOfSync(object), ...guessed.filter(isNew)], ({ ref }) => refKey(ref));
}

/** Only of the engine's objects for the units, which may come from a generator. */
export const usesOfSyncs = (units: readonly RepositoryUnit[], drivers: readonly EngineDriver[]): Use[] =>
  units.flatMap((unit) => {
    const sync = unit.sync && withEngineObject({ manifest: unit.sync, origin: unit.origin }, drivers);
    return sync ? usesOfSync(sync).map((use) => ({ ...use, unit })) : [];
  });

export function usesIn(units: readonly RepositoryUnit[], drivers: readonly EngineDriver[]): Use[] {
  return appliedBy(units).flatMap((applied): Use[] => {
    const { object, release } = applied;
    if (object) {
      const { manifest, origin, note, doubt, source } = object;
      const read = release ? withEngineObject({ manifest, origin, note, doubt, source }, drivers) : object;
      return usesOfObject(read).map((use) => ({ ...use, ...applied }));
    }
    return (release ? releaseNeeds(release) : []).map((need) => ({
      ...need,
      ...applied,
      doubt:
        need.optional && !(release && asksForSecret(release, need.ref))
          ? 'the chart was not read, and may not use that value'
          : undefined,
    }));
  });
}

/** A pod starts without such a Secret if its image is public. */
const isOnlyForPulling = (ref: Ref, pod: unknown): boolean =>
  isNeededByPod(ref, pod) && !isNeededByPod(ref, { ...(pod as object), imagePullSecrets: [] });

const runsOnce = ({ manifest, marks }: PlannedObject): boolean =>
  isKind(manifest, 'batch', 'Job') && !marks?.remadeAs && at(manifest.spec, 'ttlSecondsAfterFinished') === undefined;

function getsNoTraffic({ name }: Ref, { manifest }: PlannedObject): boolean {
  const backends = listAt(manifest.spec, 'rules').flatMap((rule) => listAt(rule, 'backendRefs'));
  const own = backends.filter((backend) => at(backend, 'name') === name);
  return own.length > 0 && own.every((backend) => at(backend, 'weight') === 0);
}

/** Why nothing may fail when the object goes. It continues "because". */
export function doubtAboutUse(use: Use, cluster: RepositoryCluster): string | undefined {
  const { ref, unit, object, by, doubt } = use;
  if (doubt !== undefined) return doubt;
  if (cluster.neighbours?.includes(unit)) return 'that belongs to another entry, which may be on another cluster';
  if (ref.kind === 'StorageClass') return 'a PVC that is bound keeps working; a new one will not get a volume';
  if (object && isOnlyForPulling(ref, podSpecOf(object.manifest))) return 'the images may need no login';
  if (object && getsNoTraffic(ref, object)) return 'its weight in the route is 0';
  if (object && runsOnce(object)) return 'a Job that has finished does not run again';
  if (at(object?.manifest.spec, 'suspend') === true) return `${by} is suspended`;
  return isIdle(use, cluster) ? 'only a workload with no replicas needs it' : unit.doubt;
}
