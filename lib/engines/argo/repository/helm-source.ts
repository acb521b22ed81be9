import { posix } from 'node:path';
import picomatch from 'picomatch';
import { Content } from '../../../io/source/content';
import { localReleases } from '../../../io/source/local-chart';
import { sourcePath, Sources } from '../../../io/source/sources';
import { filesBelow, resolvePath, type Tree } from '../../../io/source/tree';
import { valuesFile } from '../../../io/source/values';
import { unparsedText, valuesText } from '../../../model/charts/values';
import { aboutSource, aboutValues, withoutPasswords } from '../../../model/cluster/assumptions';
import { plainRelease, type ReleaseSpec } from '../../../model/cluster/spec';
import { collecting, error, type Finding, type Origin, originAt, warning } from '../../../model/findings/finding';
import { isGlob } from '../../../model/formats/lock';
import {
  at,
  isRecord,
  type Manifest,
  mergeValues,
  textAt,
  valueAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import { isMadeUp, MADE_UP } from '../../../model/text/made-up';
import { appliedSources, chartOfSource, helmInputOf, NO_CHART } from '../read';
import { assumptionsAbout, treeOfSource } from './source-tree';

interface Layer {
  readonly values: Values;
  readonly origin: Origin;
  readonly prefix: readonly (string | number)[];
}

export interface Place {
  readonly tree: Tree;
  readonly path: string;
}

/** How the helm-secrets plug-in names an encrypted file. */
const ENCRYPTED = /^secrets(\+[-\w]+:\/\/[^?]*\?|:\/\/(sops!)?)/;

/** The release for one source of an Application. */
export class HelmSource {
  private readonly layers: Layer[] = [];
  /** What Git says about the files that could not be read. */
  private readonly hidden: unknown[] = [];

  /** `chart` is the folder of a chart in Git. */
  constructor(
    private readonly application: Manifest,
    private readonly source: unknown,
    private readonly content: Content,
    private readonly sources: Sources,
    private readonly chart?: Place,
  ) {}

  /** Undefined for a file that is not at hand. */
  private placeOf(given: string): Place | undefined {
    const entry = given.replace(ENCRYPTED, '').replace(/^\?/, '');
    const [, name, rest = entry] = /^\$([-\w]+)\/(.*)$/.exec(entry) ?? [];
    if (/:\/\/|\$|\{\{/.test(rest) || isMadeUp(rest)) return undefined;
    if (name === undefined)
      return (
        this.chart && {
          ...this.chart,
          path: entry.startsWith('/') ? sourcePath(entry) : resolvePath(this.chart.path, entry),
        }
      );
    const [holder, path] = [
      appliedSources(this.application).find((source) => at(source, 'ref') === name),
      sourcePath(rest),
    ];
    const tree =
      holder === undefined
        ? undefined
        : treeOfSource(this.sources, textAt(holder, 'repoURL'), textAt(holder, 'targetRevision'), posix.dirname(path));
    this.content.assumed.push(...assumptionsAbout(holder, tree, this.sources).map(aboutSource));
    return tree && { tree, path };
  }

  /** The name of a made-up cluster stands for that of any real one. */
  private textsThatFit(entry: string): unknown[] {
    if (!isMadeUp(entry)) return [];
    const [, ref, rest = ''] = /^(\$[-\w]+)?(.*)$/s.exec(entry.replace(ENCRYPTED, '').replace(MADE_UP, '*')) ?? [];
    const glob =
      ref !== undefined || rest.startsWith('/') ? sourcePath(rest) : resolvePath(this.chart?.path ?? '.', rest);
    const fits = picomatch(glob);
    return [...this.sources.texts.all]
      .filter(([file]) => fits(file))
      .map(([file]) => [file, this.sources.texts.documentsIn(file)]);
  }

  private values(helm: unknown, entry: string): Values | undefined {
    const [{ content, application }, place] = [this, this.placeOf(entry)];
    if (!place || content.skipsSubmodule(place.tree, place.path)) {
      this.hidden.push(entry, ...this.textsThatFit(entry));
      return undefined;
    }
    const { tree, path } = place;
    const found = isGlob(path)
      ? filesBelow(tree, picomatch.scan(path).base || '.').filter((file) => picomatch.isMatch(file, path))
      : [path].filter((file) => tree.kindOf(file) === 'file');
    if (found.length === 0 && at(helm, 'ignoreMissingValueFiles') !== true && !/\/\/\?/.test(entry)) {
      const privacy = tree.privacyOf?.(path);
      const message = privacy
        ? `The engine will not find ${path}, because ${privacy.cause}.`
        : `There is no values file ${path}.`;
      const subject = { origin: content.origin, manifest: application };
      content.findings.push(
        content.withOtherPaths(error('missing-file', subject, message, privacy?.fix ?? 'Correct the path.'), path),
      );
    }
    const layers = found.map((file) => ({
      values: valuesFile(content, tree, file) ?? {},
      origin: content.originOf(tree.origin(file)),
      prefix: [],
    }));
    if (layers.some(({ values }) => ENCRYPTED.test(entry) || at(values, 'sops', 'mac'))) {
      this.hidden.push(...layers.flatMap(({ values }) => withoutPasswords(values)));
      return undefined;
    }
    this.layers.push(...layers);
    return mergeValues(...layers.map(({ values }) => values));
  }

  private text(entry: string): string | undefined {
    const [{ content }, place] = [this, this.placeOf(entry)];
    const file = place?.tree.origin(place.path);
    if (file !== undefined) content.files.add(file);
    return file === undefined ? undefined : collecting(content.findings, () => content.repository.text(file));
  }

  private reviewValuesText(keys: readonly (string | number)[]): Finding[] {
    const [{ application, source, content }, text] = [this, textAt(this.source, 'helm', 'values') ?? ''];
    const subject = { origin: originAt(content.origin, [...keys, 'helm', 'values']), manifest: application };
    const what = `The values of Application "${application.metadata.name}"`;
    if (!isRecord(at(source, 'helm', 'valuesObject'))) return unparsedText(text, what, subject);
    const message = `${what} are in both "values" and "valuesObject". Argo CD reads only "valuesObject".`;
    return Object.keys(valuesText(text) ?? {}).length === 0
      ? []
      : [warning('no-effect', subject, message, 'Move them all into one of the two.')];
  }

  /** `keys` lead to the source in the Application. */
  releases(keys: readonly (string | number)[]): ReleaseSpec[] {
    const { application, source, content, chart, layers } = this;
    const input = helmInputOf(application, source, {
      values: (helm, entry) => this.values(helm, entry),
      text: (entry) => this.text(entry),
    });
    content.findings.push(...this.reviewValuesText(keys));
    content.assumed.push(aboutValues(input.name, this.hidden));
    const inline = at(source, 'helm', 'valuesObject');
    const [field, values] = isRecord(inline)
      ? ['valuesObject', inline]
      : ['values', valuesText(textAt(source, 'helm', 'values') ?? '') ?? {}];
    layers.push({ values, origin: content.origin, prefix: [...keys, 'helm', field] });
    const originOfValue = (path: readonly (string | number)[]): Origin | undefined => {
      const layer = layers.findLast((one) => valueAt(one.values, path) !== undefined);
      return layer && originAt(layer.origin, [...layer.prefix, ...path]);
    };
    const hasHiddenValues = input.hasHiddenValues || isMadeUp(input.values);
    const release = {
      ...plainRelease(
        { ...input, hasHiddenValues, chart: (!chart && chartOfSource(source)) || NO_CHART },
        content.origin,
      ),
      originOfValue,
      valuesFiles: layers.flatMap(({ origin, prefix }) => (prefix.length === 0 && origin.file) || []),
    };
    return chart ? localReleases(chart.tree, chart.path, release, content) : [release];
  }
}
