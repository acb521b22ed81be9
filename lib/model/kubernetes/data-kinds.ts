// What deleting an object of a widely used kind does.

import { isBuiltinGroup } from './builtin-kinds';
import type { Ref } from './ref';

/** Kinds by API group. In both, `*` stands for any text. */
type Table = Readonly<Record<string, string>>;

/** Kubernetes' own kinds whose deletion deletes data. */
export const BUILTIN_DATA_KINDS = [
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'CustomResourceDefinition',
];

const CLOUD_DATA =
  '*Instance *Cluster *Database *Server *Bucket *Table *Dataset *Disk *Volume *FileSystem *Snapshot *Topic *Queue ' +
  '*Stream *StorageAccount *DatabaseAccount *Container *Key *Vault *Repository *Registry ReplicationGroup Redis* ' +
  'Domain Project ResourceGroup';

const DATA: Table = {
  // Databases and queues
  'acid.zalan.do': 'postgresql',
  'aiven.io': 'AlloyDBOmni Cassandra Clickhouse Database Kafka KafkaTopic MySQL OpenSearch PostgreSQL Redis Valkey',
  'apps.kubeblocks.io': 'Cluster',
  'atlas.mongodb.com': 'AtlasDeployment AtlasProject',
  'cassandra.datastax.com': 'CassandraDatacenter',
  'clickhouse*.altinity.com': 'ClickHouseInstallation ClickHouseKeeperInstallation',
  'cluster.redpanda.com': 'Redpanda Topic',
  'couchbase.com': 'CouchbaseCluster Couchbase*Bucket',
  'crdb.cockroachlabs.com': 'CrdbCluster',
  'elasticsearch.k8s.elastic.co': 'Elasticsearch',
  'jetstream.nats.io': 'KeyValue ObjectStore Stream',
  'k8s.mariadb.com': 'Database MariaDB',
  'k8ssandra.io': 'K8ssandraCluster',
  'kafka.strimzi.io': 'Kafka KafkaNodePool KafkaTopic',
  'kubedb.com': '*',
  'moco.cybozu.com': 'MySQLCluster',
  'mongodb*.com': 'MongoDB MongoDBCommunity',
  'mysql.oracle.com': 'InnoDBCluster',
  'opensearch.*': 'OpenSearchCluster',
  '*.percona.com': 'Percona*Cluster PerconaServerMongoDB PerconaServerMySQL Percona*Backup',
  'pingcap.com': 'TidbCluster',
  'platform.confluent.io': 'Kafka KafkaTopic KRaftController Zookeeper',
  'postgres-operator.crunchydata.com': 'PostgresCluster',
  'postgresql.cnpg.io': 'Backup Cluster Database',
  'rabbitmq.com': 'Queue RabbitmqCluster SuperStream Vhost',
  'redis.redis.opstreelabs.in': 'Redis RedisCluster RedisReplication',
  'scylla.scylladb.com': 'ScyllaCluster',
  'stackgres.io': 'SGBackup SGCluster SGShardedCluster',
  // Storage and backups
  'cdi.kubevirt.io': 'DataVolume',
  'ceph.rook.io':
    'CephBlockPool* CephBucketTopic CephCluster CephFilesystem CephFilesystemSubVolumeGroup CephObjectStore CephObjectZone',
  'longhorn.io': 'BackingImage Backup BackupVolume Snapshot Volume',
  'minio.min.io': 'Tenant',
  'objectbucket.io': 'ObjectBucket ObjectBucketClaim',
  'objectstorage.k8s.io': 'Bucket BucketClaim',
  '*snapshot.storage.k8s.io': 'Volume*Snapshot Volume*SnapshotContent',
  'velero.io': 'Backup',
  // Cloud resources
  '*.azure.com': CLOUD_DATA,
  '*.cnrm.cloud.google.com': CLOUD_DATA,
  '*.crossplane.io': `${CLOUD_DATA} CompositeResourceDefinition Configuration Provider`,
  '*.services.k8s.aws': CLOUD_DATA,
  '*.upbound.io': `${CLOUD_DATA} Workspace`,
  // What takes machines, namespaces or installations with it
  'capsule.clastix.io': 'Tenant',
  'cluster.x-k8s.io': 'Cluster',
  'fluxcd.controlplane.io': 'FluxInstance ResourceSet',
  'helm.cattle.io': 'HelmChart',
  'hnc.x-k8s.io': 'SubnamespaceAnchor',
  'kubevirt.io': 'VirtualMachine',
};

const HARMLESS: Table = {
  '*': '*Binding *Dashboard *Filter *Monitor *Policy *Route *Rule *Rules *Scrape *Template',
  'argoproj.io': 'AppProject CronWorkflow EventSource Rollout Sensor Workflow',
  'autoscaling.k8s.io': '*',
  'bitnami.com': 'SealedSecret',
  '*cert-manager.io': '*',
  'cilium.io': '*',
  'configuration.konghq.com': '*',
  'external-secrets.io': '*ExternalSecret *SecretStore',
  'externaldns.k8s.io': '*',
  'flagger.app': '*',
  '*.gatekeeper.sh': '*',
  'gateway.envoyproxy.io': '*',
  'gateway.networking.*k8s.io': '*',
  'grafana.integreatly.org': 'GrafanaAlertRuleGroup GrafanaContactPoint GrafanaDatasource GrafanaFolder',
  'image.toolkit.fluxcd.io': '*',
  'isindir.github.com': 'SopsSecret',
  '*.istio.io': '*',
  'k8s.cni.cncf.io': '*',
  'kafka.strimzi.io': 'KafkaBridge KafkaRebalance KafkaUser',
  'karpenter.*': '*',
  '*keda.sh': '*',
  '*kyverno.io': '*',
  '*linkerd.io': '*',
  '*metallb.io': '*',
  'monitoring.coreos.com': 'AlertmanagerConfig Probe ScrapeConfig',
  'nfd.k8s-sigs.io': '*',
  'notification.toolkit.fluxcd.io': '*',
  'opentelemetry.io': 'Instrumentation',
  'postgresql.cnpg.io': '*ImageCatalog Pooler',
  'projectcontour.io': '*',
  'secrets-store.csi.x-k8s.io': '*',
  'snapshot.storage.k8s.io': 'VolumeSnapshotClass',
  'source.toolkit.fluxcd.io': '*',
  '*tekton.dev': '*',
  'traefik.*': '*',
  'volsync.backube': 'ReplicationSource',
};

function matcher(table: Table): (ref: Ref) => boolean {
  const rows = Object.entries(table).map(([group, kinds]) => `${group.replaceAll('.', '\\.')}/(${kinds})`);
  const pattern = new RegExp(`^(${rows.join('|').replaceAll(' ', '|').replaceAll('*', '[^/]*')})$`);
  return ({ group, kind = '' }) => pattern.test(`${group}/${kind}`);
}

const [inData, inHarmless] = [matcher(DATA), matcher(HARMLESS)];

export function isDataKind(ref: Ref): boolean {
  return isBuiltinGroup(ref.group) ? BUILTIN_DATA_KINDS.includes(ref.kind ?? '') : inData(ref);
}

/** Whether applying the object again would bring back all that deleting it takes away. */
export function isHarmlessKind(ref: Ref): boolean {
  return !isDataKind(ref) && (isBuiltinGroup(ref.group) || inHarmless(ref));
}
