import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather, groupBy } from '../../model/collections';
import { type Finding, warning } from '../../model/findings/finding';
import { isKind, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, describeObject } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { namesIssuer } from '../order/secret-sources';

interface Request {
  readonly object: PlannedObject;
  readonly secret: string;
  readonly hosts: readonly string[];
}

function requestsOf(object: PlannedObject): Request[] {
  const { manifest } = object;
  const request = (holder: unknown, field: string): Request[] => {
    const [secret, hosts] = [textAt(holder, 'secretName'), textsAt(holder, field)];
    return secret === undefined || isPlaceholder([secret, ...hosts].join()) ? [] : [{ object, secret, hosts }];
  };
  if (isKind(manifest, CERT_MANAGER_API, 'Certificate')) return request(manifest.spec, 'dnsNames');
  return manifest.kind === 'Ingress' && namesIssuer(manifest)
    ? listAt(manifest.spec, 'tls').flatMap((entry) => request(entry, 'hosts'))
    : [];
}

const covers = ({ hosts }: Request, other: Request): boolean =>
  other.hosts.every((host) => hosts.includes(host) || hosts.includes(host.replace(/^[^.]+/, '*')));

/** cert-manager fills a Secret for only one of the objects that ask for it. */
export function checkSharedCertificates(cluster: AnyCluster): Finding[] {
  const requests = gather(objectsOf(cluster), requestsOf);
  const bySecret = groupBy(requests, ({ object, secret }) => `${object.manifest.metadata.namespace ?? ''}/${secret}`);
  return [...bySecret.values()].flatMap(([first, ...others]) => {
    const all = [first, ...others];
    const { object, secret } = others.find((one) => one.object !== first.object && !covers(first, one)) ?? {};
    if (!object || all.some((one) => all.every((other) => covers(one, other)))) return [];
    const message = `${describeObject(object.manifest)} and ${describeObject(first.object.manifest)} ask for certificates for different hosts in the Secret "${secret}". Only one of them gets its certificate.`;
    return warning('two-owners', object, message, 'Give each a "secretName" of its own.');
  });
}
