import { collecting } from '../../../model/findings/finding';
import { at, isRecord, type Manifest } from '../../../model/kubernetes/manifest';
import { readGoYaml } from '../../../model/text/yaml-go';
import { instanceSyncOf } from '../read';

// The values of the chart flux-instance say where the root reads. They may be in a ConfigMap.

/** The key of the ConfigMap that has them, and the values. */
export function instanceValuesIn({
  kind,
  data,
}: Manifest): { key: string; values: Record<string, unknown> } | undefined {
  for (const [key, text] of Object.entries(kind === 'ConfigMap' && isRecord(data) ? data : {})) {
    const [values] =
      (/^instance:/m.test(String(text)) && collecting([], () => readGoYaml(String(text), { path: key }))) || [];
    if (isRecord(values) && at(values, 'instance', 'sync')) return { key, values };
  }
  return undefined;
}

export const rootSyncOf = (manifest: Manifest): unknown =>
  instanceSyncOf(manifest) ?? at(instanceValuesIn(manifest)?.values, 'instance', 'sync');
