import { isDeepStrictEqual } from 'node:util';
import { objectsOf, releasesOf } from '../../../model/cluster/queries';
import type { PlannedObject } from '../../../model/cluster/spec';
import type { Release, RepositoryCluster, RepositoryUnit } from '../../../model/cluster/stages';
import { groupBy } from '../../../model/collections';
import { mayBind } from '../../../model/kubernetes/bindings';
import type { Manifest } from '../../../model/kubernetes/manifest';
import { describeObject, type Ref } from '../../../model/kubernetes/ref';
import { secretsMadeFrom } from '../../order/secret-sources';
import { hasGapFor } from '../../rules/gaps';
import { likelyMaker, mayAskOperator } from '../../rules/likely-makers';
import { Suppliers } from '../../rules/suppliers';
import { isWhollyEncrypted } from '../../rules/unmet-needs';
import { keyOf } from '../repository-units';
import { BINDING_FOR, isSameRelease, type Supply } from './supplies';
import type { Use } from './uses';

// What may take the place of an object that a change removes. A vague guess counts only for what the change adds.

const mentions = (value: unknown, { name = '' }: Ref): boolean => JSON.stringify(value ?? {}).includes(`"${name}"`);

const withoutVersion = (address: string): string => address.replace(/\d+(\.\d+)+|\b[\da-f]{7,}\b/g, '');

/** A new version of a chart may add an object, which it then names after the release. */
const mayRenderMore = (was: Release, now: Release, { name = '' }: Ref): boolean =>
  was.chart.name !== now.chart.name ||
  !isDeepStrictEqual(was.values, now.values) ||
  (was.chart.version !== now.chart.version && name.includes(now.name));

export class Replacements {
  private readonly standing: Suppliers;
  private readonly oldObjects: ReadonlyMap<string, readonly PlannedObject[]>;
  private readonly oldUnread: ReadonlySet<string>;

  constructor(
    private readonly cluster: RepositoryCluster,
    private readonly before: readonly RepositoryUnit[],
  ) {
    this.standing = new Suppliers(cluster);
    this.oldObjects = groupBy(objectsOf({ units: before }), keyOf);
    this.oldUnread = new Set(before.flatMap((unit) => unit.unread.map(({ what }) => withoutVersion(what))));
  }

  /** The cluster with only what is new, or what names `ref` for the first time. */
  private addedFor(ref: Ref): RepositoryCluster {
    const { cluster, before, oldObjects, oldUnread } = this;
    const isAdded = (now: PlannedObject): boolean => {
      const was = oldObjects.get(keyOf(now));
      return !was || (mentions(now.manifest.spec, ref) && !was.some(({ manifest }) => mentions(manifest.spec, ref)));
    };
    const oldReleases = releasesOf({ units: before });
    const units = cluster.units.map((unit) => ({
      ...unit,
      objects: unit.objects.filter(isAdded),
      releases: unit.releases.filter((now) =>
        oldReleases.every((was) => !isSameRelease(was, now) || mayRenderMore(was, now, ref)),
      ),
      unread: unit.unread.filter(({ what }) => !oldUnread.has(withoutVersion(what))),
      isDamaged: unit.isDamaged && !before.some((was) => was.name === unit.name && was.isDamaged),
    }));
    return { ...cluster, units, neighbours: [] };
  }

  /** It continues "because". */
  whyReplaced({ ref, unit: from }: Supply, { subject, by, ref: wanted }: Use): string | undefined {
    const binder =
      wanted.kind === BINDING_FOR && objectsOf(this.cluster).find(({ manifest }) => mayBind(manifest, wanted));
    if (binder) return `${describeObject(binder.manifest)} may give that account its rights`;
    // A source cannot bring its own login, nor a unit its own source.
    const isLogin = subject.manifest?.kind.endsWith('Repository') === true;
    const isInNeed = ({ sync }: RepositoryUnit): boolean => sync !== undefined && describeObject(sync) === by;
    const delivered = this.standing.whyDelivered(ref) ?? (isLogin ? undefined : this.standing.whyInPrivateSource(ref));
    if (delivered !== undefined) return delivered;
    const fresh = this.addedFor(ref);
    const added = {
      ...fresh,
      units: fresh.units.filter((unit) => !isInNeed(unit) || !ref.kind?.endsWith('Repository')),
    };
    const manifests = objectsOf(added).flatMap(({ manifest, engineObject }) => (engineObject ? [] : manifest));
    if (ref.kind === 'Secret' && manifests.some(isWhollyEncrypted))
      return 'it may now be in a file whose names are encrypted too';
    const fits = (namespace: string | undefined): boolean =>
      ref.namespace === undefined || (namespace ?? ref.namespace) === ref.namespace;
    const asksForIt = (manifest: Manifest): boolean =>
      manifest !== subject.manifest &&
      mayAskOperator(manifest) &&
      ((fits(manifest.metadata.namespace) && manifest.metadata.name === ref.name) ||
        (mentions(manifest.spec, ref) &&
          (fits(manifest.metadata.namespace) || mentions(manifest.spec, { ...ref, name: ref.namespace }))));
    const maker = manifests.find(asksForIt) ?? likelyMaker(ref, added, subject.manifest);
    if (maker) return `the operator of ${describeObject(maker)} may create it from now on`;
    const unread = added.units.find(
      (unit) => hasGapFor(ref, unit) && (unit.name === from.name || fits(unit.defaultNamespace)),
    );
    if (unread) return `it may now be in a part of "${unread.name}" that was not read`;
    const suppliers = new Suppliers(added);
    const addsSuchKind = manifests.some((one) => one.kind === ref.kind || secretsMadeFrom(one).length > 0);
    return (addsSuchKind ? suppliers.whyNameIsOpen(ref) : undefined) ?? suppliers.whyMade(ref, subject);
  }
}
