import { renderOptions } from '../../model/cluster/queries';
import { factsFrom, plainRelease } from '../../model/cluster/spec';
import { at, isRecord, listAt, mergeValues, textAt, textsAt, type Values } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { remember } from '../../model/memo';
import { chartStepOf } from './chart-steps';
import type { Content } from './content';
import { isChart, localReleases, versionOfChart } from './local-chart';
import type { Stage, Staged } from './stage';
import { filesBelow, resolvePath } from './tree';
import { valuesFile } from './values';

// The "helmCharts" of a kustomization. Each becomes a release, so that it is locked and checked like any other.

const MAX_COPIES = 100;

const isComponent = ({ whole }: Staged): boolean => whole.kind === 'Component';

/** Each way from `staged` up to `top`. Several overlays may include one base. */
function waysUp(staged: Staged, top: Staged, known = new Map<Staged, Staged[][]>()): Staged[][] {
  if (top === staged) return [[top]];
  const below = (): Staged[][] => top.children.flatMap((child) => waysUp(staged, child, known)).slice(0, MAX_COPIES);
  return (
    known.get(top) ??
    remember(
      known,
      top,
      below().map((way) => [...way, top]),
    )
  );
}

/** A kustomization's components act on all that it has so far, before it acts itself. */
function withComponents(staged: Staged, from?: Staged): Staged[] {
  const components = staged.children.filter(isComponent);
  const later = components.slice(from ? components.indexOf(from) + 1 : 0);
  return [...later.flatMap((one) => withComponents(one)), staged];
}

/** The folder with the chart, if the repository has it. */
function folderOf(entry: unknown, { tree, folder }: Staged, content: Content): string | undefined {
  const [name = '', repository, version, home = ''] = ['name', 'repo', 'version', 'chartHome'].map((field) =>
    textAt(entry, field),
  );
  // kustomize keeps a chart that it has pulled in a folder with the version, and people commit that.
  const [pulled, plain] = [`${name}-${version ?? ''}/${name}`, name].map((path) =>
    resolvePath(resolvePath(folder, home), path),
  ) as [string, string];
  if (isChart(tree, pulled)) return pulled;
  if (!isChart(tree, plain)) return undefined;
  if (!repository || !version || versionOfChart(tree, plain, content) === version) return plain;
  // kustomize pulls the other version. This copy is no sign of an entry that the search has missed.
  for (const file of filesBelow(tree, plain)) content.files.add(tree.origin(file));
  return undefined;
}

/** kustomize adds a hash to the name of what it generates, and to each reference that a chart has to it. */
const generatedBy = ({ whole }: Staged, namespace: string): Ref[] =>
  (['configMap', 'secret'] as const).flatMap((kind) =>
    listAt(whole, `${kind}Generator`).map((one) => Ref[kind](namespace, textAt(one, 'name') ?? '')),
  );

function addCopies(
  stage: Stage,
  staged: Staged,
  way: readonly Staged[],
  content: Content,
  namespace: string,
  overlay?: string,
): void {
  const actors = way.flatMap((one, index) => withComponents(one, way[index - 1]));
  // From version 5.8 on, kustomize hands the nearest namespace to Helm, and leaves the chart's objects where they are.
  const [nearest = namespace] = way.flatMap(({ whole }) => textAt(whole, 'namespace') || []);
  for (const entry of staged.helmCharts) {
    const [name = '', repository = '', version = ''] = ['name', 'repo', 'version'].map((field) => textAt(entry, field));
    const files = [textAt(entry, 'valuesFile') ?? [], textsAt(entry, 'additionalValuesFiles')]
      .flat()
      .map((file) => resolvePath(staged.folder, file));
    for (const file of files) stage.used.add(staged.tree.origin(file));
    const values = mergeValues(
      ...files.map((file) => valuesFile(content, staged.tree, file)),
      at(entry, 'valuesInline') as Values | undefined,
    );
    const home = textAt(entry, 'namespace') ?? nearest;
    const postRenderers = actors.map((one) => chartStepOf(one, home, stage.repository)).filter(isRecord);
    const input = { name: textAt(entry, 'releaseName') ?? name, namespace: home, chart: { repository, name, version } };
    const origin = staged.file ? content.originOf(staged.file) : content.origin;
    const options = renderOptions({ skipsCrds: at(entry, 'includeCRDs') !== true && repository === '', postRenderers });
    const release = {
      ...plainRelease({ ...input, values, hasHiddenValues: false, options }, origin),
      overlay,
      provides: factsFrom(
        'guess',
        actors.flatMap((one) => generatedBy(one, home)),
      ),
    };
    const folder = folderOf(entry, staged, content);
    content.releases.push(...(folder === undefined ? [release] : localReleases(staged.tree, folder, release, content)));
  }
}

export function addCharts(stage: Stage, staged: Staged, top: Staged, content: Content, namespace: string): void {
  const ways = staged.helmCharts.length > 0 ? waysUp(staged, top) : [];
  for (const way of ways) {
    const folders = way.filter((one) => !ways.every((other) => other.includes(one))).map(({ folder }) => folder);
    addCopies(stage, staged, way, content, namespace, folders.join(', ') || undefined);
  }
}
