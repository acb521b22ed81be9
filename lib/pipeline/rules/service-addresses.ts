import { installedAs, objectsOf, releasesOf } from '../../model/cluster/queries';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import { type Finding, type Subject, warning, withCause } from '../../model/findings/finding';
import { at, isKind, listAt, type Manifest, omit } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { objectsInChart } from '../charts/objects';
import { operatorProducts } from '../order/operator-products';
import { hasGaps } from './gaps';

// Host names such as `db.shop.svc:5432` in settings. The workload may not use them, so these are only warnings.

const ADDRESS = /(?<![-\w.*$}])([a-z][-a-z\d]*)\.([a-z\d][-a-z\d]*)\.svc(?:\.cluster\.local\.?)?(?::(\d+))?(?![-\w.])/g;
/** These hold no address that a pod dials, one that must not be shown, or the values of a release. */
const SKIPPED = /^(Secret|CustomResourceDefinition|Certificate|HelmRelease|Application(Set)?)$/;

function addressesIn(value: unknown): RegExpExecArray[] {
  if (typeof value === 'string')
    return value.includes('.svc') ? [...value.replace(/(^|\s)(#|\/\/).*/g, '').matchAll(ADDRESS)] : [];
  if (typeof value !== 'object' || value === null || at(value, 'enabled') === false) return [];
  return Object.values(value).flatMap(addressesIn);
}

const isAlias = ({ spec }: Manifest): boolean => at(spec, 'type') === 'ExternalName';

/** The name of a headless or an external Service leads past its ports. */
function otherPorts(port: number, service: Manifest): string | undefined {
  const ports = listAt(service.spec, 'ports').map((one) => at(one, 'port'));
  const isDirect = at(service.spec, 'clusterIP') === 'None' || isAlias(service);
  return isDirect || ports.length === 0 || ports.includes(port) || !ports.every(Number.isInteger)
    ? undefined
    : ports.join(', ');
}

export function checkServiceAddresses(cluster: AnyCluster): Finding[] {
  if (!isRepository(cluster) || !cluster.isOpenWorld) return [];
  const units = [...cluster.units, ...(cluster.neighbours ?? [])];
  const inCharts = releasesOf({ units: cluster.neighbours ?? [] }).flatMap((one) => objectsInChart(one));
  const manifests = [...objectsOf({ units }), ...inCharts].map(({ manifest }) => manifest);
  const services = groupBy(
    manifests.filter((one) => isKind(one, '', 'Service')),
    ({ metadata }) => metadata.name,
  );
  const mayGet = (name: string, namespace: string): boolean =>
    units.some((unit) => hasGaps(unit) && (unit.defaultNamespace ?? namespace) === namespace) ||
    releasesOf({ units }).some((one) => one.namespace === namespace && !one.listsAll) ||
    manifests.flatMap(operatorProducts).some((ref) => ref.name === name && ref.namespace === namespace);
  const mistakeIn = ([, name = '', namespace = '', port]: RegExpExecArray): [Code, string] | undefined => {
    const namesakes = services.get(name) ?? [];
    const service = namesakes.find(({ metadata }) => metadata.namespace === namespace);
    if (service) {
      const ports = port === undefined ? undefined : otherPorts(Number(port), service);
      return ports === undefined ? undefined : ['missing-port', `that Service has only port ${ports}`];
    }
    // Several Services of one name, such as "redis", belong to several apps.
    const [other, second] = namesakes.filter((one) => !isAlias(one)).map(({ metadata }) => metadata.namespace);
    return other === undefined || second !== undefined || isPlaceholder(other) || mayGet(name, namespace)
      ? undefined
      : ['missing-reference', `the Service of that name is in "${other}"`];
  };
  const check = (value: unknown, who: string, subject: Subject): Finding[] =>
    addressesIn(value).flatMap((address) => {
      const [code, mistake] = mistakeIn(address) ?? [];
      if (code === undefined) return [];
      const message = `${who} has the address ${address[0]}, but ${mistake}.`;
      return withCause(
        warning(code, subject, message, 'Correct the address, or the Service.'),
        `${address[1]} ${mistake}`,
      );
    });
  return [
    ...objectsOf(cluster).flatMap((object) =>
      SKIPPED.test(object.manifest.kind) || object.source
        ? []
        : check(omit(object.manifest, 'metadata'), describeObject(object.manifest), object),
    ),
    ...releasesOf(cluster).flatMap((one) => check(installedAs(one).values, `Helm release "${one.name}"`, one)),
  ];
}
