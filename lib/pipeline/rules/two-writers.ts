import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, RepositoryUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { at, groupOf, isKind, listAt, type Manifest, textAt, valueAt } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, describeObject } from '../../model/kubernetes/ref';
import { aboutField } from '../charts/objects';
import { pathText } from '../schemas/wording';

// Fields that Git sets and a controller changes.

interface Conflict {
  readonly object: PlannedObject;
  readonly keys: readonly (string | number)[];
  readonly writer: string;
}

const conflict = (object: PlannedObject, keys: Conflict['keys'], writer: string): Conflict => ({
  object,
  keys,
  writer,
});

function toFinding({ object, keys, writer }: Conflict): Finding {
  const message = `${describeObject(object.manifest)} sets ${pathText(keys)}, which ${writer} also writes. The engine and the controller undo each other's changes.`;
  const finding = warning('two-writers', aboutField(object, keys), message, `Take ${pathText(keys)} out.`);
  return withCause(finding, String(keys.at(-1)));
}

function ownConflicts(object: PlannedObject): Conflict[] {
  const { manifest } = object;
  if (manifest.aggregationRule && listAt(manifest, 'rules').length > 0)
    return [conflict(object, ['rules'], 'Kubernetes, because of "aggregationRule",')];
  if (!Object.keys(manifest.metadata.annotations ?? {}).some((key) => key.startsWith(`${CERT_MANAGER_API}/inject-`)))
    return [];
  const places = [
    ['spec', 'caBundle'],
    ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'],
    ...listAt(manifest, 'webhooks').map((_, index) => ['webhooks', index, 'clientConfig', 'caBundle']),
  ];
  return places
    .filter((keys) => valueAt(manifest, keys))
    .slice(0, 1)
    .map((keys) => conflict(object, keys, 'cert-manager'));
}

const isScaler = ({ manifest }: PlannedObject): boolean =>
  manifest.kind === 'HorizontalPodAutoscaler' || isKind(manifest, 'keda.sh', 'ScaledObject');

function scaledBy(object: PlannedObject, scalers: readonly PlannedObject[]): Conflict[] {
  const { kind, metadata, spec } = object.manifest;
  const scaler = scalers.find(({ manifest }) => {
    const target = at(manifest, 'spec', 'scaleTargetRef');
    return (
      manifest.metadata.namespace === metadata.namespace &&
      at(target, 'name') === metadata.name &&
      (at(target, 'kind') ?? 'Deployment') === kind
    );
  });
  const isFixed = ['minReplicas', 'maxReplicas'].every(
    (field) => at(scaler?.manifest, 'spec', field) === at(spec, 'replicas'),
  );
  // No replicas turn a HorizontalPodAutoscaler off, and KEDA can be paused at a number.
  const isOff =
    (at(spec, 'replicas') === 0 && scaler?.manifest.kind === 'HorizontalPodAutoscaler') ||
    scaler?.manifest.metadata.annotations?.['autoscaling.keda.sh/paused-replicas'] === String(at(spec, 'replicas'));
  return scaler && at(spec, 'replicas') != null && !isFixed && !isOff
    ? [conflict(object, ['spec', 'replicas'], describeObject(scaler.manifest))]
    : [];
}

/** The text of the settings that make an engine ignore fields, without the entries for other objects. */
function ignoredFields(settings: unknown, manifest: Manifest): string {
  const own = { group: groupOf(manifest), kind: manifest.kind, name: manifest.metadata.name };
  const isForIt = (entry: unknown): boolean =>
    Object.entries(own).every(([field, value]) => {
      const wanted = textAt(entry, field) ?? value;
      return wanted === value || /[*{$]/.test(wanted);
    });
  const text = JSON.stringify(settings, (key, value: unknown) =>
    key === 'ignoreDifferences' && Array.isArray(value) ? value.filter(isForIt) : value,
  );
  return text.match(/ignore(Differences|").{0,600}/g)?.join() ?? '';
}

export function checkTwoWriters(cluster: AnyCluster): Finding[] {
  const all = objectsOf(cluster);
  const scalers = all.filter(isScaler);
  return gather(cluster.units, (unit) => {
    const conflicts = gather(unit.objects, (object) =>
      object.marks?.isFrozen ? [] : [...ownConflicts(object), ...(scalers.length > 0 ? scaledBy(object, scalers) : [])],
    );
    if (conflicts.length === 0) return [];
    // An engine can be told to leave a field alone, for one unit or in its own settings.
    const syncs = [
      (unit as Partial<RepositoryUnit>).sync,
      ...all.flatMap(({ manifest, engineObject }) =>
        engineObject && manifest.metadata.name === unit.name ? manifest : [],
      ),
    ];
    const settings = [
      ...all.map(({ manifest }) => (manifest.kind === 'ConfigMap' ? manifest.data : undefined)),
      ...releasesOf(cluster).map(({ values }) => values),
    ];
    const isIgnored = ({ object, keys }: Conflict): boolean => {
      const ignored = ignoredFields([syncs, settings], object.manifest);
      return ignored.includes('managedFieldsManagers') || ignored.includes(String(keys.at(-1)));
    };
    return conflicts.filter((one) => !isIgnored(one)).map(toFinding);
  });
}
