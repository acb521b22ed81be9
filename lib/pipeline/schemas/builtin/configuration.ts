// No message here may quote a value: it could be a secret.
import { isRecord } from '../../../model/kubernetes/manifest';
import { dataKey } from './constraints';
import type { Texts } from './metadata';
import { needs, type Rule, type RuleTable, type Shape } from './rule';

type Secret = Shape<{ type: string; data: Texts; stringData: Texts; metadata: Shape<{ annotations: Texts }> }>;
type ConfigMap = Shape<{ data: Texts; binaryData: Texts }>;

const MEBIBYTE = 1024 * 1024;
const TOO_LARGE = ['contains more than 1 MiB', 'Split it, or put the content on a volume.'] as const;

function bytesOf(values: Texts | null | undefined, encoding: 'utf8' | 'base64', replaced?: Texts | null): number {
  let bytes = 0;
  for (const key in values) if (replaced?.[key] == null) bytes += Buffer.byteLength(values[key] ?? '', encoding);
  return bytes;
}

const configMapSize: Rule = ({ data, binaryData }: ConfigMap, fail) => {
  if (bytesOf(data, 'utf8') + bytesOf(binaryData, 'base64') > MEBIBYTE)
    fail([data ? 'data' : 'binaryData'], ...TOO_LARGE);
};

const distinctKeys: Rule = (map: ConfigMap, fail) => {
  for (const key in map.binaryData)
    if (map.data && Object.hasOwn(map.data, key)) fail(['binaryData', key], 'is also in data', 'Keep one of them.');
};

const secretSize: Rule = ({ data, stringData }: Secret, fail) => {
  if (bytesOf(data, 'base64', stringData) + bytesOf(stringData, 'utf8') > MEBIBYTE)
    fail([data ? 'data' : 'stringData'], ...TOO_LARGE);
};

/** For each type of Secret, groups of keys. One key of each group must be there. */
const KEYS = new Map([
  ['kubernetes.io/tls', [['tls.crt'], ['tls.key']]],
  ['kubernetes.io/basic-auth', [['username', 'password']]],
  ['kubernetes.io/ssh-auth', [['ssh-privatekey']]],
  ['kubernetes.io/dockercfg', [['.dockercfg']]],
  ['kubernetes.io/dockerconfigjson', [['.dockerconfigjson']]],
]);

const keysOfType: Rule = (secret: Secret, fail) => {
  const present = [...Object.keys(secret.data ?? {}), ...Object.keys(secret.stringData ?? {})];
  for (const keys of KEYS.get(secret.type ?? '') ?? []) {
    if (!keys.some((key) => present.includes(key))) {
      const cause = `lacks the key ${keys.join(' or ')}, which its type requires`;
      fail(['data'], cause, 'Add it to data or stringData.', 'missing-field');
    }
  }
  const account = 'kubernetes.io/service-account.name';
  if (secret.type === 'kubernetes.io/service-account-token' && !secret.metadata?.annotations?.[account])
    needs(fail, ['metadata', 'annotations', account], 'for this type of Secret');
};

function isJsonMap(text: string): boolean {
  try {
    return isRecord(JSON.parse(text) ?? {});
  } catch {
    return false;
  }
}

const dockerConfig: Rule = ({ type, data, stringData }: Secret, fail) => {
  const key = type?.startsWith('kubernetes.io/docker') ? KEYS.get(type)?.[0]?.[0] : undefined;
  if (!key) return;
  const [plain, encoded] = [stringData?.[key], data?.[key]];
  const content = plain ?? (encoded == null ? '{}' : Buffer.from(encoded, 'base64').toString());
  if (!isJsonMap(content)) {
    const cause = 'is not a JSON object';
    fail([plain == null ? 'data' : 'stringData', key], cause, "Give it the content of Docker's config file.");
  }
};

export const CONFIGURATION: RuleTable = {
  'core.v1.ConfigMap': { keys: { data: dataKey, binaryData: dataKey }, checks: [configMapSize, distinctKeys] },
  'core.v1.Secret': { keys: { data: dataKey, stringData: dataKey }, checks: [secretSize, keysOfType, dockerConfig] },
};
