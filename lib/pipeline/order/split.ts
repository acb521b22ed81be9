import { secondHalfOf } from '../../model/cluster/queries';
import { type CopiedFile, emptyUnit, type PlannedObject } from '../../model/cluster/spec';
import type { ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { kindOf, refKey } from '../../model/kubernetes/ref';
import { isWithin } from '../../model/text/paths';
import { objectNeeds } from './needs';
import { Providers } from './providers';
import { objectProvides } from './provides';
import { unreadSources } from './unread';

function objectsThatWait(unit: ResolvedUnit, providers: Providers): Set<PlannedObject> {
  const hasUnreadChart = unreadSources(unit).some(({ isChart, declared }) => isChart && !declared);
  const waitsForChart = ({ manifest, afterReleases }: PlannedObject): boolean => {
    if (afterReleases !== undefined) return afterReleases;
    const kind = kindOf(manifest);
    if (isBuiltinGroup(kind.group)) return false;
    const fromOwnChart = providers.of(kind).some((provider) => provider.unit === unit && !provider.object);
    return fromOwnChart || (hasUnreadChart && !providers.has(kind));
  };
  const late = new Set(unit.objects.filter(waitsForChart));
  // A Set's iterator also visits what is added on the way, so this reaches indirect dependents too.
  for (const { manifest, copiedFile } of late) {
    const provided = new Set(objectProvides(manifest).map(refKey));
    for (const other of unit.objects) {
      if (late.has(other) || other.afterReleases === false) continue;
      const sameFile = copiedFile !== undefined && other.copiedFile === copiedFile;
      if (sameFile || objectNeeds(other).some(({ ref }) => provided.has(refKey(ref)))) late.add(other);
    }
  }
  return late;
}

function mayWait({ objects, releases, hasTemplate }: ResolvedUnit): boolean {
  if (hasTemplate) return false;
  return releases.length > 0 ? objects.length > 0 : objects.some(({ afterReleases }) => afterReleases);
}

function split(unit: ResolvedUnit, providers: Providers): ResolvedUnit[] {
  const late = mayWait(unit) ? objectsThatWait(unit, providers) : undefined;
  if (!late?.size) return [unit];
  const lateFiles = [...late].flatMap(({ copiedFile }) => copiedFile ?? []);
  const goesLate = ({ path }: CopiedFile): boolean => lateFiles.some((file) => isWithin(file, path));
  return [
    {
      ...unit,
      objects: unit.objects.filter((object) => !late.has(object)),
      copiedFiles: unit.copiedFiles.filter((file) => !goesLate(file)),
    },
    {
      ...emptyUnit(secondHalfOf(unit.name), unit.origin),
      splitFrom: unit.name,
      namespace: unit.namespace,
      policy: unit.policy,
      isSuspended: unit.isSuspended,
      objects: unit.objects.filter((object) => late.has(object)),
      copiedFiles: unit.copiedFiles.filter(goesLate),
    },
  ];
}

/** Moves objects of a chart's own kinds, and what depends on them, to a second unit that waits for the chart. */
export function splitUnits(cluster: ResolvedCluster): ResolvedCluster {
  if (!cluster.units.some(mayWait)) return cluster;
  const providers = new Providers(cluster);
  return { ...cluster, units: gather(cluster.units, (unit) => split(unit, providers)) };
}
