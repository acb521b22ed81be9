import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { chartFolderOf } from '../../model/cluster/queries';
import type { UnitSpec } from '../../model/cluster/spec';
import { collecting } from '../../model/findings/finding';
import { isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES, toObjects } from '../../model/kubernetes/objects';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { HIDDEN } from '../../model/secrets/text';
import { type Context, contextOf, isLikelySecret, isMistypedKey, TOP } from '../../model/secrets/values';
import { readGoYaml } from '../../model/text/yaml-go';

// What differs between two versions of a cluster's folder, by object and field.

export interface Change {
  readonly action: 'add' | 'remove' | 'change';
  readonly what: string;
  readonly unit: string;
  /** Each starts with "+", "-" or "~". None holds a secret. */
  readonly lines: readonly string[];
}

type Files = ReadonlyMap<string, string | Uint8Array>;

const [MAX_VALUE, EXCERPT] = [120, 60];

interface Entry {
  readonly what: string;
  readonly unit: string;
  readonly content: unknown;
}

function entriesOf(files: Files): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [path, bytes] of files) {
    const [unit, depth] = [path.includes('/') ? (path.split('/')[0] ?? '') : '(root)', path.split('/').length];
    const name = posix.basename(path);
    // Keelson's own lists and records follow from the rest.
    if ((depth <= 2 && KUSTOMIZATION_NAMES.includes(name)) || (depth === 1 && name !== 'manifests.yaml')) continue;
    const read = (): Manifest[] =>
      readGoYaml(Buffer.from(bytes).toString(), { path }).flatMap((value) =>
        toObjects(value, { path }).map(({ manifest }) => manifest),
      );
    const isInChart = path.startsWith(`${unit}/${chartFolderOf({ name: '' })}`);
    const manifests = /\.(ya?ml|json)$/.test(name) && !isInChart ? collecting([], read) : undefined;
    const isOpaque = !manifests || manifests.some(({ kind }) => kind.startsWith('ENC['));
    if (isOpaque) entries.set(path, { what: `file ${path}`, unit, content: Buffer.from(bytes).toString('base64') });
    for (const manifest of isOpaque ? [] : manifests) {
      const { sops, ...content } = manifest;
      // Objects of a copied folder may get their namespaces only from kustomize.
      const key = refKey(refOf(manifest)) + (depth > 2 ? posix.dirname(path.slice(unit.length)) : '');
      entries.set(entries.has(key) ? `${key} ${path}` : key, {
        what: describeObject(manifest),
        unit,
        content,
      });
    }
  }
  return entries;
}

interface Leaf {
  readonly value: unknown;
  readonly isHidden: boolean;
  /** The value is the names of a list's items, whose fields are leaves of their own. */
  readonly isOrder?: boolean;
}

/** Every scalar by its path. Items with a name go by that, and Helm values that are text are opened. */
function leavesOf(value: unknown, path: string, context: Context, into: Map<string, Leaf>): void {
  const opened =
    typeof value === 'string' && !context.isData && /(helm\.values|values\.yaml)$/.test(path)
      ? collecting([], () => readGoYaml(value, { path })[0])
      : undefined;
  if (isRecord(opened)) return leavesOf(opened, path, context, into);
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) {
    into.set(path, { value, isHidden: isLikelySecret(value, context) });
    return;
  }
  const names = Array.isArray(value) ? value.map((item) => textAt(item, 'name')) : undefined;
  const isNamed = names && !names.includes(undefined) && new Set(names).size === names.length;
  if (isNamed) into.set(`the order of ${path}`, { value: names, isHidden: false, isOrder: true });
  for (const [key, child] of Object.entries(value)) {
    const shown = isMistypedKey(key, context) ? HIDDEN : key;
    const step = names ? `[${isNamed ? (names[Number(key)] ?? '') : key}]` : `${path && '.'}${shown}`;
    // An annotation of a Secret may repeat its data.
    const isData = path === 'metadata' && key === 'annotations' && into.get('kind')?.value === 'Secret';
    leavesOf(child, path + step, contextOf(isData ? { ...context, isData } : context, value, key), into);
  }
}

/** Of two long texts, such as a file in a ConfigMap, the part where they start to differ. */
function firstDifference(was: Leaf, is: Leaf): Leaf[] {
  const [old, now] = [was.value, is.value];
  if (typeof old !== 'string' || typeof now !== 'string' || Math.max(old.length, now.length) < MAX_VALUE)
    return [was, is];
  let same = 0;
  while (old[same] === now[same]) same++;
  const start = Math.max(0, same - EXCERPT / 2);
  return [old, now].map((text) => ({ ...was, value: `${start > 0 ? '…' : ''}${text.slice(start, start + EXCERPT)}…` }));
}

const isReordered = (was: readonly unknown[], is: readonly unknown[]): boolean =>
  !isDeepStrictEqual(
    was.filter((name) => is.includes(name)),
    is.filter((name) => was.includes(name)),
  );

export function fieldLines(before: unknown, after: unknown): string[] {
  const [old, now] = [before, after].map((content) => {
    const leaves = new Map<string, Leaf>();
    if (isRecord(content)) leavesOf({ apiVersion: '', kind: '', ...content }, '', TOP, leaves);
    return leaves;
  });
  const show = ({ value, isHidden }: Leaf): string =>
    isHidden ? HIDDEN : JSON.stringify(value).replace(new RegExp(`^(.{${MAX_VALUE}}).+`), '$1…');
  return [...new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])].flatMap((path) => {
    const [was, is] = [old?.get(path), now?.get(path)];
    const name = path.replace(/\p{Cc}/gu, ' ');
    if ((was ?? is)?.isOrder && !isReordered(listAt(was?.value), listAt(is?.value))) return [];
    if (was && is) {
      if (isDeepStrictEqual(was.value, is.value)) return [];
      const steps = firstDifference(was, is).map((leaf) => show({ ...leaf, isHidden: was.isHidden || is.isHidden }));
      return `~ ${name}: ${steps.join(' -> ')}`;
    }
    return is ? `+ ${name}: ${show(is)}` : was ? `- ${name}: ${show(was)}` : [];
  });
}

function objectChanges(before: Files, after: Files): Change[] {
  const isSame = (path: string): boolean =>
    Buffer.from(before.get(path) ?? 'absent').equals(Buffer.from(after.get(path) ?? 'gone'));
  const [old, now] = [before, after].map((files) => entriesOf(new Map([...files].filter(([path]) => !isSame(path)))));
  return entryChanges(old ?? new Map(), now ?? new Map());
}

/** For the units of an existing repository. */
export function changesOfUnits(before: readonly UnitSpec[], after: readonly UnitSpec[]): Change[] {
  const entriesIn = (units: readonly UnitSpec[]): Map<string, Entry> =>
    new Map(
      units.flatMap(({ name: unit, objects }) =>
        objects.map(
          ({ manifest: { sops, ...content } }) =>
            [refKey(refOf(content)), { what: describeObject(content), unit, content }] as const,
        ),
      ),
    );
  return entryChanges(entriesIn(before), entriesIn(after));
}

function entryChanges(old: ReadonlyMap<string, Entry>, now: ReadonlyMap<string, Entry>): Change[] {
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((key): Change | never[] => {
    const [was, is] = [old.get(key), now.get(key)];
    if (!is) return was ? { action: 'remove', what: was.what, unit: was.unit, lines: [] } : [];
    const { what, unit } = is;
    if (!was)
      return {
        action: 'add',
        what,
        unit,
        lines: fieldLines(undefined, is.content).filter(
          (line) => !/^\+ (apiVersion|kind|metadata\.name(space)?):/.test(line),
        ),
      };
    const moved = was.unit === unit ? [] : [`~ unit: ${was.unit} -> ${unit}`];
    return moved.length === 0 && isDeepStrictEqual(was.content, is.content)
      ? []
      : { action: 'change', what, unit, lines: [...moved, ...fieldLines(was.content, is.content)] };
  });
}

export function changesBetween(before: Files, after: Files): Change[] {
  const changes = objectChanges(before, after);
  // On some engines, a cluster that has only its engine has no object in Git.
  const isNewAndEmpty = before.size === 0 && after.size > 0 && changes.length === 0;
  return isNewAndEmpty ? [{ action: 'add', what: "The cluster's folder", unit: 'no objects yet', lines: [] }] : changes;
}
