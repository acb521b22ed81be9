import { type AppliedUnit, withEngineObject } from '../../model/cluster/driver';
import type { PlacedUnit } from '../../model/cluster/stages';
import { compareText } from '../../model/collections';
import type { Facts, UnitRecord } from '../../model/formats/plan-record';
import { listed, unlessEmpty } from '../../model/formats/stored';
import { isDataKind } from '../../model/kubernetes/data-kinds';
import type { Manifest } from '../../model/kubernetes/manifest';
import { kindOf, refKey, refOf } from '../../model/kubernetes/ref';
import { optsOutOfSubstitution, substitute } from '../../model/kubernetes/substitution';
import { shortHash } from '../../model/text/names';
import { holdsData } from '../guard/holds-data';
import { releaseKeyOf } from '../guard/inventory';
import { factsByKey, factsOf, folderDigest, type ObjectFacts } from '../guard/object-facts';
import type { Rendered } from './files';
import { isKept } from './protection';
import { releaseRecord } from './release-record';

type Variables = ReadonlyMap<string, string> | undefined;

/** The object as the cluster gets it, as far as its variables are known. */
function withVariables(manifest: Manifest, values: Variables): Manifest {
  if (!values || optsOutOfSubstitution(manifest)) return manifest;
  return JSON.parse(JSON.stringify(manifest), (_key, value: unknown) =>
    typeof value === 'string' ? substitute(value, { values, isOpen: true }) : value,
  ) as Manifest;
}

function digestsOf(unit: PlacedUnit, lockedFolders: readonly string[], variables: Variables): Facts | undefined {
  const salt = variables ? ` ${shortHash(JSON.stringify([...variables].sort()))}` : '';
  const digests = [...unit.kustomizeFolders, ...lockedFolders]
    .sort()
    .map((folder): [string, string] => [folder, folderDigest(folder, unit.copiedFiles) + salt]);
  if (unit.remote) digests.push([`${unit.remote.path} of ${unit.remote.url}`, unit.remote.revision.value + salt]);
  return digests.length > 0 ? Object.fromEntries(digests) : undefined;
}

export function unitRecord(unit: PlacedUnit, applied: AppliedUnit, rendered: Rendered): UnitRecord {
  const { cluster, output, drivers } = rendered;
  const [{ protect }, { variables }] = [cluster.intents, applied];
  const objects = unit.objects
    .map((object) => ({ object, key: refKey(refOf(object.manifest)), isData: holdsData(object, protect) }))
    .sort((a, b) => compareText(a.key, b.key));
  const sources = new Set(unit.objects.map(({ copiedFile }) => copiedFile).filter((file) => file !== undefined));
  for (const { path } of unit.copiedFiles) sources.delete(path);
  const releases = unit.releases.toSorted((a, b) => compareText(a.name, b.name));
  const facts = [
    ...objects.map(({ object, key, isData }): [string, ObjectFacts] => {
      const live = variables
        ? withEngineObject({ manifest: withVariables(object.manifest, variables) }, drivers)
        : object;
      const own = factsOf(live, isData, applied.recreationOf(object.manifest));
      if (key.includes('${')) own.watched.name = refKey(refOf(live.manifest));
      return [key, own];
    }),
    ...releases.map((release): [string, ObjectFacts] => {
      const { chart, place } = applied.releases[unit.releases.indexOf(release)] ?? { chart: release.chart };
      return [
        releaseKeyOf(release),
        { fixed: { chart: chart.name, ...(place !== undefined && { place }) }, watched: {} },
      ];
    }),
  ];
  const keysOf = (chosen: typeof objects): string[] | undefined => unlessEmpty(chosen.map(({ key }) => key));
  return {
    name: unit.name,
    namespace: unit.namespace,
    splitFrom: unit.splitFrom,
    movedFrom: unlessEmpty(unit.movedFrom.slice()),
    wave: unit.wave,
    ...applied.record,
    prunesAdopted: unit.policy.prunesAdopted || undefined,
    provides: listed(unit.provides),
    needs: unlessEmpty(listed(unit.needs)),
    suppress: unlessEmpty(unit.suppress.slice()),
    unread: unlessEmpty([
      ...unit.kustomizeFolders,
      ...(unit.remote ? [`${unit.remote.path} of ${unit.remote.url}`] : []),
    ]),
    lockedFolders: unlessEmpty([...sources].sort()),
    digests: digestsOf(unit, [...sources], variables),
    objects: objects.map(({ key }) => key),
    kept: keysOf(objects.filter(({ object }) => isKept(object, cluster, output))),
    data: keysOf(objects.filter(({ object, isData }) => isData && !isDataKind(kindOf(object.manifest)))),
    ...factsByKey(facts),
    releases: releases.map((release) => releaseRecord(release, unit, applied, rendered)),
  };
}
