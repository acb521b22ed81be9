import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { memoized } from '../../model/memo';
import type { Ref } from '../../model/kubernetes/ref';
import { isMisspelt } from '../../model/text/misspelt';
import type { Providers } from '../order/providers';
import { objectProvides } from '../order/provides';

// An object that Git has, and that a reference misses only narrowly. That outweighs any guess at who else may make it.

const stable = (group: string): string => group.replace('.x-k8s', '.k8s');

/** A sentence about that object, if there is one. */
export function slipIn({ group, kind = '', name, namespace }: Ref, { all }: Providers): string | undefined {
  if (name === undefined) return undefined;
  for (const { ref: other } of all) {
    const isSibling = other.kind === kind && other.namespace === namespace;
    if (other.group === group && isSibling && isMisspelt(name, other.name))
      return `Did you mean "${other.name ?? ''}"?`;
    if (other.name !== name) continue;
    if (
      other.group === group &&
      [`Cluster${kind}`, kind.replace(/^Cluster/, '')].includes(other.kind ?? '') &&
      other.kind !== kind
    )
      return `There is a ${other.kind ?? ''} of that name.`;
    if (other.group !== group && isSibling && stable(other.group) === stable(group))
      return `There is a ${kind} of that name in the API group ${other.group}.`;
  }
  return undefined;
}

/** Only these do nothing until something names them. */
const PASSIVE = /^(Secret|ConfigMap|PersistentVolume(Claim)?|StorageClass)$/;

/** They differ by one word at most. */
function isAlike(name: string, other: string): boolean {
  const [words, others] = [name.split(/[-.]/), other.split(/[-.]/)];
  const shared = words.filter((word) => others.some((one) => one.replace(/s$/, '') === word.replace(/s$/, '')));
  return shared.length >= 2 && shared.length >= Math.max(words.length, others.length) - 1;
}

const textsOf = memoized((cluster: AnyCluster) => [
  ...objectsOf(cluster).map((object) => ({ object, text: JSON.stringify(object.manifest) })),
  ...releasesOf(cluster).map(({ values }) => ({ object: undefined, text: JSON.stringify(values) })),
]);

/** The name of an object in Git that is much like the missing one, and that nothing uses. */
export function unusedTwinOf(
  { kind = '', name = '', namespace }: Ref,
  { all }: Providers,
  cluster: AnyCluster,
): string | undefined {
  // A StatefulSet numbers the claims that it makes.
  if (!PASSIVE.test(kind) || /-\d+$/.test(name)) return undefined;
  return all.find(
    ({ ref, object: maker }) =>
      ref.kind === kind &&
      ref.namespace === namespace &&
      isAlike(name, ref.name ?? '') &&
      maker !== undefined &&
      // An operator makes its Secrets whether anything uses them or not.
      objectProvides(maker.manifest).some((own) => own.kind === kind && own.name === ref.name) &&
      !textsOf(cluster).some(({ object, text }) => object !== maker && text.includes(`"${ref.name ?? ''}"`)),
  )?.ref.name;
}
