import { hasStandIns } from '../secrets/stand-ins';
import { at, isKind, listAt, type Manifest, textAt } from './manifest';
import { isPlaceholder } from './substitution';

/** Such an annotation or label has a controller fill the object. */
const FILLED =
  /reflect|replicat|inject|copyFrom|generat|service-account\.name|cert-manager\.io\/|\/ssa"|sealedsecrets.*patch/i;

const keysAt = (value: unknown, ...path: string[]): string[] => Object.keys(at(value, ...path) ?? {});

function ofExternalSecret(spec: unknown): string[] | undefined {
  const template = at(spec, 'target', 'template');
  if (at(template, 'templateFrom')) return undefined;
  const own = keysAt(template, 'data');
  if (own.some((key) => key.includes('{{'))) return undefined;
  if (own.length > 0 && at(template, 'mergePolicy') !== 'Merge') return own;
  return at(spec, 'dataFrom')
    ? undefined
    : [...own, ...listAt(spec, 'data').flatMap((entry) => textAt(entry, 'secretKey') ?? [])];
}

const OF_POSTGRES_LOGIN = [
  ...['username', 'user', 'password', 'dbname', 'host', 'port', 'pgpass'],
  ...['uri', 'jdbc-uri', 'fqdn-uri', 'fqdn-jdbc-uri'],
];

function declaredKeys(manifest: Manifest, name: string): string[] | undefined {
  const { kind, spec } = manifest;
  if (isKind(manifest, 'postgresql.cnpg.io', 'Cluster'))
    return /-(app|superuser)$/.test(name) ? OF_POSTGRES_LOGIN : undefined;
  if (kind === 'ExternalSecret') return ofExternalSecret(spec);
  if (FILLED.test(JSON.stringify([manifest.metadata.annotations, manifest.metadata.labels]))) return undefined;
  if (kind === 'SealedSecret') return [...keysAt(spec, 'encryptedData'), ...keysAt(spec, 'template', 'data')];
  return kind === 'Secret' || kind === 'ConfigMap'
    ? ['data', 'stringData', 'binaryData'].flatMap((field) => keysAt(manifest, field))
    : undefined;
}

/** All keys of the Secret or ConfigMap `name`, which an object is or makes. Undefined if only the cluster knows them. */
export function dataKeysOf(manifest: Manifest, name: string): string[] | undefined {
  const keys = declaredKeys(manifest, name);
  // An empty one is there to be filled.
  return keys?.length && !keys.some(isPlaceholder) && !hasStandIns(manifest) ? keys : undefined;
}
