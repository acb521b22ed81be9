import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';

export const names = (stem: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${stem}-${index}`);

/** The command line of both fleet apps. */
export function readSize(): { outdir: string; clusters: string[]; units: string[] } {
  const [outdir = '', clusters, units] = process.argv.slice(2);
  return { outdir, clusters: names('cluster', Number(clusters)), units: names('app', Number(units)) };
}

/** The Deployment, the ConfigMap and the route differ from cluster to cluster. */
export function addObjects(scope: Construct, cluster: string, name: string): void {
  const [metadata, labels] = [{ name, namespace: name }, { app: name }];
  const container = {
    name: 'main',
    image: `registry.example/${name}:1.0.0`,
    ports: [{ containerPort: 8080 }],
    env: [{ name: 'CLUSTER', value: cluster }],
    envFrom: [{ configMapRef: { name } }],
  };
  new ApiObject(scope, 'namespace', { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  new ApiObject(scope, 'settings', { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { cluster } });
  new ApiObject(scope, 'deployment', {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    },
  });
  new ApiObject(scope, 'service', {
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
  });
  new ApiObject(scope, 'route', {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    metadata,
    spec: {
      parentRefs: [{ name: 'edge', namespace: 'edge' }],
      hostnames: [`${name}.${cluster}.example`],
      rules: [{ backendRefs: [{ name, port: 80 }] }],
    },
  });
}
