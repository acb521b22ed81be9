import { posix } from 'node:path';
import { Content } from '../../../io/source/content';
import { isChart } from '../../../io/source/local-chart';
import { sourcePath } from '../../../io/source/sources';
import { kustomizationIn } from '../../../io/source/stage';
import { submodulesBelow } from '../../../io/source/submodules';
import { valuesFile } from '../../../io/source/values';
import { aboutSource } from '../../../model/cluster/assumptions';
import type { PlannedObject } from '../../../model/cluster/spec';
import { blankIn } from '../../../model/findings/blanks';
import { error, linked, warning, withCause } from '../../../model/findings/finding';
import { NOT_FETCHED } from '../../../model/git/remote-source';
import { at, type Manifest, mergeValues, textAt, textsAt, type Values } from '../../../model/kubernetes/manifest';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { isMadeUp } from '../../../model/text/made-up';
import type { ReaderContext } from '../../kit';
import { appliedSources, chartOfSource } from '../read';
import { sourceProblems, toolsOf } from '../source-problems';
import { addDirectory } from './directory';
import { HelmSource, type Place } from './helm-source';
import { addKustomization } from './kustomization';
import { asksForValue, assumptionsAbout, treeOfSource } from './source-tree';

export const NO_PLUGIN = 'check runs no plug-in';
const DISCOVERING_PLUGIN = /\bdiscover:\s+(#.*\n\s*)*(find|fileName):/;
const WRITES_RENDER = /\bhelm template\b.*> *(?:\S*\/)?([-\w]+\.ya?ml)[^]{0,200}\bkustomize\b/;

/** Builds an Application as Argo CD would. */
export class ApplicationBuild {
  constructor(
    private readonly application: Manifest,
    private readonly content: Content,
    private readonly context: ReaderContext,
  ) {}

  private missing(message: string, fix = 'Correct the path.'): void {
    const subject = { origin: this.content.origin, manifest: this.application };
    // Each environment's Application names the same folder.
    this.content.findings.push(withCause(error('missing-file', subject, message, fix), message));
  }

  /** Tools such as Image Updater write their settings into files beside the manifests. */
  private overridden(source: unknown, { tree, path }: Place): unknown {
    const names = ['.argocd-source.yaml', `.argocd-source-${this.application.metadata.name}.yaml`];
    return mergeValues(
      source as Values,
      ...names.map((name) => valuesFile(this.content, tree, posix.join(path, name))),
    );
  }

  /** Such a plug-in renders a chart into a file, which the kustomization lists. */
  private lacksPluginOutput({ tree, path }: Place): boolean {
    const { texts } = this.context.sources;
    const [own] = texts.documentsIn(tree.origin(kustomizationIn(tree, path) ?? path));
    const written = texts
      .find(WRITES_RENDER)
      .flatMap((file) => WRITES_RENDER.exec(texts.all.get(file) ?? '')?.[1] ?? []);
    return textsAt(own, 'resources').some(
      (entry) => written.includes(posix.basename(entry)) && !tree.kindOf(posix.join(path, entry)),
    );
  }

  private async addFolder(source: unknown, place: Place, keys: readonly (string | number)[]): Promise<void> {
    const [{ application, content, context }, { tree, path }] = [this, place];
    content.folders.push(tree.origin(path));
    if (content.skipsSubmodule(tree, path)) return;
    const has = { kustomize: kustomizationIn(tree, path) !== undefined, helm: isChart(tree, path) };
    if (has.helm || at(source, 'directory', 'recurse') === true) content.unread.push(...submodulesBelow(tree, path));
    const [found] = Object.entries(has).flatMap(([tool, isThere]) => (isThere ? tool : []));
    const [tool = found] = toolsOf(source);
    const namespace = textAt(application, 'spec', 'destination', 'namespace') ?? 'default';
    if (tool === 'plugin' || (tool === undefined && tree.list(path).some((name) => name.startsWith('helmfile.')))) {
      content.skip(`what a plug-in makes of ${path}`, NO_PLUGIN);
      content.isApproximate = true;
      // Most plug-ins wrap kustomize or Helm.
      if (has.kustomize && !this.lacksPluginOutput(place))
        await addKustomization(source, tree, path, namespace, content, context);
      else if (has.helm)
        content.releases.push(
          ...new HelmSource(application, source, content, context.sources, place)
            .releases(keys)
            .map((release) => ({ ...release, hasHiddenValues: true })),
        );
    } else if (tree.kindOf(path) !== 'folder')
      content.lacksFolder(application, tree, path, `The repository has no folder ${path}.`, 'Correct the path.');
    else if (tool !== 'helm' && tool !== 'kustomize')
      addDirectory(at(source, 'directory'), tree, path, content, appliedSources(application).length === 1);
    else if (!has[tool])
      this.missing(
        `The source has "${tool}", but ${path} has no ${tool === 'helm' ? 'Chart.yaml' : 'kustomization file'}.`,
        `Correct the path, or take "${tool}" out.`,
      );
    else if (tool === 'helm')
      content.releases.push(...new HelmSource(application, source, content, context.sources, place).releases(keys));
    else await addKustomization(source, tree, path, namespace, content, context);
  }

  /** A plug-in can pick its folders itself. Argo CD alone neither fills variables in nor decrypts. */
  private seemsToNeedPlugin(): boolean {
    const { content, context } = this;
    const isUnfinished = ({ manifest }: PlannedObject): boolean =>
      manifest.sops !== undefined ||
      (manifest.kind !== 'ConfigMap' && /\$\{[\w:]+\}|<\w+:[^>]+>/.test(JSON.stringify(manifest)));
    return (
      (content.findings.some(({ code }) => code === 'unsupported' || code === 'invalid-object') ||
        content.objects.some(isUnfinished)) &&
      context.sources.texts.find(DISCOVERING_PLUGIN).length > 0
    );
  }

  private async add(source: unknown, keys: readonly (string | number)[]): Promise<void> {
    const {
      application,
      content,
      context: { sources },
    } = this;
    const [url = '', revision, given] = ['repoURL', 'targetRevision', 'path'].map((field) => textAt(source, field));
    // The schema check reports that. Without a path, the whole source would be built.
    if (typeof (at(source, 'path') ?? '') !== 'string') {
      content.skip(`what Application ${application.metadata.name} applies`, 'its path is not text');
      return;
    }
    const path = sourcePath(given);
    // A chart lies at the top of its artifact.
    const mayBeChart = path === '.' && !sources.remotes.given(url) && toolsOf(source).every((tool) => tool === 'helm');
    if (chartOfSource(source) && (at(source, 'chart') || mayBeChart)) {
      content.releases.push(...new HelmSource(application, source, content, sources).releases(keys));
      return;
    }
    if (!given && (at(source, 'ref') || keys.length > 2)) return;
    const what = `${path} of ${url} at ${revision || 'HEAD'}`;
    if (isMadeUp(path) || isPlaceholder(path)) {
      content.skip(`the folder of "${application.metadata.name}"`, 'only the cluster knows its path');
      return;
    }
    const tree = treeOfSource(sources, url, revision, path);
    content.assumed.push(...assumptionsAbout(source, tree, sources).map(aboutSource));
    if (!tree) {
      content.skip(what, NOT_FETCHED);
      return;
    }
    if (asksForValue(url)) {
      const message = `Application "${application.metadata.name}" reads from ${url}, which seems to be a placeholder. Keelson takes it for this repository.`;
      const subject = { origin: content.origin, manifest: application };
      content.findings.push(linked(warning('invalid-field', subject, message, 'Write the real address.'), 'blank'));
    }
    await this.addFolder(this.overridden(source, { tree, path }), { tree, path }, keys);
    if (toolsOf(source).length === 0 && this.seemsToNeedPlugin()) {
      content.skip(`what a plug-in may make of ${path}`, NO_PLUGIN);
      content.isApproximate = true;
    }
  }

  async run(): Promise<void> {
    // Argo CD builds nothing of an Application that it refuses.
    if (sourceProblems(this.application).length > 0) {
      this.content.skip(`Application ${this.application.metadata.name}`, 'Argo CD refuses its sources');
      return;
    }
    if (blankIn(this.application.metadata.name) !== undefined) this.content.isApproximate = true;
    for (const [index, source] of appliedSources(this.application).entries())
      await this.add(
        source,
        at(this.application, 'spec', 'source') === source ? ['spec', 'source'] : ['spec', 'sources', index],
      );
  }
}
