import type { ObjectTemplate } from '../cluster/engine-view';
import { type Manifest, mergeValues, type Values } from './manifest';

/** `filled` is what Keelson puts into the spec. It wins, but takes nothing out. */
export function fromTemplate(
  { apiVersion, metadata, spec }: ObjectTemplate,
  usual: Manifest,
  filled: Values,
): Manifest {
  const { name, namespace } = usual.metadata;
  return {
    apiVersion: apiVersion ?? usual.apiVersion,
    kind: usual.kind,
    metadata: { name, namespace, ...metadata },
    spec: mergeValues(spec, filled),
  };
}
