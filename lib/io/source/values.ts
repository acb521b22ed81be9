import { collecting } from '../../model/findings/finding';
import { isRecord, type Values } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import type { Content } from './content';
import type { Tree } from './tree';

/** Undefined if the text is no map, which is then for Helm to complain about. */
export function valuesText(text: string): Values | undefined {
  const [values = {}] = collecting([], () => readGoYaml(text, { path: '' })) ?? [undefined];
  return isRecord(values) ? values : undefined;
}

export function valuesFile(content: Content, tree: Tree, path: string): Values | undefined {
  if (tree.kindOf(path) !== 'file') return undefined;
  const file = tree.origin(path);
  const [values] =
    collecting(content.findings, () => readGoYaml(content.repository.text(file), content.originOf(file))) ?? [];
  return isRecord(values) ? values : undefined;
}

/** The values that `--set a.b=value` gives. */
export function valuesAt(path: string, value: unknown): Values {
  return path
    .split(/(?<!\\)\./)
    .reduceRight<unknown>((inner, key) => ({ [key.replaceAll('\\.', '.')]: inner }), value) as Values;
}
