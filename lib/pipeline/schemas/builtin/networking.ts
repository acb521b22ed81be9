import { intersect, validRanges } from '../../../model/kubernetes/addresses';
import {
  address,
  cidr,
  dnsLabel,
  dnsName,
  evenIfZero,
  hostPattern,
  matching,
  nonEmpty,
  port,
  portName,
  portOrName,
  text,
} from './constraints';
import { exactlyOneOf, needs, type Fields, type Rule, type RuleTable, type Shape } from './rule';

const routesSomewhere: Rule = (shape: Shape<{ defaultBackend: Fields; rules: unknown[] }>, fail) => {
  const { defaultBackend, rules } = shape;
  if (!defaultBackend && !rules?.length) needs(fail, ['rules'], 'unless there is a defaultBackend');
};

const plainPath: Rule = ({ path, pathType }: Shape<{ path: string; pathType: string }>, fail) => {
  const isPlain = pathType === 'Exact' || pathType === 'Prefix';
  if ((isPlain || path) && !path?.startsWith('/')) fail(['path'], 'must start with "/"', 'Give an absolute path.');
  else if (isPlain && /\/\/|\/\.\.?(\/|$)|%2[fF]/.test(path ?? ''))
    fail(['path'], 'has "//", "%2F" or a segment of dots', 'Give the plain path.');
};

const nameOrNumber: Rule = ({ name, number }: Fields, fail) => {
  if (!name === !number) fail([], 'needs exactly one of name and number', 'Set one of them.');
};

const peer: Rule = ({ ipBlock, podSelector, namespaceSelector }: Fields, fail) => {
  const hasSelector = Boolean(podSelector ?? namespaceSelector);
  if (ipBlock && hasSelector) fail([], 'has both ipBlock and a selector', 'Make them two items of the list.');
  if (!ipBlock && !hasSelector) fail([], 'is empty', 'Set podSelector, namespaceSelector or ipBlock.', 'missing-field');
};

const exceptions: Rule = (block: Shape<{ cidr: string; except: string[] }>, fail) => {
  const [outer] = validRanges([block.cidr ?? '']);
  block.except?.forEach((range, index) => {
    const [inner] = validRanges([range]);
    if (outer && inner && (!intersect(outer, inner) || inner.last - inner.first >= outer.last - outer.first))
      fail(['except', index], 'is not a smaller range inside cidr', 'Narrow it, or remove it.');
  });
};

const portRange: Rule = (range: Shape<{ port: string | number; endPort: number }>, fail) => {
  if (range.endPort != null && (typeof range.port !== 'number' || range.endPort < range.port))
    fail(['endPort'], 'needs a port number that is not above it', 'Set port to the start of the range.');
};

export const NETWORKING: RuleTable = {
  'networking.v1.Ingress': { required: ['spec'] },
  'networking.v1.IngressSpec': { fields: { ingressClassName: evenIfZero(dnsName) }, checks: [routesSomewhere] },
  'networking.v1.IngressRule': {
    fields: {
      host: text(
        `${hostPattern.expects}, and no address`,
        (host) => hostPattern.accepts(host) && !address.accepts(host),
      ),
    },
  },
  'networking.v1.IngressTLS': { fields: { hosts: hostPattern, secretName: dnsName } },
  'networking.v1.HTTPIngressRuleValue': { required: ['paths'] },
  'networking.v1.HTTPIngressPath': { required: ['pathType', 'backend'], checks: [plainPath] },
  'networking.v1.IngressBackend': { checks: [exactlyOneOf('service', 'resource')] },
  'networking.v1.IngressServiceBackend': { required: ['name', 'port'], fields: { name: dnsLabel } },
  'networking.v1.ServiceBackendPort': { fields: { name: portName, number: port }, checks: [nameOrNumber] },
  'networking.v1.IngressClass': { required: ['spec'] },
  'networking.v1.IngressClassSpec': {
    required: ['controller'],
    fields: {
      controller: matching('a domain and a path, such as example.com/ingress', /^(?=.{1,250}$)[a-z0-9.-]+\/\S+$/),
    },
  },
  'networking.v1.NetworkPolicyPeer': { checks: [peer] },
  'networking.v1.IPBlock': { required: ['cidr'], fields: { cidr, except: cidr }, checks: [exceptions] },
  'networking.v1.NetworkPolicyPort': {
    fields: { port: evenIfZero(portOrName), endPort: port, protocol: nonEmpty },
    checks: [portRange],
  },
};
