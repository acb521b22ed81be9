import { compareText } from '../model/collections';
import { repositoryLocation } from '../model/git-url';
import { shortHash } from '../model/names';
import type { EngineOutput, OrderedCluster } from '../model/plan';
import { PLAN_VERSION, type Facts, type PlanRecord } from '../model/plan-record';
import { describeRef, Ref, refKey } from '../model/ref';
import type { BootstrapSecretPlan, SecretEntry } from '../model/secret';
import { bootstrapSecrets } from './bootstrap';
import { listed, unitRecord, unlessEmpty } from './unit-record';

/** What makes Terraform write an entry again. The path of a file may differ from one machine to the next. */
function versionOf(entry: SecretEntry): unknown {
  if ('revision' in entry) return entry.revision;
  if (!('repo' in entry)) return entry;
  const { credentials } = entry.repo;
  return credentials?.type === 'generatedKey' ? credentials : entry.from;
}

function deployedBy(secrets: readonly BootstrapSecretPlan[], { ageKey }: OrderedCluster, output: EngineOutput): Facts {
  const digest = (value: unknown): string => shortHash(JSON.stringify(value));
  const entries = secrets.map(({ namespace, name, type, labels, data }): [string, string] => {
    const keys = Object.entries(data).sort(([a], [b]) => compareText(a, b));
    const recipient = name === ageKey?.secret.name ? ageKey.recipient : undefined;
    return [
      describeRef(Ref.secret(namespace, name)),
      digest([type, labels, recipient, keys.map(([key, entry]) => [key, versionOf(entry)])]),
    ];
  });
  if (output.install) {
    const { from, location, sha256 } = output.install.manifest;
    entries.push(
      ["the engine's installation", digest([from === 'url' && location, sha256])],
      ['the root sync', digest(output.bootstrapObjects)],
    );
  }
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)));
}

export function planRecord(cluster: OrderedCluster, output: EngineOutput): PlanRecord {
  const keys = (refs: readonly Ref[] = []): string[] | undefined => unlessEmpty([...new Set(refs.map(refKey))].sort());
  const secrets = bootstrapSecrets(cluster, output);
  return {
    version: PLAN_VERSION,
    name: cluster.name,
    directory: cluster.directory,
    engine: output.engine,
    follows: { repository: repositoryLocation(cluster.repo.url), branch: cluster.repo.branch, path: cluster.repoPath },
    deployed: deployedBy(secrets, cluster, output),
    existing: listed(cluster.existing) ?? [],
    secrets: keys(secrets.map(({ namespace, name }) => Ref.secret(namespace, name))) ?? [],
    network: cluster.network,
    recipient: cluster.ageKey?.recipient,
    suppress: cluster.suppress,
    remove: keys(cluster.intents?.remove),
    abandon: keys(cluster.intents?.abandon),
    replace: keys(cluster.intents?.replace),
    stages: unlessEmpty(cluster.stages?.toSorted((a, b) => compareText(a.rollout, b.rollout))),
    moving: keys(cluster.moves?.flatMap(({ what }) => what)),
    units: cluster.units
      .toSorted((a, b) => compareText(a.name, b.name))
      .map((unit) => unitRecord(unit, cluster, output)),
  };
}
