import type { LiveObjects } from '../../io/kubernetes/live-objects';
import type { AppliedObject } from '../../model/cluster/applied';
import { lowered, type Unchecked } from '../../model/findings/finding';
import { at, listAt, type Manifest, omit, textAt, valueAt } from '../../model/kubernetes/manifest';
import { describeObject, kindOf, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { LAST_APPLIED } from '../../model/secrets/secret-data';
import { type Change, fieldLines } from '../../pipeline/diff/changes';
import { type ChartFinding, judgeRefusal } from '../../pipeline/rehearsal/refusal';
import { type Keys, withUnknownFilled } from '../../pipeline/rehearsal/unknown-values';

// Compares one object with its live namesake, by a dry run.

const ENGINE_MANAGERS = ['kustomize-controller', 'helm-controller', 'helm', 'argocd-controller', 'configsync.gke.io'];
/** What the engines and Helm add to each object that they apply. */
const ENGINE_MARK =
  /^((kustomize|helm)\.toolkit\.fluxcd\.io\/name(space)?$|argocd\.argoproj\.io\/(tracking-id|installation-id|instance)$|app\.kubernetes\.io\/(managed-by|instance)$|meta\.helm\.sh\/|config\.k8s\.io\/owning-inventory$|config(management|sync)\.gke\.io\/|applyset\.kubernetes\.io\/)/;

export interface Drift {
  readonly change?: Change;
  readonly refusal?: ChartFinding;
  readonly unchecked?: Unchecked;
}

const managersOf = (live: unknown): unknown[] =>
  listAt(live, 'metadata', 'managedFields').filter(
    (entry) => !at(entry, 'subresource') || at(entry, 'subresource') === 'scale',
  );

function withMarksOf(live: Manifest | undefined, manifest: Manifest): Manifest {
  const marks = (field: string): object =>
    Object.fromEntries(Object.entries(at(live, 'metadata', field) ?? {}).filter(([key]) => ENGINE_MARK.test(key)));
  const metadata = {
    ...manifest.metadata,
    ...Object.fromEntries(
      ['labels', 'annotations'].map((field) => [
        field,
        { ...marks(field), ...(at(manifest.metadata, field) as object) },
      ]),
    ),
  };
  return live ? { ...manifest, metadata } : manifest;
}

function valueIn(live: Manifest | undefined, keys: Keys): unknown {
  const encoded = keys[0] === 'stringData' ? textAt(live, 'data', String(keys[1])) : undefined;
  return encoded === undefined ? valueAt(live, keys) : Buffer.from(encoded, 'base64').toString();
}

const comparable = (manifest: Manifest): object => {
  const rest = omit(manifest, 'status', 'metadata.managedFields', 'metadata.resourceVersion', 'metadata.generation', [
    'metadata',
    'annotations',
    LAST_APPLIED,
  ]);
  return Object.keys(rest.metadata.annotations ?? {}).length > 0 ? rest : omit(rest, 'metadata.annotations');
};

/** Those who have written a field that the engine would take back. */
function editorsOf(live: Manifest, result: Manifest): string[] {
  const kept = new Set(
    managersOf(result).map((entry) => JSON.stringify([at(entry, 'manager'), at(entry, 'fieldsV1')])),
  );
  return managersOf(live)
    .filter((entry) => !kept.has(JSON.stringify([at(entry, 'manager'), at(entry, 'fieldsV1')])))
    .flatMap((entry) => textAt(entry, 'manager') ?? [])
    .filter((name) => !ENGINE_MANAGERS.includes(name) && !name.startsWith('terraform-provider'));
}

/** `declared` are the keys of all that the code has, some of which the cluster may lack yet. */
export async function driftOf(
  applied: AppliedObject,
  unit: string,
  declared: ReadonlySet<string>,
  objects: LiveObjects,
): Promise<Drift> {
  const what = describeObject(applied.manifest);
  const live = await objects.get(refOf(applied.manifest), applied.manifest.apiVersion);
  if (live && applied.isFrozen) return {};
  const { source, doubt } = applied.object;
  // The chart was rendered without them, so any field may differ, and may then show a secret.
  if (live && source && doubt !== undefined)
    return { unchecked: { what: `the objects of Helm release "${source.release.name}"`, why: doubt } };
  const { manifest, unknown } = withUnknownFilled(applied, (keys) => valueIn(live, keys));
  // Under the engine's own name, the dry run also takes away the fields that have left the code.
  const manager = managersOf(live).find(
    (entry) => at(entry, 'operation') === 'Apply' && ENGINE_MANAGERS.includes(textAt(entry, 'manager') ?? ''),
  );
  const query = `?dryRun=All&force=true&fieldManager=${textAt(manager, 'manager') ?? 'keelson'}`;
  const { status, body } = await objects.send('APPLY', withMarksOf(live, omit(manifest, 'status')), query);
  const added: Change | undefined = live ? undefined : { action: 'add', what, unit, lines: [] };
  const skipped = (why: string): Drift => ({ change: added, unchecked: { what, why } });
  if (status < 300) {
    const lines = live ? fieldLines(comparable(live), comparable(body as Manifest)) : [];
    const editors =
      live && lines.length > 0
        ? editorsOf(live, body as Manifest).map((name) => `! drift: changed in the cluster by ${JSON.stringify(name)}`)
        : [];
    return {
      change: lines.length > 0 ? { action: 'change', what, unit, lines: [...lines, ...editors] } : added,
      unchecked:
        live && unknown.length > 0 ? { what: `some values of ${what}`, why: 'only the cluster knows them' } : undefined,
    };
  }
  const [said, { namespace = '' }] = [textAt(body, 'message') ?? '', manifest.metadata];
  if (status === 403 && /cannot (patch|create) resource/.test(said))
    return skipped('a dry run needs the right to change it');
  if (
    status === 404 &&
    declared.has(refKey((await objects.serves(manifest)) ? Ref.namespace(namespace) : kindOf(manifest)))
  )
    return skipped('the cluster does not have its namespace or its CRD yet');
  if (said.includes('does not support dry run')) return skipped('a webhook does not take dry runs');

  const verdict = judgeRefusal({ applied, status: body, unknown: live ? [] : unknown });
  if ('why' in verdict) return { change: added, unchecked: verdict };
  if (live && applied.isRecreated && verdict.code === 'immutable-field')
    return { change: { action: 'change', what, unit, lines: ['! the engine deletes it and creates it again'] } };
  const isDropped = !applied.isStrict && said.includes('typed patch object');
  return {
    change: added,
    refusal: isDropped ? lowered(verdict, 'the engine may apply it in a way that takes this') : verdict,
  };
}
