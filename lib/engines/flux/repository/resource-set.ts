import { dump } from 'js-yaml';
import { type Dialect, renderTemplates } from '../../../io/programs/go-templates';
import { Content } from '../../../io/source/content';
import { originWithin } from '../../../io/source/file-origin';
import { Sources } from '../../../io/source/sources';
import { aboutTemplates } from '../../../model/cluster/assumptions';
import type { PlannedObject } from '../../../model/cluster/spec';
import { uniqueBy } from '../../../model/collections';
import { collecting, type Finding, originAt, warning } from '../../../model/findings/finding';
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

/** An undefined one is asked for, but not known. */
function providersFor(
  entry: unknown,
  { metadata: { namespace } }: Manifest,
  sources: Sources,
): (Manifest | undefined)[] {
  const name = textAt(entry, 'name');
  if (name) return [sources.find(Ref.object(FLUX_OPERATOR_API, PROVIDER, namespace, name))];
  const found = sources
    .ofKind(PROVIDER)
    .filter(
      ({ metadata }) => metadata.namespace === namespace && selects(at(entry, 'selector'), metadata.labels ?? {}),
    );
  return found.length > 0 ? found : [undefined];
}

export const lacksProvider = (set: Manifest, sources: Sources): boolean =>
  listAt(set, 'spec', 'inputsFrom').some((entry) => providersFor(entry, set, sources).includes(undefined));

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

function templatesOf({ spec }: Manifest): { text: string; keys: (string | number)[] }[] {
  const parts = [
    { holder: spec, keys: ['spec'] },
    ...listAt(spec, 'steps').map((holder, index) => ({ holder, keys: ['spec', 'steps', index] })),
  ];
  return parts.flatMap(({ holder, keys }) => [
    ...listAt(holder, 'resources').map((resource, index) => ({
      text: dump(resource, { lineWidth: -1 }),
      keys: [...keys, 'resources', index],
    })),
    { text: textAt(holder, 'resourcesTemplate') ?? '', keys: [...keys, 'resourcesTemplate'] },
  ]);
}

function absentProviders(set: Manifest, sources: Sources, { origin }: Content): Finding[] {
  return listAt(set, 'spec', 'inputsFrom').flatMap((entry, index) => {
    if (!providersFor(entry, set, sources).includes(undefined) || isPlaceholder(JSON.stringify(entry))) return [];
    const name = textAt(entry, 'name');
    const what = name ? `the ${PROVIDER} "${name}"` : `a ${PROVIDER} with certain labels`;
    const message = `ResourceSet ${set.metadata.name} needs ${what}, which this cluster does not get.`;
    const subject = { origin: originAt(origin, ['spec', 'inputsFrom', index]), manifest: set };
    return warning('missing-reference', subject, message, 'Add it. If it is made outside Git, suppress this.');
  });
}

/** Adds the objects that the set makes to `content`. */
export async function expandResourceSet(set: Manifest, sources: Sources, content: Content): Promise<void> {
  const [what, templates] = [`ResourceSet ${set.metadata.name}`, templatesOf(set)];
  const entries = listAt(set, 'spec', 'inputsFrom');
  // A selector that picks none of the providers in Git gives no input, and the operator then deletes what it has made.
  const areInGit = sources.ofKind(PROVIDER).some(({ metadata }) => metadata.namespace === set.metadata.namespace);
  const providers = entries.flatMap((entry) =>
    providersFor(entry, set, sources).filter(
      (one) => one !== undefined || at(entry, 'name') !== undefined || !areInGit,
    ),
  );
  content.findings.push(...absentProviders(set, sources, content));
  const known = providers.filter((one): one is Manifest => at(one, 'spec', 'type') === 'Static');
  const isOpen = known.length < providers.length;
  const isLiteral = ({ text }: { text: string }): boolean => !text.includes('<<');
  if (isOpen) {
    content.skip(what, 'some of its inputs are known only in the cluster');
    content.assumed.push(aboutTemplates([entries, templates.flatMap((one) => (isLiteral(one) ? [] : one.text))]));
  }
  const inputs = isOpen && at(set, 'spec', 'inputStrategy', 'name') === 'Permute' ? [] : inputsOf(set, known);
  const withoutInput = entries.length === 0 ? templates : templates.filter((one) => isOpen && isLiteral(one));
  const jobs =
    inputs.length > 0
      ? inputs.flatMap((input) => templates.map((template) => ({ ...template, input })))
      : withoutInput.map((template) => ({ ...template, input: {} }));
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
