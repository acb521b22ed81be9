import { basename } from 'node:path';
import { type Finding, type Origin, originAt, warning, withCause } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { shortHash } from '../../model/text/names';
import type { Kustomization, Staged } from './stage';

// kustomize passes over a patch whose target selects nothing. So each such patch gets a twin that only sets an annotation.

export const PATCH_MARK = 'keelson.patch/';

/** Whether a patch can remove an object or its annotations, and so the mark of an earlier patch. */
const ERASES = /\$patch["']?: *["']?(delete|replace)|path["']?: *["']?\/metadata(\/annotations)?["']?\s*([,}]|$)/m;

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
  private readonly idsIn = new Map<Staged, string[]>();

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
        const words = Object.entries(target as object).map(([key, value]) => `${key} "${String(value)}"`);
        const ofAnyVersion = isDefault ? `${id}v` : undefined;
        this.targeted.set(id, { target: words.join(', '), origin, ofAnyVersion });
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
    if (ids.length > 0 && built.some(isUncertain)) for (const id of ids) this.matched.add(id);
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
