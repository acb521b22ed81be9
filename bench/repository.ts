import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Testing } from 'cdk8s';
import { toYaml, toYamlDocuments } from '../lib/model/text/yaml-text';
import { addObjects, names } from './apps/objects';

/** A Flux repository as people write one: `cluster` holds a Kustomization for each folder of `apps`. */
export function writeRepository(root: string, size: number): void {
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const name of names('app', size)) {
    const chart = Testing.chart();
    addObjects(chart, 'cluster', name);
    write(`apps/${name}/objects.yaml`, toYamlDocuments(chart.toJson()));
    write(
      `apps/${name}/kustomization.yaml`,
      toYaml({ resources: ['objects.yaml'], commonAnnotations: { team: name } }),
    );
    const sourceRef = { kind: 'GitRepository', name: 'flux-system' };
    const kustomization = {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name, namespace: 'flux-system' },
      spec: { interval: '1h', path: `./apps/${name}`, prune: true, sourceRef },
    };
    write(`cluster/${name}.yaml`, toYaml(kustomization));
  }
}
