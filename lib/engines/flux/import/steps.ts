import { conditionOf, isObserved } from '../../../model/cluster/health';
import { uniqueBy } from '../../../model/collections';
import { at, listAt, type Manifest, mergeValues, omit, textAt, type Values } from '../../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../../model/kubernetes/ref';
import { shortHash } from '../../../model/text/names';
import {
  type Course,
  fieldsOf,
  hasPointers,
  hasSpec,
  isLive,
  type LiveMember,
  type Member,
  type Step,
  withSpec,
} from '../../handover';
import { FLUX_OPERATOR_API } from '../read';
import { sourceRefOf } from '../sources';

// A Kustomization that read its old path in the new repository could find an empty folder, and prune everything.
// So each first goes over to a second source, in one write with its path. Only then does the first source change.

export const BUILD_SETTINGS = [
  'patches',
  'components',
  'ignoreMissingComponents',
  'images',
  'targetNamespace',
  'namePrefix',
  'nameSuffix',
];
const POINTERS: Readonly<Record<string, readonly string[]>> = {
  Kustomization: ['path', 'sourceRef', ...BUILD_SETTINGS],
  GitRepository: ['url', 'ref', 'secretRef', 'ignore', 'sparseCheckout'],
  ArtifactGenerator: ['artifacts'],
  FluxInstance: ['sync'],
};
const SIDE_SOURCE = 'keelson-adoption-';
/** Says that the annotations which keep others from writing the object are Keelson's. */
const DETACHED = 'keelson/detached';
const REQUESTED = 'reconcile.fluxcd.io/requestedAt';
const REQUEST_EVERY_MS = 15_000;

export const pointersOf = ({ kind }: Manifest): readonly string[] => POINTERS[kind] ?? [];

export const isSourceOf = ({ spec, metadata }: Manifest, source: Manifest): boolean =>
  refKey(sourceRefOf(at(spec, 'sourceRef'), metadata.namespace)) === refKey(refOf(source));

const isGenerated = ({ spec }: Manifest): boolean => at(spec, 'sourceRef', 'kind') === 'ExternalArtifact';

function detached(live: Manifest): Manifest {
  const groups = ['kustomize.toolkit.fluxcd.io', ...(live.kind === 'FluxInstance' ? [FLUX_OPERATOR_API] : [])];
  const keys = groups
    .map((group) => `${group}/reconcile`)
    .filter((key) => live.metadata.annotations?.[key] !== 'disabled');
  const annotations = { ...Object.fromEntries(keys.map((key) => [key, 'disabled'])), [DETACHED]: keys.join() };
  return mergeValues(live, { metadata: { annotations } }) as Manifest;
}

const isDetached = ({ live }: LiveMember): boolean => live.metadata.annotations?.[DETACHED] !== undefined;

function attached(live: Manifest): Manifest {
  const keys = [DETACHED, ...(live.metadata.annotations?.[DETACHED]?.split(',') ?? [])];
  return omit(live, ...keys.map((key) => ['metadata', 'annotations', key]));
}

function sideSourceOf({ apiVersion, kind, metadata, spec }: Manifest): Manifest {
  const name =
    SIDE_SOURCE + shortHash([metadata.name, ...['url', 'ref'].map((field) => JSON.stringify(at(spec, field)))].join());
  return { apiVersion, kind, metadata: { name, namespace: metadata.namespace }, spec: omit(spec, 'suspend') };
}

/** A run that began with the former spec is over once Flux reports on this one. */
const isSeen = (live: Manifest): boolean =>
  at(live.spec, 'suspend') === true ||
  listAt(live, 'status', 'conditions').some((one) => at(one, 'observedGeneration') === at(live.metadata, 'generation'));

function untilFetched(source: Manifest, { isCurrent, live }: Course): Step | undefined {
  const [ready, what] = [conditionOf(source, 'Ready'), describeObject(source)];
  const commit = /[0-9a-f]{40,64}$/.exec(textAt(source, 'status', 'artifact', 'revision') ?? '')?.[0] ?? '';
  const isReady = isObserved(source) && at(ready, 'status') === 'True';
  if (isReady && (source.kind !== 'GitRepository' || isCurrent(commit))) return undefined;
  const isUnusedSide = source.metadata.name.startsWith(SIDE_SOURCE) && !live.some((sync) => isSourceOf(sync, source));
  if (isUnusedSide && at(ready, 'status') === 'False')
    return {
      says: `Flux cannot read ${textAt(source.spec, 'url') ?? ''}: ${textAt(ready, 'message') ?? ''}`,
      remove: [source],
      failure:
        'Flux uses the login that it has now. Let that read this repository too, such as by adding its deploy key.',
    };
  const isAsked = Date.now() - Date.parse(source.metadata.annotations?.[REQUESTED] ?? '') < REQUEST_EVERY_MS;
  const asking = mergeValues(source, { metadata: { annotations: { [REQUESTED]: new Date().toISOString() } } });
  const state = isReady
    ? `it is at ${commit.slice(0, 12)}, which does not have the present tree`
    : textAt(ready, 'message');
  return {
    says: `waiting for ${what}${state ? `: ${state}` : ''}`,
    write: isAsked || !ready ? [] : [asking as Manifest],
  };
}

class Steps {
  private readonly members: readonly LiveMember[];
  private readonly units: readonly LiveMember[];
  /** The sources and the like that are still to change. */
  private readonly switches: readonly LiveMember[];
  /** The units that are not yet on their route. */
  private readonly moving: readonly LiveMember[];

  constructor(private readonly course: Course) {
    this.members = course.members.filter(isLive);
    this.units = this.members.filter(({ isUnit, isChosen }) => isUnit && isChosen);
    this.switches = this.members.filter((member) => !member.isUnit && !hasPointers(member, pointersOf(member.wanted)));
    this.moving = this.units.filter((unit) => !hasSpec(unit.live, this.routeOf(unit).fields));
  }

  /** For a unit that reads a generated artifact, it is the repository behind that. */
  private repositoryOf({ wanted }: Member): LiveMember | undefined {
    const repositories = this.members.filter((one) => one.wanted.kind === 'GitRepository');
    return isGenerated(wanted) ? repositories[0] : repositories.find((one) => isSourceOf(wanted, one.wanted));
  }

  /** What a unit reads for now. */
  private routeOf(unit: LiveMember): { fields: Values; side?: Manifest } {
    const { wanted } = unit;
    const [fields, repository] = [fieldsOf(wanted, pointersOf(wanted)), this.repositoryOf(unit)];
    const isDirect = !isGenerated(wanted);
    // An old path inside a generated artifact means nothing in the repository.
    if (!isDirect && this.course.isUndo)
      return { fields: { ...fields, suspend: this.switches.length > 0 || at(wanted.spec, 'suspend') } };
    if (!repository || (isDirect ? !this.switches.includes(repository) : this.switches.length === 0)) return { fields };
    const side = sideSourceOf(repository.wanted);
    const { name, namespace } = side.metadata;
    const sourceRef = { kind: side.kind, name, ...(namespace !== wanted.metadata.namespace && { namespace }) };
    return { fields: { ...fields, sourceRef }, side };
  }

  private prepareSources(): Step | undefined {
    const { course, moving, switches } = this;
    const sides = uniqueBy(
      moving.flatMap((unit) => this.routeOf(unit).side ?? []),
      describeObject,
    );
    const liveOf = (side: Manifest): Manifest | undefined =>
      course.live.find((one) => describeObject(one) === describeObject(side));
    const missing = sides.filter((side) => !liveOf(side));
    if (missing.length > 0) return { says: 'adding a second source', write: missing };
    const settled = this.members.filter(
      (member) =>
        !switches.includes(member) &&
        (member.wanted.kind === 'ArtifactGenerator'
          ? moving.length > 0
          : moving.some((unit) => this.repositoryOf(unit) === member)),
    );
    const sources = [...sides.flatMap((side) => liveOf(side) ?? []), ...settled.map(({ live }) => live)];
    return sources.map((source) => untilFetched(source, course)).find(Boolean);
  }

  private moveUnits(): Step | undefined {
    const { units, moving, switches, course } = this;
    const isUnderWay = moving.length > 0 || switches.length > 0;
    // Otherwise a parent that has moved, or one that has not, would write them.
    const loose = [...units, ...(course.isWhole ? switches : [])].filter((member) => isUnderWay && !isDetached(member));
    if (loose.length > 0)
      return { says: 'keeping parents from writing what moves', write: loose.map(({ live }) => detached(live)) };
    if (moving.length > 0)
      return {
        says: 'moving the Kustomizations',
        write: moving.map((unit) => withSpec(unit.live, this.routeOf(unit).fields)),
      };
    const unseen = units.find((unit) => isDetached(unit) && !isSeen(unit.live));
    return unseen && { says: `waiting for Flux to take up ${describeObject(unseen.live)}` };
  }

  private finish(): Step | undefined {
    const { members, switches, course } = this;
    if (switches.length > 0)
      return {
        says: 'moving the sources',
        write: switches.map(({ live, wanted }) => withSpec(live, fieldsOf(wanted, pointersOf(wanted)))),
      };
    const held = members.filter(isDetached);
    if (held.length > 0)
      return { says: 'handing all back to their parents', write: held.map(({ live }) => attached(live)) };
    const sides = course.live.filter(
      ({ kind, metadata }) => kind === 'GitRepository' && metadata.name.startsWith(SIDE_SOURCE),
    );
    return sides.length > 0 ? { says: 'removing the second source', remove: sides } : undefined;
  }

  next(): Step | undefined {
    return this.prepareSources() ?? this.moveUnits() ?? (this.course.isWhole ? this.finish() : undefined);
  }
}

export const nextStep = (course: Course): Step | undefined => new Steps(course).next();
