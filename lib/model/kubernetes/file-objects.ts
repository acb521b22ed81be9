import type { CopiedFile } from '../cluster/spec';
import { collecting } from '../findings/finding';
import { readGoYaml } from '../text/yaml-go';
import type { Manifest } from './manifest';
import { toObjects } from './objects';

/** The Kubernetes objects that stand in these files as they are. Anything else is passed over. */
export function objectsInFiles(files: readonly CopiedFile[]): Manifest[] {
  return files
    .filter(({ path }) => /\.(ya?ml|json)$/i.test(path))
    .flatMap(({ path, content }) => collecting([], () => readGoYaml(Buffer.from(content).toString(), { path })) ?? [])
    .flatMap((value) => collecting([], () => toObjects(value, { path: '' })) ?? [])
    .map(({ manifest }) => manifest);
}
