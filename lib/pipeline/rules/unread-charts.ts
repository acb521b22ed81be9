import { chartsOfGroup, groupsOfChart, mayBundle } from '../../model/charts/known-charts';
import type { Release, ResolvedUnit } from '../../model/cluster/stages';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import type { Ref } from '../../model/kubernetes/ref';
import { wordPattern } from '../../model/text/names';
import type { Provider } from '../order/providers';
import { projectOf, wordsOf } from './gaps';

// What a chart may bring, going by its name and its values alone.

const STORAGE_CHART =
  /csi|storage|provision|volume|nfs|smb|ceph|longhorn|ebs|zfs|lvm|linstor|piraeus|portworx|trident|mayastor|fs$|config|resources|add-?on|platform/;

/** A well-known API group comes from its own chart, from a bundle, or from a chart whose name or values mention that. */
export function mayBringGroup({ name, chart, values, hasHiddenValues }: Release, group: string): boolean {
  if (groupsOfChart(chart)) return mayBundle(chart.name, group);
  const usual = chartsOfGroup(group);
  if (usual.length === 0 || hasHiddenValues || /crd|^operator$|platform|bundle/.test(chart.name)) return true;
  const text = `${name} ${chart.name} ${chart.repository} ${JSON.stringify(Object.keys(values))}`.toLowerCase();
  return wordsOf([...usual, group.replace(/\.\w+$/, '')].join(' ')).some((word) => text.includes(word));
}

const AS_EXISTING = /"existing\w*":$/;
const AS_READ = /("existing\w*"|"secret(Key)?Ref":\{("key":"[^"]*",)?"name"):$/;
/** A chart's values may point it to the Secret of its own database. */
const OF_SUBCHART = /postgres|redis|valkey|mariadb|mysql|mongo|rabbitmq|minio|clickhouse/;

/** Whether the values have the name, and `field` before it each time. */
function isNamedOnlyIn(field: RegExp, { values }: Release, name: string): boolean {
  const places = JSON.stringify(values).split(`"${name}"`).slice(0, -1);
  return places.length > 0 && places.every((before) => field.test(before.slice(-200)));
}

/** Its values say that it reads this Secret. */
export const asksForSecret = (release: Release, { kind, name = '' }: Ref): boolean =>
  kind === 'Secret' && !release.render && !name.includes('{{') && isNamedOnlyIn(AS_READ, release, name);

const textOfValues = (values: unknown): string => JSON.stringify(values).replaceAll('\\n', ' ');

/** Many charts apply whole objects from their values, written as maps or as text. */
const holdsObject = ({ values }: Release, kind: string, name: string): boolean =>
  new RegExp(
    `\\bkind\\W{2,5}${wordPattern(kind)}\\b.{0,60}?\\bmetadata\\b.{0,300}?name\\W{2,5}${wordPattern(name)}`,
  ).test(textOfValues(values));

/** Such an object may name another namespace than the release's. */
const reaches = ({ namespace: own, values }: Release, namespace = own): boolean =>
  namespace === own || new RegExp(`\\bnamespace\\W{2,5}${wordPattern(namespace)}`).test(textOfValues(values));

/** Charts name their objects after the release or the chart, unless their values say otherwise. */
function mayRender(release: Release, { group, kind = '', name, namespace }: Ref): boolean {
  if (name === undefined) return mayBringGroup(release, group);
  if (holdsObject(release, kind, name) && reaches(release, namespace)) return true;
  // The user sets these up, where a chart brings its own classes.
  const isSetUp = /^(ClusterIssuer|ClusterSecretStore|IPAddressPool)$/.test(kind);
  // Nearly every app takes a password from hidden values, which says nothing about what the whole cluster shares.
  const mayHaveAnything =
    release.hasHiddenValues && (release.local !== undefined || /cert|secret|vault|metallb/.test(release.chart.name));
  if (isSetUp)
    return (
      mayHaveAnything ||
      /issuer|config|raw|resources|store|add-?on|cert-?manager.*webhook/.test(release.chart.name) ||
      JSON.stringify(release.values).includes(`"name":"${name}"`)
    );
  if (kind === 'StorageClass')
    return (
      mayHaveAnything ||
      STORAGE_CHART.test(release.chart.name) ||
      /"(storageClasses|StorageClass)"|"storageClass":\{/.test(JSON.stringify(release.values)) ||
      wordsOf(`${release.name} ${release.chart.name}`).some((word) => name.includes(word))
    );
  if (kind === 'Namespace')
    return (
      name === release.namespace &&
      [...(release.local?.files.keys() ?? [])].some((file) => /^templates\/namespace/.test(file))
    );
  if (namespace === undefined && kind !== 'Secret') return true;
  if (kind.endsWith('Repository') || release.namespace !== (namespace ?? release.namespace)) return false;
  if (kind === 'Secret' && isNamedOnlyIn(AS_EXISTING, release, name) && !OF_SUBCHART.test(name))
    return release.hasHiddenValues;
  const values = JSON.stringify(release.values);
  const overrides = values.match(/(?<=ameOverride":")[^"]+/g) ?? [];
  const own = wordsOf([release.name, release.chart.name, ...overrides].join(' '));
  const isFreelyNamed =
    isBuiltinGroup(group) && !/^(Secret|ConfigMap|ServiceAccount|PersistentVolumeClaim)$/.test(kind);
  return (
    isFreelyNamed ||
    release.hasHiddenValues ||
    (values.includes(`"${name}"`) && !isNamedOnlyIn(AS_READ, release, name)) ||
    own.some((word) => word !== 'gateway' && name.includes(word))
  );
}

/** The usual chart for an API group, with values that leave its CRDs out. */
export const withoutItsCrds = (releases: readonly Release[], { group, name }: Ref): Release | undefined =>
  name === undefined
    ? releases.find(({ chart, listsAll }) => !listsAll && groupsOfChart(chart)?.includes(group))
    : undefined;

/** Those that may render `ref`. Who turns a chart's CRDs off gets them from a chart that says so in its name. */
export function unreadCharts(releases: readonly Release[], ref: Ref): Release[] {
  const isTurnedOff = withoutItsCrds(releases, ref) !== undefined;
  return releases.filter(
    (release) => !release.listsAll && mayRender(release, ref) && (!isTurnedOff || release.chart.name.includes('crd')),
  );
}

/** The unread charts that are named after the project of an API group, such as `netbird-operator` for `netbird.io`. */
export function operatorsOf(ref: Ref, units: readonly ResolvedUnit[]): Provider[] {
  const project = ref.group.split('.').at(-2) ?? '';
  return units.flatMap((unit) =>
    unit.releases.flatMap((release) => {
      const { listsAll, chart, name } = release;
      const isNamedSo = [chart.name, name].some(
        (one) => one.replace(/(-(operator|controller))?(-crds?)?$/, '') === project,
      );
      return !listsAll && isNamedSo && !groupsOfChart(chart) ? { ref, unit, release } : [];
    }),
  );
}

/** Such a controller makes Secrets from a vault, with no object in Git that asks for them. */
export const fetchesSecrets = ({ chart }: Release): boolean =>
  /lockbox|kubernetes-secrets$|secrets?-sync/.test(chart.name);

/** A unit's unread charts with a name such as `longhorn-crd` for `longhorn.io`. */
export const crdChartsOf = ({ group }: Ref, { releases }: ResolvedUnit): string[] =>
  releases.flatMap(({ listsAll, chart: { name } }) =>
    !listsAll && /-crds?$/.test(name) && name.replace(/-crds?$/, '') === projectOf(group) ? `the chart ${name}` : [],
  );
