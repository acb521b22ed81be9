import { posix } from 'node:path';
import { collecting, warning, type Finding } from '../model/finding';
import { textAt } from '../model/manifest';
import { KUSTOMIZATION_NAMES } from '../model/objects';
import { readGoYaml } from '../model/yaml-go';
import { FileOrigin } from './file-origin';
import type { Stage } from './stage';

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
      return warning(
        'unlisted-file',
        { origin: new FileOrigin('', repository, file) },
        message,
        'List it, or delete it.',
      );
    });
  });
}
