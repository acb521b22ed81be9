import { isDeepStrictEqual } from 'node:util';
import { phasesOf } from '../../../model/charts/handling';
import type { PlannedObject } from '../../../model/cluster/spec';
import { error, type Finding, lowered, warning } from '../../../model/findings/finding';
import { at, groupKindOf, listAt, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import { describeObject, refOf } from '../../../model/kubernetes/ref';
import { isTest } from '../../charts/facts';
import { claimNameOf, containersOf, podSpecOf } from '../../order/pod-needs';
import { isDefaultStorageClass } from '../../order/provides';
import { exceeds } from '../../schemas/quantity';
import { canonical } from '../canonical';
import { getsNewName } from '../chart-templates';
import { meant } from '../repository-advice';
import { atBest, UNREAD_VARIABLE } from '../unread-variables';
import { type Edits, marksOf, type Placed } from './edits';

// Edits to one object that are valid on a new cluster, and go wrong on one that has the old object.

type Rule = (was: PlannedObject, now: Placed, edits: Edits) => Finding | undefined;

const refused = ({ object }: Placed, what: string, fix: string): Finding =>
  error(
    'immutable-field',
    object,
    `${describeObject(object.manifest)} ${what}`,
    `${fix}\n${meant('immutable-field', refOf(object.manifest))}`,
  );

/** Server-side apply removes only the fields that Git had set, and not those that the API server has filled in. */
const leavingRollingUpdate =
  (field: string, type: string, settings: string): Rule =>
  ({ manifest: { spec } }, now) => {
    const [old, fresh, marks] = [at(spec, field), at(now.object.manifest.spec, field), marksOf(now)];
    // A StatefulSet gets them only if it names no type.
    const isFilledIn = at(old, 'type') == null || (at(old, 'type') === 'RollingUpdate' && type === 'Recreate');
    const hasDefaults = isFilledIn && at(old, 'rollingUpdate') == null;
    if (!hasDefaults || at(fresh, 'type') !== type || !marks?.isAppliedServerSide || marks.recreation) return;
    return refused(
      now,
      `gets the strategy ${type}. Server-side apply keeps the live "rollingUpdate" beside it, which the API server refuses.`,
      `First push a commit that sets ${settings} under "${field}.rollingUpdate". Replace that with the new type in a later one.`,
    );
  };

/** `differs` compares the old and the new spec. */
const fixed =
  (field: string, differs: (old: unknown, fresh: unknown) => boolean): Rule =>
  (was, now) => {
    const { spec } = was.manifest;
    if (!differs(spec, now.object.manifest.spec) || marksOf(now)?.recreation) return;
    const what = `changes ${field}, which the API server refuses on a live object.`;
    const finding = refused(now, what, 'Undo the change, or delete the live object once you have pushed this.');
    return differs(spec, atBest(was, now.object).spec) ? finding : lowered(finding, UNREAD_VARIABLE);
  };

const OF_AWS = /^(service\.k8s\.aws|eks\.amazonaws\.com)\/nlb$/;

function hasOtherClass(...specs: unknown[]): boolean {
  const [old = '', name = ''] = specs.map((spec) => textAt(spec, 'loadBalancerClass'));
  // A webhook of AWS fills in its own class where Git has none.
  return specs.every((spec) => at(spec, 'type') === 'LoadBalancer') && old !== name && !OF_AWS.test(old + name);
}

/** An image may change, and the API server fills in much of the other fields. */
function hasOtherContainers(...pods: unknown[]): boolean {
  const [old, fresh] = pods.map((pod) =>
    containersOf(pod).map((one) =>
      ['name', 'command', 'args', 'env', 'envFrom'].map((field) => canonical(at(one, field))),
    ),
  );
  return !isDeepStrictEqual(old, fresh);
}

/** One without a provisioner only patches a class that the cluster has, and says nothing by leaving a field out. */
const classesIn = ({ now }: Edits): Manifest[] =>
  [...now.values()].flatMap(({ object: { manifest } }) =>
    manifest.kind === 'StorageClass' && (manifest.provisioner ?? manifest.allowVolumeExpansion) ? manifest : [],
  );

const growth: Rule = (was, now, edits) => {
  const { manifest } = now.object;
  const [old, size] = [was.manifest, manifest].map(({ spec }) => textAt(spec, 'resources', 'requests', 'storage'));
  if (old === undefined || size === undefined || !exceeds(size, old)) return;
  const given = textAt(manifest.spec, 'storageClassName');
  const own = classesIn(edits).find((one) =>
    given === undefined ? isDefaultStorageClass(one) : one.metadata.name === given,
  );
  const name = own?.metadata.name ?? given;
  // Rancher's class comes with k3s.
  if (own ? own.allowVolumeExpansion : name !== '' && name !== 'local-path') return;
  const cause = name ? `the StorageClass "${name}" does not allow expansion` : 'it has no StorageClass';
  const fix = `${name ? 'Set "allowVolumeExpansion" there if its driver supports that' : 'Undo the change'}, or copy the data to a new PVC.`;
  const finding = refused(now, `grows from ${old} to ${size}, but ${cause}. The API server refuses that.`, fix);
  if (given === undefined) return lowered(finding, 'another class may have been the default when the PVC was created');
  return own || !name ? finding : lowered(finding, 'that StorageClass is not in Git, and may have been changed');
};

function postgresMajorOf({ spec }: Manifest): number {
  const tag = /:(\d{2})(\.\d+)?([-@][^:]*|@.*)?$/.exec(textAt(spec, 'imageName') ?? '')?.[1];
  return Number(at(spec, 'imageCatalogRef', 'major') ?? tag);
}

const downgrade: Rule = (was, now) => {
  const [old, major] = [postgresMajorOf(was.manifest), postgresMajorOf(now.object.manifest)];
  if (!(major < old)) return;
  const what = `goes from PostgreSQL ${old} back to ${major}, which its operator refuses.`;
  const finding = refused(now, what, 'Undo the change, or import the data into a new Cluster.');
  return lowered(finding, 'this may take back an upgrade that has failed');
};

/** For each PVC among the volumes and claim templates, whether a container uses it. */
function claimsOf(manifest: Manifest): Map<string | undefined, boolean> {
  const pod = podSpecOf(manifest);
  const uses = containersOf(pod).flatMap((one) => [...listAt(one, 'volumeMounts'), ...listAt(one, 'volumeDevices')]);
  const volumes = [
    ...listAt(pod, 'volumes').map((one) => ({ claim: claimNameOf(one), name: textAt(one, 'name') })),
    ...listAt(manifest.spec, 'volumeClaimTemplates')
      .map((one) => textAt(one, 'metadata', 'name'))
      .map((name) => ({ claim: name, name })),
  ];
  const used = volumes.filter(({ name }) => uses.some((use) => at(use, 'name') === name));
  return new Map(volumes.map(({ claim }) => [claim, used.some((one) => one.claim === claim)]));
}

/** The guard reports elsewhere a volume that goes. */
const unmounting: Rule = (was, { object }) => {
  const now = claimsOf(object.manifest);
  const [claim] = [...claimsOf(was.manifest)].find(([name, isUsed]) => name && isUsed && now.get(name) === false) ?? [];
  if (claim === undefined) return;
  const message = `No container of ${describeObject(object.manifest)} mounts the PVC ${claim} any more. Its pods restart without that data.`;
  return warning('data-loss', object, message, 'Make sure that this is meant.');
};

const RULES: Readonly<Record<string, readonly Rule[]>> = {
  '/PersistentVolumeClaim': [growth],
  '/Pod': [fixed('a container', hasOtherContainers)],
  '/Service': [fixed('spec.loadBalancerClass', hasOtherClass)],
  'apps/DaemonSet': [unmounting],
  'apps/Deployment': [leavingRollingUpdate('strategy', 'Recreate', '"maxSurge" and "maxUnavailable"'), unmounting],
  'apps/StatefulSet': [leavingRollingUpdate('updateStrategy', 'OnDelete', '"partition: 0"'), unmounting],
  'postgresql.cnpg.io/Cluster': [downgrade],
};

function isMadeAnew({ release, object: { manifest, source } }: Placed): boolean {
  if (!release) return false;
  const isHook = phasesOf(manifest.metadata, release.handling) !== undefined || isTest(manifest);
  return isHook || (manifest.kind === 'Pod' && getsNewName(release, source?.template ?? '', 'Pod'));
}

export function changedObjects(edits: Edits): Finding[] {
  return [...edits.now].flatMap(([key, now]) => {
    const [was, rules] = [edits.was.get(key)?.object, RULES[groupKindOf(now.object.manifest)]];
    if (!was || !rules || isMadeAnew(now) || marksOf(now)?.isFrozen) return [];
    return rules.flatMap((rule) => rule(was, now, edits) ?? []);
  });
}
