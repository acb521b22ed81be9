import type { Content } from '../../../io/source/content';
import { originWithin } from '../../../io/source/file-origin';
import { type GitUse, sourcePath } from '../../../io/source/sources';
import { phasesOf } from '../../../model/charts/handling';
import { objectsOf, releasesOf } from '../../../model/cluster/queries';
import { type PlannedObject, USUAL_POLICY } from '../../../model/cluster/spec';
import type { DeclaredOrder, ObjectMarks, RepositoryCluster, RepositoryUnit } from '../../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../../model/findings/finding';
import { at, isRecord, listAt, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import { RBAC_API, Ref, refKey, refOf } from '../../../model/kubernetes/ref';
import { isMadeUp } from '../../../model/text/made-up';
import { isGuide, isSetAside } from '../../../model/text/unused-paths';
import { objectsInChart } from '../../../pipeline/charts/objects';
import { FIRST_INSTALL } from '../../../pipeline/rules/steps';
import { wavesOf } from '../../../pipeline/rules/timeline';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { ownOptionsOf, SYNC_OPTIONS, syncOptionsOf, TRACKING_ID, waveOf } from '../annotations';
import { CHART_HANDLING, keptData } from '../charts';
import { applicationSync, appliedSources, ARGO_API, isApplication, isApplicationSet, isAutomated } from '../read';
import { recreationOf } from '../recreation';
import { HEALTH_CHECK } from '../review';
import { ApplicationBuild, NO_PLUGIN } from './application';
import { earlierStep, expandApplicationSet } from './application-set';
import { syncsOfAppsChart } from './apps-chart';
import { guessesClusters, serverNamed } from './cluster-generator';
import { dependsOnMadeUp } from './made-up';
import { asksForValue, treeOfSource } from './source-tree';

export const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc(\.cluster\.local|:443)?\/?)$/;
const SKIP_DRY_RUN = 'SkipDryRunOnMissingResource=true';
const SETS_HEALTH_CHECK = /^[^#\n]*resource\.customizations\.health\.argoproj\.io_Application\b/m;
const MADE_UP_DOUBT = 'its cluster is made up';
const UNAPPLIED_DOUBT = 'a kustomization leaves out the Secret of one of the clusters';
const ORDER_IN_SET = 'Order the Applications with a RollingSync strategy, or set "syncPolicy.retry" on them.';
const ORDER: DeclaredOrder = {
  dependsOn: [],
  wave: 0,
  waitsForHealth: false,
  checksHealth: false,
  blockedBy: ['kinds'],
  startsWithDryRun: true,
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

/** With this annotation, Argo CD prunes and deletes the Namespace that it creates like any other object. */
function addTrackedNamespace({ spec }: Manifest, name: string, { objects, origin }: Content): void {
  const metadata = at(spec, 'syncPolicy', 'managedNamespaceMetadata');
  if (!isRecord(metadata) || !at(metadata, 'annotations', TRACKING_ID)) return;
  if (objects.some(({ manifest }) => manifest.kind === 'Namespace' && manifest.metadata.name === name)) return;
  objects.push({ manifest: { apiVersion: 'v1', kind: 'Namespace', metadata: { ...metadata, name } }, origin });
}

export class ArgoReader implements RepositoryReader {
  readonly entry: FollowedSync = {
    policy: { ...USUAL_POLICY, substitutes: true, decryption: 'on', rejectsUnknownFields: false },
    order: ORDER,
    isByHand: true,
  };

  /** For each generated Application, by its key: the units that it waits for. */
  private readonly generated = new Map<string, string[]>();

  private readonly onGuessedClusters = new Set<string>();

  constructor(private readonly context: ReaderContext) {}

  syncsOf(manifest: Manifest): Sync[] | undefined {
    return isApplication(manifest) || isApplicationSet(manifest)
      ? [{ manifest, isGenerator: isApplicationSet(manifest) }]
      : undefined;
  }

  readonly syncsInValues = syncsOfAppsChart;

  preinstalled(home: string): Ref[] {
    return [
      Ref.service(home, 'argocd-server'),
      Ref.secret(home, 'argocd-secret'),
      Ref.configMap(home, 'argocd-cm'),
      Ref.kind(ARGO_API, 'AppProject'),
    ];
  }

  start(syncs: readonly PlannedObject[]): { self?: PlannedObject; home: string } {
    const { sources, entry } = this.context;
    const appliesEntry = ({ manifest }: PlannedObject): boolean => {
      const [url, revision, path = '..'] = ['repoURL', 'targetRevision', 'path'].map((field) =>
        textAt(manifest, 'spec', 'source', field),
      );
      if (sourcePath(path) !== entry) return false;
      // Another repository may have a folder of the same name.
      sources.learn(syncs.flatMap((sync) => this.gitUsesOf(sync.manifest)));
      return treeOfSource(sources, url, revision, entry) === sources.repository;
    };
    const self = syncs.find(appliesEntry);
    const first = (self ?? syncs[0])?.manifest;
    return {
      self,
      home: first?.metadata.namespace ?? textAt(self?.manifest, 'spec', 'destination', 'namespace') ?? 'argocd',
    };
  }

  /** The Secrets of clusters may lie in any other unit. */
  missingInputs({ spec }: Manifest): number {
    return Number(JSON.stringify(listAt(spec, 'generators')).includes('"clusters":'));
  }

  private async followSet(set: Manifest, content: Content): Promise<FollowedSync> {
    const [{ sources, nameOf }, origin] = [this.context, originWithin(content.origin, ['spec', 'template'])];
    const all = await expandApplicationSet(set, sources, content);
    const doubt = guessesClusters(set, sources) ? UNAPPLIED_DOUBT : undefined;
    for (const manifest of all) {
      if (doubt !== undefined) this.onGuessedClusters.add(refKey(refOf(manifest)));
      content.objects.push({ manifest, origin, doubt: isMadeUp(manifest) ? MADE_UP_DOUBT : undefined });
      this.generated.set(
        refKey(refOf(manifest)),
        earlierStep(set, all, manifest).map(({ metadata }) => nameOf(metadata.namespace, metadata.name)),
      );
    }
    const prunes = !/^create-(only|update)$/.test(textAt(set, 'spec', 'syncPolicy', 'applicationsSync') ?? '');
    return {
      policy: { ...USUAL_POLICY, prunes, cascades: true, rejectsUnknownFields: false },
      order: { ...ORDER, wave: waveOf(set), waitsForHealth: true, isGenerator: true },
      doubt,
    };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    return appliedSources(sync).flatMap((source) => {
      const [url, revision = '', path] = ['repoURL', 'targetRevision', 'path'].map((field) => textAt(source, field));
      return url && path !== undefined && !at(source, 'chart') && !isMadeUp([url, revision])
        ? { url, revision, path: sourcePath(path) }
        : [];
    });
  }

  private doubtAbout(sync: Manifest): string | undefined {
    if (dependsOnMadeUp(sync)) return MADE_UP_DOUBT;
    if (this.onGuessedClusters.has(refKey(refOf(sync)))) return UNAPPLIED_DOUBT;
    return appliedSources(sync).some((source) => asksForValue(textAt(source, 'repoURL') ?? ''))
      ? 'its address is still to be filled in'
      : undefined;
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    if (isApplicationSet(sync)) return this.followSet(sync, content);
    await new ApplicationBuild(sync, content, this.context).run();
    const earlier = this.generated.get(refKey(refOf(sync)));
    const [options, { prunes, cascades }] = [syncOptionsOf(sync), applicationSync(sync)];
    const [namespace, server, name] = ['namespace', 'server', 'name'].map((field) =>
      textAt(sync, 'spec', 'destination', field),
    );
    const createsNamespaces = namespace && options.includes('CreateNamespace=true') ? [namespace] : [];
    for (const created of createsNamespaces) addTrackedNamespace(sync, created, content);
    return {
      policy: {
        ...USUAL_POLICY,
        prunes,
        cascades,
        createsNamespaces,
        // To fill in variables is what most plug-ins are for.
        substitutes: content.unread.some(({ why }) => why === NO_PLUGIN),
        charts: CHART_HANDLING,
        keepsDataOf: options.includes('RespectIgnoreDifferences=true')
          ? keptData(listAt(sync, 'spec', 'ignoreDifferences'))
          : [],
        rejectsUnknownFields: options.includes('ServerSideApply=true'),
      },
      order: {
        ...ORDER,
        // The waves of generated Applications mean nothing.
        ...(earlier ? { dependsOn: earlier, advice: ORDER_IN_SET } : { wave: waveOf(sync) }),
        retries: Boolean(at(sync, 'spec', 'syncPolicy', 'retry', 'limit')),
        isManual: !isAutomated(sync),
        waitsForHealth: true,
        waitsForRoutes: true,
        blockedBy: options.includes(SKIP_DRY_RUN) ? [] : ['kinds'],
      },
      defaultNamespace: namespace,
      destination: (server || (name && serverNamed(name, this.context.sources)))?.replace(OWN_CLUSTER, ''),
      isOnMadeUpCluster: isMadeUp(server || name),
      doubt: this.doubtAbout(sync),
      advice: {
        keepUnit: earlier
          ? 'set syncPolicy.preserveResourcesOnDeletion on its ApplicationSet, with no finalizer and no automated prune in the template'
          : 'take the resources-finalizer off the Application, and turn its automated prune off',
        keepObject: `annotate it with ${SYNC_OPTIONS}: Prune=false`,
        replace: 'make it a hook with the annotation argocd.argoproj.io/hook: Sync',
      },
      refusesEmpty: at(sync, 'spec', 'syncPolicy', 'automated', 'allowEmpty') !== true,
      mayLackFiles: content.isApproximate && content.unread.length > 0,
    };
  }

  marksOf(manifest: Manifest, sync: Manifest | undefined): ObjectMarks {
    const annotations = manifest.metadata.annotations ?? {};
    const [options, phases] = [ownOptionsOf(manifest), phasesOf(manifest.metadata, CHART_HANDLING)];
    const all = [...options, ...(sync ? syncOptionsOf(sync) : [])];
    // The object's own option comes first, and wins.
    const valueOf = (option: string, among = all): string | undefined =>
      among.find((one) => one.startsWith(`${option}=`))?.slice(option.length + 1);
    const isOff = (option: string): boolean => /^(false|confirm)$/.test(valueOf(option) ?? '');
    const recreation = recreationOf(manifest, sync);
    const isRemade =
      recreation !== undefined &&
      (phases ? phases.some((one) => FIRST_INSTALL.includes(one)) : valueOf('ApplyOutOfSyncOnly') !== 'true');
    // Argo CD does not mark a CRD as its own, and so does not delete it.
    const isCrd = manifest.kind === 'CustomResourceDefinition';
    const isAppliedServerSide = valueOf('ServerSideApply') === 'true' && valueOf('Replace') !== 'true';
    // Argo CD first runs "kubectl auth reconcile", which replaces a binding that gets another role.
    const isReconciled = manifest.apiVersion === `${RBAC_API}/v1` && !isAppliedServerSide;
    return {
      isAppliedServerSide,
      wave: phases ? undefined : waveOf(manifest),
      runsFirst: phases?.includes('before'),
      skipsDryRun: options.includes(SKIP_DRY_RUN),
      isShared: /ServerSideApply=true|\/hook/.test(JSON.stringify(annotations)),
      survivesPrune: phases !== undefined || isOff('Prune') || (isCrd && !(TRACKING_ID in annotations)),
      needsApproval: isCrd
        ? undefined
        : { prune: valueOf('Prune') === 'confirm', cascade: valueOf('Delete') === 'confirm' },
      isKeptByUnit: phases === undefined && !isCrd && isOff('Prune') && valueOf('Prune', options) === undefined,
      isPrunedFirst: !all.includes('PruneLast=true'),
      survivesCascade: isOff('Delete') || annotations['helm.sh/resource-policy'] === 'keep' || isCrd,
      // Without "Replace", "Force" acts only when the API server refuses an update.
      recreation: recreation ?? (options.includes('Force=true') || isReconciled ? 'if-refused' : undefined),
      remadeAs: isRemade ? (phases ? 'hook' : 'forced') : undefined,
    };
  }

  idleWaves(cluster: Pick<RepositoryCluster, 'units'>): Finding[] | undefined {
    if (hasHealthCheck(cluster)) return undefined;
    const { texts } = this.context.sources;
    const [byHand] = texts.find(SETS_HEALTH_CHECK).filter((file) => !isGuide(file) && !isSetAside(file));
    const setsUpItself =
      objectsOf(cluster).some(({ manifest }) => manifest.metadata.name === 'argocd-cm') ||
      releasesOf(cluster).some(({ chart }) => chart.name === 'argo-cd');
    // Argo CD is installed outside Git then, and with these settings.
    if (byHand !== undefined && !setsUpItself && !this.context.isOwnTree) return undefined;
    // Whoever applies the entry by hand applies it at once.
    const isOfEntry = ({ parent }: RepositoryUnit): boolean =>
      cluster.units.some((unit) => unit.name === parent && !unit.sync);
    return (
      wavesOf(cluster)
        // Only an Application has that health check.
        .filter((waves) =>
          waves
            .slice(0, -1)
            .flat()
            .some(({ order }) => !order.isGenerator),
        )
        .flatMap((waves) => waves[1]?.slice(0, 1) ?? [])
        .filter((unit) => !isOfEntry(unit))
        .map((unit) => {
          const message = `The Applications of "${unit.parent ?? ''}" have sync waves, but Git gives Argo CD no health check for Applications. Each wave starts without waiting.`;
          const fix = `Set ${HEALTH_CHECK} in argocd-cm. If that is done outside Git, suppress this.`;
          return withCause(warning('waves-do-not-wait', unit, message, fix), HEALTH_CHECK);
        })
    );
  }
}
