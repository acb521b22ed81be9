import { isIP } from 'node:net';
import { at, isKind, isPlainMap, listAt, type Manifest, omit, textAt } from '../../model/kubernetes/manifest';
import { CRD_API } from '../../model/kubernetes/ref';
import { shortHash } from '../../model/text/names';
import { podSpecPathOf } from '../order/pod-needs';

// What an object needs to suit an API server that has no controllers and no network around it.

export const SERVICE_RANGES = '10.96.0.0/12,fd00:96::/108';

/** The cluster's own range is not known. Equal addresses stay equal, so the server still refuses a change or a repeat. */
function inServiceRange(address: unknown): unknown {
  const family = typeof address === 'string' ? isIP(address) : 0;
  if (family === 0) return address;
  const [high = 0, low = 0] = Buffer.from(shortHash(String(address)), 'hex');
  return family === 4 ? `10.111.${high}.${(low % 254) + 1}` : `fd00:96::f:${((high << 8) | low).toString(16)}`;
}

/** They are most of a large CRD, and the server spends seconds on them. */
function withoutDescriptions(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutDescriptions);
  if (!isPlainMap(schema)) return schema;
  const inner = (key: string, value: unknown): unknown =>
    key === 'properties' && isPlainMap(value)
      ? Object.fromEntries(Object.entries(value).map(([name, one]) => [name, withoutDescriptions(one)]))
      : ['default', 'enum', 'example'].includes(key)
        ? value
        : withoutDescriptions(value);
  return Object.fromEntries(
    Object.entries(schema).flatMap(([key, value]) => (key === 'description' ? [] : [[key, inner(key, value)]])),
  );
}

export function forThrowawayServer(given: Manifest): Manifest {
  // What was exported from a cluster may have these, and the engines take them out.
  const manifest = omit(given, 'metadata.managedFields', 'metadata.uid', 'metadata.resourceVersion', 'status');
  const spec = manifest.spec as object;
  if (isKind(manifest, CRD_API, 'CustomResourceDefinition'))
    // A conversion webhook has no backend here.
    return { ...manifest, spec: { ...omit(spec, 'conversion'), versions: withoutDescriptions(at(spec, 'versions')) } };
  if (!isKind(manifest, '', 'Service') || !isPlainMap(spec)) return manifest;
  const clusterIPs = Array.isArray(spec.clusterIPs) ? spec.clusterIPs.map(inServiceRange) : undefined;
  return { ...manifest, spec: { ...spec, clusterIP: inServiceRange(spec.clusterIP), clusterIPs } };
}

/** A quota is judged with at most this many replicas of one workload. */
const MAX_REPLICAS = 100;

/** It makes no pod for now, so nothing of it counts towards a quota. */
export function isIdle({ kind, spec }: Manifest): boolean {
  return kind === 'CronJob' || at(spec, 'suspend') === true || (at(spec, 'replicas') ?? at(spec, 'parallelism')) === 0;
}

/** For each replica of a workload, what its controller would create: PVCs, and a Pod. `workload` is as the server has stored it. */
export function replicasOf(workload: Manifest): Manifest[][] {
  const [path, { kind, spec, metadata }] = [podSpecPathOf(workload), workload];
  if (!path || kind === 'Pod') return [];
  const template = at(workload, ...path.slice(0, -1));
  const count = Number(at(spec, 'replicas') ?? at(spec, 'parallelism') ?? 1);
  return Array.from({ length: Math.min(Math.max(count, 1), MAX_REPLICAS) }, (_, index) => {
    const [name, { namespace }] = [`${metadata.name}-${index}`, metadata];
    const templates = listAt(spec, 'volumeClaimTemplates').map((claim) => ({
      claim,
      volume: textAt(claim, 'metadata', 'name') ?? '',
    }));
    const isOther = (volume: unknown): boolean => !templates.some((one) => one.volume === at(volume, 'name'));
    const volumes = [
      ...listAt(template, 'spec', 'volumes').filter(isOther),
      ...templates.map(({ volume }) => ({ name: volume, persistentVolumeClaim: { claimName: `${volume}-${name}` } })),
    ];
    const made = (type: string, own: string, from: unknown, more = {}): Manifest => ({
      apiVersion: 'v1',
      kind: type,
      metadata: { ...(at(from, 'metadata') as object), name: own, namespace },
      spec: { ...(at(from, 'spec') as object), ...more },
    });
    return [
      ...templates.map(({ claim, volume }) => made('PersistentVolumeClaim', `${volume}-${name}`, claim)),
      made('Pod', `${name}-${kind.toLowerCase()}`, template, { volumes }),
    ];
  });
}
