import { collecting } from '../../model/findings/finding';
import { isRecord, type Values } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import type { Content } from './content';
import type { Tree } from './tree';

export function valuesFile(content: Content, tree: Tree, path: string): Values | undefined {
  if (tree.kindOf(path) !== 'file') return undefined;
  const file = tree.origin(path);
  content.files.add(file);
  const [values] =
    collecting(content.findings, () => readGoYaml(content.repository.text(file), content.originOf(file))) ?? [];
  return isRecord(values) ? values : undefined;
}
