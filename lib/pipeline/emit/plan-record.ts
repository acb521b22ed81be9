import { isAbsolute } from 'node:path';
import type { EngineOutput } from '../../model/cluster/driver';
import { reposOf } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { compareText } from '../../model/collections';
import { PLAN_VERSION, type Facts, type PlanRecord, type UnitRecord } from '../../model/formats/plan-record';
import { listed, unlessEmpty } from '../../model/formats/stored';
import { repositoryLocation } from '../../model/git/git-url';
import type { RepoPlan } from '../../model/git/repo';
import { describeRef, Ref, refKey } from '../../model/kubernetes/ref';
import { distinctSecrets, type BootstrapSecretPlan, type SecretEntry } from '../../model/secrets/secret';
import { shortHash } from '../../model/text/names';
import type { Rendered } from './files';

function keyVersionOf({ credentials }: RepoPlan): unknown {
  if (credentials?.type === 'generatedKey') return [credentials.algorithm, credentials.revision];
  return credentials?.type === 'privateKey' && credentials.publicKey;
}

/** What makes Terraform write an entry again. An absolute path may differ from one machine to the next. */
function versionOf(entry: SecretEntry): unknown {
  if ('revision' in entry) {
    const { from, location, revision, keyOf } = entry;
    const version = [from, !isAbsolute(location) && location, revision, keyOf && keyVersionOf(keyOf)];
    return entry.dockerLogin ? [...version, entry.dockerLogin] : version;
  }
  return 'repo' in entry ? [entry.from, keyVersionOf(entry.repo)] : entry;
}

function registrationsOf(repos: readonly RepoPlan[]): unknown[] {
  return repos
    .toSorted((a, b) => compareText(a.url, b.url))
    .flatMap((repo) => {
      const { hosted, credentials } = repo;
      if (!hosted || !credentials || credentials.type === 'basic') return [];
      return [hosted.baseUrl, hosted.owner, hosted.name, credentials.write, keyVersionOf(repo)];
    });
}

function deployedBy(secrets: readonly BootstrapSecretPlan[], cluster: PlacedCluster, output: EngineOutput): Facts {
  const digest = (value: unknown): string => shortHash(JSON.stringify(value));
  const entries = secrets.map(({ namespace, name, type, labels, data }): [string, string] => {
    const keys = Object.entries(data).sort(([a], [b]) => compareText(a, b));
    return [
      describeRef(Ref.secret(namespace, name)),
      digest([type, labels, keys.map(([key, entry]) => [key, versionOf(entry)])]),
    ];
  });
  if (output.bootstrapObjects.length > 0)
    entries.push(['the deploy keys on the Git host', digest(registrationsOf(reposOf(cluster)))]);
  if (output.isUpgradedByDeploy) {
    const releases = cluster.units.find(({ name }) => name === cluster.engineUnit)?.releases ?? [];
    entries.push(["the engine's installation", digest(releases.map(({ chart, values }) => [chart.version, values]))]);
  }
  if (output.install) {
    const { from, location, sha256 } = output.install.manifest;
    entries.push(
      ["the engine's installation", digest([from === 'url' && location, sha256])],
      ['the root sync', digest(output.bootstrapObjects)],
    );
  }
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)));
}

export function planRecord({ cluster, output, driver }: Rendered, units: readonly UnitRecord[]): PlanRecord {
  const keys = (refs: readonly Ref[]): string[] | undefined => unlessEmpty([...new Set(refs.map(refKey))].sort());
  const secrets = distinctSecrets([output, ...cluster.units]);
  return {
    version: PLAN_VERSION,
    name: cluster.name,
    directory: cluster.directory,
    engine: driver.title,
    follows: { repository: repositoryLocation(cluster.repo.url), branch: cluster.repo.branch, path: cluster.repoPath },
    deployed: deployedBy(secrets, cluster, output),
    existing: listed(cluster.existing) ?? [],
    secrets: keys(secrets.map(({ namespace, name }) => Ref.secret(namespace, name))) ?? [],
    network: cluster.network,
    kubernetesVersion: cluster.kubernetesVersion,
    recipient: cluster.ageKey?.recipient,
    suppress: unlessEmpty(cluster.suppress.slice()),
    remove: keys(cluster.intents.remove),
    abandon: keys(cluster.intents.abandon),
    protect: keys(cluster.intents.protect),
    replace: keys(cluster.intents.replace),
    stages: unlessEmpty(cluster.stages.toSorted((a, b) => compareText(a.rollout, b.rollout))),
    moving: keys(cluster.moves.flatMap(({ what }) => what)),
    units: units.toSorted((a, b) => compareText(a.name, b.name)),
  };
}
