// Turns two renders of one release into objects that are the same on every run, and that contain no secret.

import { GENERATED, hiddenAs, RANDOM, type ChartObject } from '../../model/charts/render';
import { collecting } from '../../model/findings/finding';
import { isBuiltinClusterScoped, seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { at, groupOf, isKind, isRecord, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { kindOf, refKey } from '../../model/kubernetes/ref';
import { HIDDEN } from '../../model/secrets/text';
import { shortHash } from '../../model/text/names';
import { definedKind } from '../order/provides';
import { Schemas } from '../schemas/schemas';
import type { Keys, SchemaProblem } from '../schemas/verdict';

/** One YAML document that Helm has printed, and the same document of the second render. */
export interface RenderedDocument {
  readonly template: string;
  readonly document: unknown;
  readonly again: unknown;
}

/** A value that its schema refuses stays as it is, so that the rules report it. */
function masked(value: unknown, again: unknown, refused: readonly Keys[], secrets: readonly string[]): unknown {
  if (typeof value !== 'object' || value === null) {
    if (refused.length > 0) return value;
    if (value !== again) return RANDOM;
    return typeof value === 'string' && secrets.some((one) => value.includes(one)) ? hiddenAs(shortHash(value)) : value;
  }
  if (value === again && secrets.length === 0) return value;
  const inner = (key: string | number, child: unknown, other: unknown): unknown => {
    const below = refused.filter(([first]) => first === key).map((keys) => keys.slice(1));
    return masked(child, other ?? child, below, secrets);
  };
  if (Array.isArray(value)) return value.map((item, index) => inner(index, item, listAt(again)[index]));
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, inner(key, child, at(again, key))]));
}

/** The whole words that both names start with. */
function stableName(name: string, again = name): string {
  if (name === again) return name;
  const [words, others] = [name.split('-'), again.split('-')];
  return [
    ...words.slice(
      0,
      words.findIndex((word, index) => word !== others[index]),
    ),
    GENERATED,
  ].join('-');
}

/** The API server names an object that has only a prefix. */
function withName(document: unknown): unknown {
  const [metadata, prefix] = [at(document, 'metadata'), textAt(document, 'metadata', 'generateName')];
  return prefix && isRecord(metadata)
    ? { ...(document as object), metadata: { name: `${prefix}${GENERATED}`, ...metadata } }
    : document;
}

/** A value that its schema refuses stays one that it refuses. */
function withDataHidden(secret: Manifest, problems: readonly SchemaProblem[]): Manifest {
  const hide = (field: string, key: string, value: unknown): unknown => {
    if (value === RANDOM || value === '' || value == null || typeof value === 'boolean') return value;
    if (typeof value !== 'string') return typeof value === 'number' ? 0 : {};
    const isRefused = problems.some(({ keys }) => keys[0] === field && keys[1] === key);
    return isRefused ? HIDDEN : hiddenAs(shortHash(value));
  };
  const fields = ['data', 'stringData'].flatMap((field): [string, unknown][] => {
    const data = secret[field];
    if (!isRecord(data)) return data == null ? [] : [[field, HIDDEN]];
    return [[field, Object.fromEntries(Object.entries(data).map(([key, value]) => [key, hide(field, key, value)]))]];
  });
  return { ...secret, ...Object.fromEntries(fields) };
}

type Scopes = ReadonlyMap<string, boolean | undefined>;

const scopeOf = (manifest: Manifest, scopes: Scopes): boolean | undefined =>
  isBuiltinClusterScoped(groupOf(manifest), manifest.kind) ?? scopes.get(refKey(kindOf(manifest)));

function placed(manifest: Manifest, namespace: string, scopes: Scopes): Manifest {
  const { namespace: own = namespace, ...metadata } = manifest.metadata;
  const isGlobal = scopeOf(manifest, scopes) ?? seemsClusterScoped(manifest.kind);
  return { ...manifest, metadata: isGlobal ? metadata : { ...metadata, namespace: own } };
}

/** Refuses a document that is no Kubernetes object. `secrets` are hidden in whichever object they end up. */
export function chartObjectsOf(
  documents: readonly RenderedDocument[],
  namespace: string,
  kubernetesVersion?: string,
  secrets: readonly string[] = [],
): ChartObject[] {
  const pairs = documents.flatMap(({ template, document, again }) => {
    const read = (value: unknown): Manifest[] =>
      toObjects(withName(value), { path: '', file: template }).map(({ manifest }) => manifest);
    const [own, others] = [read(document), again === document ? undefined : collecting([], () => read(again))];
    return own.map((manifest, index) => ({ template, manifest, other: others?.[index] ?? manifest }));
  });
  const manifests = pairs.map(({ manifest }) => manifest);
  const scopes = new Map(
    manifests.flatMap((one) => definedKind(one) ?? []).map((ref) => [refKey(ref), ref.clusterScoped]),
  );
  const unnamed = secrets.filter(
    (one) => !manifests.some(({ metadata }) => JSON.stringify(metadata.name).includes(one)),
  );
  const schemas = new Schemas(manifests, { kubernetesVersion });
  return pairs.map(({ template, manifest, other }) => {
    const { source, problems, skipped } = schemas.check(placed(manifest, namespace, scopes));
    const isSecret = isKind(manifest, '', 'Secret');
    const refused = problems.map(({ keys }) => keys);
    const same = masked(manifest, other, refused, isSecret ? [] : unnamed) as Manifest;
    const name = stableName(manifest.metadata.name, other.metadata.name);
    const stable = placed({ ...same, metadata: { ...same.metadata, name } }, namespace, scopes);
    const isValid = (source === 'builtin' || source === 'supplied') && problems.length + skipped.length === 0;
    const hasStrayNamespace = Boolean(manifest.metadata.namespace) && scopeOf(manifest, scopes) === true;
    const omitsNamespace = !manifest.metadata.namespace && stable.metadata.namespace !== undefined;
    return {
      template,
      manifest: isSecret ? withDataHidden(stable, problems) : stable,
      ...(isValid && { isValid }),
      ...(hasStrayNamespace && { hasStrayNamespace }),
      ...(omitsNamespace && { omitsNamespace }),
    };
  });
}
