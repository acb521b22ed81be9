import { repeats } from '../model/collections';
import { error, type Finding, type Subject } from '../model/finding';
import { releasesOf, type ClusterPlan } from '../model/plan';
import { describeRef, Ref, refKey, refOf } from '../model/ref';
import type { BootstrapSecretPlan } from '../model/secret';
import { definedKind } from '../order/provides';
import { secretsMadeFrom } from '../order/secret-sources';

interface Claim {
  readonly ref: Ref;
  readonly owner: string;
  readonly subject: Subject;
}

function gitClaims(cluster: ClusterPlan): Claim[] {
  return cluster.units.flatMap((unit) => [
    ...unit.objects.flatMap((object) => {
      const { manifest, origin } = object;
      // cert-manager fills a Secret that is there already, which is how a certificate is restored.
      const made = manifest.kind === 'Certificate' ? [] : secretsMadeFrom(manifest);
      return [definedKind(manifest) ?? refOf(manifest), ...made].map((ref) => ({
        ref,
        owner: origin.path,
        subject: object,
      }));
    }),
    ...unit.releases.flatMap((release) =>
      (release.provides ?? [])
        // Many charts may each add some kinds to one API group.
        .filter(({ kind }) => kind !== undefined)
        .map((ref) => ({ ref, owner: `the chart of ${release.origin.path}`, subject: release })),
    ),
  ]);
}

function conflicts(cluster: ClusterPlan, claims: readonly Claim[]): [string, Claim][] {
  const existing = new Set(cluster.existing.map(refKey));
  const isExisting = ({ ref }: Claim): boolean =>
    existing.has(refKey(ref)) || (ref.name === undefined && existing.has(refKey(Ref.apiGroup(ref.group))));
  return [
    ...repeats(claims, ({ ref }) => refKey(ref)).map(([first, again]): [string, Claim] => [first.owner, again]),
    ...claims
      .filter(isExisting)
      .map((claim): [string, Claim] => ['something outside Git (it is in "existing")', claim]),
  ];
}

/** One owner per object, kind and Helm release. */
export function checkOwners(cluster: ClusterPlan, secrets: readonly BootstrapSecretPlan[]): Finding[] {
  const terraformClaims = secrets.map((secret) => ({
    ref: Ref.secret(secret.namespace, secret.name),
    owner: `Terraform (${secret.origin.path})`,
    subject: secret,
  }));
  const reported = new Set<string>();
  const findings: Finding[] = [];
  for (const [first, { ref, owner, subject }] of conflicts(cluster, [...terraformClaims, ...gitClaims(cluster)])) {
    // Two charts that share one CRD usually share a dozen.
    const pair = `${first} ${owner} ${ref.name === undefined ? ref.group : refKey(ref)}`;
    if (reported.has(pair)) continue;
    reported.add(pair);
    const message = `On "${cluster.name}", ${describeRef(ref)} has two owners: ${first} and ${owner}. They would overwrite each other.`;
    findings.push(error('two-owners', subject, message, 'Keep one of them, or give each a name of its own.'));
  }
  for (const [first, again] of repeats(releasesOf(cluster), ({ namespace, name }) => `${namespace}/${name}`)) {
    const message = `The Helm release ${again.namespace}/${again.name} is also declared by ${first.origin.path}.`;
    findings.push(error('two-owners', again, message, 'Give one of them another "releaseName".'));
  }
  return findings;
}
