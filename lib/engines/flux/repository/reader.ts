import type { Content } from '../../../io/source/content';
import { sourcePath, type GitUse } from '../../../io/source/sources';
import { USUAL_POLICY, type PlannedObject, type ReleaseSpec, type SyncPolicy } from '../../../model/cluster/spec';
import type { DeclaredOrder, ObjectMarks } from '../../../model/cluster/stages';
import { at, listAt, textAt, type Manifest } from '../../../model/kubernetes/manifest';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { ROOT } from '../kustomizations';
import { isFluxKustomization, isHelmRelease, kustomizationSync } from '../read';
import { fluxReleases, kubeconfigOf } from './helm-release';
import { buildFlux, sourceOf, type FluxContext } from './kustomization';
import { gitUseOf, SourceTrees } from './source-trees';
import { variableSourcesOf } from './variables';

const POLICY: SyncPolicy = { ...USUAL_POLICY, substitutes: true, decryption: 'on', readsValuesFrom: true };
const ORDER: DeclaredOrder = {
  dependsOn: [],
  waitsForHealth: false,
  checksHealth: false,
  blockedBy: ['kinds', 'namespaces'],
};

export class FluxReader implements RepositoryReader {
  readonly entry = { policy: POLICY, order: ORDER };
  readonly impliedUnits = [ROOT];
  private readonly context: FluxContext;

  constructor(context: ReaderContext) {
    this.context = { ...context, trees: new SourceTrees(context.sources) };
  }

  syncsOf(manifest: Manifest, content: Content): Sync[] | undefined {
    if (manifest.kind === 'ResourceSet')
      content.skip(`ResourceSet ${manifest.metadata.name}`, 'check does not expand its templates');
    return isFluxKustomization(manifest) ? [{ manifest }] : undefined;
  }

  start(syncs: readonly PlannedObject[], entry: string): { self?: PlannedObject; home: string } {
    const own = syncs.find(({ manifest }) => sourcePath(textAt(manifest, 'spec', 'path') ?? '..') === entry);
    // What "flux bootstrap" wrote says where the cluster starts, even if that is not where the user pointed.
    const [bootstrapped, another] = syncs.filter(({ copiedFile }) => copiedFile?.endsWith('gotk-sync.yaml'));
    const self = own ?? (!another && bootstrapped?.manifest.metadata.name === ROOT ? bootstrapped : undefined);
    if (self) this.context.trees.markAsOwn(sourceOf(self.manifest).ref);
    return { self, home: self?.manifest.metadata.namespace ?? ROOT };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    const { ref, path } = sourceOf(sync);
    const source = this.context.sources.find(ref);
    return source?.kind === 'GitRepository' ? [gitUseOf(source, path)] : [];
  }

  missingInputs(sync: Manifest): number {
    const { trees } = this.context;
    if (!trees.knows(sourceOf(sync).ref)) return 2;
    return variableSourcesOf(sync).every((ref) => trees.knows(ref)) ? 0 : 1;
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    const [{ spec, metadata }, kubeconfig] = [sync, kubeconfigOf(sync)];
    const { prunes, cascades } = kustomizationSync(spec);
    const substitutes = await buildFlux(sync, content, this.context);
    const dependsOn = listAt(spec, 'dependsOn').map((entry) =>
      this.context.nameOf(textAt(entry, 'namespace') ?? metadata.namespace, textAt(entry, 'name') ?? ''),
    );
    return {
      policy: { ...POLICY, prunes, cascades, substitutes, decryption: at(spec, 'decryption') == null ? 'off' : 'on' },
      order: {
        ...ORDER,
        dependsOn,
        waitsForHealth: at(spec, 'wait') === true,
        checksHealth: listAt(spec, 'healthChecks').length > 0,
      },
      destination: kubeconfig && `${metadata.namespace ?? ''}/${kubeconfig}`,
      isSuspended: at(spec, 'suspend') === true,
    };
  }

  readFolder(path: string, content: Content): Promise<unknown> {
    const spec = { path, sourceRef: { kind: 'GitRepository', name: ROOT } };
    const kustomization = { apiVersion: '', kind: '', metadata: { name: ROOT, namespace: ROOT }, spec };
    return buildFlux(kustomization, content, this.context);
  }

  marksOf({ metadata }: Manifest): ObjectMarks {
    return { skipsDryRun: false, isShared: /fluxcd\.io\/ssa|\/hook/.test(JSON.stringify(metadata.annotations ?? {})) };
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
