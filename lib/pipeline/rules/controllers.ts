import { objectsOf } from '../../model/cluster/queries';
import type { ResolvedUnit } from '../../model/cluster/stages';
import { at, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { allowsCreating } from '../../model/kubernetes/roles';
import { wordPattern } from '../../model/text/names';
import { objectsInChart } from '../charts/objects';
import { containersOf, podSpecOf } from '../order/pod-needs';
import { wordsOf } from './gaps';

// What the cluster's own workloads may create at run time, going by their roles.

const CERTIFICATE = /tls|cert|webhook|admission|-ca\b/;

/** A workload has the name in a command or as the value of a variable, which is no reference to the object. */
function isToldName(manifest: Manifest, name: string): boolean {
  const texts = containersOf(podSpecOf(manifest)).flatMap((one) => [
    ...textsAt(one, 'command'),
    ...textsAt(one, 'args'),
    ...listAt(one, 'env').flatMap((variable) => textAt(variable, 'value') ?? []),
  ]);
  return texts.length > 0 && new RegExp(wordPattern(name)).test(texts.join('\n'));
}

/** A controller names its objects after itself or after their use, or it is told the name. */
export function mayCreateObject(units: readonly ResolvedUnit[], { kind = '', name = '', namespace }: Ref): boolean {
  if (!/^(Secret|ConfigMap|Service)$/.test(kind)) return false;
  const local = objectsOf({ units }).flatMap(({ manifest }) =>
    manifest.metadata.namespace === namespace ? manifest : [],
  );
  const roles = local.filter((one) => one.kind === 'Role' && allowsCreating(one, `${kind.toLowerCase()}s`));
  if (roles.length === 0) return false;
  return (
    (kind === 'Secret' && CERTIFICATE.test(name)) ||
    roles.some(({ metadata }) => wordsOf(metadata.name).some((word) => name.includes(word))) ||
    (kind !== 'Service' && local.some((one) => isToldName(one, name)))
  );
}

/** It may create CRDs, and has rules for the group. A role for all resources says nothing about CRDs. */
export function makesKindsOf({ objects, releases }: ResolvedUnit, group: string): boolean {
  const hasRuleFor = (wanted: string, role: Manifest): boolean =>
    listAt(at(role, 'rules')).some((rule) => textsAt(rule, 'apiGroups').includes(wanted));
  const roles = [...objects, ...releases.flatMap((release) => objectsInChart(release))].map(({ manifest }) => manifest);
  return (
    roles.some(
      (role) =>
        role.kind === 'ClusterRole' &&
        hasRuleFor('apiextensions.k8s.io', role) &&
        allowsCreating(role, 'customresourcedefinitions'),
    ) && roles.some((role) => hasRuleFor(group, role))
  );
}
