import {
  address,
  cidr,
  dnsLabel,
  dnsName,
  evenIfZero,
  labelValue,
  nonEmpty,
  port,
  portOrName,
  qualifiedName,
  text,
} from './constraints';
import { needs, onlyWhen, requiredWhen, uniqueIn, type Rule, type RuleTable, type Shape } from './rule';

type Service = Shape<{
  type: string;
  clusterIP: string;
  clusterIPs: string[];
  externalIPs: string[];
  externalTrafficPolicy: string;
  ports: Shape<{ name: string; nodePort: number }>[];
}>;

const isExposed = ({ type }: Service): boolean => type === 'NodePort' || type === 'LoadBalancer';
const isHeadless = (spec: Service): boolean => spec.clusterIP === 'None' || spec.clusterIPs?.[0] === 'None';

const ports: Rule = (spec: Service, fail) => {
  const all = spec.ports ?? [];
  if (all.length === 0 && spec.type !== 'ExternalName' && !isHeadless(spec))
    needs(fail, ['ports'], 'unless the Service is headless');
  all.forEach(({ name, nodePort }, index) => {
    if (!name && all.length > 1) needs(fail, ['ports', index, 'name'], 'when there are several ports');
    if (nodePort && (!spec.type || spec.type === 'ClusterIP')) {
      const cause = 'does not apply to the type ClusterIP';
      fail(['ports', index, 'nodePort'], cause, 'Remove it, or use NodePort or LoadBalancer.');
    }
  });
};

const exposure: Rule = (spec: Service, fail) => {
  if (isExposed(spec) && isHeadless(spec))
    fail(['clusterIP'], 'cannot be None with this type', 'Remove it, or use the type ClusterIP.');
  if (spec.externalTrafficPolicy && !isExposed(spec) && !spec.externalIPs?.length) {
    const cause = 'only applies to a Service that is reached from outside';
    fail(['externalTrafficPolicy'], cause, 'Remove it, or use NodePort or LoadBalancer.');
  }
};

const clusterAddress = text('an IP address or None', (value) => value === 'None' || address.accepts(value));

const externalName: Rule = (spec: Shape<{ type: string; externalName: string }>, fail) => {
  if (spec.type === 'ExternalName' && spec.externalName && !dnsName.accepts(spec.externalName.replace(/\.$/, '')))
    fail(['externalName'], 'is not a host name', `Use ${dnsName.expects}.`);
};

const affinity: Rule = (
  spec: Shape<{
    sessionAffinity: string;
    sessionAffinityConfig: Shape<{ clientIP: Shape<{ timeoutSeconds: number }> }>;
  }>,
  fail,
) => {
  const seconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 1;
  if (spec.sessionAffinity === 'ClientIP' && (seconds < 1 || seconds > 86400)) {
    const cause = `cannot be ${seconds}`;
    fail(['sessionAffinityConfig', 'clientIP', 'timeoutSeconds'], cause, 'Use a number from 1 to 86400.');
  }
};

const sliceAddresses: Rule = (
  slice: Shape<{ addressType: string; endpoints: Shape<{ addresses: string[] }>[] }>,
  fail,
) => {
  if (!slice.addressType?.startsWith('IP')) return;
  slice.endpoints?.forEach(({ addresses }, endpoint) => {
    addresses?.forEach((value, index) => {
      if (!address.accepts(value)) {
        const cause = 'is not an IP address';
        fail(['endpoints', endpoint, 'addresses', index], cause, 'Give an address, or use the addressType FQDN.');
      }
    });
  });
};

export const SERVICES: RuleTable = {
  'core.v1.Service': { required: ['spec'] },
  'core.v1.ServiceSpec': {
    fields: {
      selector: labelValue,
      clusterIP: clusterAddress,
      clusterIPs: clusterAddress,
      externalIPs: address,
      loadBalancerClass: evenIfZero(qualifiedName),
      loadBalancerSourceRanges: text(cidr.expects, (range) => cidr.accepts(range.trim())),
    },
    keys: { selector: qualifiedName },
    checks: [
      ports,
      exposure,
      externalName,
      affinity,
      uniqueIn('ports', 'name'),
      requiredWhen('externalName', 'type', 'ExternalName'),
      ...['loadBalancerClass', 'loadBalancerSourceRanges', 'allocateLoadBalancerNodePorts', 'healthCheckNodePort'].map(
        (field) => onlyWhen(field, 'type', 'LoadBalancer'),
      ),
    ],
  },
  'core.v1.ServicePort': {
    required: ['port'],
    // The range of nodePort is a setting of the cluster.
    fields: { name: dnsLabel, port, targetPort: portOrName, appProtocol: evenIfZero(qualifiedName) },
  },
  'core.v1.EndpointAddress': { required: ['ip'], fields: { ip: address, hostname: dnsLabel } },
  'core.v1.EndpointPort': { required: ['port'], fields: { name: dnsLabel, port } },
  'discovery.v1.EndpointSlice': { required: ['addressType'], checks: [uniqueIn('ports', 'name'), sliceAddresses] },
  'discovery.v1.Endpoint': { required: ['addresses'], fields: { hostname: evenIfZero(dnsLabel), nodeName: dnsName } },
  'discovery.v1.EndpointPort': { fields: { name: dnsLabel, protocol: nonEmpty } },
};
