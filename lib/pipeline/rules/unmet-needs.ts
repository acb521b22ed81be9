import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryCluster, type Trace } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { type Finding, folderOfOrigin, linked, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { at, listAt, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, Ref, refAsCode, refKey } from '../../model/kubernetes/ref';
import { aboutNeed } from '../charts/objects';
import { type Need, unitNeeds } from '../order/needs';
import { claimNameOf, isNeededByPod, podSpecOf, withoutUnmounted } from '../order/pod-needs';
import { type Provider, Providers } from '../order/providers';
import { codeForUnmet, namesakes, nearGroup, unmetNeeds } from '../order/unmet';
import { unitsWithSureNeeds } from './gaps';
import { issuesLogin, likelyMaker } from './likely-makers';
import { slipIn, unusedTwinOf } from './slips';
import { Suppliers } from './suppliers';
import { asksForSecret, withoutItsCrds } from './unread-charts';

// What a cluster needs and does not provide, where that may be no mistake.

/** The domain in an API group. Many projects share some domains. */
const PROJECT = /[^.]+\.((x-)?k8s\.io|coreos\.com|openshift\.io|cattle\.io|k8s\.aws|[^.]+)$/;

const twinsOf = ({ kind, name, namespace }: Ref, { all }: Providers): Provider[] =>
  all.filter(({ ref }) => ref.kind === kind && ref.name === name && ref.namespace !== namespace && ref.namespace);

function inOtherNamespace(wanted: Ref, providers: Providers): string | undefined {
  const [twin] = twinsOf(wanted, providers);
  return twin?.ref.namespace && `The namespace "${twin.ref.namespace}" has one of that name.`;
}

export const isWhollyEncrypted = (manifest: Manifest | undefined): boolean =>
  manifest?.kind.startsWith('ENC[') === true;

/** Without "encrypted_regex", sops also encrypts the kind and the name, and the engine decrypts those too. */
function isEncryptedBeside({ ref, subject }: Need, cluster: AnyCluster): boolean {
  const isBeside = ({ manifest, origin }: PlannedObject): boolean =>
    isWhollyEncrypted(manifest) &&
    ([folderOfOrigin(subject.origin), `${folderOfOrigin(subject.origin)}secrets/`].includes(folderOfOrigin(origin)) ||
      origin.file?.includes(`/${ref.name ?? ''}.`) === true);
  return ref.kind === 'Secret' && objectsOf(cluster).some(isBeside);
}

const keyOf = ({ ref }: Need): string => (ref.name === undefined ? ref.group : refKey(ref));

/** Ties together the findings about one thing that is missing. */
export const aboutLack = (finding: Finding, ref: Ref): Finding => ({
  ...linked(finding, 'lack of', refKey(ref)),
  lacks: ref.name,
});

/** Only a workload with no replicas has the need, and nothing scales that up. */
export function isIdle({ ref, subject: { manifest } }: Need, cluster: AnyCluster): boolean {
  const scalesIt = (one: PlannedObject): boolean =>
    at(one.manifest.spec, 'scaleTargetRef', 'name') === manifest?.metadata.name;
  return (
    cluster.isOpenWorld &&
    ref.namespace !== undefined &&
    at(manifest, 'spec', 'replicas') === 0 &&
    !objectsOf(cluster).some(scalesIt)
  );
}

/** What speaks for and against an object being there after all. */
interface Clues {
  readonly trace?: Trace;
  readonly maker?: Manifest;
  /** Why that maker is likely to create it. */
  readonly byOperator?: string;
  /** A sentence about an object that the reference misses only narrowly. */
  readonly slip?: string;
  /** The name of an unused object that is much like it. */
  readonly twin?: string;
}

class UnmetNeeds {
  private readonly suppliers: Suppliers;
  /** A repository that lacks several Secrets, or several Namespaces, keeps them somewhere else. */
  private readonly keptElsewhere: readonly string[];

  constructor(
    unmet: readonly Need[],
    private readonly cluster: AnyCluster,
    private readonly providers: Providers,
  ) {
    this.suppliers = new Suppliers(cluster);
    this.keptElsewhere = ['Secret', 'Namespace'].filter(
      (kind) => new Set(unmet.flatMap(({ ref }) => (ref.kind === kind ? ref.name : []))).size > 2,
    );
  }

  cluesTo({ ref, subject }: Need): Clues {
    const { cluster, providers } = this;
    const traced = isRepository(cluster) ? cluster.traceOf?.(ref) : undefined;
    // A guide that only has the name may mean the Secret in another namespace. So may a script, if that lies beside this.
    const mayBeMeant = ({ object }: Provider): boolean =>
      traced?.basis === 'mention' ||
      (ref.kind === 'Secret' &&
        object !== undefined &&
        folderOfOrigin(object.origin) === folderOfOrigin(subject.origin));
    const trace = traced?.why !== undefined && twinsOf(ref, providers).some(mayBeMeant) ? undefined : traced;
    const isLeftOut = trace?.leftOutFile !== undefined;
    const maker = ref.namespace === undefined || isLeftOut ? undefined : likelyMaker(ref, cluster, subject.manifest);
    // Operators make Services as a rule, but more often read a Secret than make one.
    const byOperator =
      maker && (ref.kind !== 'Secret' || (cluster.isOpenWorld && issuesLogin(maker, ref)))
        ? `the operator of ${describeObject(maker)} may create it`
        : undefined;
    const isNamedAfterMaker =
      byOperator !== undefined && ref.name?.startsWith(`${maker?.metadata.name ?? ''}-`) === true;
    const mayBeSlip =
      cluster.isOpenWorld && !isNamedAfterMaker && (trace?.why === undefined || trace.basis === 'mention');
    if (!mayBeSlip) return { trace, maker, byOperator };
    return { trace, maker, byOperator, slip: slipIn(ref, providers), twin: unusedTwinOf(ref, providers, cluster) };
  }

  /** Whoever makes the namespace may also fill it. */
  private isInForeignNamespace(ref: Ref): boolean {
    if (ref.namespace === undefined) return false;
    const namespace = Ref.namespace(ref.namespace);
    const isMisplaced =
      /^Service$|Repository$/.test(ref.kind ?? '') && inOtherNamespace(ref, this.providers) !== undefined;
    return !isMisplaced && !this.providers.has(namespace) && !this.suppliers.isOfNeighbour(namespace);
  }

  /** Why the need may be no mistake. */
  excuseFor(need: Need, { trace, byOperator, slip, twin }: Clues): string | undefined {
    const [{ cluster, providers, suppliers }, { ref }] = [this, need];
    if (nearGroup(ref, providers) !== undefined || (slip !== undefined && !suppliers.isOfNeighbour(ref)))
      return undefined;
    const supplier = suppliers.whyPresent(ref, trace, need.subject, twin !== undefined) ?? byOperator;
    if (supplier !== undefined) return supplier;
    if (trace?.leftOutFile === undefined && this.isInForeignNamespace(ref)) return 'its namespace is not in Git either';
    if (isEncryptedBeside(need, cluster)) return 'it may be in a file whose names are encrypted too';
    return isIdle(need, cluster) ? 'only a workload with no replicas needs it' : undefined;
  }

  /** Ties the finding to the others of the same cause. */
  private withLinks(found: Finding, ref: Ref, trace: Trace | undefined, hint: string | undefined): Finding {
    // Without its operator, an object lacks both its kind and its namespace.
    const isBasic = ref.name === undefined || ref.kind === 'Namespace';
    const finding = isBasic && found.line !== undefined ? linked(found, 'lacks', found.file, found.line) : found;
    if (trace?.leftOutFile !== undefined) return linked(finding, 'unlisted', trace.leftOutFile);
    // Each app has such a folder that nothing applies.
    if (trace?.unusedFolder !== undefined) return linked(finding, 'not applied', ref.kind);
    // One project has several API groups.
    if (ref.name === undefined) return linked(finding, 'project', PROJECT.exec(ref.group)?.[0] ?? ref.group);
    if (!this.cluster.isOpenWorld) return finding;
    if (hint === undefined && this.keptElsewhere.includes(ref.kind ?? ''))
      return linked(finding, 'outside Git', ref.kind);
    if (hint !== undefined && ref.kind?.endsWith('Repository')) return linked(finding, ref.kind, ref.namespace, hint);
    // A release that is turned off takes all its Services with it.
    return ref.kind === 'Service' ? linked(finding, 'services of', ref.namespace) : finding;
  }

  warningOf(need: Need, { trace, maker, slip, twin }: Clues): Finding {
    const [{ cluster, providers }, { ref, by }] = [this, need];
    const turnedOff = withoutItsCrds(releasesOf(cluster), ref)?.chart.name;
    const hint =
      trace?.hint ??
      slip ??
      (twin && `Did you mean "${twin}", which nothing uses?`) ??
      (turnedOff && `The chart ${turnedOff} is set to leave its CRDs out.`) ??
      (cluster.isOpenWorld ? inOtherNamespace(ref, providers) : undefined);
    const guess = hint ?? (maker && `Going by its name, the operator of ${describeObject(maker)} may create it.`);
    const [lack, fix] = cluster.isOpenWorld
      ? [
          hint ? 'which this cluster does not get' : 'which is not in this repository',
          'Add it. If it is made outside Git, suppress this.',
        ]
      : [
          `but nothing on "${cluster.name}" provides it`,
          `Add it to a unit. If it is installed outside Git, add ${refAsCode(ref)} to the cluster's "existing".`,
        ];
    const message = `${by} needs ${describeRef(ref)}, ${lack}.${guess === undefined ? '' : ` ${guess}`}${namesakes(ref, providers)}`;
    // A pull secret is often missing from every namespace.
    const cause =
      cluster.isOpenWorld && ref.name !== undefined ? refKey({ ...ref, namespace: undefined }) : keyOf(need);
    const found = withCause(warning(codeForUnmet(ref), aboutNeed(need), message, fix), trace?.unusedFolder ?? cause);
    return this.withLinks(aboutLack(found, ref), ref, trace, hint);
  }
}

/** A warning for each thing that is needed, unless something that was not read may supply it. */
export function warnOfUnmet(
  unmet: readonly Need[],
  cluster: AnyCluster,
  providers: Providers,
  unchecked: Unchecked[],
): Finding[] {
  if (unmet.length === 0) return [];
  const review = new UnmetNeeds(unmet, cluster, providers);
  const idleLast = [
    ...unmet.filter((need) => !isIdle(need, cluster)),
    ...unmet.filter((need) => isIdle(need, cluster)),
  ];
  return uniqueBy(idleLast, keyOf).flatMap((need) => {
    const { ref, by } = need;
    if (`${ref.namespace ?? ''}${ref.name ?? ''}`.includes('ENC[')) {
      unchecked.push({ what: `a reference of ${by}`, why: 'it is encrypted' });
      return [];
    }
    const clues = review.cluesTo(need);
    const why = review.excuseFor(need, clues);
    if (why === undefined) return review.warningOf(need, clues);
    unchecked.push({ what: `whether ${describeRef(ref)} exists`, why });
    return [];
  });
}

export function isUnmounted({ ref, subject: { manifest } }: Need): boolean {
  const pod = manifest && podSpecOf(manifest);
  // A StatefulSet puts the claim of a template in place of the volume of that name.
  const isReplaced = (volume: unknown): boolean =>
    listAt(manifest?.spec, 'volumeClaimTemplates').some(
      (claim) => at(claim, 'metadata', 'name') === at(volume, 'name'),
    );
  if (ref.kind === 'PersistentVolumeClaim')
    return listAt(pod, 'volumes').some((one) => claimNameOf(one) === ref.name && isReplaced(one));
  return isNeededByPod(ref, pod) && !isNeededByPod(ref, withoutUnmounted(pod));
}

export function checkUnmetNeeds(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  if (!cluster.isOpenWorld) return unmetNeeds(cluster).flatMap(({ finding }) => finding ?? []);
  const providers = new Providers(cluster);
  const needs = unitsWithSureNeeds(cluster).flatMap((unit) => unitNeeds(unit));
  // What the values of an unread chart name is a guess, and a volume may be made by hand. A near miss tells.
  const isNearMiss = (ref: Ref): boolean =>
    (slipIn(ref, providers) ?? unusedTwinOf(ref, providers, cluster)) !== undefined;
  const isRequired = ({ optional, release, ref }: Need): boolean =>
    !optional ||
    (release !== undefined && asksForSecret(release, ref)) ||
    ((release !== undefined || ref.kind === 'PersistentVolume') && isNearMiss(ref));
  return warnOfUnmet(
    needs.filter(
      (need) =>
        !providers.has(need.ref) && isRequired(need) && !isWhollyEncrypted(need.subject.manifest) && !isUnmounted(need),
    ),
    cluster,
    providers,
    unchecked,
  );
}
