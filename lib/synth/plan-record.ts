import { fixedFieldsOf } from '../guard/fixed-fields';
import { isGuarded } from '../guard/inventory';
import { compareText } from '../model/collections';
import type { EngineOutput, OrderedCluster, OrderedUnit } from '../model/plan';
import type { PlanRecord, UnitRecord } from '../model/plan-record';
import { Ref, refKey, refOf } from '../model/ref';
import { refToText } from '../model/stored';
import { bootstrapSecrets } from './bootstrap';
import { isKept } from './protection';

const listed = (refs: readonly Ref[] | undefined): string[] | undefined =>
  refs && [...new Set(refs.map(refToText))].sort();
const unlessEmpty = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);

function unitRecord(unit: OrderedUnit, cluster: OrderedCluster, output: EngineOutput): UnitRecord {
  const objects = unit.objects
    .map(({ manifest }) => ({ manifest, key: refKey(refOf(manifest)) }))
    .sort((a, b) => compareText(a.key, b.key));
  const kept = objects.filter(({ manifest }) => isKept(manifest, cluster, output));
  const sources = new Set(unit.objects.map(({ copiedFile }) => copiedFile).filter((file) => file !== undefined));
  for (const { path } of unit.copiedFiles) sources.delete(path);
  const releases = unit.releases.toSorted((a, b) => compareText(a.name, b.name));
  const fixed = [
    ...objects.map(({ manifest, key }) => [key, fixedFieldsOf(manifest)] as const),
    ...releases.map(
      (release) =>
        [
          refKey(Ref.release(release.namespace, release.name)),
          { chart: release.chart.name, ...(output.placeOf && { place: output.placeOf(release) }) },
        ] as const,
    ),
  ].filter(([, fields]) => fields);
  return {
    name: unit.name,
    namespace: unit.namespace,
    splitFrom: unit.splitFrom,
    movedFrom: unlessEmpty(unit.movedFrom?.slice()),
    wave: unit.wave,
    prune: unit.prune,
    cascades: unit.cascades,
    ...output.effectiveOf?.(unit),
    prunesAdopted: unit.prunesAdopted,
    provides: listed(unit.provides),
    needs: unlessEmpty(listed(unit.needs)),
    suppress: unit.suppress,
    unread: unlessEmpty([
      ...unit.kustomizeFolders,
      ...(unit.remote ? [`${unit.remote.path} of ${unit.remote.url}`] : []),
    ]),
    lockedFolders: unlessEmpty([...sources].sort()),
    objects: objects.map(({ key }) => key),
    kept: unlessEmpty(kept.map(({ key }) => key)),
    fixed: fixed.length > 0 ? (Object.fromEntries(fixed) as UnitRecord['fixed']) : undefined,
    releases: releases.map(({ name, namespace, provides, likelyProvides, needs, factsFromVersion, contents }) => ({
      name,
      namespace,
      provides: listed(provides),
      likelyProvides: unlessEmpty(listed(likelyProvides)),
      needs: unlessEmpty(listed(needs)),
      factsFromVersion,
      holds: contents?.filter(isGuarded).map(refKey),
    })),
  };
}

export function planRecord(cluster: OrderedCluster, output: EngineOutput): PlanRecord {
  const keys = (refs: readonly Ref[] = []): string[] | undefined => unlessEmpty([...new Set(refs.map(refKey))].sort());
  return {
    version: 1,
    name: cluster.name,
    directory: cluster.directory,
    existing: listed(cluster.existing) ?? [],
    secrets: keys(bootstrapSecrets(cluster, output).map(({ namespace, name }) => Ref.secret(namespace, name))) ?? [],
    network: cluster.network,
    recipient: cluster.ageKey?.recipient,
    suppress: cluster.suppress,
    remove: keys(cluster.intents?.remove),
    abandon: keys(cluster.intents?.abandon),
    replace: keys(cluster.intents?.replace),
    stages: unlessEmpty(cluster.stages?.toSorted((a, b) => compareText(a.rollout, b.rollout))),
    moving: keys(cluster.moves?.flatMap(({ what }) => what)),
    units: cluster.units
      .toSorted((a, b) => compareText(a.name, b.name))
      .map((unit) => unitRecord(unit, cluster, output)),
  };
}
