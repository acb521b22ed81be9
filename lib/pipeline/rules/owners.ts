import { isDeepStrictEqual } from 'node:util';
import { hasVariable, releasesOf } from '../../model/cluster/queries';
import { certainRefs, type PlannedObject } from '../../model/cluster/spec';
import {
  type AnyCluster,
  isRepository,
  type Release,
  type RepositoryUnit,
  type ResolvedUnit,
} from '../../model/cluster/stages';
import { gather, groupBy, repeats } from '../../model/collections';
import { error, type Finding, linked, lowered, type Subject, withCause } from '../../model/findings/finding';
import { type Manifest, mergeValues, omit, type Values } from '../../model/kubernetes/manifest';
import { describeRef, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { distinctSecrets } from '../../model/secrets/secret';
import { definedKind } from '../order/provides';
import { secretsMadeFrom } from '../order/secret-sources';

type Owner = Subject & Pick<PlannedObject, 'marks'> & Partial<Pick<Release, 'handling'>>;

interface Claim {
  readonly ref: Ref;
  readonly owner: string;
  readonly subject: Owner;
  /** Set if it is only for the clusters with these names. */
  readonly clusters?: readonly string[];
}

function chartClaims(release: Release, clusters: Claim['clusters']): Claim[] {
  const owner = `the chart of ${release.origin.path}`;
  // Many charts may each add some kinds to one API group, and Helm leaves a CRD of a crds folder to whoever came first.
  const isOwned = (ref: Ref): boolean =>
    ref.kind !== undefined &&
    !(ref.name === undefined && release.handling.isRelease && release.entry?.objects?.[refKey(ref)]?.isUnowned);
  return certainRefs(release.provides)
    .filter(isOwned)
    .map((ref) => ({ ref, owner, subject: release, clusters }));
}

const clustersOf = (unit: ResolvedUnit): Claim['clusters'] => (unit as Partial<RepositoryUnit>).clusters;

const mayMeet = ({ clusters: some }: Claim, { clusters: others }: Claim): boolean =>
  !some || !others || some.some((name) => others.includes(name));

/** Sealed Secrets then adds its keys to the Secret, and leaves the rest. */
const asksForPatch = ({ manifest: { kind, metadata } }: PlannedObject): boolean =>
  kind === 'Secret' && metadata.annotations?.['sealedsecrets.bitnami.com/patch'] === 'true';

function gitClaims(cluster: AnyCluster): Claim[] {
  const patched = gather(cluster.units, ({ objects }) => objects.filter(asksForPatch)).map(({ manifest }) =>
    refKey(refOf(manifest)),
  );
  return gather(cluster.units, (unit): Claim[] => [
    ...gather(unit.objects, (object) => {
      const { manifest, origin } = object;
      // The engine only creates it, and leaves it to its other owner from then on.
      if (object.marks?.isFrozen) return [];
      // cert-manager fills a Secret that is there already, which is how a certificate is restored.
      const made = manifest.kind === 'Certificate' ? [] : secretsMadeFrom(manifest);
      const owned = made.filter((ref) => manifest.kind !== 'SealedSecret' || !patched.includes(refKey(ref)));
      return [definedKind(manifest) ?? refOf(manifest), ...owned].map((ref) => ({
        ref,
        owner: origin.path,
        subject: object,
        clusters: object.marks?.clusters ?? clustersOf(unit),
      }));
    }),
    ...gather(unit.releases, (release) => chartClaims(release, clustersOf(unit))),
  ]);
}

function conflicts(cluster: AnyCluster, claims: readonly Claim[]): [string, Claim, Owner?][] {
  const existing = new Set(cluster.existing.map(refKey));
  const existingKinds = new Set(cluster.existing.map(({ kind }) => kind));
  const isExisting = ({ ref }: Claim): boolean =>
    (existingKinds.has(ref.kind) && existing.has(refKey(ref))) ||
    (ref.name === undefined && existing.has(refKey(Ref.apiGroup(ref.group))));
  return [
    ...repeats(claims, ({ ref }) => refKey(ref)).flatMap(([earliest, again]): [string, Claim, Owner][] => {
      const isRival = (one: Claim): boolean => refKey(one.ref) === refKey(again.ref) && mayMeet(one, again);
      const first = mayMeet(earliest, again) ? earliest : claims.slice(0, claims.indexOf(again)).find(isRival);
      return first ? [[first.owner, again, first.subject]] : [];
    }),
    ...claims
      .filter(isExisting)
      .map((claim): [string, Claim] => ['something outside Git (it is in "existing")', claim]),
  ];
}

const contentOf = (manifest: Manifest): Values => omit(manifest, 'metadata', 'spec.interval');

const includes = (whole: Manifest, part: Manifest): boolean =>
  isDeepStrictEqual(mergeValues(contentOf(whole), contentOf(part)), contentOf(whole));

/** The engines take turns at an object without failing where they write the same, or where one is told to merge. */
function canShare(first: Owner | undefined, { manifest: b, marks }: Owner, entry: string | undefined): boolean {
  const a = first?.manifest;
  if (!a || !b || a.kind !== b.kind || ['Namespace', 'CustomResourceDefinition'].includes(a.kind)) return true;
  const merges = first.marks?.isShared === true || marks?.isShared === true;
  // Two ciphertexts may hold the same.
  return (
    merges ||
    (a.sops !== undefined && b.sops !== undefined) ||
    isDeepStrictEqual(contentOf(a), contentOf(b)) ||
    // An entry may be applied only once, and its copy may leave out the defaults.
    (first.origin.path === entry && (includes(a, b) || includes(b, a)))
  );
}

/** Two units that overlap, a component that many include, a file that was copied into each, or syncs that list themselves. */
function causesOf([first, { ref, owner, subject }, other]: [string, Claim, Owner?]): string[] {
  const { file } = subject.origin;
  return [
    `${first} ${owner}`,
    ...(file !== undefined && file === other?.origin.file ? [file, `the files of ${first}`] : []),
    `${ref.kind ?? ''} ${ref.name ?? ''}`,
    `${first} has each ${ref.kind ?? ''}`,
    ...(owner.split('/').at(-1) === ref.name ? [`${first} itself`] : []),
  ];
}

/** "shop-dev" and "shop-prod" overlap for the same reason as "blog-dev" and "blog-prod". */
function differingWords(first: string, second: string): string[] {
  const [a, b] = [first.split('-'), second.split('-')];
  const [onlyA, onlyB] = [a.filter((word) => !b.includes(word)), b.filter((word) => !a.includes(word))];
  return onlyA.length > 0 && onlyB.length > 0 && onlyA.length < a.length ? [...onlyA, '', ...onlyB] : [first, second];
}

/** One owner per object, kind and Helm release. */
export function checkOwners(cluster: AnyCluster): Finding[] {
  const terraformClaims = distinctSecrets(cluster.units).map((secret) => ({
    ref: Ref.secret(secret.namespace, secret.name),
    owner: `Terraform (${secret.origin.path})`,
    subject: secret,
  }));
  const entry = isRepository(cluster) ? cluster.units.find(({ sync }) => !sync)?.name : undefined;
  const reported = new Set<string>();
  const findings: Finding[] = [];
  const all = conflicts(cluster, [...terraformClaims, ...gitClaims(cluster)]);
  const sizes = groupBy(all.flatMap(causesOf), (cause) => cause);
  const sizeOf = (cause: string): number => sizes.get(cause)?.length ?? 0;
  for (const conflict of all) {
    const [first, { ref, owner, subject }, other] = conflict;
    // Two charts that share one CRD usually share a dozen.
    const pair = `${first} ${owner} ${ref.name === undefined ? ref.group : refKey(ref)}`;
    if (reported.has(pair) || hasVariable(cluster, refKey(ref))) continue;
    reported.add(pair);
    const message = `On "${cluster.name}", ${describeRef(ref)} ${first === owner ? `is in ${owner} twice` : `has two owners: ${first} and ${owner}`}. They would overwrite each other.`;
    const [widest = ''] = causesOf(conflict).sort((a, b) => sizeOf(b) - sizeOf(a));
    const found = error('two-owners', subject, message, 'Keep one of them, or give each a name of its own.');
    // On another cluster the owners may have other names.
    const finding = linked(
      linked(withCause(found, widest), 'owners', ...differingWords(first, owner)),
      'owned',
      found.file,
      refKey(ref),
    );
    // Helm refuses an object of another release, or takes it away from that release.
    const isBetweenReleases =
      other !== subject && ref.name !== undefined && [other, subject].every((one) => one?.handling?.isRelease);
    const mayWork = cluster.isOpenWorld && !isBetweenReleases && (first === owner || canShare(other, subject, entry));

    findings.push(mayWork ? lowered(finding, 'the engine applies both without failing') : finding);
  }
  for (const [first, again] of repeats(releasesOf(cluster), ({ namespace, name }) => `${namespace}/${name}`)) {
    if (hasVariable(cluster, again.namespace, again.name)) continue;
    // Where the engine only renders a chart, the name is just an input of its templates. One object twice is reported above.
    if (cluster.isOpenWorld && first.installation?.key === again.installation?.key) continue;
    const message = `The Helm release ${again.namespace}/${again.name} is also declared by ${first.origin.path}.`;
    findings.push(error('two-owners', again, message, 'Give one of them another "releaseName".'));
  }
  return findings;
}
