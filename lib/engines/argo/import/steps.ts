import {
  at,
  isRecord,
  listAt,
  type Manifest,
  mergeValues,
  omit,
  textAt,
  textsAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import { describeObject } from '../../../model/kubernetes/ref';
import { LAST_APPLIED } from '../../../model/secrets/secret-data';
import { parseJson } from '../../../model/text/yaml-reader';
import {
  ancestorsOf,
  type Course,
  fieldsOf,
  hasPointers,
  isLive,
  type LiveMember,
  type Member,
  type Step,
  withSpec,
} from '../../handover';
import { syncOptionsOf } from '../annotations';
import { ARGO_API } from '../read';
import { faultOf, fingerprint } from '../status';
import { disownStatus, RESPECT, untilNoneCopiesStatus } from './status-ownership';

// An Application names its repository and its path together, so one write moves it. Where its parent syncs by itself,
// that does the writing. The parents of the others must not write them back meanwhile.

export const POINTERS: Readonly<Record<string, readonly string[]>> = {
  Application: ['source', 'sources'],
  ApplicationSet: ['generators', 'template', 'templatePatch'],
  AppProject: ['sourceRepos'],
};

/** It ignores nothing more, but tells Keelson's rules from the user's. */
const OWN_RULE = 'keelson';

export const pointersOf = ({ kind }: Manifest): readonly string[] => POINTERS[kind] ?? [];
const targetOf = ({ wanted }: Member): Values => fieldsOf(wanted, pointersOf(wanted));
const hasMoved = (member: Member): boolean => hasPointers(member, pointersOf(member.wanted));

const rulesOf = (live: Manifest): unknown[] => listAt(live.spec, 'ignoreDifferences');
const isOwnRule = (rule: unknown): boolean => textsAt(rule, 'managedFieldsManagers').includes(OWN_RULE);
const isIgnoring = ({ live }: LiveMember): boolean => rulesOf(live).some(isOwnRule);

function ignoring(live: Manifest, children: readonly Member[]): Manifest {
  const rules = children.map(
    ({
      wanted: {
        kind,
        metadata: { name, namespace },
      },
    }) => ({
      group: ARGO_API,
      kind,
      name,
      namespace,
      jsonPointers: ['/spec'],
      managedFieldsManagers: [OWN_RULE],
    }),
  );
  const syncPolicy = { syncOptions: [...new Set([...syncOptionsOf(live), RESPECT])] };
  return mergeValues(live, { spec: { ignoreDifferences: [...rulesOf(live), ...rules], syncPolicy } }) as Manifest;
}

function heeding({ live, wanted }: LiveMember): Manifest {
  const rules = rulesOf(live).filter((rule) => !isOwnRule(rule));
  const syncOptions = syncOptionsOf(live).filter(
    (option) => option !== RESPECT || syncOptionsOf(wanted).includes(RESPECT),
  );
  return mergeValues(
    omit(live, 'spec.ignoreDifferences', 'spec.syncPolicy.syncOptions'),
    rules.length > 0 ? { spec: { ignoreDifferences: rules } } : {},
    syncOptions.length > 0 ? { spec: { syncPolicy: { syncOptions } } } : {},
  ) as Manifest;
}

/** As "kubectl apply" would write it. Otherwise its parent could never take a Helm value out again. */
function moved(member: LiveMember): Manifest {
  const last = parseJson(member.live.metadata.annotations?.[LAST_APPLIED] ?? '') as Manifest | undefined;
  const annotations = last && { [LAST_APPLIED]: JSON.stringify(withSpec(last, targetOf(member))) };
  return mergeValues(withSpec(member.live, targetOf(member)), { metadata: { annotations } }) as Manifest;
}

function syncsByItself(member: Member | undefined): boolean {
  const automated = at(member?.live?.spec, 'syncPolicy', 'automated');
  return isRecord(automated) && automated.enabled !== false;
}

/** Those that Keelson writes. */
function directOf({ members, isWhole, isUndo }: Course): LiveMember[] {
  const isDirect = (member: LiveMember): boolean =>
    member.wanted.kind === 'AppProject' ||
    (member.isChosen &&
      (!isWhole ||
        isUndo ||
        !syncsByItself(member.parent) ||
        isIgnoring(member) ||
        ancestorsOf(member).includes(member)));
  const direct = members.filter(isLive).filter(isDirect);
  const above = isWhole
    ? direct
        .filter((member) => !hasMoved(member))
        .flatMap(ancestorsOf)
        .filter(isLive)
    : [];
  // A project must allow the repository before an Application names it.
  const placeOf = ({ wanted }: Member): number => Number(wanted.kind !== 'AppProject');
  return [...new Set([...direct, ...above])].sort((a, b) => placeOf(a) - placeOf(b));
}

function shield(moving: readonly LiveMember[], { members }: Course): Step | undefined {
  const shielded = [...new Set(moving.flatMap((member) => [member, ...ancestorsOf(member)]))];
  const write = members.filter(isLive).flatMap((parent) => {
    const isIgnored = ({ wanted }: Member): boolean =>
      rulesOf(parent.live).some(
        (rule) => isOwnRule(rule) && at(rule, 'kind') === wanted.kind && at(rule, 'name') === wanted.metadata.name,
      );
    const children = shielded.filter((member) => member.parent === parent && !isIgnored(member));
    return children.length > 0 ? { depth: ancestorsOf(parent).length, object: ignoring(parent.live, children) } : [];
  });
  const topFirst = write.sort((a, b) => a.depth - b.depth).map(({ object }) => object);
  return write.length > 0 ? { says: 'keeping parents from writing what moves', write: topFirst } : undefined;
}

function untilCompared({ live }: LiveMember): Step | undefined {
  const [what, fault] = [describeObject(live), faultOf(live)];
  if (fingerprint(at(live, 'status', 'sync', 'comparedTo')) !== fingerprint(live.spec))
    return { says: `waiting for Argo CD to take up ${what}${fault === undefined ? '' : `: ${fault}`}` };
  const failure = 'It deletes nothing meanwhile. Argo CD may need a login for this repository.';
  return fault === undefined ? undefined : { says: `Argo CD cannot build ${what}: ${fault}`, failure };
}

function release({ members }: Course): Step | undefined {
  const parents = members.filter(isLive).filter(isIgnoring);
  const busy = parents.find(({ live }) => {
    const state = at(live, 'status', 'operationState');
    return textAt(state, 'phase') === 'Running' && fingerprint(at(state, 'syncResult')) !== fingerprint(live.spec);
  });
  if (busy) return { says: `waiting for ${describeObject(busy.live)} to end a sync from its former source` };
  return parents.length > 0 ? { says: 'handing all back to their parents', write: parents.map(heeding) } : undefined;
}

export function nextStep(course: Course): Step | undefined {
  const { members, isWhole, isUndo } = course;
  const moving = directOf(course).filter((member) => !hasMoved(member));
  if (moving.length > 0) return shield(moving, course) ?? { says: 'moving the Applications', write: moving.map(moved) };
  const absent = members.filter(({ live, isChosen }) => isChosen && !live);
  if (absent.length > 0) return { says: 'adding the root', write: absent.map(({ wanted }) => wanted) };
  const isTop = (member: Member): boolean => !member.parent?.isChosen || ancestorsOf(member).includes(member);
  const tops = members.filter(isLive).filter((member) => member.isUnit && member.isChosen && isTop(member));
  const behind = members.find((member) => member.isChosen && !hasMoved(member));
  return (
    // A parent that owns the status of a child may fail to compare it.
    (isWhole ? disownStatus(course) : undefined) ??
    (isUndo ? undefined : tops.map(untilCompared).find(Boolean)) ??
    (isWhole ? (release(course) ?? untilNoneCopiesStatus(course)) : undefined) ??
    (behind && { says: `waiting for its parent to move ${describeObject(behind.wanted)}` })
  );
}
