// Changes to the copy of a chart that Helm gets, so that it renders offline as it would on the cluster.

import { textOfFile } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import { parseJson } from '../../model/text/yaml-reader';
import { isTemplate } from '../../pipeline/charts/apis';

const ACTION = /\{\{[^]*?\}\}/g;
const NOW = /(?<=[\s({|])now(?=\s*(?:[|)]|-?\}\}))/g;
const REQUIRED = /(?<=[\s({|])required\s+("(\\.|[^"\\])*"|`[^`]*`|\$\w+|\(printf [^()]*\))/g;
const FAIL = /(?<=[\s({|])fail(?=[\s)}])/g;

function withTemplates(files: ChartFiles, change: (text: string) => string): ChartFiles {
  const changed = new Map(files);
  for (const [path, content] of [...files].filter(([name]) => isTemplate(name))) {
    const text = Buffer.from(content).toString('latin1');
    if (change(text) !== text) changed.set(path, Buffer.from(change(text), 'latin1'));
  }
  return changed;
}

/** Two renders within one second would agree on the time. */
export function withLaterClock(files: ChartFiles): ChartFiles {
  return withTemplates(files, (text) =>
    text.replace(ACTION, (action) => action.replace(NOW, '(now | dateModify "9697h1m1s")')),
  );
}

/** For a release whose other values only the cluster knows, such as a password that the chart requires. */
export function withoutDemands(files: ChartFiles): ChartFiles {
  const lenient = withTemplates(files, (text) =>
    text.replace(ACTION, (action) => action.replace(REQUIRED, 'default "unknown"').replace(FAIL, 'and ""')),
  );
  return new Map([...lenient].filter(([path]) => !path.endsWith('values.schema.json')));
}

/** No flag makes Helm forget an API that Kubernetes has removed, so the question is changed. */
export function withoutApis(files: ChartFiles, absent: readonly string[]): ChartFiles {
  return withTemplates(files, (text) =>
    text.replace(/(?<=APIVersions\.Has\s+")[^"]+/g, (api) => (absent.includes(api) ? `absent.${api}` : api)),
  );
}

/** Helm would fetch what such a schema refers to. */
export function schemasWithLinks(files: ChartFiles): string[] {
  return [...files.keys()].filter((path) => {
    if (!/(^|\/)values\.schema\.json$/.test(path)) return false;
    const text = JSON.stringify(parseJson(textOfFile(files, path) ?? '') ?? null);
    const targets = (keyword: string): string[] =>
      [...text.matchAll(new RegExp(String.raw`"\$(?:${keyword})":"([^"#]+)`, 'g'))].map(([, target = '']) => target);
    const isKnown = (target: string): boolean =>
      targets('id').includes(target) || /^https?:\/\/json-schema\.org\/(draft|schema)/.test(target);
    return !targets('ref|dynamicRef|recursiveRef|schema').every(isKnown);
  });
}
