import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { type Finding, folderOfOrigin, linked, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { at, groupOf, listAt, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, kindOf, Ref, refAsCode, refKey } from '../../model/kubernetes/ref';
import { aboutNeed } from '../charts/objects';
import { type Need, unitNeeds } from '../order/needs';
import { operatorProducts } from '../order/operator-products';
import { claimNameOf, podNeeds, podSpecOf, withoutUnmounted } from '../order/pod-needs';
import { Providers } from '../order/providers';
import { secretsMadeFrom } from '../order/secret-sources';
import { codeForUnmet, namesakes, nearGroup, unmetNeeds } from '../order/unmet';
import { hasOpenGaps } from './gaps';
import { slipIn } from './slips';
import { Suppliers } from './suppliers';
import { withoutItsCrds } from './unread-charts';

// What a cluster needs and does not provide, where that may be no mistake.

/** The domain in an API group. Many projects share some domains. */
const PROJECT = /[^.]+\.((x-)?k8s\.io|coreos\.com|openshift\.io|cattle\.io|k8s\.aws|[^.]+)$/;

/** Operators name what they create after the object that asks for it. */
function likelyMaker(
  { kind, name = '', namespace }: Ref,
  cluster: AnyCluster,
  asker: Manifest | undefined,
): Manifest | undefined {
  const custom = objectsOf(cluster).flatMap(({ manifest, engineObject }) =>
    engineObject ||
    manifest === asker ||
    isHarmlessKind(kindOf(manifest)) ||
    secretsMadeFrom(manifest).length > 0 ||
    isBuiltinGroup(groupOf(manifest)) ||
    operatorProducts(manifest).length > 0
      ? []
      : manifest,
  );
  const isNamedAfterKind = (one: Manifest): boolean =>
    kind === 'Service' &&
    one.metadata.namespace === undefined &&
    name.startsWith(`${/^[A-Z][a-z]{4,}/.exec(one.kind)?.[0].toLowerCase() ?? ''}-`);
  return (
    custom.find(({ metadata }) => metadata.namespace === namespace && name.includes(metadata.name)) ??
    custom.find(isNamedAfterKind) ??
    // An operator may give its Services any name.
    custom.find(
      (one) =>
        kind === 'Service' && cluster.isOpenWorld && one.metadata.namespace === namespace && !isDataKind(kindOf(one)),
    )
  );
}

/** Such a kind stands for a login, which its operator hands out. A Secret that the object names is one that it reads. */
const issuesLogin = ({ kind, metadata, spec }: Manifest, { name = '' }: Ref): boolean =>
  /(Client|User|Account|Credentials?|Token|Key|Bucket|Access|Tunnel)(Claim|Request)?$/.test(kind) &&
  `${name}-`.startsWith(`${metadata.name}-`) &&
  !JSON.stringify(spec ?? {}).includes(`"${name}"`);

function inOtherNamespace({ kind, name, namespace }: Ref, { all }: Providers): string | undefined {
  const twin = all.find(({ ref }) => ref.kind === kind && ref.name === name && ref.namespace !== namespace);
  return twin?.ref.namespace && `The namespace "${twin.ref.namespace}" has one of that name.`;
}

const isWhollyEncrypted = (manifest: Manifest | undefined): boolean => manifest?.kind.startsWith('ENC[') === true;

/** Without "encrypted_regex", sops also encrypts the kind and the name, and the engine decrypts those too. */
function encryptedBeside({ ref, subject }: Need, cluster: AnyCluster): string | undefined {
  const isBeside = ({ manifest, origin }: PlannedObject): boolean =>
    isWhollyEncrypted(manifest) &&
    (folderOfOrigin(origin) === folderOfOrigin(subject.origin) ||
      origin.file?.includes(`/${ref.name ?? ''}.`) === true);
  return ref.kind === 'Secret' && objectsOf(cluster).some(isBeside)
    ? 'it may be in a file whose names are encrypted too'
    : undefined;
}

/** A warning for each thing that is needed, unless something that was not read may supply it. */
export function warnOfUnmet(
  unmet: readonly Need[],
  cluster: AnyCluster,
  providers: Providers,
  unchecked: Unchecked[],
): Finding[] {
  const suppliers = unmet.length > 0 ? new Suppliers(cluster) : undefined;
  const keyOf = ({ ref }: Need): string => (ref.name === undefined ? ref.group : refKey(ref));
  const lacksManySecrets = new Set(unmet.flatMap(({ ref }) => (ref.kind === 'Secret' ? ref.name : []))).size > 2;
  const isScaled = (workload: Manifest | undefined): boolean =>
    objectsOf(cluster).some(({ manifest }) => at(manifest.spec, 'scaleTargetRef', 'name') === workload?.metadata.name);
  const isIdle = ({ ref, subject: { manifest } }: Need): boolean =>
    cluster.isOpenWorld && ref.namespace !== undefined && at(manifest, 'spec', 'replicas') === 0 && !isScaled(manifest);
  return uniqueBy([...unmet.filter((need) => !isIdle(need)), ...unmet.filter(isIdle)], keyOf).flatMap((need) => {
    const { ref, by } = need;
    if (`${ref.namespace ?? ''}${ref.name ?? ''}`.includes('ENC[')) {
      unchecked.push({ what: `a reference of ${by}`, why: 'it is encrypted' });
      return [];
    }
    const traced = isRepository(cluster) ? cluster.traceOf?.(ref) : undefined;
    // A guide that only has the name may mean the Secret in that other namespace.
    const trace = traced?.basis === 'mention' && inOtherNamespace(ref, providers) !== undefined ? undefined : traced;
    const isLeftOut = trace?.leftOutFile !== undefined;
    const maker =
      ref.namespace === undefined || isLeftOut ? undefined : likelyMaker(ref, cluster, need.subject.manifest);
    // Operators make Services as a rule, but more often read a Secret than make one.
    const byOperator =
      maker && (ref.kind !== 'Secret' || (cluster.isOpenWorld && issuesLogin(maker, ref)))
        ? `the operator of ${describeObject(maker)} may create it`
        : undefined;
    const isMisplaced = ref.kind === 'Service' && inOtherNamespace(ref, providers) !== undefined;
    // Whoever makes the namespace may also fill it.
    const inForeignNamespace =
      ref.namespace !== undefined &&
      !isLeftOut &&
      !isMisplaced &&
      !providers.has(Ref.namespace(ref.namespace)) &&
      !suppliers?.isOfNeighbour(Ref.namespace(ref.namespace))
        ? 'its namespace is not in Git either'
        : undefined;
    const isNamedAfterMaker =
      byOperator !== undefined && ref.name?.startsWith(`${maker?.metadata.name ?? ''}-`) === true;
    const slip =
      cluster.isOpenWorld && !isNamedAfterMaker && (trace?.why === undefined || trace.basis === 'mention')
        ? slipIn(ref, providers)
        : undefined;
    const why =
      nearGroup(ref, providers) === undefined && (slip === undefined || suppliers?.isOfNeighbour(ref))
        ? (suppliers?.whyPresent(ref, trace, need.subject) ??
          byOperator ??
          inForeignNamespace ??
          encryptedBeside(need, cluster) ??
          (isIdle(need) ? 'only a workload with no replicas needs it' : undefined))
        : undefined;
    if (why !== undefined) {
      unchecked.push({ what: `whether ${describeRef(ref)} exists`, why });
      return [];
    }
    const turnedOff = withoutItsCrds(releasesOf(cluster), ref)?.chart.name;
    const hint =
      trace?.hint ??
      slip ??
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
    // Without its operator, an object lacks both its kind and its namespace.
    const isBasic = ref.name === undefined || ref.kind === 'Namespace';
    const finding = isBasic && found.line !== undefined ? linked(found, 'lacks', found.file, found.line) : found;
    if (isLeftOut) return linked(finding, 'unlisted', trace.leftOutFile);
    // Each app has such a folder that nothing applies.
    if (trace?.unusedFolder !== undefined) return linked(finding, 'not applied', ref.kind);
    // A repository that lacks several Secrets keeps them somewhere else.
    if (cluster.isOpenWorld && ref.kind === 'Secret' && hint === undefined && lacksManySecrets)
      return linked(finding, 'secrets outside Git');
    if (cluster.isOpenWorld && hint !== undefined && ref.kind?.endsWith('Repository'))
      return linked(finding, ref.kind, ref.namespace, hint);
    // A release that is turned off takes all its Services with it.
    if (cluster.isOpenWorld && ref.kind === 'Service') return linked(finding, 'services of', ref.namespace);
    // One project has several API groups.
    return ref.name === undefined ? linked(finding, 'project', PROJECT.exec(ref.group)?.[0] ?? ref.group) : finding;
  });
}

function isUnmounted({ ref, subject: { manifest } }: Need): boolean {
  const pod = manifest && podSpecOf(manifest);
  // A StatefulSet puts the claim of a template in place of the volume of that name.
  const isReplaced = (volume: unknown): boolean =>
    listAt(manifest?.spec, 'volumeClaimTemplates').some(
      (claim) => at(claim, 'metadata', 'name') === at(volume, 'name'),
    );
  if (ref.kind === 'PersistentVolumeClaim')
    return listAt(pod, 'volumes').some((one) => claimNameOf(one) === ref.name && isReplaced(one));
  const isNeededBy = (spec: unknown): boolean =>
    podNeeds(spec, ref.namespace).some((one) => refKey(one) === refKey(ref));
  return isNeededBy(pod) && !isNeededBy(withoutUnmounted(pod));
}

export function checkUnmetNeeds(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  if (!cluster.isOpenWorld) return unmetNeeds(cluster).flatMap(({ finding }) => finding ?? []);
  const providers = new Providers(cluster);
  const needs = cluster.units.flatMap((unit) => (hasOpenGaps(unit) || unit.isSuspended ? [] : unitNeeds(unit)));
  return warnOfUnmet(
    needs.filter(
      (need) =>
        !need.optional && !providers.has(need.ref) && !isWhollyEncrypted(need.subject.manifest) && !isUnmounted(need),
    ),
    cluster,
    providers,
    unchecked,
  );
}
