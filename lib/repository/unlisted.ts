import { posix } from 'node:path';
import { FileOrigin } from '../io/source/file-origin';
import type { Stage } from '../io/source/stage';
import { collecting, warning, type Finding } from '../model/findings/finding';
import { textAt } from '../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES } from '../model/kubernetes/objects';
import { readGoYaml } from '../model/text/yaml-go';

/** Files of objects that lie beside a kustomization file, and that nothing names. One in a comment is left out on purpose. */
export function unlistedFiles({ all, used, repository }: Stage): Finding[] {
  const textOf = (file: string): string => collecting([], () => repository.text(file)) ?? '';
  return [...new Set(all.flatMap(({ file }) => file ?? []))].flatMap((kustomization) => {
    const folder = posix.dirname(kustomization);
    return repository.list(folder).flatMap((name) => {
      const file = posix.join(folder, name);
      if (
        !/^[^.].*\.ya?ml$/.test(name) ||
        KUSTOMIZATION_NAMES.includes(name) ||
        used.has(file) ||
        textOf(kustomization).includes(name)
      )
        return [];
      const [first] = collecting([], () => readGoYaml(textOf(file), { path: '' })) ?? [];
      const [kind, objectName] = [textAt(first, 'kind'), textAt(first, 'metadata', 'name')];
      // An engine's own objects often lie beside the folder that they point to.
      if (!kind || !objectName || ['Kustomization', 'Application', 'ApplicationSet'].includes(kind)) return [];
      const message = `${kind} "${objectName}" is never applied, because ${repository.display(kustomization)} does not list ${name}.`;
      const fix = 'List it, or delete it.';
      return warning('unlisted-file', { origin: new FileOrigin('', repository, file) }, message, fix);
    });
  });
}
