import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Content } from '../../../io/source/content';
import { build, extend } from '../../../io/source/kustomize';
import { isChart, renderLocalChart } from '../../../io/source/local-chart';
import { addDocument, addPlainFile } from '../../../io/source/plain-files';
import { sourcePath, type Sources } from '../../../io/source/sources';
import { kustomizationIn, type Stage } from '../../../io/source/stage';
import { filesBelow, resolvePath } from '../../../io/source/tree';
import { valuesFile } from '../../../io/source/values';
import { plainRelease, type ChartInput } from '../../../model/cluster/spec';
import { error } from '../../../model/findings/finding';
import { at, textAt, type Manifest, type Values } from '../../../model/kubernetes/manifest';
import { appliedSources, chartOfSource, helmInputOf } from '../read';

function addDirectory(settings: unknown, folder: string, content: Content): void {
  const matches = (field: string, file: string): boolean | undefined => {
    const glob = textAt(settings, field)?.replace(/^\{([^,]*)\}$/, '$1');
    // A star crosses folders here.
    return glob
      ? picomatch.isMatch(posix.relative(folder, file).replaceAll('/', '\u2215'), glob.replaceAll('/', '\u2215'), {
          dot: true,
        })
      : undefined;
  };
  for (const file of filesBelow(content.repository, folder, () => at(settings, 'recurse') === true)) {
    if (matches('exclude', file) === true || matches('include', file) === false) continue;
    if (file.endsWith('.jsonnet')) content.skip(file, 'check does not evaluate Jsonnet');
    else if (/\.(ya?ml|json)$/.test(file)) addPlainFile(file, content);
  }
}

/** Builds an Application as Argo CD would. */
export class ApplicationBuild {
  private readonly entries: unknown[];
  private readonly namespace: string;

  constructor(
    private readonly application: Manifest,
    private readonly content: Content,
    private readonly stage: Stage,
    private readonly sources: Sources,
  ) {
    this.entries = appliedSources(application);
    this.namespace = textAt(application, 'spec', 'destination', 'namespace') ?? 'default';
  }

  private isOwn(source: unknown, path: string): boolean {
    return this.sources.isOwnUrl(textAt(source, 'repoURL') ?? '', textAt(source, 'targetRevision') ?? '', path);
  }

  private missing(message: string, fix = 'Correct the path.'): void {
    this.content.findings.push(
      error('missing-file', { origin: this.content.origin, manifest: this.application }, message, fix),
    );
  }

  private valueFile(helm: unknown, entry: string, chartFolder: string | undefined): Values | undefined {
    const [, name, rest] = /^\$([-\w]+)\/(.*)$/.exec(entry) ?? [];
    const path =
      rest === undefined && !entry.startsWith('/')
        ? chartFolder && resolvePath(chartFolder, entry)
        : sourcePath(rest ?? entry);
    const holder = this.entries.find((source) => at(source, 'ref') === name);
    const isHere =
      name === undefined ? chartFolder !== undefined : path !== undefined && this.isOwn(holder, posix.dirname(path));
    if (path === undefined || !isHere || /:\/\/|[*$]/.test(rest ?? entry)) return undefined;
    this.stage.used.add(path);
    if (this.content.repository.kindOf(path) === 'file')
      return valuesFile(this.content, this.content.repository, path) ?? {};
    const privacy = this.content.repository.privacyOf(path);
    if (at(helm, 'ignoreMissingValueFiles') === true) return {};
    if (privacy) this.missing(`The engine will not find ${path}, because ${privacy.cause}.`, privacy.fix);
    else this.missing(`There is no values file ${path}.`);
    return {};
  }

  private release(source: unknown, chartFolder?: string): Omit<ChartInput, 'chart'> {
    return helmInputOf(this.application, source, (helm, entry) => this.valueFile(helm, entry, chartFolder));
  }

  private async addKustomization(settings: unknown, folder: string): Promise<void> {
    const { content, stage } = this;
    const same = ['namePrefix', 'nameSuffix', 'namespace', 'patches', 'components', 'commonAnnotations'].map(
      (field) => [field, at(settings, field)] as const,
    );
    const labels = at(settings, 'commonLabels');
    const additions = {
      ...Object.fromEntries(same),
      labels: labels ? [{ pairs: labels, includeSelectors: at(settings, 'labelWithoutSelector') !== true }] : undefined,
    };
    const top = stage.stage(content.repository, folder, content.origin, (own) => extend(own ?? {}, additions));
    for (const { document, file } of await build(stage, top, content, this.namespace)) content.add(document, file);
  }

  private async add(source: unknown): Promise<void> {
    const { content, stage } = this;
    const { repository } = content;
    const [url = '', version = ''] = ['repoURL', 'targetRevision'].map((field) => textAt(source, field));
    const chart = chartOfSource(source);
    if (chart) {
      content.releases.push(plainRelease({ ...this.release(source), chart }, content.origin));
      return;
    }
    if (textAt(source, 'path') === undefined && at(source, 'ref')) return;
    const folder = sourcePath(textAt(source, 'path'));
    if (!this.isOwn(source, folder)) {
      content.skip(`${folder} of ${url} at ${version || 'HEAD'}`, 'check fetches nothing');
      return;
    }
    if (at(source, 'plugin')) {
      content.skip(`what a plug-in makes of ${folder}`, 'check runs no plug-in');
      // Most plug-ins wrap kustomize.
      content.isApproximate = true;
      if (kustomizationIn(repository, folder)) await this.addKustomization(undefined, folder);
      return;
    }
    if (repository.kindOf(folder) !== 'folder') {
      this.missing(`The repository has no folder ${folder}.`);
      return;
    }
    const isPlain = at(source, 'directory') != null && Object.values(at(source, 'directory') as object).some(Boolean);
    if (
      !isPlain &&
      !at(source, 'kustomize') &&
      isChart(repository, folder) &&
      (at(source, 'helm') != null || !kustomizationIn(repository, folder))
    ) {
      for (const { document, template } of await renderLocalChart(
        stage,
        repository,
        folder,
        { ...this.release(source, folder), origin: content.origin },
        content,
      ))
        addDocument(document, template, content);
    } else if (!isPlain && kustomizationIn(repository, folder))
      await this.addKustomization(at(source, 'kustomize'), folder);
    else addDirectory(at(source, 'directory'), folder, content);
  }

  async run(): Promise<void> {
    for (const source of this.entries) await this.add(source);
  }
}
