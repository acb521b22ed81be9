import { at, groupKindOf, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { namesIssuer } from './secret-sources';

// What widely used operators create for their objects, by their naming rules.

/** By kind, names in which a star stands for the name of the operator's object. */
type Names = Partial<Record<'Secret' | 'ConfigMap' | 'Service' | 'ServiceAccount', readonly (string | undefined)[]>>;

const secretAt =
  (...path: string[]) =>
  (spec: unknown): Names => ({ Secret: [textAt(spec, ...path)] });

const OF_CEPH: Names = {
  Secret: ['rook-ceph-mon', 'rook-ceph-config', 'rook-ceph-dashboard-password'],
  ConfigMap: ['rook-ceph-mon-endpoints'],
  Service: ['rook-ceph-mgr', 'rook-ceph-mgr-dashboard'],
};

const PRODUCTS = new Map<string, Names | ((spec: unknown) => Names)>([
  [
    'postgresql.cnpg.io/Cluster',
    (spec) => ({
      Secret: [
        Object.values(at(spec, 'bootstrap') ?? {}).some((way) => at(way, 'secret', 'name')) ? undefined : '*-app',
        '*-ca',
        '*-server',
        '*-replication',
        at(spec, 'enableSuperuserAccess') === true ? '*-superuser' : undefined,
      ],
      Service: ['*-rw', '*-ro', '*-r'],
      ConfigMap: ['cnpg-default-monitoring'],
      ServiceAccount: ['*'],
    }),
  ],
  [
    'gateway.envoyproxy.io/EnvoyProxy',
    (spec) => ({ Service: [textAt(spec, 'provider', 'kubernetes', 'envoyService', 'name')] }),
  ],
  ['postgresql.cnpg.io/Pooler', { Service: ['*'] }],
  [
    'postgres-operator.crunchydata.com/PostgresCluster',
    (spec) => ({
      Secret: ['*', ...listAt(spec, 'users').map((user) => textAt(user, 'name'))].map(
        (user = '') => `*-pguser-${user}`,
      ),
      Service: ['*-primary', '*-replicas', '*-pgbouncer'],
    }),
  ],
  [
    'acid.zalan.do/postgresql',
    (spec) => ({
      Secret: [
        ...['postgres', 'standby', ...Object.keys(at(spec, 'users') ?? {})],
        ...Object.keys(at(spec, 'preparedDatabases') ?? {}).flatMap((database) =>
          ['owner', 'reader', 'writer'].map((role) => `${database}-${role}-user`),
        ),
      ].map((user) => `${user.replaceAll('_', '-')}.*.credentials.postgresql.acid.zalan.do`),
      Service: ['*', '*-repl', '*-pooler', '*-pooler-repl'],
    }),
  ],
  [
    'k8s.mariadb.com/MariaDB',
    (spec) => ({
      Secret: [
        at(spec, 'rootPasswordSecretKeyRef') ? undefined : '*-root',
        at(spec, 'username') && !at(spec, 'passwordSecretKeyRef') ? '*-password' : undefined,
      ],
      Service: ['*', '*-primary', '*-secondary'],
    }),
  ],
  ['dragonflydb.io/Dragonfly', { Service: ['*'] }],
  ['rabbitmq.com/RabbitmqCluster', { Secret: ['*-default-user'], Service: ['*'] }],
  ['kafka.strimzi.io/Kafka', { Secret: ['*-cluster-ca-cert'], Service: ['*-kafka-bootstrap'] }],
  ['kafka.strimzi.io/KafkaUser', { Secret: ['*'] }],
  [
    'elasticsearch.k8s.elastic.co/Elasticsearch',
    {
      Secret: ['*-es-elastic-user', '*-es-http-certs-public', '*-es-http-certs-internal', '*-es-http-ca-internal'],
      Service: ['*-es-http'],
    },
  ],
  ['kibana.k8s.elastic.co/Kibana', { Service: ['*-kb-http'] }],
  ['grafana.integreatly.org/Grafana', { Secret: ['*-admin-credentials'], Service: ['*-service'] }],
  ['monitoring.coreos.com/Prometheus', { Service: ['prometheus-operated'] }],
  ['monitoring.coreos.com/Alertmanager', { Service: ['alertmanager-operated'] }],
  [
    'opentelemetry.io/OpenTelemetryCollector',
    { Service: ['*-collector', '*-collector-headless', '*-collector-monitoring', '*-collector-extension'] },
  ],
  [
    'flagger.app/Canary',
    (spec) => {
      const name = textAt(spec, 'service', 'name') ?? textAt(spec, 'targetRef', 'name');
      return { Service: name === undefined ? [] : [name, `${name}-primary`, `${name}-canary`] };
    },
  ],
  ['ceph.rook.io/CephCluster', OF_CEPH],
  ['ocs.openshift.io/StorageCluster', OF_CEPH],
  ['ceph.rook.io/CephObjectStore', { Service: ['rook-ceph-rgw-*'] }],
  ['triggers.tekton.dev/EventListener', { Service: ['el-*'] }],
  ['talos.dev/ServiceAccount', { Secret: ['*'] }],
  ['objectbucket.io/ObjectBucketClaim', { Secret: ['*'], ConfigMap: ['*'] }],
  ['onepassword.com/OnePasswordItem', { Secret: ['*'] }],
  ['seaweed.seaweedfs.com/S3Credentials', secretAt('secretRef', 'name')],
  ['k8s.bitwarden.com/BitwardenSecret', secretAt('secretName')],
  ['secrets.doppler.com/DopplerSecret', secretAt('managedSecret', 'name')],
  [
    'secrets.infisical.com/InfisicalSecret',
    (spec) => ({
      Secret: [at(spec, 'managedSecretReference'), ...listAt(spec, 'managedKubeSecretReferences')].map((one) =>
        textAt(one, 'secretName'),
      ),
    }),
  ],
  ['secrets.hashicorp.com/VaultStaticSecret', secretAt('destination', 'name')],
  ['secrets.hashicorp.com/VaultDynamicSecret', secretAt('destination', 'name')],
  [
    'secrets-store.csi.x-k8s.io/SecretProviderClass',
    (spec) => ({ Secret: listAt(spec, 'secretObjects').map((one) => textAt(one, 'secretName')) }),
  ],
]);

export function operatorProducts(manifest: Manifest): Ref[] {
  const [row, { name, namespace }] = [PRODUCTS.get(groupKindOf(manifest)), manifest.metadata];
  if (!row) return [];
  return Object.entries(typeof row === 'function' ? row(manifest.spec) : row).flatMap(([kind, names]) =>
    names.flatMap((pattern) =>
      pattern
        ? Ref.object(
            '',
            kind,
            namespace,
            pattern.replaceAll('*', () => name),
          )
        : [],
    ),
  );
}

/** There are many more operators for Secrets than the table has. Their kinds say what they are for. */
export function mayMakeSecret(manifest: Manifest, { name, namespace }: Ref): boolean {
  const { kind, metadata, spec } = manifest;
  const namesIt = (value: unknown): boolean => JSON.stringify(value ?? {}).includes(`ame":${JSON.stringify(name)}`);
  // OpenShift makes the certificate that a Service asks for.
  const asksOpenShift = ([key, value]: [string, unknown]): boolean =>
    key.endsWith('.openshift.io/serving-cert-secret-name') && value === name;
  if (Object.entries(metadata.annotations ?? {}).some(asksOpenShift)) return metadata.namespace === namespace;
  if (namesIssuer(manifest)) {
    const tls = [at(spec, 'tls'), listAt(spec, 'listeners').map((listener) => at(listener, 'tls'))];
    return metadata.namespace === namespace && namesIt(tls);
  }
  // Some operators, such as MariaDB's, fill the Secret that such a reference names.
  const isGenerated = (field: unknown): boolean =>
    (at(field, 'generate') ?? at(field, 'create')) === true && at(field, 'name') === name;
  if (Object.values(spec ?? {}).some(isGenerated)) return metadata.namespace === namespace;
  // Crossplane writes the login of what it creates.
  const written = at(spec, 'writeConnectionSecretToRef');
  if (at(written, 'name') === name) return (at(written, 'namespace') ?? metadata.namespace) === namespace;
  // Doppler and Infisical can write into another namespace.
  const isTarget = (one: unknown): boolean =>
    (at(one, 'name') ?? at(one, 'secretName')) === name &&
    (at(one, 'namespace') ?? at(one, 'secretNamespace')) === namespace;
  if (
    [
      at(spec, 'managedSecret'),
      at(spec, 'managedSecretReference'),
      ...listAt(spec, 'managedKubeSecretReferences'),
    ].some(isTarget)
  )
    return true;
  const isKnown = PRODUCTS.has(groupKindOf(manifest)) || /^(External|Sealed|Sops|Push|Cluster\w*)?Secret$/.test(kind);
  return (
    /Secrets?(Sync|Claim|Template)?$|Password$/.test(kind) &&
    !isKnown &&
    metadata.namespace === namespace &&
    (metadata.name === name || namesIt(spec))
  );
}
