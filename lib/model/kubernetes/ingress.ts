import { at, isKind, listAt, textAt, type Manifest } from './manifest';
import { Ref } from './ref';

/** The Services that an Ingress sends traffic to, each with the number or the name of its port. */
export function ingressBackends(manifest: Manifest): { service: Ref; port: unknown }[] {
  if (!isKind(manifest, 'networking.k8s.io', 'Ingress')) return [];
  const paths = listAt(manifest, 'spec', 'rules').flatMap((rule) => listAt(rule, 'http', 'paths'));
  return [at(manifest, 'spec', 'defaultBackend'), ...paths.map((path) => at(path, 'backend'))].flatMap((backend) => {
    const name = textAt(backend, 'service', 'name');
    const port = at(backend, 'service', 'port', 'number') ?? at(backend, 'service', 'port', 'name');
    // The AWS load balancer controller's way to name an action, not a Service.
    return name && port !== 'use-annotation'
      ? { service: Ref.service(manifest.metadata.namespace ?? '', name), port }
      : [];
  });
}
