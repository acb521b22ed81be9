import { sourcePath } from '../../../io/source/sources';
import { at, listAt, type Manifest, mapTexts, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { isMadeUp, MADE_UP, madeUp } from '../../../model/text/made-up';
import { appliedSources } from '../read';
import type { ClusterSecret } from './cluster-generator';

// A cluster that stands for those which only Argo CD knows.

/** The Secret of a cluster that the selector picks, with each label and annotation that the set reads. */
export function madeUpCluster(selector: unknown, { spec }: Manifest): ClusterSecret {
  const text = JSON.stringify(spec).replaceAll('\\"', '"');
  const read = (field: string): Record<string, string> => {
    const uses = text.matchAll(new RegExp(`metadata"?(?:\\.| ")${field}"?(?:\\.([-\\w./]+)| +["\`]([^"\`]+))`, 'g'));
    return Object.fromEntries([...uses].map(([, dotted, key = dotted ?? '']) => [key, madeUp(key)]));
  };
  const labels = new Map(
    Object.entries({ ...read('labels'), ...(at(selector, 'matchLabels') as Record<string, string> | undefined) }),
  );
  for (const expression of listAt(selector, 'matchExpressions')) {
    const [key = '', operator] = ['key', 'operator'].map((field) => textAt(expression, field));
    if (operator === 'DoesNotExist') labels.delete(key);
    else if (operator !== 'NotIn') labels.set(key, textsAt(expression, 'values')[0] ?? labels.get(key) ?? madeUp(key));
  }
  const name = madeUp(JSON.stringify(selector ?? null));
  return {
    name,
    server: `https://${name}.invalid`,
    labels: Object.fromEntries(labels),
    annotations: read('annotations'),
  };
}

/** If an Application's path has made-up parts, a copy of it for each folder that fits. Otherwise the Application itself. */
export function withExistingFolders(application: Manifest, folders: readonly string[]): Manifest[] {
  const path =
    appliedSources(application)
      .map((source) => sourcePath(textAt(source, 'path')))
      .find(isMadeUp) ?? '';
  const [parts, known] = [path.match(MADE_UP) ?? [], path.split(MADE_UP)];
  if (!/\w/.test(known.join(''))) return [application];
  const pattern = new RegExp(`^${known.map((text) => text.replace(/[^\w/]/g, '\\$&')).join('([-a-z0-9]+)')}$`);
  const copies = folders.flatMap((folder) => {
    const values = pattern.exec(folder)?.slice(1);
    if (
      !values ||
      values.some(
        (value, index) =>
          /^(base|common|shared|components?|lib)$/.test(value) ||
          value !== values[parts.findIndex((part) => part === parts[index])],
      )
    )
      return [];
    const bound = (text: string): string =>
      text.replace(MADE_UP, (part) => values[parts.findIndex((one) => one === part)] ?? part);
    const { spec, metadata, ...rest } = mapTexts(application, bound) as Manifest;
    const destination = {
      namespace: textAt(spec, 'destination', 'namespace'),
      name: `${madeUp('')}-${values.join('-')}`,
    };
    const name = values.every((value) => metadata.name.includes(value))
      ? metadata.name
      : [metadata.name, ...values].join('-');
    return { ...rest, metadata: { ...metadata, name }, spec: { ...(spec as object), destination } };
  });
  return copies.length > 0 ? copies : [application];
}

/** Whether what an Application applies depends on the made-up cluster, apart from the address of its repository. */
export function dependsOnMadeUp(application: Manifest): boolean {
  const settings = appliedSources(application).map((source) => ({
    ...(source as object),
    repoURL: '',
    targetRevision: '',
  }));
  return isMadeUp(settings) || (textAt(application, 'spec', 'destination', 'name') ?? '').startsWith(`${madeUp('')}-`);
}
