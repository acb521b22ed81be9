import { dump } from 'js-yaml';
import { type Dialect, renderTemplates } from '../../../io/programs/go-templates';
import { Content } from '../../../io/source/content';
import { originWithin } from '../../../io/source/file-origin';
import { Sources } from '../../../io/source/sources';
import type { PlannedObject } from '../../../model/cluster/spec';
import { uniqueBy } from '../../../model/collections';
import { collecting } from '../../../model/findings/finding';
import { at, isKind, isRecord, listAt, type Manifest, textAt, type Values } from '../../../model/kubernetes/manifest';
import { toObjects } from '../../../model/kubernetes/objects';
import { Ref, refKey, refOf } from '../../../model/kubernetes/ref';
import { selects } from '../../../model/kubernetes/selector';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { shortHash } from '../../../model/text/names';
import { readGoYaml } from '../../../model/text/yaml-go';
import { FLUX_OPERATOR_API } from '../read';

// The Flux Operator's ResourceSet: templates of objects, filled in once for each input.

const DIALECT: Dialect = {
  delimiters: ['<<', '>>'],
  isStrict: true,
  dataFunction: 'inputs',
  slugLength: 63,
  slugKeepsUnderscore: true,
};
const PROVIDER = 'ResourceSetInputProvider';
const MAX_INPUTS = 10_000;

export const isResourceSet = (manifest: Manifest): boolean => isKind(manifest, FLUX_OPERATOR_API, 'ResourceSet');

/** An undefined one is named, but not known. */
export function providersOf({ spec, metadata: { namespace } }: Manifest, sources: Sources): (Manifest | undefined)[] {
  return listAt(spec, 'inputsFrom').flatMap((entry) => {
    const name = textAt(entry, 'name');
    if (name) return [sources.find(Ref.object(FLUX_OPERATOR_API, PROVIDER, namespace, name))];
    const found = sources
      .ofKind(PROVIDER)
      .filter(
        ({ metadata }) => metadata.namespace === namespace && selects(at(entry, 'selector'), metadata.labels ?? {}),
      );
    return found.length > 0 ? found : [undefined];
  });
}

function inputsOf(set: Manifest, providers: readonly Manifest[]): Values[] {
  const groups = [set, ...providers].map(({ apiVersion, kind, spec, metadata: { name, namespace } }) => {
    const inputs = kind === PROVIDER ? [at(spec, 'defaultValues') ?? {}] : listAt(spec, 'inputs');
    const provider = { apiVersion, kind, name, namespace };
    return {
      name,
      inputs: inputs
        .filter(isRecord)
        .map((input, index) => ({ id: shortHash(`${name} ${index}`), ...input, provider })),
    };
  });
  if (at(set, 'spec', 'inputStrategy', 'name') !== 'Permute') return groups.flatMap(({ inputs }) => inputs);
  return groups
    .filter(({ inputs }) => inputs.length > 0)
    .reduce<Values[]>(
      (all, { name, inputs }) =>
        all.slice(0, MAX_INPUTS).flatMap((one) =>
          inputs.map((input) => ({
            ...one,
            id: shortHash(`${String(one.id)} ${input.id}`),
            [name.replace(/[^a-z0-9]+/g, '_')]: input,
          })),
        ),
      [{}],
    );
}

/** The operator fills such a Secret with the keys that its type asks for. */
function withoutTypeOfCopy(object: PlannedObject): PlannedObject {
  const { type, ...rest } = object.manifest;
  return type && rest.metadata.annotations?.[`${FLUX_OPERATOR_API}/copyFrom`] ? { ...object, manifest: rest } : object;
}

/** Adds the objects that the set makes to `content`. */
export async function expandResourceSet(set: Manifest, sources: Sources, content: Content): Promise<void> {
  const [what, providers] = [`ResourceSet ${set.metadata.name}`, providersOf(set, sources)];
  const known = providers.filter((one): one is Manifest => at(one, 'spec', 'type') === 'Static');
  if (known.length < providers.length) {
    content.skip(what, 'some of its inputs are known only in the cluster');
    if (at(set, 'spec', 'inputStrategy', 'name') === 'Permute') return;
  }
  const inputs = inputsOf(set, known);
  const parts = [
    { holder: set.spec, keys: ['spec'] },
    ...listAt(set, 'spec', 'steps').map((holder, index) => ({ holder, keys: ['spec', 'steps', index] })),
  ];
  const templates = parts.flatMap(({ holder, keys }) => [
    ...listAt(holder, 'resources').map((resource, index) => ({
      text: dump(resource, { lineWidth: -1 }),
      keys: [...keys, 'resources', index],
    })),
    { text: textAt(holder, 'resourcesTemplate') ?? '', keys: [...keys, 'resourcesTemplate'] },
  ]);
  const jobs = (inputs.length > 0 || providers.length > 0 ? inputs : [{}]).flatMap((input) =>
    templates.map((template) => ({ ...template, input })),
  );
  const texts = await renderTemplates(
    jobs.map(({ text, input }) => [text, input]),
    DIALECT,
  );
  if ('failure' in texts) {
    if (texts.isMissing || isPlaceholder(JSON.stringify(inputs)))
      content.skip(what, `its templates cannot be run: ${texts.failure}`);
    else
      content.refuse(
        'build-failed',
        set,
        `The templates of ${what} fail: ${texts.failure}.`,
        'Correct the template or the inputs.',
      );
    return;
  }
  const objects = jobs.flatMap(({ keys }, index) => {
    const origin = originWithin(content.origin, keys);
    return (
      collecting(content.findings, () =>
        readGoYaml(texts[index] ?? '', origin).flatMap((document) => toObjects(document, origin)),
      ) ?? []
    );
  });
  const applied = objects.filter(
    ({ manifest }) => manifest.metadata.annotations?.[`${FLUX_OPERATOR_API}/reconcile`] !== 'disabled',
  );
  content.objects.push(...uniqueBy(applied, ({ manifest }) => refKey(refOf(manifest))).map(withoutTypeOfCopy));
}
