import { isNeverApplied, phasesOf } from '../../model/charts/handling';
import type { ChartObject } from '../../model/charts/render';
import { appliedForTenant, installedAs } from '../../model/cluster/queries';
import type { ChartSource, PlannedObject, ReleaseSpec } from '../../model/cluster/spec';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Origin, originAt, type Subject } from '../../model/findings/finding';
import { chartTitle } from '../../model/formats/lock';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, ENVOY_GATEWAY_API, GATEWAY_API, METALLB_API, Ref, refKey } from '../../model/kubernetes/ref';
import { type Need, objectNeeds } from '../order/needs';
import { podSpecOf } from '../order/pod-needs';
import type { Keys } from '../schemas/verdict';
import { pathText } from '../schemas/wording';
import { isUsersOwn } from './facts';
import { traceName, traceValue } from './trace';

// The objects inside a release, as the rules read them.

function doubtAbout(release: Release): string | undefined {
  return installedAs(release).hasHiddenValues ? 'some values of the release are known only in the cluster' : undefined;
}

/** It is made for each cluster, so all that a finding needs waits until there is one. */
class ObjectInChart implements PlannedObject {
  readonly manifest: Manifest;
  readonly source: ChartSource;

  constructor({ manifest, template, isValid }: ChartObject, release: Release) {
    this.manifest = manifest;
    this.source = { template, isValid, release };
  }

  get origin(): Origin {
    const { release, template } = this.source;
    return release.local?.originOf?.(template) ?? release.origin;
  }

  get note(): string {
    const { release, template } = this.source;
    return `Helm release "${release.name}" renders it from ${template} of ${chartTitle(installedAs(release))}.`;
  }

  get doubt(): string | undefined {
    return doubtAbout(this.source.release);
  }
}

/** Those of its objects that `isWanted` picks and that the engine applies. None if the cache lacks the release. */
export function objectsInChart(
  release: Release,
  isWanted: (object: ChartObject) => boolean = () => true,
): PlannedObject[] {
  return (release.render?.objects ?? [])
    .filter((object) => isWanted(object) && !isNeverApplied(object.manifest.metadata, release.handling))
    .map((object) => new ObjectInChart(object, release));
}

/** The Namespace of the release, if its chart renders that. An inventory leaves it out. */
export const ownNamespaceOf = (release: Release): Ref[] =>
  objectsInChart(
    release,
    ({ manifest: { kind, metadata } }) =>
      kind === 'Namespace' && metadata.name === release.namespace && !phasesOf(metadata, release.handling),
  ).map(() => Ref.namespace(release.namespace));

/** The user has not written it, and cannot correct it. */
export const isFromOthersChart = ({ source }: PlannedObject): boolean =>
  source !== undefined && !isUsersOwn(source, installedAs(source.release));

const WIRING_KINDS = new Set([
  'Service',
  'Namespace',
  'LimitRange',
  'PersistentVolumeClaim',
  'StorageClass',
  'Ingress',
]);
const WIRING_GROUPS = new Set([GATEWAY_API, ENVOY_GATEWAY_API, METALLB_API]);

/** Whether a rule compares the object with others. */
export const isWiring = (manifest: Manifest): boolean =>
  WIRING_KINDS.has(manifest.kind) || WIRING_GROUPS.has(groupOf(manifest));

/** The cluster with the objects of its charts among those of its units, as far as a rule has something to read in them. */
export function withChartObjects(cluster: AnyCluster): AnyCluster {
  const isRead = ({ manifest, isValid }: ChartObject): boolean =>
    !isValid || isWiring(manifest) || podSpecOf(manifest) !== undefined;
  const opened = (unit: ResolvedUnit): ResolvedUnit =>
    unit.releases.some(({ render }) => render)
      ? { ...unit, objects: [...unit.objects, ...gather(unit.releases, (release) => objectsInChart(release, isRead))] }
      : unit.tenant
        ? { ...unit, objects: appliedForTenant(unit) }
        : unit;
  return { ...cluster, units: cluster.units.map(opened) };
}

/** The subject of a finding about one value of a release. */
export function aboutValue({ origin, originOfValue }: ReleaseSpec, keys: Keys | undefined): Subject {
  return { origin: (keys && originOfValue?.(keys)) ?? origin };
}

function withCause(object: PlannedObject, release: Release, keys: Keys): Subject {
  const note = `${object.note ?? ''} The cause is ${pathText(['values', ...keys])}.`;
  return { ...aboutValue(release, keys), manifest: object.manifest, note, doubt: object.doubt };
}

/** The subject of a finding about one field: its line, and in a chart the value that it comes from. */
export function aboutField(object: PlannedObject, field: Keys): Subject {
  const { manifest, origin, source } = object;
  if (!source) return { manifest, origin: originAt(origin, field), doubt: object.doubt };
  const keys = traceValue(installedAs(source.release).values, manifest, field);
  return keys ? withCause(object, source.release, keys) : object;
}

/** The object of a chart that needs something, where the cache has it. */
export function needingObject(release: Release, ref: Ref): PlannedObject | undefined {
  return objectsInChart(release).find((object) => objectNeeds(object).some((need) => refKey(need.ref) === refKey(ref)));
}

/** The subject of a finding about a need. For a release it names the object, and the value that names what is needed. */
export function aboutNeed({ subject, release, ref }: Need): Subject {
  const object = release && needingObject(release, ref);
  if (!object) return subject;
  const keys = traceName(installedAs(release).values, ref.name);
  const cause = keys ? ` The cause is ${pathText(['values', ...keys])}.` : '';
  const note = `${describeObject(object.manifest)} needs it, in ${object.source?.template ?? ''}.${cause}`;
  return { ...aboutValue(release, keys), note };
}
