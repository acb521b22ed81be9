import { join } from 'node:path';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { checkRepository } from '../../lib/workflows/check';
import { Clone } from './clone';
import type { Lab } from './lab';

/** A list is written as YAML documents. Undefined takes a file of a base fixture away. */
export type Fixture = Record<string, string | object[] | undefined>;

export const URL = 'https://git.example.test/ops/fleet';

export const object = (apiVersion: string, kind: string, name: string, namespace?: string, rest: any = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, namespace, ...rest.metadata },
});
/** For a template or a kustomization. */
export const asText = (...objects: object[]) => objects.map((one) => JSON.stringify(one)).join('\n---\n');
export const configMap = (name: string, namespace?: string, data = {}) =>
  object('v1', 'ConfigMap', name, namespace, { data });
export const namespace = (name: string) => object('v1', 'Namespace', name);
export const pool = object('metallb.io/v1beta1', 'IPAddressPool', 'lan', 'default', {
  spec: { addresses: ['10.9.0.0/28'] },
});
export const announced = [pool, object('metallb.io/v1beta1', 'L2Advertisement', 'lan', 'default')];

export const kustomization = (name: string, spec: object = {}) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, 'flux-system', {
    spec: {
      interval: '1h',
      path: `./${name}`,
      prune: true,
      wait: true,
      sourceRef: { kind: 'GitRepository', name: 'flux-system' },
      ...spec,
    },
  });
export const onFlux = (objects: object[], spec = {}): Fixture => ({
  'clusters/oak/sync.yaml': [kustomization('shop', spec)],
  'shop/all.yaml': objects,
});
export const after = (...names: string[]) => ({ dependsOn: names.map((name) => ({ name })) });

export const helmRelease = (chart: string, spec: object = {}) => [
  object('source.toolkit.fluxcd.io/v1', 'HelmRepository', chart, 'default', {
    spec: { url: 'https://charts.example.test' },
  }),
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', chart, 'default', {
    spec: {
      interval: '1h',
      chart: { spec: { chart, version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: chart } } },
      ...spec,
    },
  }),
];

export const folder = (path: string, more = {}) => ({ repoURL: URL, targetRevision: 'main', path, ...more });
export const chartSource = (chart: string, helm?: object) => ({
  repoURL: 'https://charts.example.test',
  chart,
  targetRevision: '1.0.0',
  helm,
});
export const application = (name: string, wave: number, sources: object[], spec = {}) =>
  object('argoproj.io/v1alpha1', 'Application', name, 'argocd', {
    metadata: { annotations: { 'argocd.argoproj.io/sync-wave': `${wave}` } },
    spec: {
      project: 'default',
      destination: { server: 'https://kubernetes.default.svc', namespace: 'default' },
      sources,
      ...spec,
    },
  });

let repositories = 0;

/** It has no .git folder. */
export function writeRepository(
  lab: Lab,
  files: Fixture,
  save = (text: string) => text,
  root = lab.folder(`repository ${++repositories}`),
) {
  for (const [path, content] of Object.entries(files)) {
    if (content !== undefined)
      lab.write(join(root, path), save(typeof content === 'string' ? content : toYamlDocuments(content)));
  }
  return root;
}

export async function check(lab: Lab, root: string, entry: string) {
  process.env.PATH = lab.env.PATH;
  const report = await checkRepository(join(root, entry));
  return {
    ...report,
    summary: report.findings.map(({ severity, code, file, line }) => `${severity} ${code} ${file}:${line}`),
  };
}

/** A clone with `files` in one commit. In an edit, a path without content is removed. */
export async function committed(lab: Lab, files: Fixture, env = {}) {
  const clone = new Clone(lab, `repository ${++repositories}`, env);
  const edit = (changes: Fixture) => {
    for (const [path, content] of Object.entries(changes)) if (content === undefined) clone.remove(path);
    writeRepository(lab, changes, undefined, clone.dir);
  };
  writeRepository(lab, files, undefined, clone.dir);
  await clone.git('init', '--quiet', '--initial-branch=main');
  await clone.commit();
  return Object.assign(clone, { edit });
}

/** Commits `before`, and checks `change` against that. */
export async function checkChange(lab: Lab, before: Fixture, change: Fixture, entry = '') {
  const clone = await committed(lab, before);
  clone.edit(change);
  process.env.PATH = lab.env.PATH;
  return (await checkRepository(join(clone.dir, entry), { base: 'HEAD' })).findings;
}
