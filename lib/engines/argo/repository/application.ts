import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Content } from '../../../io/source/content';
import { build, extend } from '../../../io/source/kustomize';
import { isChart, renderLocalChart } from '../../../io/source/local-chart';
import { sourcePath, type Sources } from '../../../io/source/sources';
import { kustomizationIn, type Stage } from '../../../io/source/stage';
import { filesBelow, resolvePath } from '../../../io/source/tree';
import { valuesAt, valuesFile, valuesText } from '../../../io/source/values';
import { waveOf } from '../../../model/cluster/engine-kinds';
import { plainRelease, type DeclaredSync, type ReleasePlan } from '../../../model/cluster/plan';
import { collecting, error, warning } from '../../../model/findings/finding';
import {
  at,
  isKind,
  isRecord,
  listAt,
  mergeValues,
  textAt,
  textsAt,
  type Manifest,
  type Values,
} from '../../../model/kubernetes/manifest';
import { looksLikeObject } from '../../../model/kubernetes/objects';
import { readGoYaml } from '../../../model/text/yaml-go';
import { ARGO_API } from './application-set';

export function isApplication(manifest: Manifest): boolean {
  return isKind(manifest, ARGO_API, 'Application');
}

/** Argo CD names generated objects itself, and skips files that hold none. */
export function addPlainFile(file: string, content: Content): void {
  const text = collecting(content.findings, () => content.repository.text(file)) ?? '';
  const isManifest =
    ['apiVersion', 'kind', 'metadata'].every((word) => text.includes(word)) &&
    !text.includes('+argocd:skip-file-rendering');
  if (
    !text.includes('metadata') &&
    /^apiVersion: (?!kustomize)[^]*^kind: |^kind: [^]*^apiVersion: (?!kustomize)/m.test(text)
  ) {
    content.findings.push(
      warning(
        'invalid-object',
        { origin: content.originOf(file) },
        'It has no "metadata", so Argo CD skips it without a word.',
        'Check the spelling.',
      ),
    );
  }
  const documents = isManifest ? collecting(content.findings, () => readGoYaml(text, content.originOf(file))) : [];
  for (const document of documents?.filter(looksLikeObject) ?? []) addDocument(document, file, content);
}

function addDocument(document: unknown, file: string, content: Content): void {
  const [metadata, prefix] = [at(document, 'metadata'), textAt(document, 'metadata', 'generateName')];
  content.add(
    prefix && isRecord(metadata)
      ? { ...(document as object), metadata: { name: `${prefix}generated`, ...metadata } }
      : document,
    file,
  );
}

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

class ApplicationBuild {
  private readonly entries: unknown[];
  private readonly namespace: string;

  constructor(
    private readonly application: Manifest,
    private readonly content: Content,
    private readonly stage: Stage,
    private readonly sources: Sources,
  ) {
    const several = listAt(application, 'spec', 'sources');
    this.entries = several.length > 0 ? several : [at(application, 'spec', 'source') ?? {}];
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

  private release(source: unknown, chartFolder?: string): Omit<ReleasePlan, 'chart'> {
    const single = at(this.application, 'spec', 'source');
    // Argo CD ignores "source" beside "sources", but its values still tell what the chart is meant to use.
    const helm = at(source, 'helm') ?? (at(single, 'chart') === at(source, 'chart') ? at(single, 'helm') : undefined);
    const inline = at(helm, 'valuesObject');
    const layers = [
      ...textsAt(helm, 'valueFiles').map((entry) => this.valueFile(helm, entry, chartFolder)),
      isRecord(inline) ? inline : valuesText(textAt(helm, 'values') ?? ''),
      ...listAt(helm, 'parameters').map((parameter) => {
        const value = textAt(parameter, 'value') ?? '';
        const isTyped = at(parameter, 'forceString') !== true && /^(true|false|[1-9]\d*)$/.test(value);
        return valuesAt(textAt(parameter, 'name') ?? '', isTyped ? JSON.parse(value) : value);
      }),
    ];
    const fields = {
      name: textAt(helm, 'releaseName') ?? this.application.metadata.name,
      namespace: textAt(helm, 'namespace') ?? this.namespace,
    };
    const chart = { repository: '', name: '', version: '' };
    return {
      ...plainRelease({ ...fields, chart, values: mergeValues(...layers), origin: this.content.origin }),
      hasHiddenValues: layers.includes(undefined),
    };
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
    const [url = '', chart, version = ''] = ['repoURL', 'chart', 'targetRevision'].map((field) =>
      textAt(source, field),
    );
    if (chart !== undefined || url.startsWith('oci://')) {
      const address = (url.includes('://') ? url : `oci://${url}`).replace(/\/+$/, '');
      const place =
        chart === undefined
          ? { repository: address.slice(0, address.lastIndexOf('/')), name: posix.basename(address) }
          : { repository: address, name: chart };
      content.releases.push({ ...this.release(source), chart: { ...place, version } });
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
        this.release(source, folder),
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

/** Builds an Application as Argo CD would. */
export function buildArgo(application: Manifest, content: Content, stage: Stage, sources: Sources): Promise<void> {
  return new ApplicationBuild(application, content, stage, sources).run();
}

export function argoSync({ spec, metadata }: Manifest): DeclaredSync {
  const options = textsAt(spec, 'syncPolicy', 'syncOptions');
  const namespace = textAt(spec, 'destination', 'namespace');
  return {
    engine: 'argo',
    dependsOn: [],
    wave: waveOf({ metadata }),
    waitsForHealth: true,
    decrypts: false,
    strictFields: options.includes('ServerSideApply=true'),
    skipsDryRun: options.includes('SkipDryRunOnMissingResource=true'),
    createsNamespaces: namespace && options.includes('CreateNamespace=true') ? [namespace] : [],
  };
}
