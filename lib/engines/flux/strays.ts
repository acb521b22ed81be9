// Helm compares an upgrade with the last one that succeeded, so it never deletes what only a failed one has created.

import type { LiveObjects } from '../../io/kubernetes/live-objects';
import { HELM_HANDLING, isMarked } from '../../model/charts/handling';
import { conditionOf, isObserved } from '../../model/cluster/health';
import { at, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref, refOf } from '../../model/kubernetes/ref';
import type { Strays } from '../kit';
import { inventoryOf } from './read';

const GROUP = 'helm.toolkit.fluxcd.io';

/** Operators copy labels and annotations to their own objects. Hooks and a chart's crds folder get no annotation. */
function isUpToHelm({ metadata }: Manifest): boolean {
  return (
    listAt(metadata, 'managedFields').some((entry) => at(entry, 'manager') === 'helm-controller') &&
    metadata.annotations?.['meta.helm.sh/release-name'] !== undefined &&
    metadata.labels?.['kustomize.toolkit.fluxcd.io/name'] === undefined &&
    at(metadata, 'deletionTimestamp') === undefined &&
    !isMarked(metadata, HELM_HANDLING.keptBy)
  );
}

/** Only then does its list say what is deployed. Flux keeps that list from 2.8 on. */
const isSettled = (release: Manifest): boolean =>
  isObserved(release) &&
  at(conditionOf(release, 'Ready'), 'status') === 'True' &&
  at(release, 'status', 'inventory') !== undefined;

/** A chart may give a namespace to an object that has none. */
const isSame = (listed: Ref, { group, kind, name, namespace }: Ref): boolean =>
  listed.group === group &&
  listed.kind === kind &&
  listed.name === name &&
  (!namespace || !listed.namespace || listed.namespace === namespace);

export async function straysIn(objects: LiveObjects): Promise<Strays> {
  const { found, unlisted } = await objects.labelled(`${GROUP}/name`);
  // They are read last, so that an upgrade that has begun meanwhile is seen.
  const releases = (await objects.list(Ref.kind(GROUP, 'HelmRelease'))).filter(isSettled);
  const strays = releases.map((release) => {
    const inventory = inventoryOf(release);
    const isOwn = ({ metadata }: Manifest): boolean =>
      ['name', 'namespace'].every((key) => metadata.labels?.[`${GROUP}/${key}`] === textAt(release.metadata, key));
    const isDeployed = (live: Manifest): boolean => inventory.some((listed) => isSame(listed, refOf(live)));
    return found
      .filter((live) => isOwn(live) && isUpToHelm(live) && !isDeployed(live))
      .map((live) => ({ release, live }));
  });
  return { strays: strays.flat(), unlisted };
}
