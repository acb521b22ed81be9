import { HOOK, listedIn } from '../../model/charts/handling';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { error, type Finding, warning } from '../../model/findings/finding';
import { at, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { objectsInChart } from '../charts/objects';
import { holdsData } from '../guard/holds-data';

// An object with data that the engine deletes and creates anew whenever anything else in its unit changes.

const hasData = ({ manifest }: Pick<PlannedObject, 'manifest'>): boolean =>
  manifest.kind === 'StatefulSet'
    ? at(manifest.spec, 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
    : manifest.kind !== 'CustomResourceDefinition' && holdsData({ manifest });

/** A hook that is deleted when it has run is meant to hold nothing. One without a policy is deleted before its next run. */
function lastsUntilNextRun({ metadata }: Manifest): boolean {
  const policies = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.endsWith('/hook-delete-policy'));
  return policies.every(([, policy]) => /before/i.test(policy) && !/succeeded/i.test(policy));
}

function asHook(object: PlannedObject): Finding[] {
  if (!lastsUntilNextRun(object.manifest)) return [];
  const message = `${describeObject(object.manifest)} is a hook, so each sync or upgrade deletes it with its data and creates a new one.`;
  return [
    warning(
      'data-loss',
      object,
      message,
      'Take the hook annotation off. If it holds nothing that must last, suppress this.',
    ),
  ];
}

function inUnit(object: PlannedObject, { marksOf }: RepositoryUnit): Finding[] {
  const remade = marksOf?.(object.manifest)?.remadeAs;
  if (remade !== 'forced') return remade ? asHook(object) : [];
  const message = `${describeObject(object.manifest)} is replaced by force, so each sync deletes it with its data and creates a new one.`;
  return [error('data-loss', object, message, 'Take the option that forces it off.')];
}

function inRelease(release: Release, unit: RepositoryUnit): Finding[] {
  return objectsInChart(release, hasData).flatMap((object) => {
    if (!release.handling.isRelease) return inUnit(object, unit);
    return listedIn(object.manifest.metadata, HOOK).some((event) => event.endsWith('-upgrade')) ? asHook(object) : [];
  });
}

export const checkRemadeData = ({ units, isOpenWorld }: RepositoryCluster): Finding[] =>
  (isOpenWorld ? units : []).flatMap((unit) => [
    ...unit.objects.filter(hasData).flatMap((object) => inUnit(object, unit)),
    ...unit.releases.flatMap((release) => inRelease(release, unit)),
  ]);
