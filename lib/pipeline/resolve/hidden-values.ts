// In place of a secret value, the lock says where in the copied folder that value is. The folder's digest is part of the
// entry's key, so synth finds the same value there again, and judges the objects that kustomize built.

import * as v from 'valibot';
import type { CopiedFile } from '../../model/cluster/spec';
import { collecting } from '../../model/findings/finding';
import type { Lock } from '../../model/formats/lock';
import type { Manifest } from '../../model/kubernetes/manifest';
import { hasStandIns, unmarked, withStandIns } from '../../model/secrets/stand-ins';
import { readGoYaml } from '../../model/text/yaml-go';

const FIELD = '$hiddenValues';

const toBase64 = (text: string): string => Buffer.from(text, 'latin1').toString('base64');
const fromBytes = (text: string): string => Buffer.from(text, 'latin1').toString();
/** One character for each byte, because a file need not be text. */
const asBytes = (content: string | Uint8Array): string => Buffer.from(content).toString('latin1');

/** How the bytes of a file become a value. kustomize breaks long base64 into lines. */
const FORMS = {
  text: fromBytes,
  number: Number,
  base64: toBase64,
  base64Lines: (text: string): string => toBase64(text).replace(/.{1,70}/g, '$&\n'),
};

const Pointer = v.object({
  /** The keys that lead to the value in the object. */
  at: v.array(v.string()),
  file: v.string(),
  /** The keys that lead to a text in the file's YAML documents, then in that text's, and so on. */
  inside: v.optional(v.array(v.array(v.string()))),
  bytes: v.tuple([v.number(), v.number()]),
  as: v.picklist(['text', 'number', 'base64', 'base64Lines']),
});
type Pointer = v.InferOutput<typeof Pointer>;
type Keys = string[];

const isBranch = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const below = (root: unknown, keys: Keys): unknown =>
  keys.reduce((value, key) => (isBranch(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
const documentsIn = (bytes: string): unknown => collecting([], () => readGoYaml(fromBytes(bytes), { path: '' }));
/** A checkout may have changed the line ends. */
const bytesOf = ({ content }: CopiedFile): string => asBytes(content).replaceAll('\r\n', '\n');

function leavesOf(value: unknown, keys: Keys = []): [Keys, unknown][] {
  if (!isBranch(value)) return [[keys, value]];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...keys, key]));
}

interface Source extends Pick<Pointer, 'file' | 'inside'> {
  readonly text: string;
}

/** Each file, then each text in a YAML file, then each text in a patch that is written inline. */
function sourcesIn(files: readonly CopiedFile[]): Source[] {
  const opened = ({ file, inside = [], text }: Source): Source[] =>
    leavesOf(/:\s|":/.test(text) ? documentsIn(text) : undefined).flatMap(([keys, value]) =>
      typeof value === 'string' ? { file, inside: [...inside, keys], text: asBytes(value) } : [],
    );
  const whole = files.map((file) => ({ file: file.path, text: bytesOf(file) }));
  const texts = whole.flatMap(opened);
  return [...whole, ...texts, ...texts.flatMap(opened)];
}

function pointerTo(value: unknown, at: Keys, sources: readonly Source[]): Pointer | undefined {
  for (const as of Pointer.entries.as.options) {
    const wanted = asBytes(as.startsWith('base64') ? Buffer.from(String(value), 'base64') : String(value));
    const source = FORMS[as](wanted) === value ? sources.find(({ text }) => text.includes(wanted)) : undefined;
    if (!source) continue;
    const start = source.text.indexOf(wanted);
    return { at, file: source.file, inside: source.inside, bytes: [start, start + wanted.length], as };
  }
  return undefined;
}

/** The objects that kustomize built of `files`, as the lock holds them. */
export function withValuesHidden(manifests: readonly Manifest[], files: readonly CopiedFile[]): Manifest[] {
  let sources: Source[] | undefined;
  return withStandIns(manifests, files).map((hidden, index) => {
    if (!hasStandIns(hidden)) return hidden;
    const pointers = leavesOf(manifests[index])
      .filter(([keys, value]) => below(hidden, keys) !== value)
      // A key that is hidden itself may not be written down.
      .map(([keys, value]) =>
        below(hidden, keys) === undefined ? undefined : pointerTo(value, keys, (sources ??= sourcesIn(files))),
      );
    return pointers.includes(undefined) ? hidden : { ...hidden, [FIELD]: pointers };
  });
}

function valueAt({ file, inside = [], bytes, as }: Pointer, files: readonly CopiedFile[]): string | number | undefined {
  const copy = files.find(({ path }) => path === file);
  let text = copy && bytesOf(copy);
  for (const keys of inside) {
    const inner = below(documentsIn(text ?? ''), keys);
    text = typeof inner === 'string' ? asBytes(inner) : undefined;
  }
  return text === undefined ? undefined : FORMS[as](text.slice(...bytes));
}

/** An object with a value that kustomize put together from several places keeps its stand-ins. */
export function withValuesRestored(locked: Manifest, files: readonly CopiedFile[]): Manifest {
  if (!(FIELD in locked)) return locked;
  const { [FIELD]: pointers, ...hidden } = locked;
  if (!v.is(v.array(Pointer), pointers)) return hidden;
  const restored = structuredClone(hidden);
  for (const pointer of pointers) {
    const [parent, value] = [below(restored, pointer.at.slice(0, -1)), valueAt(pointer, files)];
    if (!isBranch(parent) || value === undefined) return hidden;
    parent[pointer.at.at(-1) ?? ''] = value;
  }
  return unmarked(restored);
}

/** An earlier release recorded the values themselves, and the login in a chart's address. */
export function withoutOldSecrets(lock: Lock): Lock {
  const withoutLogin = (chart: string): string => chart.replace(/ [^ /]*@(?=[^ ]*$)/, ' ');
  const map = <Item>(
    section: Record<string, Item>,
    change: (key: string, item: Item) => [string, Item],
  ): typeof section => Object.fromEntries(Object.entries(section).map(([key, item]) => change(key, item)));
  return {
    ...lock,
    releases: map(lock.releases, (key, entry) => [key, { ...entry, chart: withoutLogin(entry.chart) }]),
    charts: map(lock.charts, (key, entry) => [withoutLogin(key), entry]),
    folders: map(lock.folders, (key, objects) => [key, objects.some(hasStandIns) ? objects : withStandIns(objects)]),
  };
}
