import { type AppliedUnit, DEFAULT_DRIVER, type EngineObject, type EngineOutput } from '../../model/cluster/driver';
import { asUnitSync, syncsInFolder, wordsOf } from '../../model/cluster/health';
import type { ChartInput } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { at, isKind, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref, refFromFields } from '../../model/kubernetes/ref';
import type { EngineKit } from '../kit';
import type * as Import from './import/importer';
import { argoInstallation } from './installation';
import {
  applicationSync,
  appliedSources,
  ARGO_API,
  chartOfSource,
  helmInputOf,
  isApplication,
  isAutomated,
  isApplicationSet,
  NO_CHART,
  projectNameOf,
} from './read';
import { recreationOf } from './recreation';
import type * as Reader from './repository/reader';
import { reviewCluster } from './review-cluster';
import { destinationProblems, sourceProblems, versionProblems, windowProblems } from './source-problems';
import { argoHealth, sourcesOf } from './status';

/** Argo CD creates the project "default" again if it is gone. */
function projectOf(spec: unknown): Ref[] {
  const name = projectNameOf(spec);
  return name === 'default' ? [] : [Ref.object(ARGO_API, 'AppProject', undefined, name)];
}

function readObject(manifest: Manifest): EngineObject | undefined {
  if (!manifest.apiVersion.startsWith(ARGO_API)) return undefined;
  if (isApplication(manifest))
    return {
      sync: applicationSync(manifest),
      alsoNeeds: projectOf(manifest.spec),
      problems: [...sourceProblems(manifest), ...versionProblems(manifest), ...destinationProblems(manifest)],
    };
  if (!isApplicationSet(manifest))
    return manifest.kind === 'AppProject' ? { problems: windowProblems(manifest) } : undefined;
  const cascades = at(manifest, 'spec', 'syncPolicy', 'preserveResourcesOnDeletion') !== true;
  return {
    sync: { prunes: false, cascades, content: [] },
    alsoNeeds: projectOf(at(manifest.spec, 'template', 'spec')),
  };
}

const isChartSource = (source: unknown): boolean =>
  chartOfSource(source) !== undefined || at(source, 'helm') !== undefined;

function releasesIn(objects: readonly Manifest[]): ChartInput[] {
  return objects.filter(isApplication).flatMap((application) =>
    appliedSources(application)
      .filter(isChartSource)
      .map((source) => ({ ...helmInputOf(application, source), chart: chartOfSource(source) ?? NO_CHART })),
  );
}

function readUnit(unit: PlacedUnit, output: EngineOutput, cluster: PlacedCluster): AppliedUnit {
  const application =
    output.syncs?.get(unit.name) ??
    output.rootObjects.find((one) => one.metadata.name === unit.name && isApplication(one));
  if (!application) return DEFAULT_DRIVER.readUnit(unit, output, cluster);
  const { prunes, cascades } = applicationSync(application);
  // A person who syncs by hand may prune too.
  const prune = isAutomated(application) ? prunes : unit.policy.prunes;
  const charts = appliedSources(application).filter(isChartSource);
  return {
    record: { prune, cascades: cascades || undefined, prunesLater: !prune || undefined },
    releases: unit.releases.map((release, index) => {
      const [source, chart = release.chart] = [charts[index], chartOfSource(charts[index])];
      const place = `${textAt(application, 'spec', 'destination', 'namespace') ?? ''}/${textAt(source, 'helm', 'releaseName') ?? ''}`;
      return { ...helmInputOf(application, source), chart, place };
    }),
    recreationOf: (manifest) => recreationOf(manifest, application),
  };
}

export const argo: EngineKit = {
  title: 'Argo CD',
  starter: { name: 'argo', type: 'ArgoAppOfApps', unit: 'argocd', namespace: 'argocd', decryptsSops: false },
  readObject,
  readUnit,
  releasesIn,
  review: reviewCluster,
  installation: argoInstallation,
  loginFormat: {
    ssh: { sshPrivateKey: 'privateKey', url: 'url' },
    https: ['url', 'username', 'password'],
    chart: ['type', 'name', 'url', 'username', 'password'],
    labels: { 'argocd.argoproj.io/secret-type': 'repository' },
  },
  inventoryOf: (live) =>
    Promise.resolve(
      isKind(live, ARGO_API, 'Application')
        ? listAt(live, 'status', 'resources')
            .filter((resource) => !at(resource, 'hook'))
            .map(refFromFields)
        : undefined,
    ),
  failuresIn: (live) =>
    listAt(live, 'status', 'operationState', 'syncResult', 'resources')
      .filter(
        (resource) => at(resource, 'status') === 'SyncFailed' && at(live, 'status', 'sync', 'status') !== 'Synced',
      )
      .map((resource) => ({ ref: refFromFields(resource), message: textAt(resource, 'message') ?? '' })),
  signText: /\bargocd\.argoproj\.io\/|^kind: App(lication(Set)?|Project)$/m,
  syncText:
    /^(?=[^]*argoproj\.io\/v1alpha1)[^]*\bkind["']?: *["']?Application(Set)?\b|name: *["']?argocd-apps["']?\s+(repository|version):/,
  health: {
    syncsOf: (expectation) =>
      syncsInFolder(expectation, isApplication, (sync) =>
        appliedSources(sync).map((source) => textAt(source, 'path')),
      ).all.map(asUnitSync),
    originOf(sync) {
      const sources = sourcesOf(at(sync, 'spec'));
      return { path: wordsOf(sources, 'path'), source: wordsOf(sources, 'name', 'repoURL', 'targetRevision') };
    },
    judge(live, { root }, _find, isCurrent) {
      const isOwn = (source: unknown): boolean =>
        ['repoURL', 'targetRevision'].every((field) => at(source, field) === at(root.spec, 'source', field));
      return Promise.resolve(argoHealth(live, isOwn, isCurrent));
    },
  },
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  importer: () => (require('./import/importer') as typeof Import).importer,
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  reader: (context) => new (require('./repository/reader') as typeof Reader).ArgoReader(context),
};
