import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import {
  ArgoAppOfApps,
  Cluster,
  Fleet,
  GitRepo,
  KeelsonError,
  type ClusterProps,
  type Finding,
  type FleetProps,
} from 'keelson';
import { parseAllDocuments } from 'yaml';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { hasErrors } from '../../lib/model/findings/finding';
import { buildAll, buildOrThrow } from '../../lib/workflows/synth/build';

export const HOST_KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f';
export const REPO = GitRepo.url('ssh://git@git.example.test/ops/fleet.git', {
  knownHosts: `git.example.test ${HOST_KEY}`,
});

export const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const chart = (name = 'web') => ({ repository: 'https://charts.example.test', name, version: '1.0.0' });

export function bareCluster(props: Partial<ClusterProps> = {}, fleetProps: FleetProps = {}) {
  const fleet = new Fleet(fleetProps);
  return { fleet, cluster: new Cluster(fleet, 'oak', { repo: REPO, kubeContext: 'oak', ...props }) };
}

export function argoCluster(props: Partial<ClusterProps> = {}, fleetProps: FleetProps = {}) {
  const { fleet, cluster } = bareCluster(props, fleetProps);
  return { fleet, cluster, argo: new ArgoAppOfApps(cluster, 'argocd') };
}

/** For tests whose objects have only the fields that the test is about. */
export function sketchCluster(props: Partial<ClusterProps> = {}, fleetProps: FleetProps = {}) {
  return argoCluster({ suppress: [{ code: 'missing-field', reason: 'A sketch.' }], ...props }, fleetProps);
}

export function object(scope: Construct, apiVersion: string, kind: string, name: string, rest: any = {}) {
  return new ApiObject(scope, `${kind}-${name}`, { apiVersion, kind, ...rest, metadata: { name, ...rest.metadata } });
}

export const parseDocuments = (text: string): any[] => parseAllDocuments(text).map((document) => document.toJS());

/** Synthesizes the first cluster of a fleet in memory, and reads its files back. */
export function synth(fleet: Fleet) {
  const built = buildAll(fleetSource(fleet));
  if (hasErrors(built.findings)) throw new KeelsonError(built.findings);
  const [cluster] = built.outputs;
  const files = Object.fromEntries(
    [...cluster.files].map(([path, content]) => [path, Buffer.from(content).toString()]),
  );
  const objects = Object.keys(files)
    .filter((path) => /^([^/]+\/)?manifests\.yaml$/.test(path))
    .flatMap((path) => parseDocuments(files[path]));
  const unit = (name: string) => {
    const found = cluster.units.find((candidate) => candidate.name === name);
    if (!found) throw new Error(`No unit "${name}" among ${cluster.units.map((other) => other.name)}`);
    return found;
  };
  return {
    ...built,
    cluster,
    files,
    objects,
    unit,
    /** Without the engine's own chart, which no test locks. */
    unchecked: built.unchecked.filter(({ what }) => !/^chart (argo-cd|flux2) /.test(what)),
    codes: built.findings.map(({ code }) => code),
    dependenciesOf: (name: string) => unit(name).dependsOn.map((edge) => edge.unit),
    valuesOf: (name: string): any => unit(name).releases[0].values,
    find(kind: string, name: string) {
      const found = objects.find((candidate) => candidate.kind === kind && candidate.metadata.name === name);
      if (!found) throw new Error(`No ${kind} "${name}"`);
      return found;
    },
  };
}

/** The errors with which `action`, or the synth of a fleet, is refused. */
export function errorsOf(action: Fleet | (() => unknown)): Finding[] {
  try {
    if (typeof action === 'function') action();
    else synth(action);
  } catch (thrown) {
    if (thrown instanceof KeelsonError) return thrown.findings.filter(({ severity }) => severity === 'error');
    throw thrown;
  }
  throw new Error('Nothing was refused.');
}

/** Expects exactly one error, with this code, whose message and fix hold every one of `phrases`. */
export function expectRefusal(action: Fleet | (() => unknown), code: string, ...phrases: string[]) {
  const errors = errorsOf(action);
  expect(errors.map((error) => `${error.code}: ${error.message}`)).toEqual([expect.stringMatching(`^${code}: `)]);
  for (const phrase of phrases) expect(`${errors[0].message} ${errors[0].fix}`).toContain(phrase);
  return errors[0];
}

/** What Terraform does for a cluster. */
export const bootstrapOf = (cluster: Cluster) => buildOrThrow(fleetSource(cluster))[0].bootstrap;
