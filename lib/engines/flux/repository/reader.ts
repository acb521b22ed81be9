import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { type GitUse, sourcePath } from '../../../io/source/sources';
import { aboutSource } from '../../../model/cluster/assumptions';
import { type PlannedObject, type ReleaseSpec, type SyncPolicy, USUAL_POLICY } from '../../../model/cluster/spec';
import type { DeclaredOrder, EngineAdvice, ObjectMarks } from '../../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../../model/findings/finding';
import { isBuiltinGroup } from '../../../model/kubernetes/builtin-kinds';
import { at, groupOf, listAt, type Manifest, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { describeObject, describeRef, Ref } from '../../../model/kubernetes/ref';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { isPlaceholderText } from '../../../model/secrets/text';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { ROOT } from '../kustomizations';
import { FLUX_OPERATOR_API, instanceSyncOf, isFluxKustomization, isHelmRelease, kustomizationSync } from '../read';
import { FLUX_SOURCE_API_VERSION, sourceRefOf } from '../sources';
import { addCommonMetadata } from './common-metadata';
import { fluxReleases, kubeconfigOf } from './helm-release';
import { hiddenVariables } from './hidden-inputs';
import { withoutIgnored } from './ignored';
import { instanceSyncsIn } from './instances';
import { buildFlux, type FluxContext, sourceOf } from './kustomization';
import { expandResourceSet, isResourceSet, lacksProvider } from './resource-set';
import { GIT_REPOSITORY, gitUseOf, SourceTrees } from './source-trees';
import { injectsVariables, variableSourcesOf } from './variables';

const POLICY: SyncPolicy = { ...USUAL_POLICY, substitutes: true, decryption: 'on', readsValuesFrom: true };
const ORDER: DeclaredOrder = {
  dependsOn: [],
  waitsForHealth: false,
  checksHealth: false,
  blockedBy: ['kinds', 'namespaces'],
};

/** Flux passes every other built-in kind through its Go type. */
const APPLIED_AS_WRITTEN = ['Role', 'ClusterRole', 'CustomResourceDefinition', 'APIService'];

const ADVICE: EngineAdvice = {
  keepUnit: 'set "prune: false" on the Kustomization',
  keepObject: 'annotate it with kustomize.toolkit.fluxcd.io/prune: disabled',
  replace: 'add the annotation kustomize.toolkit.fluxcd.io/force: enabled',
  forgetsUnpruned: true,
};

export class FluxReader implements RepositoryReader {
  readonly entry = {
    policy: POLICY,
    order: ORDER,
    advice: { ...ADVICE, keepObject: `${ADVICE.keepObject}, if the engine is Flux` },
  };
  readonly impliedUnits = [ROOT];
  private readonly context: FluxContext;
  /** Where Flux runs, if that is not flux-system. */
  private namespacesOfEntry: string[] = [];
  private namespacesOfInstances: string[] = [];
  private home = ROOT;
  private bootstrapped?: readonly string[];
  private readonly instances: readonly Record<string, unknown>[];

  constructor(context: ReaderContext) {
    this.context = {
      ...context,
      trees: new SourceTrees(context.sources, context.entry),
      injectsVariables: !context.isOwnTree && injectsVariables(context.sources),
    };
    this.instances = instanceSyncsIn(context.sources.texts);
  }

  /** If a sync applies the entry, the folder that is the top of its source. An artifact may be made of any folder. */
  private topFor(sync: Manifest): string | undefined {
    const [{ entry }, { ref, path }] = [this.context, sourceOf(sync)];
    if (path === entry) return '.';
    if (ref.name !== ROOT || (ref.kind !== 'OCIRepository' && !this.isOfCopy(sync))) return undefined;
    return path === '.' ? entry : entry.endsWith(`/${path}`) ? entry.slice(0, -path.length - 1) : undefined;
  }

  /** Every repository has a top, so that path says nothing about which one is meant. */
  private readsOtherRepository(sync: Manifest): boolean {
    const { ref, path } = sourceOf(sync);
    return path === '.' && ref.name !== ROOT && this.hasOtherAddress(ref);
  }

  /** A subfolder may be a copy of the repository that the sync reads. */
  private isOfCopy(sync: Manifest): boolean {
    const { ref, path } = sourceOf(sync);
    return !this.context.sources.repository.kindOf(path) && this.hasOtherAddress(ref);
  }

  private hasOtherAddress(ref: Ref): boolean {
    const { sources } = this.context;
    const urls = sources.texts
      .objects(GIT_REPOSITORY)
      .flatMap(({ manifest }) =>
        manifest.kind === ref.kind && manifest.metadata.name === ref.name
          ? (textAt(manifest, 'spec', 'url') ?? [])
          : [],
      );
    return urls.length > 0 && !urls.some((url) => sources.isOwnAddress(url));
  }

  /** The source and the Kustomization that the Flux Operator makes. */
  private syncsOfInstance(settings: unknown, instance: Manifest): Sync[] {
    const [{ namespace }, isPatched] = [
      instance.metadata,
      /\/spec\/path\b|spec:\\n +path:/.test(JSON.stringify(instance.spec)),
    ];
    const [{ sources, trees }, metadata] = [
      this.context,
      { name: textAt(settings, 'name') ?? namespace ?? ROOT, namespace },
    ];
    const [kind = 'GitRepository', url, name, path] = ['kind', 'url', 'ref', 'path'].map((field) =>
      textAt(settings, field),
    );
    const spec = { path, prune: true, sourceRef: { kind, name: metadata.name } };
    const manifest = { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', metadata, spec };
    const [{ ref }, top] = [sourceOf(manifest), this.topFor(manifest)];
    // Only a patch can set that.
    const source = { url, ref: { name }, recurseSubmodules: JSON.stringify(instance).includes('recurseSubmodules') };
    if (!sources.find(ref)) sources.register({ apiVersion: FLUX_SOURCE_API_VERSION, kind, metadata, spec: source });
    if (top !== undefined || kind === 'GitRepository') trees.markAsOwn(ref, top);
    const isMissing =
      !isPatched &&
      sources.isOwnAddress(url ?? '', name) &&
      !isPlaceholder(path ?? '') &&
      !sources.repository.kindOf(sourcePath(path));
    // Patches that only the operator applies may lead to another path, so the entry counts.
    return top === undefined && (isMissing || sources.repository.kindOf(this.context.entry) === 'file')
      ? [{ manifest }]
      : [];
  }

  syncsOf(manifest: Manifest): Sync[] | undefined {
    const settings = instanceSyncOf(manifest);
    if (settings) return this.syncsOfInstance(settings, manifest);
    return isFluxKustomization(manifest) || isResourceSet(manifest)
      ? [{ manifest, isGenerator: isResourceSet(manifest) }]
      : undefined;
  }

  preinstalled(home: string): Ref[] {
    return [
      ...this.namespacesOfEntry.map(Ref.namespace),
      ...this.instances.map(({ kind = 'GitRepository', name = home }) => sourceRefOf({ kind, name }, home)),
      Ref.apiGroup(FLUX_OPERATOR_API),
      Ref.secret(home, ROOT),
      ...['webhook-receiver', 'notification-controller', 'source-controller'].flatMap((name) =>
        [home, ...this.namespacesOfInstances].map((namespace) => Ref.service(namespace, name)),
      ),
      ...['kustomize-controller', 'helm-controller', 'source-controller'].map((name) =>
        Ref.object('', 'ServiceAccount', home, name),
      ),
    ];
  }

  start(syncs: readonly PlannedObject[]): { self?: PlannedObject; home: string } {
    const own = syncs.find(
      ({ manifest }) =>
        isFluxKustomization(manifest) &&
        at(manifest, 'spec', 'path') !== undefined &&
        this.topFor(manifest) !== undefined &&
        !this.readsOtherRepository(manifest),
    );
    const namespaces = new Set(syncs.map(({ manifest }) => manifest.metadata.namespace ?? ROOT));
    this.namespacesOfInstances = syncs.flatMap(({ manifest }) =>
      instanceSyncOf(manifest) ? (manifest.metadata.namespace ?? []) : [],
    );
    if (namespaces.size === 1 && (this.instances.length > 0 || [...namespaces][0]?.startsWith('flux')))
      this.namespacesOfEntry = [...namespaces];
    // Another source may have the same folders, such as a private twin of this repository.
    for (const settings of this.instances.filter((one) => sourcePath(textAt(one, 'path')) === this.context.entry)) {
      const [kind = 'GitRepository', url = '', revision = ''] = ['kind', 'url', 'ref'].map((field) =>
        textAt(settings, field),
      );
      if (kind === 'GitRepository' && url) this.context.sources.learn([{ url, revision, path: this.context.entry }]);
    }
    // What "flux bootstrap" wrote says where the cluster starts, even if that is not where the user pointed.
    const [bootstrapped, another] = syncs.filter(({ copiedFile }) => copiedFile?.endsWith('gotk-sync.yaml'));
    const self = own ?? (!another && bootstrapped?.manifest.metadata.name === ROOT ? bootstrapped : undefined);
    if (self) this.context.trees.markAsOwn(sourceOf(self.manifest).ref, this.topFor(self.manifest));
    this.home = self?.manifest.metadata.namespace ?? ROOT;
    return { self, home: this.home };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    const { ref, path } = sourceOf(sync);
    const source = this.context.sources.find(ref);
    return source?.kind === 'GitRepository'
      ? [gitUseOf(source, this.context.trees.isDeclaredIn(ref, path) ? '.' : path)]
      : [];
  }

  missingInputs(sync: Manifest): number {
    const { trees, sources } = this.context;
    if (isResourceSet(sync)) return Number(lacksProvider(sync, sources));
    const { ref: source } = sourceOf(sync);
    if (!trees.knows(source)) return source.kind === 'ExternalArtifact' ? 3 : 2;
    return variableSourcesOf(sync).every((ref) => trees.knows(ref)) ? 0 : 1;
  }

  private async followSet(set: Manifest, content: Content): Promise<FollowedSync> {
    await expandResourceSet(set, this.context.sources, content);
    addCommonMetadata(set, content);
    const awaited = listAt(set, 'spec', 'dependsOn');
    const dependsOn = awaited.flatMap((entry) => {
      const [kind, namespace = set.metadata.namespace, name = ''] = ['kind', 'namespace', 'name'].map((field) =>
        textAt(entry, field),
      );
      // Without "ready" it waits only until the object exists.
      if (at(entry, 'ready') !== true || (kind !== 'Kustomization' && kind !== 'ResourceSet')) return [];
      return this.context.nameOf(namespace, name, kind === 'ResourceSet' ? kind : undefined);
    });
    return {
      policy: { ...POLICY, cascades: true },
      order: {
        ...ORDER,
        dependsOn,
        waitsForHealth: at(set, 'spec', 'wait') === true,
        retries: dependsOn.length < awaited.length,
      },
      advice: {
        keepUnit: `annotate it with ${FLUX_OPERATOR_API}/prune: disabled`,
        keepObject: `annotate it with ${FLUX_OPERATOR_API}/prune: disabled`,
        replace: `add the annotation ${FLUX_OPERATOR_API}/force: enabled`,
      },
      isSuspended: set.metadata.annotations?.[`${FLUX_OPERATOR_API}/reconcile`] === 'disabled',
    };
  }

  /** The root's source need not be in Git, but it exists only where Flux runs. */
  private misplacedSource(sync: Manifest, { origin }: Content): Finding[] {
    const { ref } = sourceOf(sync);
    const homes = [this.home, ...this.namespacesOfEntry, ...this.namespacesOfInstances];
    const { namespace = this.home } = ref;
    if (ref.name !== ROOT || homes.includes(namespace) || /flux|\$/.test(namespace) || this.context.sources.find(ref))
      return [];
    const message = `${describeObject(sync)} needs ${describeRef(ref)}, but the source of that name is in "${this.home}".`;
    const fix = `Set "namespace: ${this.home}" in its "sourceRef".`;
    return [withCause(warning('missing-reference', { origin }, message, fix), 'source of the root')];
  }

  /** "flux bootstrap" applies all that the kustomization in its own folder lists. */
  private filesOfBootstrap(): string[] {
    const [{ texts, repository }, folder] = [this.context.sources, posix.join(this.context.entry, ROOT)];
    const [own] = texts.documentsIn(`${folder}/kustomization.yaml`);
    const listed = textsAt(own, 'resources').map((entry) => repository.display(posix.join(folder, entry)));
    return listed.includes(repository.display(`${folder}/gotk-sync.yaml`)) ? listed : [];
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    if (isResourceSet(sync)) return this.followSet(sync, content);
    const [{ spec, metadata }, kubeconfig, { trees, nameOf }] = [sync, kubeconfigOf(sync), this.context];
    const [{ prunes, cascades }, { ref, path }] = [kustomizationSync(spec), sourceOf(sync)];
    const tree = isPlaceholder(path) ? undefined : trees.treeOf(ref, path);
    const substitutes = await buildFlux(sync, tree, content, this.context);
    addCommonMetadata(sync, content);
    content.assumed.push(
      ...trees.assumptionsAbout(ref, tree).map(aboutSource),
      ...hiddenVariables(sync, content.objects, this.context.sources),
    );
    content.findings.push(...this.misplacedSource(sync, content));
    const unitOf = (entry: unknown): string =>
      nameOf(textAt(entry, 'namespace') ?? metadata.namespace, textAt(entry, 'name') ?? '');
    const [waitsForHealth, checks] = [at(spec, 'wait') === true, listAt(spec, 'healthChecks')];
    return {
      policy: { ...POLICY, prunes, cascades, substitutes, decryption: at(spec, 'decryption') == null ? 'off' : 'on' },
      order: {
        ...ORDER,
        dependsOn: listAt(spec, 'dependsOn').map(unitOf),
        waitsForHealth,
        checksHealth: checks.length > 0,
        waitsForRoutes: listAt(spec, 'healthCheckExprs').some((one) =>
          /^Gateway$|Route$/.test(textAt(one, 'kind') ?? ''),
        ),
        // With "wait", Flux ignores the health checks.
        awaits: checks.filter((one) => !waitsForHealth && at(one, 'kind') === 'Kustomization').map(unitOf),
        inputs: variableSourcesOf(sync).filter(
          (_, index) => at(listAt(spec, 'postBuild', 'substituteFrom')[index], 'optional') !== true,
        ),
        sourceFrom: trees.makerOf(ref),
        isBootstrapped: (this.bootstrapped ??= this.filesOfBootstrap()).includes(content.origin.file ?? ''),
      },
      destination: kubeconfig && `${metadata.namespace ?? ''}/${kubeconfig}`,
      // That is where the objects are that could not be read.
      defaultNamespace: tree
        ? undefined
        : (textAt(spec, 'targetNamespace') ??
          (/^(flux|default$)/.test(metadata.namespace ?? '') ? undefined : metadata.namespace)),
      doubt:
        tree && !tree.kindOf(path) && isPlaceholderText(posix.basename(path))
          ? 'its path seems to be a placeholder'
          : undefined,
      isSuspended: at(spec, 'suspend') === true,
      advice: at(spec, 'deletionPolicy')
        ? { ...ADVICE, keepUnit: 'set "deletionPolicy: Orphan" and "prune: false" on the Kustomization' }
        : ADVICE,
    };
  }

  readFolder(path: string, content: Content): Promise<unknown> {
    const spec = { path, sourceRef: { kind: 'GitRepository', name: ROOT } };
    const kustomization = { apiVersion: '', kind: '', metadata: { name: ROOT, namespace: ROOT }, spec };
    const tree = withoutIgnored(content.repository, content.repository, '');
    return buildFlux(kustomization, tree.kindOf(path) ? tree : content.repository, content, this.context);
  }

  marksOf(manifest: Manifest, sync: Manifest | undefined): ObjectMarks {
    const { kind, spec, metadata } = manifest;
    // Each controller reads only its own annotations.
    const isOfSet = sync !== undefined && isResourceSet(sync);
    const settingOf = (name: string): string | undefined => {
      const key = `${isOfSet ? FLUX_OPERATOR_API : 'kustomize.toolkit.fluxcd.io'}/${name}`;
      return ['annotations', 'labels']
        .map((field) => textAt(metadata, field, key))
        .find(Boolean)
        ?.toLowerCase();
    };
    const isLeftAlone = !isOfSet && (settingOf('reconcile') === 'disabled' || settingOf('ssa') === 'ignore');
    // Flux does not uninstall a suspended release.
    const isSuspended = kind === 'HelmRelease' && at(spec, 'suspend') === true;
    const survives = isLeftAlone || isSuspended || settingOf('prune') === 'disabled';
    return {
      skipsDryRun: false,
      isShared: /fluxcd\.io\/ssa|\/hook/.test(JSON.stringify(metadata.annotations ?? {})),
      survivesPrune: survives,
      survivesCascade: survives,
      isSuspended,
      isAppliedServerSide: true,
      makesRoot: instanceSyncOf(manifest) !== undefined,
      losesUnknownFields: isBuiltinGroup(groupOf(manifest)) && !APPLIED_AS_WRITTEN.includes(kind),
      isFrozen: isLeftAlone || (!isOfSet && settingOf('ssa') === 'ifnotpresent'),
      recreation: settingOf('force') === 'enabled' || at(sync, 'spec', 'force') === true ? 'if-refused' : undefined,
    };
  }

  releasesIn(content: Content, namespace: string | undefined): ReleaseSpec[] {
    const placed = [...content.objects, ...content.inCharts]
      .filter(({ manifest }) => isHelmRelease(manifest))
      .map(({ manifest, origin }) => ({
        origin,
        manifest: { ...manifest, metadata: { namespace, ...manifest.metadata } },
      }));
    return placed.flatMap((object) => fluxReleases(object, content, this.context));
  }
}
