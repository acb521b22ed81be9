import { isBuiltinGroup } from './builtin-kinds';
import { at, groupKindOf, groupOf, isRecord, listAt, type Manifest, textAt, valueAt } from './manifest';
import { CERT_MANAGER_API, ENVOY_GATEWAY_API, Ref } from './ref';

// The references of widely used custom resources, and those of pods to single keys.

export interface Reference {
  readonly ref: Ref;
  /** In a Secret or a ConfigMap. */
  readonly key?: string;
  /** Why the key may be missing without a failure. */
  readonly doubt?: string;
  /** Where it is written. */
  readonly keys: readonly (string | number)[];
}

/** Kubernetes creates these in every namespace, or once per cluster. */
export const isAlwaysThere = ({ kind = '', name = '' }: Pick<Ref, 'kind' | 'name'>): boolean =>
  /^(ServiceAccount\/default|ConfigMap\/kube-root-ca\.crt|PriorityClass\/system-.*)$/.test(`${kind}/${name}`);

/** In these groups, a map with just a name and a key selects from a Secret or a ConfigMap. */
const WITH_SELECTORS = new Set([
  ...[
    CERT_MANAGER_API,
    'external-secrets.io',
    'monitoring.coreos.com',
    'postgresql.cnpg.io',
    'barmancloud.cnpg.io',
    'k8s.mariadb.com',
  ],
  ...['grafana.integreatly.org', 'operator.victoriametrics.com', 'opentelemetry.io', 'dragonflydb.io', 'keda.sh'],
]);
const SELECTOR_FIELDS = ['name', 'key', 'namespace', 'optional', 'parameter'];
/** The operator writes to these, or they lead out of the cluster. */
const NO_INPUT = /^(privateKeySecretRef|remoteRef|serviceAccountRef|template|metadata)$/;

const [NOTIFICATION_API, IMAGE_API] = ['notification.toolkit.fluxcd.io', 'image.toolkit.fluxcd.io'];

type Row = readonly [path: string, group: string, kind: string];
const CNPG_CLUSTER: Row = ['cluster.name', 'postgresql.cnpg.io', 'Cluster'];
const secret = (path: string): Row => [path, '', 'Secret'];

/** Paths start in "spec". A star stands for each item of a list. */
const NAMED = new Map<string, readonly Row[]>([
  [
    'postgresql.cnpg.io/Cluster',
    ['bootstrap.initdb.secret.name', 'superuserSecret.name', 'managed.roles.*.passwordSecret.name'].map(secret),
  ],
  ['postgresql.cnpg.io/ScheduledBackup', [CNPG_CLUSTER]],
  ['postgresql.cnpg.io/Pooler', [CNPG_CLUSTER]],
  ['postgresql.cnpg.io/Database', [CNPG_CLUSTER]],
  [`${CERT_MANAGER_API}/Issuer`, [secret('ca.secretName')]],
  [`${CERT_MANAGER_API}/ClusterIssuer`, [secret('ca.secretName')]],
  [
    'traefik.io/IngressRoute',
    [
      ['routes.*.services.*.name', '', 'Service'],
      ['routes.*.middlewares.*.name', 'traefik.io', 'Middleware'],
    ],
  ],
  ['traefik.containo.us/IngressRoute', [['routes.*.services.*.name', '', 'Service']]],
  ['traefik.io/Middleware', [secret('basicAuth.secret'), ['chain.middlewares.*.name', 'traefik.io', 'Middleware']]],
  [`${ENVOY_GATEWAY_API}/SecurityPolicy`, ['oidc.clientSecret.name', 'basicAuth.users.name'].map(secret)],
  ['volsync.backube/ReplicationSource', [['sourcePVC', '', 'PersistentVolumeClaim'], secret('restic.repository')]],
  [`${NOTIFICATION_API}/Provider`, [secret('secretRef.name')]],
  [`${NOTIFICATION_API}/Receiver`, [secret('secretRef.name')]],
  [`${NOTIFICATION_API}/Alert`, [['providerRef.name', NOTIFICATION_API, 'Provider']]],
  [`${IMAGE_API}/ImagePolicy`, [['imageRepositoryRef.name', IMAGE_API, 'ImageRepository']]],
  ['keda.sh/ScaledObject', [['scaleTargetRef.name', 'apps', 'Deployment']]],
  ['autoscaling/HorizontalPodAutoscaler', [['scaleTargetRef.name', 'apps', 'Deployment']]],
]);

/** Kubernetes' own fields of a pod or a container, which operators copy into their kinds. */
const OF_PODS: readonly Row[] = [
  secret('valueFrom.secretKeyRef.name'),
  secret('envFrom.*.secretRef.name'),
  secret('volumes.*.secret.secretName'),
  ['valueFrom.configMapKeyRef.name', '', 'ConfigMap'],
  ['envFrom.*.configMapRef.name', '', 'ConfigMap'],
  ['volumes.*.configMap.name', '', 'ConfigMap'],
  ['volumes.*.persistentVolumeClaim.claimName', '', 'PersistentVolumeClaim'],
];
/** What is in these may be meant for another namespace, or only be a pattern. */
const NO_POD = /^(values(Object)?|helm|rules|match|patch(es)?)$/;

function named(
  value: unknown,
  [step, ...rest]: readonly string[],
  keys: Reference['keys'],
  row: Row,
  home: string | undefined,
): Reference[] {
  if (step === '*') return listAt(value).flatMap((item, index) => named(item, rest, [...keys, index], row, home));
  if (step === undefined || !isRecord(value)) return [];
  if (rest.length > 0) return named(value[step], rest, [...keys, step], row, home);
  const [[, group, kind], name] = [row, textAt(value, step)];
  // Traefik writes "name@provider" for what is no object.
  if (!name || name.includes('@') || (value.kind ?? kind) !== kind || value.optional === true) return [];
  const ref = Ref.object(group, kind, textAt(value, 'namespace') ?? home, name);
  return [
    { ref, key: String(keys.at(-1)).endsWith('KeyRef') ? textAt(value, 'key') : undefined, keys: [...keys, step] },
  ];
}

function inPodFields(value: unknown, keys: Reference['keys'], home: string): Reference[] {
  if (typeof value !== 'object' || value === null) return [];
  if (at(value, 'apiVersion') !== undefined || at(value, 'enabled') === false) return [];
  return Object.entries(value).flatMap(([field, child]) => {
    // A workflow's parameter does without the object if it has a default.
    if (field === 'valueFrom' && at(child, 'default') !== undefined) return [];
    const rows = OF_PODS.filter(([path]) => path.startsWith(`${field}.`));
    if (rows.length > 0)
      return rows
        .flatMap((row) => named(value, row[0].split('.'), keys, row, home))
        .map((one) => ({ ...one, doubt: 'its operator may do without the key' }));
    return NO_POD.test(field) ? [] : inPodFields(child, [...keys, Array.isArray(value) ? Number(field) : field], home);
  });
}

function selectors(value: unknown, keys: Reference['keys'], home: string | undefined): Reference[] {
  if (typeof value !== 'object' || value === null) return [];
  const [name, key] = [textAt(value, 'name'), textAt(value, 'key')];
  if (!name || !key || !Object.keys(value).every((field) => SELECTOR_FIELDS.includes(field)))
    return Object.entries(value).flatMap(([field, child]) =>
      NO_INPUT.test(field) ? [] : selectors(child, [...keys, Array.isArray(value) ? Number(field) : field], home),
    );
  const kind = /configMap/i.test(keys.slice(-2).join()) ? 'ConfigMap' : 'Secret';
  return at(value, 'optional') === true
    ? []
    : [{ ref: Ref.object('', kind, textAt(value, 'namespace') ?? home, name), key, keys }];
}

/** From an object without a namespace, a reference may have none either: then the operator's own is meant. */
export function customReferences(manifest: Manifest): Reference[] {
  const {
    spec,
    metadata: { namespace },
  } = manifest;
  const rows = NAMED.get(groupKindOf(manifest));
  // CloudNativePG reads that Secret only with this switch.
  const isRead = ([path]: Row): boolean =>
    path !== 'superuserSecret.name' || at(spec, 'enableSuperuserAccess') === true;
  const group = groupOf(manifest);
  const byName = rows?.filter(isRead).flatMap((row) => named(spec, row[0].split('.'), ['spec'], row, namespace)) ?? [];
  // Such as a virtual machine, which has a template for the claim that it mounts.
  const isFromOwnTemplate = ({ kind, name }: Ref): boolean =>
    kind === 'PersistentVolumeClaim' &&
    Object.keys(spec ?? {}).some(
      (field) => field.endsWith('Templates') && listAt(spec, field).some((one) => at(one, 'metadata', 'name') === name),
    );
  // Workflow engines have their own variables, which they replace in a name.
  const ofPods = (
    namespace === undefined || isBuiltinGroup(group) ? [] : inPodFields(spec, ['spec'], namespace)
  ).filter(
    ({ ref, key }) => !/[{(]/.test(`${ref.name ?? ''}${key ?? ''}`) && !isAlwaysThere(ref) && !isFromOwnTemplate(ref),
  );
  if (!WITH_SELECTORS.has(group)) return [...byName, ...ofPods];
  return [...byName, ...selectors(spec, ['spec'], namespace), ...ofPods.filter(({ key }) => key === undefined)];
}

/** Charts copy a pod's fields into their values, too. */
export const keyReferencesIn = (values: unknown, namespace: string): Reference[] =>
  inPodFields(values, [], namespace).filter(({ key }) => key !== undefined && !key.includes('{'));

const EMPTY_MOUNT = 'the pod then gets an empty folder in place of the file';

const mountsOf = (pod: unknown): unknown[] =>
  ['initContainers', 'containers'].flatMap((list) =>
    listAt(pod, list).flatMap((container) => listAt(container, 'volumeMounts')),
  );

const subPathsOf = (volume: unknown, pod: unknown): string[] =>
  mountsOf(pod)
    .flatMap((mount) => (at(mount, 'name') === at(volume, 'name') && textAt(mount, 'subPath')) || [])
    .map((path) => path.replace(/^\.\/|\/$/g, ''))
    .filter((path) => !/^\.(\.data)?$/.test(path));

/** The kubelet passes over a volume that no container mounts. A pod that mounts none at all is taken as unfinished. */
export function isMounted(volume: unknown, pod: unknown): boolean {
  const mounts = mountsOf(pod);
  return mounts.length === 0 || mounts.some((mount) => at(mount, 'name') === at(volume, 'name'));
}

/** `path` leads to the pod's spec. */
export function podKeyReferences(manifest: Manifest, path: readonly string[]): Reference[] {
  const [pod, { namespace }] = [at(manifest, ...path), manifest.metadata];
  const references: Reference[] = [];
  const add = (
    kind: string,
    holder: unknown,
    key: string | undefined,
    keys: Reference['keys'],
    doubt?: string,
  ): void => {
    const name = textAt(holder, 'name') ?? textAt(holder, 'secretName');
    if (name && key && at(holder, 'optional') !== true)
      references.push({ ref: Ref.object('', kind, namespace, name), key, keys: [...path, ...keys], doubt });
  };
  for (const [kind, field] of [
    ['Secret', 'secret'],
    ['ConfigMap', 'configMap'],
  ] as const) {
    for (const list of ['initContainers', 'containers'])
      for (const [index, container] of listAt(pod, list).entries())
        for (const [position, variable] of listAt(container, 'env').entries()) {
          const holder = at(variable, 'valueFrom', `${field}KeyRef`);
          if (holder)
            add(kind, holder, textAt(holder, 'key'), [
              list,
              index,
              'env',
              position,
              'valueFrom',
              `${field}KeyRef`,
              'key',
            ]);
        }
    for (const [index, volume] of listAt(pod, 'volumes').entries()) {
      const projected = listAt(volume, 'projected', 'sources').map((_, position) => ['projected', 'sources', position]);
      for (const keys of isMounted(volume, pod) ? [[], ...projected] : []) {
        const holder = valueAt(volume, [...keys, field]);
        for (const item of listAt(holder, 'items'))
          add(kind, holder, textAt(item, 'key'), ['volumes', index, ...keys, field, 'items']);
      }
    }
    for (const [index, volume] of listAt(pod, 'volumes').entries())
      if (at(volume, field) && listAt(volume, field, 'items').length === 0)
        for (const key of subPathsOf(volume, pod))
          add(kind, at(volume, field), key, ['volumes', index, field], EMPTY_MOUNT);
  }
  return references;
}
