import { at, listAt, type Manifest, mergeValues, omit, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { describeObject, refFromFields, refKey, refOf } from '../../../model/kubernetes/ref';
import { type Course, isLive, type Step } from '../../handover';
import { SYNC_OPTIONS, syncOptionsOf } from '../annotations';
import { SERVER_SIDE } from '../applying';

// While a parent respects ignored differences, its server-side apply copies the status of each child and comes to own
// it. Its next apply without that option would take the status out, which the API server refuses.

export const RESPECT = 'RespectIgnoreDifferences=true';

interface Family {
  readonly parent: Manifest;
  /** Also those that do not move. */
  readonly children: readonly Manifest[];
}

function familiesWithoutOption({ members, live }: Course): Family[] {
  const byKey = new Map(live.map((one) => [refKey(refOf(one)), one]));
  return members
    .filter(isLive)
    .filter((member) => !syncOptionsOf(member.live).includes(RESPECT))
    .map(({ live: parent }) => ({
      parent,
      children: listAt(parent, 'status', 'resources').flatMap((one) => byKey.get(refKey(refFromFields(one))) ?? []),
    }));
}

/** A sync keeps the options that it started with. */
function isCopyingStatus({ parent, children }: Family): boolean {
  const options = textsAt(parent, 'operation', 'sync', 'syncOptions');
  const isServerSide = ({ metadata }: Manifest): boolean =>
    options.includes(SERVER_SIDE) || textAt(metadata.annotations, SYNC_OPTIONS)?.includes(SERVER_SIDE) === true;
  return options.includes(RESPECT) && children.some(isServerSide);
}

const ownsStatus = (entry: unknown): boolean =>
  at(entry, 'manager') === 'argocd-controller' &&
  at(entry, 'operation') === 'Apply' &&
  at(entry, 'subresource') === undefined &&
  at(entry, 'fieldsV1', 'f:status') !== undefined;

export function untilNoneCopiesStatus(course: Course): Step | undefined {
  const { parent } = familiesWithoutOption(course).find(isCopyingStatus) ?? {};
  return (
    parent && {
      says: `waiting for ${describeObject(parent)} to end its sync, which "argocd app terminate-op" can stop`,
    }
  );
}

export function disownStatus(course: Course): Step | undefined {
  const children = familiesWithoutOption(course).flatMap((one) => (isCopyingStatus(one) ? [] : one.children));
  const write = [...new Set(children)].flatMap((child) => {
    const entries = listAt(child.metadata, 'managedFields');
    if (!entries.some(ownsStatus)) return [];
    const managedFields = entries.map((entry) =>
      ownsStatus(entry) ? omit(entry as Manifest, 'fieldsV1.f:status') : entry,
    );
    return mergeValues(child, { metadata: { managedFields } }) as Manifest;
  });
  return write.length > 0
    ? { says: 'removing the status from the fields that parents own', write, movesNothing: true }
    : undefined;
}
