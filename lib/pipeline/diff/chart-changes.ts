// What differs between two renders of a release, short enough for a pull request.

import { isDeepStrictEqual } from 'node:util';
import { listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { droppedFields } from '../guard/crd-fields';
import { watchedFieldsOf } from '../guard/watched-fields';
import { podSpecOf } from '../order/pod-needs';
import { definedKind } from '../order/provides';
import { compactCrd } from '../schemas/compact-crd';
import { fieldLines, type Change } from './changes';

const MAX_LINES = 8;
/** These change with every version of a chart, and with any other change. */
const NOISE =
  /^. \S*(labels\.(helm\.sh\/chart|chart|version|app\.kubernetes\.io\/version)|annotations\.(\S*(checksum|[-/]hash)\S*|\S*\/version)): /i;
const IMAGE = /^~ \S*[cC]ontainers\[[^\]]*\]\.image: (.*)/;

const some = (names: readonly string[]): string =>
  names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');

/** A schema has thousands of lines, so only its versions and its fields are compared. */
function crdLines(was: Manifest, now: Manifest): string[] {
  const [old = {}, fresh = {}] = [was, now].map((manifest) => watchedFieldsOf({ manifest }));
  const [added, dropped] = [
    droppedFields(fresh.fields ?? '', old.fields ?? ''),
    droppedFields(old.fields ?? '', fresh.fields ?? ''),
  ];
  const steps = ['versions', 'storedVersion', 'conversion'].filter((name) => old[name] !== fresh[name]);
  const lines = [
    ...steps.map((name) => `~ ${name}: ${old[name] ?? 'none'} -> ${fresh[name] ?? 'none'}`),
    ...(dropped.length > 0 ? [`- ${some(dropped)}`] : []),
    ...(added.length > 0 ? [`+ ${some(added)}`] : []),
  ];
  const isSame = isDeepStrictEqual(compactCrd(was), compactCrd(now));
  return lines.length > 0 || isSame ? lines : ['~ the rules of its schema'];
}

function imagesOf(manifests: readonly Manifest[]): string[] {
  const containers = manifests
    .map(podSpecOf)
    .flatMap((pod) => [...listAt(pod, 'initContainers'), ...listAt(pod, 'containers')]);
  return [...new Set(containers.flatMap((container) => textAt(container, 'image') ?? []))];
}

export interface ChartChanges {
  /** Each is `old -> new`, or a new image after a "+". */
  readonly images: readonly string[];
  readonly changes: readonly Change[];
}

export function chartChanges(before: readonly Manifest[], after: readonly Manifest[], unit: string): ChartChanges {
  const byKey = (manifests: readonly Manifest[]): Map<string, Manifest> =>
    new Map(manifests.map((one) => [refKey(refOf(one)), one]));
  const [old, now, images] = [byKey(before), byKey(after), new Set<string>()];
  const changes = [...new Map([...old, ...now])].flatMap(([key, manifest]): Change[] => {
    const [was, what] = [old.get(key), describeObject(manifest)];
    if (!was || !now.has(key)) return [{ action: was ? 'remove' : 'add', what, unit, lines: [] }];
    if (isDeepStrictEqual(was, manifest)) return [];
    const all = definedKind(manifest)
      ? crdLines(was, manifest)
      : fieldLines(was, manifest).filter((line) => !NOISE.test(line));
    for (const line of all) for (const step of IMAGE.exec(line)?.slice(1) ?? []) images.add(step.replaceAll('"', ''));
    const lines = all.toSorted((a, b) => Number(IMAGE.test(b)) - Number(IMAGE.test(a)));
    const shown =
      lines.length > MAX_LINES + 1
        ? [...lines.slice(0, MAX_LINES), `~ … ${lines.length - MAX_LINES} more fields`]
        : lines;
    return lines.length > 0 ? [{ action: 'change', what, unit, lines: shown }] : [];
  });
  const known = [...imagesOf(before), ...[...images].map((step) => step.replace(/.* -> /, ''))];
  return {
    changes,
    images: [
      ...images,
      ...imagesOf(after)
        .filter((image) => !known.includes(image))
        .map((image) => `+ ${image}`),
    ],
  };
}
