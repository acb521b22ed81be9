import type { Content } from '../../../io/source/content';
import { build } from '../../../io/source/kustomize';
import { addPlainFile } from '../../../io/source/plain-files';
import { sourcePath, type GitUse } from '../../../io/source/sources';
import { kustomizationIn } from '../../../io/source/stage';
import { filesBelow } from '../../../io/source/tree';
import { plainRelease, USUAL_POLICY, type PlannedObject, type SyncPolicy } from '../../../model/cluster/spec';
import type { DeclaredOrder } from '../../../model/cluster/stages';
import { error } from '../../../model/findings/finding';
import { at, textAt, type Manifest } from '../../../model/kubernetes/manifest';
import type { FollowedSync, ReaderContext, RepositoryReader, Sync } from '../../kit';
import { CHART_HANDLING } from '../charts';
import { isConfigSync, SYSTEM_NAMESPACE } from '../names';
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

  start(syncs: readonly PlannedObject[], entry: string): { self?: PlannedObject; home: string } {
    return { self: syncs.find(({ manifest }) => this.gitUsesOf(manifest)[0]?.path === entry), home: SYSTEM_NAMESPACE };
  }

  gitUsesOf(sync: Manifest): GitUse[] {
    const [url = '', dir, revision, branch = ''] = ['repo', 'dir', 'revision', 'branch'].map((field) =>
      textAt(sync, 'spec', 'git', field),
    );
    return sourceTypeOf(sync) === 'git'
      ? [{ url, path: sourcePath(dir), revision: revision && revision !== 'HEAD' ? revision : branch }]
      : [];
  }

  private async addFolder(sync: Manifest, folder: string, content: Content): Promise<void> {
    const [{ stage }, { repository, origin }] = [this.context, content];
    if (repository.kindOf(folder) !== 'folder')
      content.findings.push(
        error('missing-file', { origin, manifest: sync }, `The repository has no folder ${folder}.`, 'Correct "dir".'),
      );
    else if (at(sync, 'spec', 'sourceFormat') === 'hierarchy')
      content.skip(folder, 'check does not read the hierarchical format');
    else if (kustomizationIn(repository, folder))
      for (const { document, file } of await build(stage, stage.stage(repository, folder, origin), content))
        content.add(document, file);
    else
      for (const file of filesBelow(repository, folder)) if (/\.(ya?ml|json)$/.test(file)) addPlainFile(file, content);
  }

  async follow(sync: Manifest, content: Content): Promise<FollowedSync> {
    const [{ sources }, [git]] = [this.context, this.gitUsesOf(sync)];
    if (sourceTypeOf(sync) === 'helm')
      content.releases.push(plainRelease(readChartSync(sync, sources.find), content.origin));
    else if (!git) content.skip(textAt(sync, 'spec', 'oci', 'image') ?? sync.metadata.name, 'check fetches nothing');
    else if (sources.isOwnUrl(git.url, git.revision, git.path)) await this.addFolder(sync, git.path, content);
    else content.skip(`${git.path} of ${git.url} at ${git.revision || 'HEAD'}`, 'check fetches nothing');
    const defaultNamespace = sync.kind === 'RepoSync' ? sync.metadata.namespace : 'default';
    return { policy: { ...POLICY, cascades: syncOf(sync).cascades }, order: ORDER, defaultNamespace };
  }
}
