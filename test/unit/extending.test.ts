import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Testing } from 'cdktf';
import {
  ArgoAppOfApps,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  SecretValue,
  Unit,
  type Cluster,
} from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { synthesize } from 'keelson/testing';
import { transformSync } from '@swc/core';
import { bareCluster, chart, REPO } from '../support/fleet';
import { Tugboat } from '../support/third-party-engine';

function runGuide(cluster: Cluster): void {
  const page = readFileSync(resolve(__dirname, '../../docs/extending.md'), 'utf8');
  const { code } = transformSync(/```ts\n(.*?)```/s.exec(page)![1], {
    jsc: { target: 'es2022', parser: { syntax: 'typescript' } },
    module: { type: 'commonjs' },
  });
  new Function('require', 'exports', 'cluster', code)(require, {}, cluster);
}

function guideOn(EngineClass: new (scope: Cluster, id: string) => unknown) {
  const { fleet, cluster } = bareCluster();
  new EngineClass(cluster, 'engine');
  runGuide(cluster);
  return synthesize(fleet).cluster();
}

describe("the guide's add-on", () => {
  test.each([FluxBootstrap, ArgoAppOfApps, Tugboat])('is ordered and rendered on %p', (EngineClass) => {
    const oak = guideOn(EngineClass);
    oak.assertOrder('namespaces', 'demo', 'demo-edge-podinfo');
    oak.assertOrder('demo-pool', 'demo-edge', 'demo-edge-podinfo');
    expect(oak.valuesOf('podinfo')).toEqual({
      fullnameOverride: 'podinfo',
      replicaCount: 1,
      ui: { color: '#34577c', message: 'Hello' },
    });
    expect(oak.find({ kind: 'PodDisruptionBudget', unit: 'demo' }).metadata).toEqual({
      name: 'podinfo-budget',
      namespace: 'podinfo',
    });
    expect(oak.find({ kind: 'HTTPRoute' }).spec.rules[0].backendRefs).toMatchObject([{ name: 'podinfo', port: 9898 }]);
  });

  test("installs the user's version of the pinned chart", () => {
    expect(guideOn(FluxBootstrap).find({ kind: 'OCIRepository', unit: 'demo' }).spec).toMatchObject({
      url: 'oci://ghcr.io/stefanprodan/charts/podinfo',
      ref: { tag: '6.9.1' },
    });
    expect(guideOn(ArgoAppOfApps).find({ kind: 'Application', name: 'demo' }).spec.sources).toContainEqual(
      expect.objectContaining({ chart: 'podinfo', targetRevision: '6.9.1' }),
    );
  });
});

describe('a third-party engine', () => {
  function secretsOf(cluster: Cluster) {
    new Tugboat(cluster, 'engine');
    const { resource } = JSON.parse(Testing.synth(new ClusterStack(Testing.app(), cluster)));
    return Object.fromEntries(
      Object.values<any>(resource.kubernetes_secret_v1).map(({ metadata, binary_data_wo }) => [
        `${metadata.namespace}/${metadata.name}`,
        binary_data_wo,
      ]),
    );
  }

  test('writes its own objects and annotations', () => {
    const oak = guideOn(Tugboat);
    const { spec } = oak.find({ kind: 'Sync', name: 'demo' });
    expect(spec).toMatchObject({ path: 'gitops/oak/demo', after: expect.arrayContaining(['namespaces']) });
    expect(oak.find({ kind: 'Install', unit: 'demo' }).spec).toMatchObject({ chart: 'podinfo', version: '6.9.1' });
    expect(oak.find({ kind: 'Namespace', name: 'podinfo' }).metadata.annotations).toEqual({
      'tugboat.example/keep': 'true',
    });
    expect(oak.waves.flat().filter((unit) => !(`${unit}/kustomization.yaml` in oak.files))).toEqual([]);
  });

  test('stops the synth with its findings', () => {
    const { fleet, cluster } = bareCluster();
    new Tugboat(cluster, 'engine');
    new Unit(cluster, 'far', { source: { repo: REPO, path: 'far' } });
    synthesize(fleet).assertFinding({ code: 'tugboat-remote', severity: 'error' });
  });

  test('gets the generated SSH key from Terraform', () => {
    expect(secretsOf(bareCluster().cluster)['tugboat/tugboat-git']).toEqual({
      key: expect.stringContaining('tls_private_key'),
      hosts: expect.any(String),
    });
  });

  test('gets the passwords of Git and of charts from Terraform', () => {
    const credentials = GitCredentials.token(SecretValue.fromVariable('git_token'));
    const { cluster } = bareCluster({ repo: GitRepo.url('https://git.example.test/fleet.git', { credentials }) });
    new HelmRelease(new Unit(cluster, 'shop', { namespace: 'shop' }), 'web', {
      chart: {
        ...chart(),
        repository: 'https://private.example.test',
        credentials: { username: 'shop', password: SecretValue.fromVariable('chart_token') },
      },
    });
    expect(secretsOf(cluster)).toEqual({
      'tugboat/tugboat-git': { token: expect.stringContaining('var.git_token') },
      'tugboat/chart-web': { token: expect.stringContaining('var.chart_token') },
      'tugboat/chart-tugboat': {},
    });
  });
});
