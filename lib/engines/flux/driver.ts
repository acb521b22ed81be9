import type { AppliedUnit, EngineObject, EngineOutput } from '../../model/cluster/driver';
import { asUnitSync, syncsInFolder, wordsOf } from '../../model/cluster/health';
import { objectsOf } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { collecting } from '../../model/findings/finding';
import { lookupIn } from '../../model/kubernetes/lookup';
import { at, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { Ref } from '../../model/kubernetes/ref';
import type { Reference } from '../../model/kubernetes/references';
import type { EngineKit } from '../kit';
import { accountOf, accountsWithoutRights } from './accounts';
import { absentHealthChecks } from './health-checks';
import type * as Import from './import/importer';
import { fluxInstallation } from './installation';
import { ROOT } from './kustomizations';
import {
  dependenciesOf,
  fluxNeeds,
  healthChecksOf,
  instanceSyncOf,
  inventoryOf,
  isFluxKustomization,
  isHelmRelease,
  kustomizationSync,
  nameProblems,
  PLACEMENT_FIELDS,
  readHelmRelease,
  releaseIdentity,
} from './read';
import type * as Reader from './repository/reader';
import { isServedByOlderFlux } from './repository/versions';
import { sourceProblems, versionProblems } from './source-problems';
import { FLUX_SOURCE_API_VERSION } from './sources';
import { awaitedBy, fluxHealth } from './status';
import { straysIn } from './strays';
import { variablesOf } from './substitution';
import { unsubstitutedVariables } from './unsubstituted';

const FORCE = 'kustomize.toolkit.fluxcd.io/force';

function valuesKeys({ spec, metadata }: Manifest): Reference[] {
  return listAt(spec, 'valuesFrom').flatMap((entry, index) => {
    const [kind = '', name = '', key = 'values.yaml'] = ['kind', 'name', 'valuesKey'].map((field) =>
      textAt(entry, field),
    );
    return at(entry, 'optional') === true
      ? []
      : { ref: Ref.object('', kind, metadata.namespace, name), key, keys: ['spec', 'valuesFrom', index] };
  });
}

function readObject(manifest: Manifest): EngineObject | undefined {
  if (!/\.(toolkit|extensions)\.fluxcd\.io\//.test(manifest.apiVersion)) return undefined;
  if (isFluxKustomization(manifest))
    return {
      needs: fluxNeeds(manifest),
      alsoNeeds: [...dependenciesOf(manifest), ...healthChecksOf(manifest)],
      actsAs: accountOf(manifest),
      sync: kustomizationSync(manifest.spec),
      problems: nameProblems(manifest),
    };
  return isHelmRelease(manifest)
    ? {
        needs: fluxNeeds(manifest),
        alsoNeeds: dependenciesOf(manifest),
        actsAs: accountOf(manifest),
        references: valuesKeys(manifest),
        identity: releaseIdentity(manifest),
        problems: [...nameProblems(manifest), ...versionProblems(manifest)],
      }
    : { problems: sourceProblems(manifest) };
}

/** The HelmRelease's key, and whatever a patch has changed about which release it stands for. */
function describePlace({ spec, metadata }: Manifest, { name, namespace }: ReleaseSpec): string {
  const identity = ['releaseName', 'targetNamespace', 'storageNamespace'].map((field) => textAt(spec, field)).join(' ');
  const key = `${metadata.namespace ?? ''}/${metadata.name}`;
  return identity === `${name} ${namespace} ${namespace}` ? key : `${key} (${identity})`;
}

function readUnit(
  unit: PlacedUnit,
  { rootObjects, unitObjects, syncs }: EngineOutput,
  cluster: PlacedCluster,
): AppliedUnit {
  const kustomization =
    syncs?.get(unit.name) ?? rootObjects.find((one) => one.metadata.name === unit.name && isFluxKustomization(one));
  const [spec, own] = [kustomization?.spec, unitObjects?.get(unit.name) ?? []];
  const { prunes, cascades } = kustomizationSync(spec);
  const placement = PLACEMENT_FIELDS.filter((field) => at(spec, field)).map(
    (field) => `${field} ${String(at(spec, field))}`,
  );
  const helmReleases = own.filter(isHelmRelease);
  return {
    record: { prune: prunes, cascades: cascades || undefined, placement: placement.join(', ') || undefined },
    releases: unit.releases.map((release, index) => {
      const object = helmReleases[index];
      if (!object) return release;
      const written = release.templates ? [...(unitObjects?.values() ?? [])].flat() : [];
      const others =
        release.valuesFrom.length > 0 || release.templates
          ? [...objectsOf(cluster).map(({ manifest }) => manifest), ...written]
          : [];
      const { chart, ...read } = readHelmRelease(object, lookupIn([...own, ...others]));
      return {
        ...read,
        chart: (release.local ?? release.chart.git ?? release.templates) ? release.chart : chart,
        place: describePlace(object, release),
      };
    }),
    variables: variablesOf(kustomization, cluster),
    recreationOf({ metadata: { annotations, labels } }) {
      const isMarked = [annotations, labels].some((marks) => marks?.[FORCE]?.toLowerCase() === 'enabled');
      return isMarked || at(spec, 'force') === true ? 'if-refused' : undefined;
    },
  };
}

export const flux: EngineKit = {
  title: 'Flux',
  starter: { name: 'flux', type: 'FluxBootstrap', unit: 'flux', namespace: ROOT, decryptsSops: true },
  readObject,
  readUnit,
  releasesIn: (objects) => objects.filter(isHelmRelease).map((object) => readHelmRelease(object, lookupIn(objects))),
  installation: fluxInstallation,
  loginFormat: {
    ssh: { identity: 'privateKey', known_hosts: 'knownHosts' },
    https: ['username', 'password'],
    chart: ['username', 'password'],
  },
  inventoryOf: (live) =>
    Promise.resolve(at(live, 'status', 'inventory') && readObject(live) ? inventoryOf(live) : undefined),
  straysIn,
  review: (cluster, unchecked) => [
    ...unsubstitutedVariables(cluster),
    ...absentHealthChecks(cluster),
    ...accountsWithoutRights(cluster, unchecked),
  ],
  awaitedBy: (live) => (readObject(live) ? awaitedBy(live) : []),
  signText: /\bfluxcd\.(controlplane\.)?io\b|\bflux_bootstrap_git\b/,
  syncText:
    /^(?=[^]*apiVersion["']?: *["']?(kustomize\.toolkit\.fluxcd|fluxcd\.controlplane)\.io\/)[^]*\bkind["']?: *["']?(Kustomization|ResourceSet|FluxInstance)\b|\binstance:[^]*\bsync:/,
  stillServes: isServedByOlderFlux,
  startOf(document) {
    const [manifest] = collecting([], () => toObjects(document, { path: '' }))?.map((object) => object.manifest) ?? [];
    // The values of the chart flux-instance may be in a file of their own.
    if (!manifest) return textAt(document, 'instance', 'sync', 'path');
    if (!isFluxKustomization(manifest)) return textAt(instanceSyncOf(manifest), 'path');
    return manifest.metadata.name === ROOT ? (textAt(manifest, 'spec', 'path') ?? '.') : undefined;
  },
  health: {
    syncsOf(expectation) {
      const syncs = syncsInFolder(expectation, isFluxKustomization, (sync) => [textAt(sync, 'spec', 'path')]);
      // The Flux Operator or Terraform may make the root, which is then in no folder.
      const [metadata, spec] = [
        { name: ROOT, namespace: ROOT },
        { path: `./${expectation.folder}`, sourceRef: { kind: 'GitRepository', name: ROOT } },
      ];
      const root = { apiVersion: fluxInstallation.rootKind.apiVersion, kind: 'Kustomization', metadata, spec };
      return (syncs.hasRoot || syncs.all.length === 0 ? syncs.all : [root, ...syncs.all]).map(asUnitSync);
    },
    originOf: (sync) => ({
      path: wordsOf([at(sync, 'spec')], 'path'),
      source: wordsOf([at(sync, 'spec', 'sourceRef')], 'name'),
    }),
    async judge(live, { object, root }, find, isCurrent) {
      const [kind = '', name, namespace = object.metadata.namespace] = ['kind', 'name', 'namespace'].map((field) =>
        textAt(live, 'spec', 'sourceRef', field),
      );
      const source = await find({ apiVersion: FLUX_SOURCE_API_VERSION, kind }, namespace, name);
      return fluxHealth(live, source, name === at(root.spec, 'sourceRef', 'name') ? isCurrent : undefined);
    },
  },
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  importer: () => (require('./import/importer') as typeof Import).importer,
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  reader: (context) => new (require('./repository/reader') as typeof Reader).FluxReader(context),
};
