import { isDeepStrictEqual } from 'node:util';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, warning } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';
import { isInCrdsFolder } from '../charts/facts';
import type { ClusterPair } from './guard-repository';
import { recordedName } from './repository-record';
import { keyOf, stayingUnits } from './repository-units';

// Edits that the engine will never pick up.

const crdsOf = ({ render }: Release): unknown[] | undefined =>
  render?.objects.filter(isInCrdsFolder).map(({ manifest, body }) => body ?? manifest);

/** Helm installs a chart's `crds` folder only once. */
function staleCrds(now: Release, { releases }: RepositoryUnit): Finding[] {
  const { key, crdAdvice } = now.installation ?? {};
  const was = releases.find((one) => one.installation?.key === key && recordedName(one) === recordedName(now));
  const [old, fresh] = crdAdvice !== undefined && was ? [crdsOf(was), crdsOf(now)] : [];
  if (!old || !fresh?.some((crd) => !old.some((other) => isDeepStrictEqual(crd, other)))) return [];
  const message = `The CRDs of the chart ${now.chart.name} change, but an upgrade leaves the cluster's CRDs as they are.`;
  return [warning('no-effect', now, message, `${crdAdvice ?? ''}, or apply the new CRDs yourself.`)];
}

function inUnit(was: RepositoryUnit, now: RepositoryUnit): Finding[] {
  const old = new Map(was.objects.map((object) => [keyOf(object), object]));
  const edited = now.objects.filter((object) => !isDeepStrictEqual(old.get(keyOf(object))?.manifest, object.manifest));
  const suspended = (object: PlannedObject, what: string): Finding =>
    warning(
      'no-effect',
      object,
      `${describeObject(object.manifest)} changes, but ${what} is suspended.`,
      'Resume it when the change should reach the cluster.',
    );
  if (was.isSuspended && now.isSuspended && edited[0]) return [suspended(edited[0], `"${now.name}"`)];
  const paused = edited.filter((object) => object.marks?.isSuspended && old.get(keyOf(object))?.marks?.isSuspended);
  const frozen = edited.filter((object) => object.marks?.isFrozen && old.get(keyOf(object))?.marks?.isFrozen);
  const charts = now.releases.flatMap((release) => {
    const [{ chart, installation }, earlier] = [
      release,
      was.releases.find((one) => one.local && one.installation?.key === release.installation?.key)?.chart,
    ];
    if (
      !release.local ||
      installation?.editAdvice === undefined ||
      earlier?.version !== chart.version ||
      earlier.content === chart.content
    )
      return [];
    const message = `The files of the chart ${chart.name} change, but its version stays ${chart.version}. The engine builds the chart again only for a new version.`;
    return warning('no-effect', release, message, `Raise the version in Chart.yaml, or ${installation.editAdvice}.`);
  });
  return [
    ...frozen.map((object) =>
      warning(
        'no-effect',
        object,
        `${describeObject(object.manifest)} changes, but an annotation or a label tells the engine never to update it.`,
        'Take that off, or change the live object by hand.',
      ),
    ),
    ...paused.map((object) => suspended(object, 'it')),
    ...charts,
    ...now.releases.flatMap((release) => staleCrds(release, was)),
  ];
}

export function idleEdits({ before, after }: ClusterPair): Finding[] {
  return stayingUnits(before, after).flatMap(({ was, now }) => inUnit(was, now));
}
