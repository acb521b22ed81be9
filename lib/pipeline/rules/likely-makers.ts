import { objectsOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { kindOf, type Ref } from '../../model/kubernetes/ref';
import { withChartObjects } from '../charts/objects';
import { operatorProducts } from '../order/operator-products';
import { secretsMadeFrom } from '../order/secret-sources';

// What an operator that Keelson does not know may create, going by the names of its objects.

/** A custom resource that may bring other objects, and is not one of the known sources of Secrets. */
export const mayAskOperator = (manifest: Manifest): boolean =>
  !isBuiltinGroup(groupOf(manifest)) && !isHarmlessKind(kindOf(manifest)) && secretsMadeFrom(manifest).length === 0;

/** Operators name what they create after the object that asks for it. */
export function likelyMaker(
  { kind, name = '', namespace }: Ref,
  cluster: AnyCluster,
  asker: Manifest | undefined,
): Manifest | undefined {
  const custom = objectsOf(withChartObjects(cluster)).flatMap(({ manifest, engineObject }) =>
    engineObject || manifest === asker || !mayAskOperator(manifest) || operatorProducts(manifest).length > 0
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
export const issuesLogin = ({ kind, metadata, spec }: Manifest, { name = '' }: Ref): boolean =>
  /(Client|User|Account|Credentials?|Token|Key|Bucket|Access|Tunnel)(Claim|Request)?$/.test(kind) &&
  `${name}-`.startsWith(`${metadata.name}-`) &&
  !JSON.stringify(spec ?? {}).includes(`"${name}"`);
