import type { TerraformResource } from 'cdktf';
import { SecretV1 } from '@cdktf/provider-kubernetes/lib/secret-v1';
import { MANAGED_BY } from '../model/cluster/takeover';
import { repoKey } from '../model/git/repo';
import { writtenName, type BootstrapSecretPlan, type SecretEntry, type SecretReference } from '../model/secrets/secret';
import { shortHash } from '../model/text/names';
import { addressed, addressOf, type Context, type Prerequisites } from './context';
import { HOST_KEY, type Keys } from './deploy-keys';
import { ownRelease } from './releases';
import { bytesAsText, bytesOf, tidied } from './secret-expressions';
import { inertYaml, interpolate, literal, quoted } from './text';

interface Value {
  /** An expression for the value in base64. */
  readonly bytes: string;
  /** Expressions, between commas, of which one changes whenever the value does. None is secret. */
  readonly version: string;
}

function keyValue(entry: Exclude<SecretEntry, SecretReference | { from: 'text' }>, keys: Keys): Value {
  const pair = keys.get('repo' in entry ? repoKey(entry.repo) : HOST_KEY);
  if (!pair) throw new Error(`There is no key for a Secret's ${entry.from}.`);
  const { publicKey, privateKey = '' } = pair;
  const text =
    entry.from === 'knownHosts'
      ? `format("%s%s %s\\n", ${quoted(entry.text)}, ${quoted(entry.host)}, ${publicKey})`
      : publicKey;
  const isPrivate = entry.from === 'generatedKey' || entry.from === 'hostKey';
  return { bytes: `base64encode(${isPrivate ? privateKey : text})`, version: text };
}

function valueOf({ scope }: Context, entry: SecretEntry, keys: Keys): Value {
  if (entry.from === 'text') {
    return { bytes: quoted(Buffer.from(entry.text).toString('base64')), version: quoted(shortHash(entry.text)) };
  }
  if (!('location' in entry)) return keyValue(entry, keys);
  const exact = bytesOf(scope, entry);
  const [plain, login] = [entry.form ? tidied(exact, entry.form) : exact, entry.dockerLogin];
  const bytes = login
    ? `base64encode(jsonencode({ auths = { ${quoted(login.registry)} = { username = ${quoted(login.username)}, password = base64decode(${plain}) } } }))`
    : plain;
  const versions = [
    quoted(`${entry.from} ${entry.location} ${entry.revision}`),
    login && quoted(`${login.registry} ${login.username}`),
    entry.followsFile && `nonsensitive(sha256(${bytes}))`,
    entry.keyOf && keys.get(repoKey(entry.keyOf))?.publicKey,
  ];
  return { bytes, version: versions.filter(Boolean).join(', ') };
}

function writeOnlySecret(context: Context, secret: BootstrapSecretPlan, keys: Keys, after: Prerequisites): SecretV1 {
  const { name, namespace, type, labels } = secret;
  const values = Object.entries(secret.data).map(([key, entry]) => ({ key, entry, ...valueOf(context, entry, keys) }));
  const precondition = values.flatMap(({ entry, bytes }) => {
    const check = 'mustMatch' in entry ? entry.mustMatch : undefined;
    if (!check) return [];
    // Terraform rejects a condition that refers to nothing, as one about a file would.
    return {
      condition: interpolate(`path.root != null && can(regex(${quoted(check.pattern)}, ${bytesAsText(bytes)}))`),
      errorMessage: literal(check.message),
    };
  });
  const config = {
    provider: context.kubernetes,
    dependsOn: [...after],
    metadata: { name, namespace, labels: { ...labels, [MANAGED_BY.key]: MANAGED_BY.value } },
    type: type && literal(type),
    binaryDataWo: Object.fromEntries(values.map(({ key, bytes }) => [key, interpolate(bytes)])),
    lifecycle: precondition.length > 0 ? { precondition } : undefined,
  };
  const address = [context.cluster, 'secret', namespace, name];
  const resource = addressed(address, (id) => new SecretV1(context.scope, id, config));
  // Terraform sends write-only data only when this number changes, so it is a digest of every part's version.
  const versions = values.flatMap(({ key, version }) => [quoted(key), version]).join(', ');
  resource.addOverride(
    'binary_data_wo_revision',
    interpolate(`parseint(substr(sha256(jsonencode([${versions}])), 0, 7), 16) + 1`),
  );
  return resource;
}

/** Creates a Secret whose values are in neither the plan nor the state. */
export function addSecret(
  context: Context,
  secret: BootstrapSecretPlan,
  keys: Keys,
  after: Prerequisites,
): TerraformResource {
  const { name, namespace, labels = {}, shared } = secret;
  if (!shared) return writeOnlySecret(context, secret, keys, after);
  const sourceName = writtenName(secret);
  const source = writeOnlySecret(context, { ...secret, name: sourceName, labels: undefined }, keys, after);
  const settings = inertYaml({ name, labels, source: sourceName, changeTimes: shared.changeTimes });
  const values = [settings, `revision: ${interpolate(`${addressOf(source)}.binary_data_wo_revision`)}`];
  return ownRelease(context, ['merge', namespace, name], [source], { chart: 'shared-secret', namespace, values });
}
