import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Content } from '../../../io/source/content';
import { build, extend } from '../../../io/source/kustomize';
import { isChart, localReleases } from '../../../io/source/local-chart';
import { addPlainFile } from '../../../io/source/plain-files';
import { sourcePath, type Sources } from '../../../io/source/sources';
import { kustomizationIn, type Stage } from '../../../io/source/stage';
import { filesBelow, resolvePath } from '../../../io/source/tree';
import { valuesFile } from '../../../io/source/values';
import { valuesText } from '../../../model/charts/values';
import type { ChartPlan } from '../../../model/cluster/engine-view';
import { plainRelease, type ReleaseSpec } from '../../../model/cluster/spec';
import { collecting, error, originAt, type Origin } from '../../../model/findings/finding';
import { at, isRecord, textAt, valueAt, type Manifest, type Values } from '../../../model/kubernetes/manifest';
import { appliedSources, chartOfSource, helmInputOf, NO_CHART } from '../read';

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

  /** Undefined for a file that is not in this repository. */
  private pathOf(entry: string, chartFolder: string | undefined): string | undefined {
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
    return path;
  }

  private valueFile(helm: unknown, path: string): Values {
    if (this.content.repository.kindOf(path) === 'file')
      return valuesFile(this.content, this.content.repository, path) ?? {};
    const privacy = this.content.repository.privacyOf(path);
    if (at(helm, 'ignoreMissingValueFiles') === true) return {};
    if (privacy) this.missing(`The engine will not find ${path}, because ${privacy.cause}.`, privacy.fix);
    else this.missing(`There is no values file ${path}.`);
    return {};
  }

  /** The chart of a folder is filled in once the folder is read. */
  private release(source: unknown, chart: ChartPlan, chartFolder?: string): ReleaseSpec {
    const [{ content, application }, layers] = [
      this,
      [] as { values: Values; origin: Origin; prefix: (string | number)[] }[],
    ];
    const input = helmInputOf(application, source, {
      values: (helm, entry) => {
        const path = this.pathOf(entry, chartFolder);
        const values = path === undefined ? undefined : this.valueFile(helm, path);
        if (values && path) layers.push({ values, origin: content.originOf(path), prefix: [] });
        return values;
      },
      text: (entry) =>
        [this.pathOf(entry, chartFolder) ?? []]
          .flat()
          .map((path) => collecting(content.findings, () => content.repository.text(path)))[0],
    });
    const place =
      at(application, 'spec', 'source') === source
        ? ['spec', 'source']
        : ['spec', 'sources', this.entries.indexOf(source)];
    const inline = at(source, 'helm', 'valuesObject');
    layers.push(
      isRecord(inline)
        ? { values: inline, origin: content.origin, prefix: [...place, 'helm', 'valuesObject'] }
        : {
            values: valuesText(textAt(source, 'helm', 'values') ?? '') ?? {},
            origin: content.origin,
            prefix: [...place, 'helm', 'values'],
          },
    );
    const originOfValue = (keys: readonly (string | number)[]): Origin | undefined => {
      const layer = layers.findLast(({ values }) => valueAt(values, keys) !== undefined);
      return layer && originAt(layer.origin, [...layer.prefix, ...keys]);
    };
    return { ...plainRelease({ ...input, chart }, content.origin), originOfValue };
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
    const { content } = this;
    const { repository } = content;
    const [url = '', version = ''] = ['repoURL', 'targetRevision'].map((field) => textAt(source, field));
    const chart = chartOfSource(source);
    if (chart) {
      content.releases.push(this.release(source, chart));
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
      content.releases.push(...localReleases(repository, folder, this.release(source, NO_CHART, folder), content));
    } else if (!isPlain && kustomizationIn(repository, folder))
      await this.addKustomization(at(source, 'kustomize'), folder);
    else addDirectory(at(source, 'directory'), folder, content);
  }

  async run(): Promise<void> {
    for (const source of this.entries) await this.add(source);
  }
}
