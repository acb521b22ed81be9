import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { Origin } from '../../../model/findings/finding';
import { at, listAt, textAt } from '../../../model/kubernetes/manifest';
import type { Backend } from '../../core/handles';
import { checkProps, refuseProps, rule, shape } from '../../core/props';
import { dnsLabel, flag, optional, port } from '../../core/rules';

const BACKEND = shape<{ backend: Backend }>({
  backend: shape<Backend>({
    name: dnsLabel,
    namespace: dnsLabel,
    port,
    hasLogin: optional(flag),
    onExposed: optional(rule((value) => typeof value === 'function', 'It must be a function.', 'Leave it out.')),
  }),
});

function backendOfService(service: Construct, wanted: number | undefined, origin: Origin): Backend {
  const object = service instanceof ApiObject ? service : service.node.defaultChild;
  if (!(object instanceof ApiObject) || object.kind !== 'Service') {
    const cause = `${service.node.path} is not a Service.`;
    return refuseProps(origin, cause, 'Pass a Service, such as deployment.exposeViaService().');
  }
  const manifest: unknown = object.toJson();
  const ports = listAt(manifest, 'spec', 'ports').map((entry) => Number(at(entry, 'port')));
  const chosen = wanted ?? (ports.length === 1 ? ports[0] : undefined);
  if (chosen === undefined || !ports.includes(chosen)) {
    const cause = `Service "${object.name}" has the ports [${ports.join(', ')}].`;
    return refuseProps(origin, cause, 'Set "port" to one of them.');
  }
  return { name: object.name, namespace: textAt(manifest, 'metadata', 'namespace') ?? '', port: chosen };
}

export function toBackend(target: Backend | Construct, wantedPort: number | undefined, origin: Origin): Backend {
  const backend = Construct.isConstruct(target) ? backendOfService(target, wantedPort, origin) : target;
  checkProps(origin, BACKEND, { backend });
  return { ...backend, port: wantedPort ?? backend.port };
}
