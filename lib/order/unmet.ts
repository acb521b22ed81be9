import { error, warning, type Finding } from '../model/finding';
import type { UnitPlan } from '../model/plan';
import { describeRef, type Ref } from '../model/ref';
import type { Need } from './needs';

const SHORT_FORMS = new Map([
  ['Namespace', 'namespace'],
  ['Secret', 'secret'],
  ['ConfigMap', 'configMap'],
  ['Service', 'service'],
  ['StorageClass', 'storageClass'],
  ['GatewayClass', 'gatewayClass'],
  ['Gateway', 'gateway'],
  ['IPAddressPool', 'addressPool'],
  ['ClusterIssuer', 'clusterIssuer'],
]);

/** The code that makes this Ref, ready to paste. */
export function refAsCode({ group, kind, name, namespace }: Ref): string {
  const call = (factory: string, ...parts: (string | undefined)[]): string =>
    `Ref.${factory}(${parts.flatMap((part) => (part === undefined ? [] : `'${part}'`)).join(', ')})`;
  if (kind === undefined) return call('apiGroup', group);
  if (name === undefined) return call('kind', group, kind);
  const shortForm = SHORT_FORMS.get(kind);
  return shortForm ? call(shortForm, namespace, name) : call('object', group, kind, name, namespace);
}

function codeFor({ kind, name }: Ref): string {
  if (name === undefined) return 'missing-kind';
  return kind === 'Namespace' ? 'missing-namespace' : 'missing-reference';
}

/** An error, unless a unit that Keelson cannot read might provide the thing. */
export function unmetNeed({ ref, by, subject }: Need, cluster: string, candidates: readonly UnitPlan[]): Finding {
  const need = `${by} needs ${describeRef(ref)}`;
  const declare = `If it is installed outside Git, add ${refAsCode(ref)} to the cluster's "existing".`;
  if (candidates.length === 0) {
    return error(
      codeFor(ref),
      subject,
      `${need}, but nothing on "${cluster}" provides it.`,
      `Add it to a unit. ${declare}`,
    );
  }
  const names = candidates.map(({ name }) => `"${name}"`).join(', ');
  const message = `${need}. Nothing on "${cluster}" is known to provide it, but Keelson cannot read all of ${names}.`;
  return warning(codeFor(ref), subject, message, `If it comes from there, list it in that "provides". ${declare}`);
}
