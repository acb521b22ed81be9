// Regenerates imports/schemas/: the built-in types of the lab's API server, and the pinned CRDs.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { compareText, groupBy } from '../lib/model/collections';
import { at, listAt, textAt, type Manifest } from '../lib/model/kubernetes/manifest';
import { compactCrd } from '../lib/pipeline/schemas/compact-crd';
import { ANYTHING, type JsonSchema } from '../lib/pipeline/schemas/json-schema';
import { builtinOpenApi } from './builtin-openapi';
import { upstreamDocuments } from './upstream';

// Not Flux Operator: it is under the AGPL.
const CREDITS: Record<string, string> = {
  'argo-cd': 'Argo CD (Apache-2.0)',
  'cert-manager': 'cert-manager (Apache-2.0)',
  'config-sync': 'Config Sync (Apache-2.0)',
  flux2: 'Flux (Apache-2.0)',
  'gateway-helm': 'Envoy Gateway and Kubernetes Gateway API (Apache-2.0)',
  metallb: 'MetalLB (Apache-2.0)',
  'prometheus-operator': 'Prometheus Operator (Apache-2.0)',
  'sops-secrets-operator': 'SOPS Secrets Operator (MPL-2.0)',
};

/** Types that Go decodes with code of their own, which OpenAPI cannot describe. */
const SCALARS: Record<string, JsonSchema> = {
  Quantity: { type: 'quantity' },
  IntOrString: { 'x-kubernetes-int-or-string': true },
  Time: { type: 'string', format: 'date-time' },
  MicroTime: { type: 'string', format: 'date-time' },
};

const target = resolve(__dirname, '../imports/schemas');
const sorted = <Value>(entries: Iterable<[string, Value]>): [string, Value][] =>
  [...entries].sort(([a], [b]) => compareText(a, b));
/** `io.k8s.api.core.v1.Pod` becomes `core.v1.Pod`. */
const shortName = (name: string): string => name.split('.').slice(-3).join('.');

function write(path: string, content: string): void {
  mkdirSync(dirname(join(target, path)), { recursive: true });
  writeFileSync(join(target, path), `${content}\n`);
}

/** Writes one file per entry, and gives the source of a table that loads each on demand. */
function writeTable(folder: string, entries: [string, unknown][]): string {
  const rows = sorted(entries).map(([key, data]) => {
    const path = `${folder}/${key.toLowerCase()}.json`;
    write(path, JSON.stringify(data));
    return `  ['${key}', () => require('./${path}')],\n`;
  });
  return `new Map<string, () => unknown>([\n${rows.join('')}])`;
}

class BuiltinTypes {
  readonly used = new Map<string, JsonSchema>();
  constructor(private readonly all: Record<string, JsonSchema>) {}

  use(name: string): JsonSchema {
    const source = this.all[name] ?? {};
    const scalar = SCALARS[name.slice(name.lastIndexOf('.') + 1)];
    if (scalar ?? !source.properties) return scalar ?? ANYTHING;
    const $ref = shortName(name);
    if (!this.used.has($ref)) {
      this.used.set($ref, {});
      // `required` is left out: the server does not enforce it, and takes many of those fields as zero.
      const isResource = 'x-kubernetes-group-version-kind' in source;
      const fields = Object.entries(source.properties ?? {}).map(([field, schema]): [string, JsonSchema] => [
        field,
        isResource && field === 'status' ? ANYTHING : this.convert(schema),
      ]);
      this.used.set($ref, { type: 'object', properties: Object.fromEntries(fields) });
    }
    return { $ref };
  }

  private convert(schema: JsonSchema): JsonSchema {
    const { type, format, items, additionalProperties: values } = schema;
    const reference = schema.$ref ?? schema.allOf?.[0]?.$ref;
    if (reference) return this.use(reference.slice(reference.lastIndexOf('/') + 1));
    const listType = schema['x-kubernetes-list-type'];
    return {
      type,
      format: format === 'byte' ? format : undefined,
      enum: schema.enum,
      default: typeof schema.default === 'object' ? undefined : schema.default,
      items: items && this.convert(items),
      additionalProperties: typeof values === 'object' ? this.convert(values) : values,
      'x-kubernetes-list-type': listType === 'atomic' ? undefined : listType,
      'x-kubernetes-list-map-keys': schema['x-kubernetes-list-map-keys'],
    };
  }
}

/** Each kind that can be created, as `apiVersion/Kind`, with the name of its type. */
function creatableKinds(document: unknown): [string, string][] {
  return Object.entries(at(document, 'paths') ?? {}).flatMap(([path, operations]): [string, string][] => {
    const post = at(operations, 'post');
    const [body] = Object.values(at(post, 'requestBody', 'content') ?? {}) as unknown[];
    const type = textAt(body, 'schema', '$ref')?.split('/').at(-1);
    if (!type || path.includes('{name}')) return [];
    const parts = ['group', 'version', 'kind'].map((part) => textAt(post, 'x-kubernetes-group-version-kind', part));
    return [[parts.filter(Boolean).join('/'), type]];
  });
}

/** Flux Operator adds its own kinds to these two CRDs of Flux when it installs them. */
function withOperatorKinds(crd: Manifest): Manifest {
  const field = {
    'alerts.notification.toolkit.fluxcd.io': 'eventSources',
    'receivers.notification.toolkit.fluxcd.io': 'resources',
  }[crd.metadata.name];
  if (!field) return crd;
  for (const version of listAt(crd, 'spec', 'versions')) {
    const list = at(version, 'schema', 'openAPIV3Schema', 'properties', 'spec', 'properties', field);
    listAt(list, 'items', 'properties', 'kind', 'enum').push('FluxInstance', 'ResourceSet', 'ResourceSetInputProvider');
  }
  return crd;
}

async function main(): Promise<void> {
  const { release, documents } = await builtinOpenApi();
  const definitions = documents.flatMap((document) => Object.entries(at(document, 'components', 'schemas') ?? {}));
  const types = new BuiltinTypes(Object.fromEntries(definitions));
  const kinds = sorted(new Map(documents.flatMap(creatableKinds))).map(
    ([kind, type]) => `  ['${kind}', '${types.use(type).$ref ?? ''}'],\n`,
  );
  const packages = groupBy(sorted(types.used), ([name]) => name.slice(0, name.lastIndexOf('.')));
  const charts = Object.entries(CREDITS).map(([name, credit]) => ({
    credit,
    crds: upstreamDocuments(name, 'crds.yaml') as Manifest[],
  }));
  const credits = charts.map(({ credit, crds }) => {
    return `//   ${credit}: ${[...new Set(crds.map((crd) => textAt(crd, 'spec', 'group')))].join(', ')}\n`;
  });
  const pinned = charts
    .flatMap(({ crds }) => crds)
    .map((crd): [string, unknown] => [
      `${textAt(crd, 'spec', 'group') ?? ''}/${textAt(crd, 'spec', 'names', 'kind') ?? ''}`,
      compactCrd(withOperatorKinds(crd)),
    ]);

  rmSync(target, { recursive: true, force: true });
  const builtin = [...packages].map(([name, members]): [string, unknown] => [name, Object.fromEntries(members)]);
  write(
    'index.ts',
    '// Generated by scripts/generate-schemas.ts, as is all in this folder. Do not edit.\n' +
      '// Field names, types and constraints come from these projects, without their description texts:\n' +
      `//   Kubernetes (Apache-2.0): builtin/\n${credits.join('')}` +
      `export const KUBERNETES_RELEASE = '${/\d+\.\d+/.exec(release)?.[0] ?? release}';\n` +
      `export const BUILTIN_KINDS = new Map<string, string>([\n${kinds.join('')}]);\n` +
      `export const BUILTIN_PACKAGES = ${writeTable('builtin', builtin)};\n` +
      `export const PINNED_CRDS = ${writeTable('crds', pinned)};`,
  );
}

void main();
