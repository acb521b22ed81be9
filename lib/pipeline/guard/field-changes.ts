// An object or a release that stays in the code, and changes.

import { describeRef, refFromKey } from '../../model/kubernetes/ref';
import { exceeds } from '../schemas/quantity';
import type { Change } from './change';
import { isFilledIn, STORAGE, UNKNOWN } from './fixed-fields';
import type { Item } from './inventory';
import { lossesBetween } from './watched-fields';

const DELETE_BY_HAND = 'Once you have pushed this, delete the live object yourself. Until then its unit fails.';

const isRecreatedAtEverySync = ({ watched }: Item): boolean => /^(always|if-accepted)$/.test(watched.recreated ?? '');

function describeStep(field: string, was: string | undefined, now: string | undefined): string {
  if (was === undefined || now === undefined) return `${field} is ${was === undefined ? 'now set' : 'no longer set'}`;
  return `${field} changes${was.startsWith('#') || now.startsWith('#') ? '' : ` from ${was || '""'} to ${now || '""'}`}`;
}

function reviewFixedField(change: Change, item: Item, now: Item, field: string): void {
  const [was, value] = [item.fixed[field], now.fixed[field]];
  if (was === value || was === UNKNOWN || value === UNKNOWN) return;
  const isKnown = was !== undefined && value !== undefined;
  const mayDiffer = isFilledIn(item.ref, field) || (field === 'immutable' && value === undefined);
  if (isKnown ? field === STORAGE && !exceeds(was, value) : !mayDiffer) return;
  if (field === 'headless' && was === 'true' && now.watched.asks === undefined) {
    const message = `${describeRef(item.ref)} no longer has "clusterIP: None", but the live Service stays headless, and cannot become a NodePort.`;
    return change.warn(
      'immutable-field',
      item,
      message,
      'If it needs an address, delete the live Service once you have pushed this.',
    );
  }
  const what = `${describeRef(item.ref)}: ${describeStep(field, was, value)}`;
  if (item.ref.kind?.endsWith('Release'))
    return change.replacement('reinstall', item, `${what}, which installs the release anew.`);
  const isRecreated = now.watched.recreated !== undefined || isRecreatedAtEverySync(item);
  // An engine also heeds the annotation that only the live object still has.
  if ((isRecreated || item.watched.recreated !== undefined) && item.holdsData) {
    const message = `${what}. If the API server refuses that, the engine deletes the object with its data and creates a new one.`;
    return change.replacement('data-loss', item, message, 'Save the data before you push this.');
  }
  if (now.watched.recreated === 'if-accepted' && item.watched.expires === undefined) {
    const message = `${what}. The engine's dry run of "${now.unit.name}" fails on that, so the engine never replaces it. It does replace a Job that is a hook, or that has a unit of its own.`;
    return change.replacement('immutable-field', item, message, DELETE_BY_HAND);
  }
  if (isRecreated && item.isGuarded)
    return change.replacement('immutable-field', item, `${what}, so the engine deletes it and creates a new one.`);
  if (isRecreated || item.watched.expires !== undefined) return;
  if (isKnown || field === 'immutable') {
    const message = `${what}, which the API server refuses on a live object.`;
    return change.replacement('immutable-field', item, message, DELETE_BY_HAND);
  }
  change.warn(
    'immutable-field',
    item,
    `${what}. The API server refuses that if it changes the live value, which only the cluster knows.`,
    'Make sure that the code has the value that "kubectl get" shows.',
  );
}

function reviewWatchedFields(change: Change, item: Item, now: Item): void {
  const name = describeRef(item.ref);
  if (item.holdsData && isRecreatedAtEverySync(now) && !isRecreatedAtEverySync(item)) {
    const message = `${name} becomes a hook, or is replaced by force. The engine would delete it with its data at every sync.`;
    change.replacement('data-loss', item, message);
  }
  // A record of an older format may know nothing about the object.
  if (item.watched.unknown !== undefined || now.watched.unknown !== undefined) return;
  const [was, is] = [item.watched.name, now.watched.name];
  if (item.isGuarded && was !== undefined && is !== undefined && was !== is) {
    const message = `Its variables turn ${describeRef(refFromKey(was))} into ${describeRef(refFromKey(is))}, which starts without the data.`;
    change.replacement('data-loss', item, message);
  }
  for (const { type, what } of lossesBetween(item.watched, now.watched)) {
    if (type === 'certain') change.replacement('data-loss', item, `${name} ${what}.`);
    else if (type === 'likely') change.warn('data-loss', item, `${name} ${what}.`, 'Make sure that this is meant.');
    else {
      const message = `${name} ${what}. The API server refuses that until they are migrated.`;
      const consequence =
        'Migrate the objects, and take the old version out of "status.storedVersions". Until then its unit fails.';
      change.replacement('immutable-field', item, message, consequence);
    }
  }
}

export function reviewFields(change: Change, item: Item, now: Item): void {
  for (const field of Object.keys({ ...item.fixed, ...now.fixed })) reviewFixedField(change, item, now, field);
  reviewWatchedFields(change, item, now);
}
