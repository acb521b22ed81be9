import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import type { Finding, Unchecked } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { Providers } from '../../pipeline/order/providers';
import { hasOpenGaps } from '../../pipeline/rules/gaps';
import { needOf } from '../../pipeline/rules/references';
import { warnOfUnmet } from '../../pipeline/rules/unmet-needs';
import { isFluxKustomization, isHelmRelease } from './read';

// The ServiceAccounts under which Flux applies a Kustomization or installs a release.

const KEYS = ['spec', 'serviceAccountName'];

/** With a kubeconfig, the account is on another cluster. */
function accountOf({ manifest }: PlannedObject): Ref | undefined {
  const name = textAt(manifest, ...KEYS);
  const isOnThisCluster =
    (isFluxKustomization(manifest) || isHelmRelease(manifest)) && !at(manifest.spec, 'kubeConfig');
  return name && isOnThisCluster ? Ref.object('', 'ServiceAccount', manifest.metadata.namespace, name) : undefined;
}

/** Whether the object binds a role to the account, or to one of its groups. */
function binds({ manifest }: PlannedObject, { namespace = '', name = '' }: Ref): boolean {
  const names = [`system:serviceaccount:${namespace}:${name}`, `system:serviceaccounts:${namespace}`];
  return listAt(manifest, 'subjects').some((subject) =>
    at(subject, 'kind') === 'ServiceAccount'
      ? at(subject, 'name') === name && (at(subject, 'namespace') ?? manifest.metadata.namespace) === namespace
      : names.includes(textAt(subject, 'name') ?? ''),
  );
}

/** Flux only impersonates the account, so one that has a binding works without existing. */
export function absentAccounts(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  if (!isRepository(cluster) || !cluster.isOpenWorld) return [];
  const users = cluster.units
    .flatMap((unit) => (hasOpenGaps(unit) || unit.isSuspended ? [] : unit.objects))
    .flatMap((object) => {
      const ref = accountOf(object);
      // Flux's own accounts come with its controllers.
      return ref && !/^(default|(kustomize|helm)-controller|flux-operator)$/.test(ref.name ?? '')
        ? { object, ref }
        : [];
    });
  if (users.length === 0) return [];
  const providers = new Providers(cluster);
  const around = objectsOf({ units: [...cluster.units, ...(cluster.neighbours ?? [])] });
  const unmet = users
    .filter(({ ref }) => !providers.has(ref) && !around.some((one) => binds(one, ref)))
    .map(({ object, ref }) => needOf(object, { ref, keys: KEYS }));
  return warnOfUnmet(unmet, cluster, providers, unchecked);
}
