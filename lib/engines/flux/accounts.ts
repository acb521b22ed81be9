import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { mayBind } from '../../model/kubernetes/bindings';
import { at, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, Ref, refKey } from '../../model/kubernetes/ref';
import { aboutField } from '../../pipeline/charts/objects';
import { appliedBy } from '../../pipeline/guard/needed/supplies';
import { Providers } from '../../pipeline/order/providers';
import { hasOpenGaps, unitsWithSureNeeds } from '../../pipeline/rules/gaps';
import { needOf } from '../../pipeline/rules/references';
import { aboutLack, warnOfUnmet } from '../../pipeline/rules/unmet-needs';

// The ServiceAccounts as which Flux applies a Kustomization or installs a release. It only impersonates them,
// so such an account needs a binding, and need not exist.

const KEYS = ['spec', 'serviceAccountName'];
/** These come with Flux, and a policy often binds the default account. */
const GIVEN = /^(default|(kustomize|helm)-controller|flux-operator)$/;

/** With a kubeconfig, the account is on another cluster. */
export function accountOf(manifest: Manifest): Ref | undefined {
  const name = textAt(manifest, ...KEYS);
  return name && !GIVEN.test(name) && !at(manifest.spec, 'kubeConfig')
    ? Ref.object('', 'ServiceAccount', manifest.metadata.namespace, name)
    : undefined;
}

function withoutRights(object: PlannedObject, account: Ref): Finding {
  const message = `${describeObject(object.manifest)} acts as ${describeRef(account)}, to which Git binds no role. Flux cannot apply anything as that account.`;
  const finding = warning(
    'missing-reference',
    aboutField(object, KEYS),
    message,
    'Add a RoleBinding. If it is made outside Git, suppress this.',
  );
  return aboutLack(withCause(finding, refKey(account)), account);
}

export function accountsWithoutRights(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  if (!isRepository(cluster) || !cluster.isOpenWorld) return [];
  const users = unitsWithSureNeeds(cluster)
    .flatMap((unit) => unit.objects)
    .flatMap((object) => {
      const ref = object.engineObject?.actsAs;
      return ref ? { object, ref } : [];
    });
  if (users.length === 0) return [];
  const units: RepositoryUnit[] = [...cluster.units, ...(cluster.neighbours ?? [])];
  const [providers, around] = [new Providers(cluster), appliedBy(units).flatMap(({ object }) => object ?? [])];
  const unbound = users.filter(({ ref }) => !around.some((one) => mayBind(one.manifest, ref)));
  const absent = unbound.filter(({ ref }) => !providers.has(ref));
  // Whoever makes an account outside the objects in Git may bind it too.
  const isInGit = (ref: Ref): boolean =>
    providers.of(ref).some(({ object, unit }) => object && !hasOpenGaps(unit as RepositoryUnit));
  return [
    ...unbound.flatMap(({ object, ref }) => (isInGit(ref) ? withoutRights(object, ref) : [])),
    ...warnOfUnmet(
      absent.map(({ object, ref }) => needOf(object, { ref, keys: KEYS })),
      cluster,
      providers,
      unchecked,
    ),
  ];
}
