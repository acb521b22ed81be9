import type { Content } from '../../../io/source/content';
import { sourcePath, type GitUse } from '../../../io/source/sources';
import { objectsOf, releasesOf } from '../../../model/cluster/queries';
import { USUAL_POLICY, type PlannedObject } from '../../../model/cluster/spec';
import type { DeclaredOrder, ObjectMarks, RepositoryCluster } from '../../../model/cluster/stages';
import { warning, type Finding } from '../../../model/findings/finding';
import { at, isRecord, listAt, textAt, textsAt, type Manifest } from '../../../model/kubernetes/manifest';
import { objectsInChart } from '../../../pipeline/charts/objects';
import { wavesOf } from '../../../pipeline/rules/timeline';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { SYNC_OPTIONS, waveOf } from '../annotations';
import { CHART_HANDLING, keptData } from '../charts';
import { applicationSync, appliedSources, ARGO_API, isApplication, isApplicationSet } from '../read';
import { HEALTH_CHECK } from '../review';
import { ApplicationBuild } from './application';
import { expandApplicationSet } from './application-set';

const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc(\.cluster\.local|:443)?\/?)$/;
const SKIP_DRY_RUN = 'SkipDryRunOnMissingResource=true';
const ORDER: DeclaredOrder = {
  dependsOn: [],
  wave: 0,
  waitsForHealth: false,
  checksHealth: false,
  blockedBy: ['kinds'],
};

/** Argo CD has no health check for Applications, unless its settings add one. */
function hasHealthCheck(cluster: Pick<RepositoryCluster, 'units'>): boolean {
  const objects = [...objectsOf(cluster), ...releasesOf(cluster).flatMap((release) => objectsInChart(release))].map(
    ({ manifest }) => manifest,
  );
  const settings = [
    ...releasesOf(cluster).map(({ values }) => values),
    ...objects.filter(({ metadata }) => metadata.name === 'argocd-cm'),
  ];
  const oldForm = /argoproj\.io\/Application:\s+health\.lua/;
  const holdsCheck = (value: unknown): boolean =>
    isRecord(value) &&
    (Boolean(value[HEALTH_CHECK]) ||
      oldForm.test(textAt(value, 'resource.customizations') ?? '') ||
      Object.values(value).some(holdsCheck));
  const ofOperator = objects.filter(({ kind }) => kind === 'ArgoCD').map(({ spec }) => spec);
  const isForApplications = (check: unknown): boolean =>
    at(check, 'group') === ARGO_API && at(check, 'kind') === 'Application';
  return (
    [...settings, ...ofOperator].some(holdsCheck) ||
    ofOperator.some((spec) => listAt(spec, 'resourceHealthChecks').some(isForApplications))
  );
}

export class ArgoReader implements RepositoryReader {
  readonly entry: FollowedSync = {
    policy: { ...USUAL_POLICY, substitutes: true, decryption: 'on', rejectsUnknownFields: false },
    order: ORDER,
  };

  constructor(private readonly context: ReaderContext) {}

  syncsOf(manifest: Manifest, content: Content): Sync[] | undefined {
    if (!isApplicationSet(manifest)) return isApplication(manifest) ? [{ manifest }] : undefined;
    // Nothing waits for the waves of generated Applications, other than for that of their set.
    const { annotations } = manifest.metadata;
    return expandApplicationSet(manifest, this.context.sources, content).map(({ application, isApproximate }) => ({
      manifest: { ...application, metadata: { ...application.metadata, annotations } },
      isApproximate,
    }));
  }

  start(syncs: readonly PlannedObject[], entry: string): { self?: PlannedObject; home: string } {
    const self = syncs.find(({ manifest }) => sourcePath(textAt(manifest, 'spec', 'source', 'path') ?? '..') === entry);
    return { self, home: (self ?? syncs[0])?.manifest.metadata.namespace ?? 'argocd' };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    return appliedSources(sync).flatMap((source) => {
      const [url, revision = '', path] = ['repoURL', 'targetRevision', 'path'].map((field) => textAt(source, field));
      return url && path !== undefined && !at(source, 'chart') ? { url, revision, path: sourcePath(path) } : [];
    });
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    await new ApplicationBuild(sync, content, this.context.stage, this.context.sources).run();
    const [options, { prunes, cascades }] = [textsAt(sync, 'spec', 'syncPolicy', 'syncOptions'), applicationSync(sync)];
    const [namespace, server, name] = ['namespace', 'server', 'name'].map((field) =>
      textAt(sync, 'spec', 'destination', field),
    );
    const createsNamespaces = namespace && options.includes('CreateNamespace=true') ? [namespace] : [];
    return {
      policy: {
        ...USUAL_POLICY,
        prunes,
        cascades,
        createsNamespaces,
        charts: CHART_HANDLING,
        keepsDataOf: options.includes('RespectIgnoreDifferences=true')
          ? keptData(listAt(sync, 'spec', 'ignoreDifferences'))
          : [],
        rejectsUnknownFields: options.includes('ServerSideApply=true'),
      },
      order: {
        ...ORDER,
        wave: waveOf(sync),
        waitsForHealth: true,
        blockedBy: options.includes(SKIP_DRY_RUN) ? [] : ['kinds'],
      },
      defaultNamespace: namespace,
      destination: (server ?? name)?.replace(OWN_CLUSTER, ''),
      mayLackFiles: content.isApproximate && content.unread.length > 0,
    };
  }

  marksOf(manifest: Manifest): ObjectMarks {
    const { annotations = {} } = manifest.metadata;
    return {
      wave: annotations['argocd.argoproj.io/hook'] === undefined ? waveOf(manifest) : undefined,
      skipsDryRun: textAt(annotations, SYNC_OPTIONS)?.includes(SKIP_DRY_RUN) ?? false,
      isShared: /ServerSideApply=true|\/hook/.test(JSON.stringify(annotations)),
    };
  }

  idleWaves(cluster: Pick<RepositoryCluster, 'units'>): Finding[] | undefined {
    if (hasHealthCheck(cluster)) return undefined;
    return wavesOf(cluster)
      .flatMap((waves) => waves[1]?.slice(0, 1) ?? [])
      .map((unit) => {
        const message = `The Applications of "${unit.parent ?? ''}" have sync waves, but Git gives Argo CD no health check for Applications. Each wave starts without waiting.`;
        const fix = `Set ${HEALTH_CHECK} in argocd-cm. If that is done outside Git, suppress this.`;
        return warning('waves-do-not-wait', unit, message, fix);
      });
  }
}
