import { hasVariable, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import {
  type AnyCluster,
  isRepository,
  type Release,
  type RepositoryUnit,
  type ResolvedUnit,
  type Trace,
} from '../../model/cluster/stages';
import type { Subject } from '../../model/findings/finding';
import { NOT_FETCHED } from '../../model/git/remote-source';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref, refKey } from '../../model/kubernetes/ref';
import { objectsInChart } from '../charts/objects';
import { mayBringKind } from '../order/operator-kinds';
import { mayMakeSecret, operatorProducts } from '../order/operator-products';
import { Providers } from '../order/providers';
import { objectProvides } from '../order/provides';
import { isOpaque } from '../order/unread';
import { makesKindsOf, mayCreateObject } from './controllers';
import { hasGapFor, mayServeOthers, publishedWith } from './gaps';
import { platformWith } from './platforms';
import { fetchesSecrets, unreadCharts } from './unread-charts';

// Who may supply what a cluster needs, although nothing in it is known to.

/** A service mesh or OpenShift puts these into namespaces. */
const INJECTED = ['istio-ca-root-cert', 'linkerd-identity-trust-roots', 'openshift-service-ca.crt'];
const OVER_SSH = / of (ssh:|git@)/;
const FOR_SECRETS = /secret|sops|vault\b|\bprivate\b| of \S+[-_/]configs?(\.git)?( |$)/;
const OPERATOR_FOR_SECRETS = /(external|sealed)-secrets|secrets-store|\S+-operator/g;
const VARIABLE = /\$\{.*\}/;
const USERS_OWN = /^(Secret|ConfigMap|PersistentVolumeClaim|ClusterIssuer|ClusterSecretStore|IPAddressPool)$/;
const COPIES = /reflect|replicat|kubed/i;
const COPIERS = ['ClusterExternalSecret', 'Bundle', 'ClusterSecret', 'ClusterPolicy'];

export const inUnreadPart = (unit: ResolvedUnit | undefined): string | undefined =>
  unit && `it may come from a part of "${unit.name}" that was not read`;

/** Whether a text with variables may turn into `text`. */
function mayBecome(pattern = '', text = ''): boolean {
  const [start = '', ...rest] = pattern.split(VARIABLE);
  return rest.length === 0 ? text === pattern : text.startsWith(start) && text.endsWith(rest.join(''));
}

export class Suppliers {
  private readonly units: readonly ResolvedUnit[];
  private readonly ofNeighbours: Providers;
  private all?: readonly PlannedObject[];
  private opened?: readonly PlannedObject[];
  private copiers?: readonly Manifest[];
  private withVariables?: readonly Ref[];

  constructor(private readonly cluster: AnyCluster) {
    const neighbours = isRepository(cluster) ? (cluster.neighbours ?? []) : [];
    this.units = [...cluster.units, ...neighbours];
    this.ofNeighbours = new Providers({ ...cluster, units: neighbours });
  }

  private get objects(): readonly PlannedObject[] {
    return (this.all ??= objectsOf({ units: this.units }));
  }

  /** Those that may ask an operator for something, also inside charts. */
  private get withThoseInCharts(): readonly PlannedObject[] {
    return (this.opened ??= [
      ...this.objects,
      ...releasesOf({ units: this.units }).flatMap((one) => objectsInChart(one)),
    ]);
  }

  private isCopied({ kind = '', name = '', namespace }: Ref): boolean {
    if (namespace === undefined || !/^(Secret|ConfigMap)$/.test(kind)) return false;
    this.copiers ??= this.withThoseInCharts
      .map(({ manifest }) => manifest)
      .filter((manifest) => COPIERS.includes(manifest.kind) || COPIES.test(JSON.stringify(manifest)));
    return this.copiers.some((manifest) =>
      COPIERS.includes(manifest.kind)
        ? JSON.stringify(manifest).includes(`"${name}"`)
        : objectProvides(manifest).some((ref) => ref.name === name && ref.namespace !== namespace),
    );
  }

  /** Such as a certificate for `${DOMAIN}-tls`, where Git does not have that variable. */
  private mayBeNamedSo({ kind, namespace, name }: Ref): boolean {
    if (!this.cluster.isOpenWorld) return false;
    this.withVariables ??= objectsOf(this.cluster)
      .flatMap(({ manifest }) => objectProvides(manifest))
      .filter((other) => VARIABLE.test(refKey(other)));
    return this.withVariables.some(
      (other) => other.kind === kind && mayBecome(other.name, name) && mayBecome(other.namespace, namespace),
    );
  }

  isOfNeighbour(ref: Ref): boolean {
    return this.ofNeighbours.has(ref);
  }

  whyNameIsOpen(ref: Ref): string | undefined {
    if (hasVariable(this.cluster, refKey(ref))) return 'its name has a variable';
    return this.mayBeNamedSo(ref) ? 'the name of an object that may be it has a variable' : undefined;
  }

  /** Why it may be there, if anything speaks for that. If a kustomization leaves it out, no guess counts. */
  whyPresent(
    ref: Ref,
    { why, basis, leftOutFile, unusedFolder }: Trace = {},
    asker?: Subject,
    hasTwin = false,
  ): string | undefined {
    const { cluster } = this;
    const ofName = this.whyNameIsOpen(ref);
    if (ofName !== undefined) return ofName;
    if (this.isOfNeighbour(ref)) return 'it may come from another entry';
    // Longhorn keeps its class in a ConfigMap, and applies it from there.
    const holdsClass = ({ manifest }: PlannedObject): boolean =>
      manifest.kind === 'ConfigMap' &&
      Object.values(manifest.data ?? {}).some(
        (text) => /^kind: StorageClass$/m.test(String(text)) && String(text).includes(` name: ${ref.name ?? ''}\n`),
      );
    if (cluster.isOpenWorld && ref.kind === 'StorageClass' && this.withThoseInCharts.some(holdsClass))
      return 'a controller seems to create it from a ConfigMap';
    const namesClass = ({ manifest: { kind, metadata } }: PlannedObject): boolean =>
      kind === 'StorageCluster' && ref.name?.startsWith(`${metadata.name}-`) === true;
    if (cluster.isOpenWorld && ref.kind === 'StorageClass' && this.withThoseInCharts.some(namesClass))
      return 'going by its name, the operator of a StorageCluster creates it';
    // A release that replaces plain manifests leaves their files behind.
    const isNamesake = ({ name, namespace, listsAll }: Release): boolean =>
      !listsAll && ref.kind === 'Service' && name === ref.name && namespace === ref.namespace;
    if (leftOutFile !== undefined && !releasesOf(cluster).some(isNamesake)) return undefined;
    if (isRepository(cluster) && cluster.isMadeUp) return 'the cluster is made up';
    const platform = cluster.isOpenWorld ? platformWith(ref) : undefined;
    if (platform !== undefined) return `it may come with ${platform}`;
    if (cluster.isOpenWorld && ref.kind === 'ConfigMap' && INJECTED.includes(ref.name ?? ''))
      return 'going by its name, a controller creates it';
    // Of custom kinds, a distribution has only those for its own Traefik there.
    const isOfSystem = isBuiltinGroup(ref.group) ? ref.kind !== 'Secret' : refKey(ref).includes('traefik');
    if (cluster.isOpenWorld && ref.namespace === 'kube-system' && isOfSystem)
      return 'it may come with Kubernetes, or with a chart in kube-system';
    // A file that tells how to make this very object says more than any guess below.
    if (why !== undefined && basis !== 'mention') return why;
    const isInstalled = (one: { ref: Ref }): boolean => refKey(one.ref) === refKey(Ref.apiGroup(ref.group));
    const installer = isRepository(cluster) && ref.name === undefined && cluster.seemsPreinstalled.find(isInstalled);
    if (installer) return `${installer.file} seems to install it`;
    return this.whyMade(ref, asker, hasTwin, unusedFolder) ?? why;
  }

  /** Why a controller may put it there, going by an object or a chart that is meant for that. */
  whyDelivered(ref: Ref): string | undefined {
    if (this.isCopied(ref)) return 'a controller may copy it from another namespace';
    if (!this.cluster.isOpenWorld || ref.kind !== 'Secret') return undefined;
    const fetcher = this.withThoseInCharts.find(({ manifest }) => mayMakeSecret(manifest, ref));
    if (fetcher) return `an operator may make it from the ${fetcher.manifest.kind}`;
    const syncer = releasesOf({ units: this.units }).find(fetchesSecrets);
    return syncer && `the controller of the chart ${syncer.chart.name} may fetch it`;
  }

  /** People keep their Secrets in a second, private repository. */
  whyInPrivateSource(ref: Ref): string | undefined {
    // The private repository of one app has no Secrets for other namespaces.
    const holdsSecrets = ({
      unread,
      defaultNamespace = ref.namespace,
    }: Pick<RepositoryUnit, 'unread' | 'defaultNamespace'>): boolean =>
      unread.some(
        ({ what, why }) =>
          why === NOT_FETCHED &&
          (FOR_SECRETS.test(what.replace(OPERATOR_FOR_SECRETS, '')) ||
            (OVER_SSH.test(what) && defaultNamespace === (ref.namespace ?? defaultNamespace))),
      );
    return isRepository(this.cluster) && ref.kind === 'Secret'
      ? inUnreadPart(this.units.find(holdsSecrets))
      : undefined;
  }

  /** Why the units may bring it about: through a controller, or in a part that was not read. */
  whyMade(ref: Ref, asker?: Subject, hasTwin = false, unusedFolder?: string): string | undefined {
    const delivered = this.whyDelivered(ref);
    if (delivered !== undefined) return delivered;
    const { cluster, units } = this;
    // A release cannot make what it takes its values from.
    const isInput = listAt(asker?.manifest?.spec, 'valuesFrom').some((one) => textAt(one, 'name') === ref.name);
    const releases = releasesOf({ units }).filter(({ origin }) => !isInput || origin.file !== asker?.origin.file);
    if (cluster.isOpenWorld && mayCreateObject(units, ref)) return 'a workload of its namespace may create it';
    if (cluster.isOpenWorld && ref.name === undefined && units.some((unit) => makesKindsOf(unit, ref.group)))
      return 'a workload may create its own CRDs';
    const bringer =
      cluster.isOpenWorld && ref.name === undefined
        ? this.withThoseInCharts.find(({ manifest }) => mayBringKind(manifest, ref))
        : undefined;
    const isProduct = ({ manifest }: Pick<PlannedObject, 'manifest'>): boolean =>
      operatorProducts(manifest).some((one) => refKey(one) === refKey(ref));
    if (releases.some((release) => objectsInChart(release, isProduct).length > 0))
      return 'an operator creates it for an object of a chart';
    // If Git has this very object for another cluster, or under a name much like it, no chart makes it.
    const isUsersOwn = hasTwin || (unusedFolder !== undefined && USERS_OWN.test(ref.kind ?? ''));
    if (!isUsersOwn && unreadCharts(releases, ref).length > 0) return 'it may come from a chart that was not read';
    if (bringer) return `an operator may install it for a ${bringer.manifest.kind}`;
    const [address] = isRepository(cluster)
      ? (units as RepositoryUnit[]).flatMap((unit) => publishedWith(ref, unit))
      : [];
    if (address !== undefined) return `it may be in ${address}`;
    // If the path of a unit is only misspelt, the object is in a folder that no unit applies.
    const isEmpty = ({ paths, unread }: RepositoryUnit): boolean =>
      paths?.files.length === 0 && unread.length === 0 && ref.name !== undefined && unusedFolder === undefined;
    const withGap = isRepository(cluster)
      ? (units as RepositoryUnit[]).find(
          (unit) =>
            hasGapFor(ref, unit) &&
            !isEmpty(unit) &&
            mayServeOthers(ref, unit) &&
            (ref.namespace === undefined || ref.kind === 'Gateway' || unit.defaultNamespace === ref.namespace),
        )
      : units.find(isOpaque);
    return inUnreadPart(withGap) ?? this.whyInPrivateSource(ref);
  }
}
