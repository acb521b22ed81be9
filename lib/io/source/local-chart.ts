import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { plainRelease, type ReleaseSpec } from '../../model/cluster/spec';
import { collecting, error } from '../../model/findings/finding';
import { at, isRecord, listAt, mergeValues, textAt } from '../../model/kubernetes/manifest';
import { renderChart, type RenderedDocument } from '../programs/helm';
import type { Content } from './content';
import type { Stage } from './stage';
import { filesBelow, resolvePath, type Tree } from './tree';
import { valuesFile } from './values';

type Release = Pick<ReleaseSpec, 'name' | 'namespace' | 'values' | 'origin' | 'hasHiddenValues'>;

export function isChart(tree: Tree, folder: string): boolean {
  return tree.kindOf(posix.join(folder, 'Chart.yaml')) === 'file';
}

/** Helm follows links and fetches what a schema refers to, so it gets a copy without either. Gives the dependencies left out. */
function copyChart(tree: Tree, folder: string, target: string, content: Content, depth = 0): unknown[] {
  const files = filesBelow(tree, folder).map((path) => posix.relative(folder, path));
  for (const file of files.filter(
    (name) => !/(^|\/)(values\.schema\.json|Chart\.lock|requirements\.\w+)$|\.tgz$/.test(name),
  )) {
    mkdirSync(dirname(join(target, file)), { recursive: true });
    writeFileSync(
      join(target, file),
      collecting(content.findings, () => content.repository.bytes(tree.origin(posix.join(folder, file)))) ?? '',
    );
  }
  const metadata = valuesFile(content, tree, posix.join(folder, 'Chart.yaml')) ?? {};
  const listed = [metadata, valuesFile(content, tree, posix.join(folder, 'requirements.yaml'))].flatMap((file) =>
    listAt(file, 'dependencies'),
  );
  const isPresent = (dependency: unknown): boolean => {
    const [name = '', repository = ''] = [textAt(dependency, 'name'), textAt(dependency, 'repository')];
    if (files.includes(`charts/${name}/Chart.yaml`)) return true;
    const sibling = resolvePath(folder, repository.slice('file://'.length));
    const isSibling = repository.startsWith('file://') && /^[-\w]+$/.test(name) && depth < 5 && isChart(tree, sibling);
    return isSibling && copyChart(tree, sibling, join(target, 'charts', name), content, depth + 1).length === 0;
  };
  const present = listed.filter(isPresent);
  writeFileSync(join(target, 'Chart.yaml'), JSON.stringify({ ...metadata, dependencies: present }));
  return listed.filter((dependency) => !present.includes(dependency));
}

/** Renders a chart of the repository. Each dependency that would have to be fetched becomes a release of its own. */
export async function renderLocalChart(
  stage: Stage,
  tree: Tree,
  folder: string,
  release: Release,
  content: Content,
): Promise<RenderedDocument[]> {
  const copy = stage.newDirectory();
  const missing = copyChart(tree, folder, copy, content);
  const all = mergeValues(valuesFile(content, tree, posix.join(folder, 'values.yaml')), release.values);
  for (const dependency of missing) {
    const [name = '', version = '', repository = '', condition = ''] = [
      'name',
      'version',
      'repository',
      'condition',
    ].map((field) => textAt(dependency, field));
    const values = all[textAt(dependency, 'alias') ?? name];
    if (at(all, ...condition.split('.')) === false) continue;
    content.releases.push(
      plainRelease(
        { ...release, chart: { name, version, repository }, values: isRecord(values) ? values : {} },
        release.origin,
      ),
    );
  }
  const rendered = await renderChart(copy, release, true);
  if (rendered && 'documents' in rendered) {
    return rendered.documents.map(({ document, template }) => ({
      document,
      template: tree.origin(posix.join(folder, template)),
    }));
  }
  const what = `the chart in ${tree.origin(folder)}`;
  // Without a cluster, a chart may also fail on what it looks up there.
  if (rendered && missing.length === 0 && !release.hasHiddenValues && /parse error|YAML parse/.test(rendered.failure)) {
    content.findings.push(
      error('build-failed', release, `Helm fails on ${what}:\n${rendered.failure}`, 'Correct the chart.'),
    );
  }
  content.skip(
    what,
    rendered ? `Helm cannot render it offline: ${rendered.failure.split('\n')[0] ?? ''}` : 'helm is not on PATH',
  );
  return [];
}
