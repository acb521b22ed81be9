import type { Content } from '../../../io/source/content';
import { type GitUse, sourcePath } from '../../../io/source/sources';
import { isMarked } from '../../../model/charts/handling';
import { aboutSource } from '../../../model/cluster/assumptions';
import { plainRelease, type PlannedObject, type SyncPolicy, USUAL_POLICY } from '../../../model/cluster/spec';
import type { DeclaredOrder, EngineAdvice, ObjectMarks } from '../../../model/cluster/stages';
import { groupBy } from '../../../model/collections';
import { NOT_FETCHED } from '../../../model/git/remote-source';
import { BUILTIN_NAMESPACES } from '../../../model/kubernetes/builtin-kinds';
import { at, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { KEEP } from '../annotations';
import { CHART_HANDLING } from '../charts';
import { DELETION_POLICY, isConfigSync, MANAGED, OWN_NAMESPACES, SYSTEM_NAMESPACE } from '../names';
import { readChartSync, syncOf } from '../read';
import { addFolder } from './folder';
import { clustersOf, clustersOfAny, onlyOn } from './selectors';
import { refusedTogether } from './source-problems';

/** Config Sync applies each object by itself, and tries again. */
const ORDER: DeclaredOrder = { dependsOn: [], waitsForHealth: false, checksHealth: false, blockedBy: [] };
const POLICY: SyncPolicy = { ...USUAL_POLICY, prunesAdopted: true, charts: CHART_HANDLING };
const ADVICE: EngineAdvice = {
  keepUnit: `take the annotation ${DELETION_POLICY} off its sync`,
  keepObject: 'annotate it with client.lifecycle.config.k8s.io/deletion: detach',
  replace: 'put the version into its name',
};
const KEEPING = { ...KEEP, 'cli-utils.sigs.k8s.io/on-remove': 'keep' };
const NEVER_DELETED = [...BUILTIN_NAMESPACES, 'gatekeeper-system'];

const sourceTypeOf = (sync: Manifest): string => textAt(sync, 'spec', 'sourceType') ?? 'git';

export class ConfigSyncReader implements RepositoryReader {
  readonly entry = { policy: POLICY, order: ORDER, advice: ADVICE };
  /** Config Sync leaves such a Namespace to any other owner. */
  private readonly implicit = new WeakSet<Manifest>();

  constructor(private readonly context: ReaderContext) {}

  syncsOf(manifest: Manifest): Sync[] | undefined {
    return isConfigSync(manifest) ? [{ manifest }] : undefined;
  }

  start(syncs: readonly PlannedObject[]): { self?: PlannedObject; home: string } {
    return {
      self: syncs.find(({ manifest }) => this.gitUsesOf(manifest)[0]?.path === this.context.entry),
      home: syncs.length > 0 ? SYSTEM_NAMESPACE : 'default',
    };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    const [url = '', dir, revision, branch = ''] = ['repo', 'dir', 'revision', 'branch'].map((field) =>
      textAt(sync, 'spec', 'git', field),
    );
    return sourceTypeOf(sync) === 'git'
      ? [{ url, path: sourcePath(dir), revision: revision && revision !== 'HEAD' ? revision : branch }]
      : [];
  }

  private async addSource(sync: Manifest, content: Content): Promise<void> {
    const [[git], image = sync.metadata.name] = [this.gitUsesOf(sync), textAt(sync, 'spec', 'oci', 'image')];
    const [, name = image, revision = ''] = /^([^@]*?)[:@]((?:sha256:)?[^:/]*)$/.exec(image) ?? [];
    const { path, ...source } = git ?? {
      url: `oci://${name}`,
      revision,
      path: sourcePath(textAt(sync, 'spec', 'oci', 'dir')),
    };
    const [{ sources, stage }, external] = [this.context, { ...source, type: git ? 'git' : 'oci' } as const];
    const tree = sources.treeOf(external, path);
    content.assumed.push(...sources.assumptionsAbout(external, tree !== undefined).map(aboutSource));
    if (!tree) content.skip(git ? `${path} of ${git.url} at ${git.revision || 'HEAD'}` : image, NOT_FETCHED);
    else if (content.skipsSubmodule(tree, path)) return;
    else if (tree.kindOf(path) === 'folder') await addFolder(sync, tree, path, content, stage);
    else content.refuse('missing-file', sync, `The repository has no folder ${path}.`, 'Correct "dir".');
  }

  /** A RootSync creates each namespace that its objects are in and that its source lacks, and never deletes it. */
  private addImplicitNamespaces({ objects, origin }: Content): void {
    const declared = objects.flatMap(({ manifest }) => (manifest.kind === 'Namespace' ? manifest.metadata.name : []));
    for (const [name, inside] of groupBy(objects, ({ manifest }) => manifest.metadata.namespace ?? 'default')) {
      if ([...declared, ...OWN_NAMESPACES, ...BUILTIN_NAMESPACES].includes(name)) continue;
      const plain = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations: KEEP } };
      const manifest = onlyOn(clustersOfAny(inside), plain);
      this.implicit.add(manifest);
      objects.push({ manifest, origin });
    }
  }

  readFolder(folder: string, content: Content): Promise<void> {
    return addFolder(undefined, content.repository, folder, content, this.context.stage);
  }

  marksOf(manifest: Manifest): ObjectMarks {
    const { annotations = {}, name } = manifest.metadata;
    const isLeftAlone = annotations[MANAGED] === 'disabled' || this.implicit.has(manifest);
    const survives =
      isLeftAlone ||
      isMarked(manifest.metadata, KEEPING) ||
      (manifest.kind === 'Namespace' && NEVER_DELETED.includes(name));
    return {
      skipsDryRun: false,
      isShared: false,
      survivesPrune: survives,
      survivesCascade: survives,
      isFrozen: isLeftAlone || isMarked(manifest.metadata, CHART_HANDLING.frozenBy),
      clusters: clustersOf(manifest),
    };
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    const defaultNamespace = sync.kind === 'RepoSync' ? sync.metadata.namespace : 'default';
    if (sourceTypeOf(sync) === 'helm') {
      content.releases.push(plainRelease(readChartSync(sync, this.context.sources.find), content.origin));
      // Only with this field do the objects that name no namespace go into that of the release.
      content.assumed.push(aboutSource(String(textAt(sync, 'spec', 'helm', 'deployNamespace') === undefined)));
    } else await this.addSource(sync, content);
    if (
      sync.kind === 'RootSync' &&
      at(sync, 'spec', 'override', 'namespaceStrategy') !== 'explicit' &&
      !this.context.isOwnTree
    )
      this.addImplicitNamespaces(content);
    content.findings.push(
      ...refusedTogether(
        content.objects,
        defaultNamespace ?? '',
        content.unread.length + content.releases.length === 0,
      ),
    );
    return {
      policy: { ...POLICY, cascades: syncOf(sync).cascades },
      order: ORDER,
      defaultNamespace,
      clusters: clustersOf(sync),
      advice: ADVICE,
    };
  }
}
