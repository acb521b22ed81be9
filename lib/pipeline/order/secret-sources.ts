import { groupKindOf, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, Ref } from '../../model/kubernetes/ref';
import { isEncryptedValue, OPERATOR_API } from '../../model/secrets/ciphertext';

// Objects from which a controller makes Secrets.

export const EXTERNAL_SECRETS_API = 'external-secrets.io';

/** cert-manager makes the certificates of an Ingress or a Gateway that names an issuer in its annotations. */
export const namesIssuer = ({ metadata }: Manifest): boolean =>
  ['issuer', 'cluster-issuer'].some((key) => metadata.annotations?.[`${CERT_MANAGER_API}/${key}`]);

const NAMES = new Map<string, (manifest: Manifest) => (string | undefined)[]>([
  [`${CERT_MANAGER_API}/Certificate`, ({ spec }) => [textAt(spec, 'secretName')]],
  ['addons.projectcapsule.dev/SopsSecret', ({ spec }) => listAt(spec, 'secrets').map((one) => textAt(one, 'name'))],
  ['bitnami.com/SealedSecret', ({ metadata }) => [metadata.name]],
  [
    `${EXTERNAL_SECRETS_API}/ExternalSecret`,
    ({ spec, metadata }) =>
      ['Merge', 'None'].includes(textAt(spec, 'target', 'creationPolicy') ?? '')
        ? []
        : [textAt(spec, 'target', 'name') ?? metadata.name],
  ],
  [
    `${OPERATOR_API}/SopsSecret`,
    ({ spec, metadata }) =>
      listAt(spec, 'secretTemplates')
        .map((template) => textAt(template, 'name'))
        // Encrypted by the operator's own recipe, the names cannot be read.
        .map((name) => (isEncryptedValue(name) ? metadata.name : name)),
  ],
]);

export function secretsMadeFrom(manifest: Manifest): Ref[] {
  const names = NAMES.get(groupKindOf(manifest))?.(manifest);
  if (!names) return [];
  return [...new Set(names)].flatMap((name) => (name ? Ref.secret(manifest.metadata.namespace ?? '', name) : []));
}

export function secretStoreOf({ kind, spec, metadata }: Manifest): Ref[] {
  const [name, storeKind = 'SecretStore'] = ['name', 'kind'].map((field) => textAt(spec, 'secretStoreRef', field));
  if (kind !== 'ExternalSecret' || !name) return [];
  return [
    Ref.object(EXTERNAL_SECRETS_API, storeKind, storeKind === 'SecretStore' ? metadata.namespace : undefined, name),
  ];
}
