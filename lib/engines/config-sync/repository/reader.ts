import type { Content } from '../../../io/source/content';
import { build } from '../../../io/source/kustomize';
import { addPlainFile } from '../../../io/source/plain-files';
import { type GitUse, sourcePath } from '../../../io/source/sources';
import { kustomizationIn } from '../../../io/source/stage';
import { filesBelow, type Tree } from '../../../io/source/tree';
import { plainRelease, type PlannedObject, type SyncPolicy, USUAL_POLICY } from '../../../model/cluster/spec';
import type { DeclaredOrder, ObjectMarks } from '../../../model/cluster/stages';
import { NOT_FETCHED } from '../../../model/git/remote-source';
import { at, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { CHART_HANDLING } from '../charts';
import { DELETION_POLICY, isConfigSync, SYSTEM_NAMESPACE } from '../names';
import { readChartSync, syncOf } from '../read';

/** Config Sync applies each object by itself, and tries again. */
const ORDER: DeclaredOrder = { dependsOn: [], waitsForHealth: false, checksHealth: false, blockedBy: [] };
const POLICY: SyncPolicy = { ...USUAL_POLICY, prunesAdopted: true, charts: CHART_HANDLING };

const sourceTypeOf = (sync: Manifest): string => textAt(sync, 'spec', 'sourceType') ?? 'git';

export class ConfigSyncReader implements RepositoryReader {
  readonly entry = { policy: POLICY, order: ORDER };

  constructor(private readonly context: ReaderContext) {}

  syncsOf(manifest: Manifest): Sync[] | undefined {
    return isConfigSync(manifest) ? [{ manifest }] : undefined;
  }

  start(syncs: readonly PlannedObject[]): { self?: PlannedObject; home: string } {
    return {
      self: syncs.find(({ manifest }) => this.gitUsesOf(manifest)[0]?.path === this.context.entry),
      home: SYSTEM_NAMESPACE,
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

  private async addFolder(sync: Manifest, tree: Tree, folder: string, content: Content): Promise<void> {
    const { stage } = this.context;
    if (tree.kindOf(folder) !== 'folder')
      content.refuse('missing-file', sync, `The repository has no folder ${folder}.`, 'Correct "dir".');
    else if (at(sync, 'spec', 'sourceFormat') === 'hierarchy')
      content.skip(folder, 'check does not read the hierarchical format');
    else if (kustomizationIn(tree, folder))
      for (const { document, file } of await build(stage, stage.stage(tree, folder, content.origin), content))
        content.add(document, file);
    else
      for (const file of filesBelow(tree, folder))
        if (/\.(ya?ml|json)$/.test(file)) addPlainFile(tree.origin(file), content);
  }

  private async addSource(sync: Manifest, content: Content): Promise<void> {
    const [[git], image = sync.metadata.name] = [this.gitUsesOf(sync), textAt(sync, 'spec', 'oci', 'image')];
    const [, name = image, revision = ''] = /^([^@]*?)[:@]((?:sha256:)?[^:/]*)$/.exec(image) ?? [];
    const { path, ...source } = git ?? {
      url: `oci://${name}`,
      revision,
      path: sourcePath(textAt(sync, 'spec', 'oci', 'dir')),
    };
    const tree = this.context.sources.treeOf({ ...source, type: git ? 'git' : 'oci' }, path);
    if (tree) await this.addFolder(sync, tree, path, content);
    else content.skip(git ? `${path} of ${git.url} at ${git.revision || 'HEAD'}` : image, NOT_FETCHED);
  }

  marksOf({ metadata }: Manifest): ObjectMarks {
    const annotations = metadata.annotations ?? {};
    const survives = annotations['client.lifecycle.config.k8s.io/deletion'] === 'detach';
    const isFrozen = annotations['client.lifecycle.config.k8s.io/mutation'] === 'ignore';
    return { skipsDryRun: false, isShared: false, survivesPrune: survives, survivesCascade: survives, isFrozen };
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    const { sources } = this.context;
    if (sourceTypeOf(sync) === 'helm')
      content.releases.push(plainRelease(readChartSync(sync, sources.find), content.origin));
    else await this.addSource(sync, content);
    const defaultNamespace = sync.kind === 'RepoSync' ? sync.metadata.namespace : 'default';
    return {
      policy: { ...POLICY, cascades: syncOf(sync).cascades },
      order: ORDER,
      defaultNamespace,
      advice: {
        keepUnit: `take the annotation ${DELETION_POLICY} off its sync`,
        keepObject: 'annotate it with client.lifecycle.config.k8s.io/deletion: detach',
        replace: 'put the version into its name',
      },
    };
  }
}
