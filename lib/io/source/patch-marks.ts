import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Finding, linked, type Origin, originAt, warning, withCause } from '../../model/findings/finding';
import { describeTarget } from '../../model/kubernetes/kustomization-fields';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { shortHash } from '../../model/text/names';
import { ImageNames } from './image-names';
import type { Kustomization, Staged } from './stage';

// kustomize passes over a patch whose target selects nothing. So each such patch gets a twin that only sets an annotation.
// It also passes over an entry of "images" that selects nothing.

export const PATCH_MARK = 'keelson.patch/';

/** Whether a patch can remove an object or its annotations, and so the mark of an earlier patch. */
const ERASES = /\$patch["']?: *["']?(delete|replace)|path["']?: *["']?\/metadata(\/annotations)?["']?\s*([,}]|$)/m;

/** Any other name is a regular expression, or has a tag. */
const PLAIN_IMAGE = /^\w[-\w.]*((:\d+)?\/[-\w./]+)?$/;

interface Patch {
  readonly target: string;
  readonly origin: Origin;
  /** Set if it is a mistake only where the same target without its version matches: the id of that mark. */
  readonly ofAnyVersion?: string;
}

function markOf(target: unknown, id: string): unknown {
  const path = `/metadata/annotations/${PATCH_MARK.replace('/', '~1')}${id}`;
  return { target, patch: JSON.stringify([{ op: 'add', path, value: 'x' }]) };
}

export class PatchMarks {
  /** By an id that is the same wherever the same patch is used. */
  readonly targeted = new Map<string, Patch>();
  /** The ids of those that select something, or may. */
  readonly matched = new Set<string>();
  /** The entries of "images", by an id of their place and name. */
  readonly images = new Map<string, { readonly name: string; readonly origin: Origin }>();
  private readonly idsIn = new Map<Staged, string[]>();
  private readonly imagesIn = new Map<Staged, { readonly id: string; readonly name: string }[]>();

  /** The entries that `own` lacks are the engine's, and are written at `from`. */
  noteImages(staged: Staged, own: Kustomization | undefined, from: Origin): void {
    const entries = listAt(staged.whole, 'images').flatMap((entry) => {
      const name = textAt(entry, 'name') ?? '';
      const index = listAt(own, 'images').findIndex((one) => isDeepStrictEqual(one, entry));
      const origin = index < 0 ? from : originAt(staged.origin, ['images', index]);
      return PLAIN_IMAGE.test(name) ? { id: JSON.stringify([origin.file, origin.line, name]), name, origin } : [];
    });
    for (const entry of entries) this.images.set(entry.id, entry);
    this.imagesIn.set(staged, entries);
  }

  /** The patches after the first `own` are the engine's, and are written at `from`. */
  withMarks(staged: Staged, kustomization: Kustomization, own: number, from: Origin): Kustomization {
    const ids: string[] = [];
    const marked = (field: string): unknown[] =>
      listAt(kustomization, field).flatMap((entry, index) => {
        const target = at(entry, 'target');
        // One for all objects of a kind is a default, which need not apply everywhere, unless only its version is wrong.
        const isDefault = !textAt(target, 'name') && !textAt(target, 'namespace');
        if (isDefault && !(textAt(target, 'version') && textAt(target, 'kind'))) return [entry];
        const id = shortHash(JSON.stringify([target, textAt(entry, 'patch') ?? basename(textAt(entry, 'path') ?? '')]));
        const origin =
          field === 'patches' && index >= own
            ? originAt(from, ['spec', 'patches', index - own])
            : originAt(staged.origin, [field, index]);
        const ofAnyVersion = isDefault ? `${id}v` : undefined;
        this.targeted.set(id, { target: describeTarget(target as object), origin, ofAnyVersion });
        ids.push(id);
        const probes = ofAnyVersion ? [markOf({ ...(target as object), version: undefined }, ofAnyVersion)] : [];
        return [markOf(target, id), ...probes, entry];
      });
    const fields = ['patches', 'patchesJson6902'].filter((field) => Array.isArray(kustomization[field]));
    const result = { ...kustomization, ...Object.fromEntries(fields.map((field) => [field, marked(field)])) };
    this.idsIn.set(staged, ids);
    return result;
  }

  /** For the kustomizations of one build. A missing mark proves nothing if an object may have been left out or erased. */
  excuse(built: readonly Staged[], textOf: (file: string) => string): void {
    const ids = built.flatMap((staged) => this.idsIn.get(staged) ?? []);
    const isUncertain = ({
      kustomization,
      inputs,
      resourceFiles,
      unread,
      helmCharts,
      findings,
      isApproximate,
    }: Staged): boolean =>
      isApproximate ||
      [...resourceFiles.values()].some((file) => !textOf(file).includes('kind')) ||
      unread.length + helmCharts.length + findings.length > 0 ||
      [
        ...['patches', 'patchesJson6902', 'patchesStrategicMerge']
          .flatMap((field) => listAt(kustomization, field))
          .map((entry) => textAt(entry, 'patch') ?? textAt(entry) ?? ''),
        ...[...inputs.keys()].filter((file) => ![...resourceFiles.values()].includes(file)).map(textOf),
      ].some((text) => ERASES.test(text));
    const images = built.flatMap((staged) => this.imagesIn.get(staged)?.map((one) => ({ ...one, staged })) ?? []);
    if (ids.length + images.length === 0) return;
    const [mayLack, names] = [built.some(isUncertain), new ImageNames(textOf)];
    for (const id of mayLack ? ids : []) this.matched.add(id);
    for (const { id, name, staged } of images)
      if (mayLack || names.maySelect(name, staged, built)) this.matched.add(id);
  }
}

/** A patch that several clusters share has to match on only one of them. */
export function idlePatches(all: readonly PatchMarks[]): Finding[] {
  const isMatched = (id: string): boolean => all.some(({ matched }) => matched.has(id));
  return [...new Map(all.flatMap(({ targeted }) => [...targeted]))]
    .filter(([id, { ofAnyVersion }]) => !isMatched(id) && (ofAnyVersion === undefined || isMatched(ofAnyVersion)))
    .map(([, { target, origin }]) =>
      // The same patch is copied to each application, with another name.
      withCause(
        warning(
          'no-effect',
          { origin },
          `The patch for ${target} matches no object, so kustomize leaves it out.`,
          'Correct its target, or delete it. A target has the name and the namespace that the object has before this kustomization changes them.',
        ),
        target.replace(/, name .*/, ''),
      ),
    );
}

export function idleImages(all: readonly PatchMarks[]): Finding[] {
  return [...new Map(all.flatMap(({ images }) => [...images]))]
    .filter(([id]) => !all.some(({ matched }) => matched.has(id)))
    .map(([, { name, origin }]) => {
      const message = `No container has the image "${name}", so this entry of "images" has no effect.`;
      const fix = 'Write the whole name that the image has before this kustomization changes it, or delete the entry.';
      return linked(withCause(warning('no-effect', { origin }, message, fix), `image ${name}`), 'images', origin.file);
    });
}
