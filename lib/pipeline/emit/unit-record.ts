import type { EngineOutput, OrderedCluster, OrderedUnit, Recreation } from '../../model/cluster/plan';
import { compareText } from '../../model/collections';
import type { Facts, UnitRecord } from '../../model/formats/plan-record';
import { refToText } from '../../model/formats/stored';
import { isDataKind } from '../../model/kubernetes/data-kinds';
import type { Manifest } from '../../model/kubernetes/manifest';
import { kindOf, refKey, refOf, type Ref } from '../../model/kubernetes/ref';
import { optsOutOfSubstitution, substitute } from '../../model/kubernetes/substitution';
import { shortHash } from '../../model/text/names';
import { holdsData, isProtected } from '../guard/holds-data';
import { isGuardedKind, releaseKeyOf } from '../guard/inventory';
import { factsByKey, factsOf, folderDigest, type ObjectFacts } from '../guard/object-facts';
import { isKept } from './protection';

type Variables = ReadonlyMap<string, string> | undefined;

export const listed = (refs: readonly Ref[] | undefined): string[] | undefined =>
  refs && [...new Set(refs.map(refToText))].sort();
export const unlessEmpty = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);

/** The object as the cluster gets it, as far as its variables are known. */
function withVariables(manifest: Manifest, values: Variables): Manifest {
  if (!values || optsOutOfSubstitution(manifest)) return manifest;
  return JSON.parse(JSON.stringify(manifest), (_key, value: unknown) =>
    typeof value === 'string' ? substitute(value, { values, isOpen: true }, new Set()) : value,
  ) as Manifest;
}

/** An engine that is not Keelson's own is taken to honour the usual annotations of a Job. */
function usualRecreation({ kind, metadata }: Manifest): Recreation | undefined {
  const isMarked = Object.keys(metadata.annotations ?? {}).some((key) => /\/(hook|force)$/.test(key));
  return kind === 'Job' && isMarked ? 'always' : undefined;
}

function digestsOf(unit: OrderedUnit, lockedFolders: readonly string[], variables: Variables): Facts | undefined {
  const salt = variables ? ` ${shortHash(JSON.stringify([...variables].sort()))}` : '';
  const digests = [...unit.kustomizeFolders, ...lockedFolders]
    .sort()
    .map((folder): [string, string] => [folder, folderDigest(folder, unit.copiedFiles) + salt]);
  if (unit.remote) digests.push([`${unit.remote.path} of ${unit.remote.url}`, unit.remote.revision.value + salt]);
  return digests.length > 0 ? Object.fromEntries(digests) : undefined;
}

export function unitRecord(unit: OrderedUnit, cluster: OrderedCluster, output: EngineOutput): UnitRecord {
  const { protect = [] } = cluster.intents ?? {};
  const variables = output.variablesOf?.(unit);
  const objects = unit.objects
    .map(({ manifest }) => ({ manifest, key: refKey(refOf(manifest)), isData: holdsData(manifest, protect) }))
    .sort((a, b) => compareText(a.key, b.key));
  const sources = new Set(unit.objects.map(({ copiedFile }) => copiedFile).filter((file) => file !== undefined));
  for (const { path } of unit.copiedFiles) sources.delete(path);
  const releases = unit.releases.toSorted((a, b) => compareText(a.name, b.name));
  const facts = [
    ...objects.map(({ manifest, key, isData }): [string, ObjectFacts] => {
      const applied = withVariables(manifest, variables);
      const own = factsOf(applied, isData, (output.recreationOf ?? usualRecreation)(manifest, unit));
      if (key.includes('${')) own.watched.name = refKey(refOf(applied));
      return [key, own];
    }),
    ...releases.map((release): [string, ObjectFacts] => [
      releaseKeyOf(release),
      { fixed: { chart: release.chart.name, ...(output.placeOf && { place: output.placeOf(release) }) }, watched: {} },
    ]),
  ];
  const keysOf = (chosen: typeof objects): string[] | undefined => unlessEmpty(chosen.map(({ key }) => key));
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
    digests: digestsOf(unit, [...sources], variables),
    objects: objects.map(({ key }) => key),
    kept: keysOf(objects.filter(({ manifest }) => isKept(manifest, cluster, output))),
    data: keysOf(objects.filter(({ manifest, isData }) => isData && !isDataKind(kindOf(manifest)))),
    ...factsByKey(facts),
    releases: releases.map(({ name, namespace, provides, likelyProvides, needs, factsFromVersion, ...release }) => ({
      name,
      namespace,
      provides: listed(provides),
      likelyProvides: unlessEmpty(listed(likelyProvides)),
      needs: unlessEmpty(listed(needs)),
      factsFromVersion,
      holds: release.contents?.filter((ref) => isGuardedKind(ref) || isProtected(ref, protect)).map(refKey),
      isAddOn: (release.builtIn && unit.name !== cluster.engineUnit) || undefined,
    })),
  };
}
