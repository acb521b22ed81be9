// Reads the files of a chart.

import { createHash } from 'node:crypto';
import type { ChartPlan } from '../cluster/engine-view';
import { compareText } from '../collections';
import { collecting } from '../findings/finding';
import { isRecord, listAt, textAt } from '../kubernetes/manifest';
import { memoized } from '../memo';
import { readGoYaml } from '../text/yaml-go';
import { toYaml } from '../text/yaml-text';
import type { ChartFiles } from './render';

export function textOfFile(files: ChartFiles, path: string): string | undefined {
  const content = files.get(path);
  return content && new TextDecoder().decode(content);
}

/** Undefined for a file that is absent or does not parse, which is for Helm to report. */
export function documentIn(files: ChartFiles, path: string): unknown {
  return collecting([], () => readGoYaml(textOfFile(files, path) ?? '', { path: '' })[0]);
}

/** `folder` is empty for the chart itself, and ends in a slash for a subchart. */
export function dependenciesIn(files: ChartFiles, folder = ''): unknown[] {
  return ['Chart.yaml', 'requirements.yaml'].flatMap((name) =>
    listAt(documentIn(files, folder + name), 'dependencies'),
  );
}

/** The folders of the subcharts, by the names of those charts. */
export function subchartsIn(files: ChartFiles, folder = ''): Map<string, string> {
  const inside = `${folder}charts/`;
  const metadata = [...files.keys()].filter(
    (path) => path.startsWith(inside) && /^[^/]+\/Chart\.yaml$/.test(path.slice(inside.length)),
  );
  return new Map(
    metadata.map((path) => [
      textAt(documentIn(files, path), 'name') ?? path.split('/').at(-2) ?? '',
      path.slice(0, -'Chart.yaml'.length),
    ]),
  );
}

/** The digest of the files. A checkout may have changed their line ends. */
export const contentOfChart = memoized((files: ChartFiles): string => {
  const hash = createHash('sha256');
  for (const [path, content] of [...files].sort(([a], [b]) => compareText(a, b))) {
    const bytes = Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n');
    hash.update(`${path}\0${bytes.length}\0`).update(bytes, 'latin1');
  }
  return hash.digest('hex').slice(0, 32);
});

/** A chart that needs no pull. */
export function localChartPlan(files: ChartFiles): ChartPlan {
  const metadata = documentIn(files, 'Chart.yaml');
  const [name = '', version = ''] = ['name', 'version'].map((field) => textAt(metadata, field));
  return { repository: '', name, version, content: contentOfChart(files) };
}

/** With other fields in its Chart.yaml. */
export function withMetadata(files: ChartFiles, fields: object): ChartFiles {
  const metadata = documentIn(files, 'Chart.yaml');
  return isRecord(metadata) ? new Map(files).set('Chart.yaml', Buffer.from(toYaml({ ...metadata, ...fields }))) : files;
}
