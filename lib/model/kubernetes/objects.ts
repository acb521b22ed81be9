import type { CopiedFile, PlannedObject } from '../cluster/spec';
import { collecting, refuse, type Origin } from '../findings/finding';
import { readGoYaml } from '../text/yaml-go';
import { at, isRecord, listAt, textAt, type Manifest } from './manifest';

/** The Kubernetes objects that stand in these files as they are. Anything else is passed over. */
export function objectsInFiles(files: readonly CopiedFile[]): Manifest[] {
  return files
    .filter(({ path }) => /\.(ya?ml|json)$/i.test(path))
    .flatMap(({ path, content }) => collecting([], () => readGoYaml(Buffer.from(content).toString(), { path })) ?? [])
    .flatMap((value) => collecting([], () => toObjects(value, { path: '' })) ?? [])
    .map(({ manifest }) => manifest);
}

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function looksLikeObject(value: unknown): boolean {
  return at(value, 'apiVersion') !== undefined || at(value, 'kind') !== undefined;
}

/** The objects of one YAML document, which may be a List. */
export function toObjects(value: unknown, origin: Origin): PlannedObject[] {
  if (textAt(value, 'kind')?.endsWith('List') && Array.isArray(at(value, 'items'))) {
    return listAt(value, 'items').flatMap((item) => toObjects(item, origin));
  }
  const missing = ['apiVersion', 'kind', 'metadata.name'].filter((field) => !textAt(value, ...field.split('.')));
  if (missing.length > 0 || !isRecord(value)) {
    const message = `This is not a Kubernetes object: it has no text in ${missing.join(', ')}.`;
    refuse('invalid-object', { origin }, message, 'Complete it, or take it out.');
  }
  const manifest = value as Manifest;
  // An empty "namespace:" means none.
  const { namespace, ...metadata } = manifest.metadata;
  if (namespace && typeof (namespace as unknown) !== 'string') {
    const message = `${manifest.kind} "${metadata.name}" has a metadata.namespace that is not text.`;
    refuse('invalid-object', { origin }, message, 'Put the name of the namespace in quotes.');
  }
  return [{ manifest: namespace ? manifest : { ...manifest, metadata }, origin }];
}
