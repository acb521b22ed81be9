// What the lock records about a rendered release: all that decides the tree and the guard.

import { HOOK } from '../../model/charts/handling';
import { isMask, type ChartObject } from '../../model/charts/render';
import { withEngineObject, type EngineDriver } from '../../model/cluster/driver';
import type { ChartInput, ChartTarget } from '../../model/cluster/spec';
import { compareText } from '../../model/collections';
import { chartKey, type LockedObject, type LockedRelease } from '../../model/formats/lock';
import { Facts } from '../../model/formats/plan-record';
import { refToText } from '../../model/formats/stored';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { textAt, type Manifest } from '../../model/kubernetes/manifest';
import { kindOf, Ref, refKey, refOf, sortedRefs } from '../../model/kubernetes/ref';
import { allowsCreating } from '../../model/kubernetes/roles';
import { holdsData } from '../guard/holds-data';
import { factsOf } from '../guard/object-facts';
import { objectNeeds, type Need } from '../order/needs';
import { definedKind, objectProvides } from '../order/provides';
import { servedVersions } from './apis';

/** The annotations by which engines decide whether to run, replace, update or keep an object. */
const INSTRUCTION = /\/(hook|sync-options|resource-policy|mutation|deletion)$/;
/** A pod of the chart may create these at run time. */
const MADE_AT_RUN_TIME = ['Secret', 'ConfigMap'];

/** Without such a role, no pod of the chart can create them. */
function mayMakeThem(manifests: readonly Manifest[]): boolean {
  const roles = manifests.filter(({ kind }) => kind.endsWith('Role'));
  const bindsOther = ({ roleRef }: Manifest): boolean =>
    roleRef !== undefined && !roles.some(({ metadata }) => metadata.name === textAt(roleRef, 'name'));
  const isAllowed = roles.some(
    (role) => role.aggregationRule !== undefined || allowsCreating(role, 'secrets', 'configmaps'),
  );
  return isAllowed || (roles.length > 0 && manifests.some(bindsOther));
}

export const isInCrdsFolder = ({ template }: Pick<ChartObject, 'template'>): boolean =>
  /^(charts\/[^/]+\/)*crds\//.test(template);
/** A template that lies in the user's repository, and in no subchart, gets no allowance for habits. */
export const isUsersOwn = ({ template }: Pick<ChartObject, 'template'>, { chart }: ChartInput): boolean =>
  chart.content !== undefined && !template.startsWith('charts/');
const instructionsOf = ({ metadata }: Manifest): [string, unknown][] =>
  Object.entries(metadata.annotations ?? {}).filter(([key, value]) => INSTRUCTION.test(key) && value !== 'crd-install');
const isHook = (manifest: Manifest): boolean => instructionsOf(manifest).some(([key]) => key.endsWith('/hook'));
export const isTest = ({ metadata }: Manifest): boolean =>
  /^test[-a-z]*$/.test(textAt(metadata.annotations, HOOK) ?? '');
const unlessBare = (facts: Facts): Facts | undefined => (Object.keys(facts).length > 0 ? facts : undefined);

/** Undefined for an object that the guard does not look after. */
function lockedObject(
  object: Pick<ChartObject, 'manifest' | 'template'>,
  drivers: readonly EngineDriver[],
): LockedObject | undefined {
  const { manifest } = object;
  const read = withEngineObject({ manifest }, drivers);
  // The fields of CRDs would be most of the lock.
  const { fixed, watched } = factsOf(read, false, undefined);
  delete watched.fields;
  if (holdsData(read) && !isDataKind(kindOf(manifest))) watched.holdsData = 'true';
  const served = servedVersions(manifest).join(' ');
  if (definedKind(manifest) && served !== watched.versions) watched.served = served;
  const isWatched =
    unlessBare(fixed) ??
    unlessBare(watched) ??
    (!isHarmlessKind(kindOf(manifest)) || (isHook(manifest) && manifest.kind === 'Pod'));
  if (!isWatched) return undefined;
  return {
    fixed: unlessBare(fixed),
    watched: unlessBare(watched),
    annotations: unlessBare(Object.fromEntries(instructionsOf(manifest).map(([key, value]) => [key, String(value)]))),
    isUnowned: isInCrdsFolder(object) || undefined,
  };
}

export function lockedObjects(
  objects: readonly ChartObject[],
  drivers: readonly EngineDriver[],
): Record<string, LockedObject> {
  const entries = objects.flatMap((object): [string, LockedObject][] => {
    const facts = lockedObject(object, drivers);
    return facts ? [[refKey(definedKind(object.manifest) ?? refOf(object.manifest)), facts]] : [];
  });
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)));
}

export function entryOf(
  all: readonly ChartObject[],
  input: ChartInput,
  { apis = [] }: ChartTarget,
  drivers: readonly EngineDriver[],
): LockedRelease {
  const { namespace, values } = input;
  // A release cannot create the namespace that holds its own record.
  const objects = all.filter(
    ({ manifest }) => !isTest(manifest) && (manifest.kind !== 'Namespace' || manifest.metadata.name !== namespace),
  );
  const manifests = objects.map(({ manifest }) => manifest);
  const provides = sortedRefs(manifests.filter((one) => !isHook(one)).map((one) => definedKind(one) ?? refOf(one)));
  const everything = manifests.flatMap(objectProvides).filter(({ kind }) => kind !== 'CustomResourceDefinition');
  const [owned, met] = [new Set(provides.map(refKey)), new Set([...everything, Ref.namespace(namespace)].map(refKey))];
  const needsOf = ({ manifest }: ChartObject): readonly Need[] =>
    objectNeeds(withEngineObject({ manifest, origin: { path: '' } }, drivers));
  const wanted = objects.flatMap(needsOf).filter(({ ref }) => !met.has(refKey(ref)) && !isMask(ref.name ?? ''));
  const ownObjects = mayMakeThem(manifests) ? [] : objects.filter((object) => isUsersOwn(object, input));
  const ownNeeds = new Set(ownObjects.flatMap(needsOf).map(({ ref }) => refKey(ref)));
  const given = JSON.stringify(values);
  const isRequired = ({ ref, optional }: Need): boolean => {
    const { group, kind = '', name } = ref;
    if (optional) return false;
    // The chart has asked whether the API is there, so it can start without it.
    if (name === undefined) return !apis.some((api) => api.startsWith(`${group}/`));
    return !MADE_AT_RUN_TIME.includes(kind) || given.includes(JSON.stringify(name)) || ownNeeds.has(refKey(ref));
  };
  const texts = (refs: readonly Ref[]): string[] => sortedRefs(refs).map(refToText);
  const needs = texts(wanted.filter(isRequired).map(({ ref }) => ref));
  return {
    chart: chartKey(input),
    provides: texts(provides),
    alsoProvides: texts(everything.filter((ref) => !owned.has(refKey(ref)))),
    needs,
    optionalNeeds: texts(wanted.map(({ ref }) => ref)).filter((text) => !needs.includes(text)),
    objects: lockedObjects(objects, drivers),
  };
}
