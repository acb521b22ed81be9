import { error, type Finding } from '../../../model/findings/finding';
import { describeObject, describeRef } from '../../../model/kubernetes/ref';
import { meant, TWO_STEPS } from '../repository-advice';
import type { Loss } from './losses';
import type { Supply } from './supplies';
import type { Use } from './uses';

// The finding about an object that goes although something needs it.

function causeOf({ supply: { ref, object, release, unit }, how, removed }: Loss): string {
  const isOwn = object?.manifest.kind === ref.kind;
  const source = object ? describeObject(object.manifest) : `the Helm release "${release?.name ?? ''}"`;
  if (how === 'unbound') return 'After this change, that binding no longer names its account.';
  if (how === 'edited') return `After this change, ${source} no longer makes it.`;
  const what = isOwn ? 'it' : `${source}, which makes it,`;
  if (how === 'moved') return `This change moves ${what} out of "${unit.name}", which deletes it.`;
  if (removed) return `This change removes "${removed.name}", and ${what} goes with that.`;
  return `This change removes ${what} from ${object?.origin.file ?? `"${unit.name}"`}.`;
}

/** How to leave an object on the cluster, and manage it outside Git. */
function handOver({ supply: { object, release, unit }, how, removed }: Loss): string {
  if (!object || how !== 'removed') return '';
  const inChart =
    release?.installation && 'annotate it with helm.sh/resource-policy: keep in a new version of the chart';
  const keep = removed ? unit.advice?.keepUnit : (inChart ?? unit.advice?.keepObject);
  return keep ? ` To manage ${describeObject(object.manifest)} outside Git, first ${keep}. ${TWO_STEPS}` : '';
}

/** `successor` is an object that the change adds, and that may be the lost one under another name. */
export function stillNeededError(use: Use, loss: Loss, successor: Supply | undefined): Finding {
  const { ref } = loss.supply;
  const { kind = '', name = '', namespace } = ref;
  const wayOut = successor
    ? `Keep it, or update the reference if ${describeRef(successor.ref)} takes its place.`
    : `Keep it, or remove the reference too.${handOver(loss)}`;
  const message = `${use.by} needs ${describeRef(ref)}. ${causeOf(loss)}`;
  const finding = error('still-needed', use.subject, message, `${wayOut}\n${meant('still-needed', ref)}`);
  // One suppression is enough for all that need it.
  return { ...finding, object: { kind, name, namespace } };
}
