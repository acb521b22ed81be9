import type { Content } from '../../../io/source/content';
import type { BuiltObject } from '../../../io/source/kustomize';
import type { Sources } from '../../../io/source/sources';
import { holdsObjects } from '../../../io/source/texts';
import type { PlannedObject } from '../../../model/cluster/spec';
import { groupBy } from '../../../model/collections';
import { collecting, error, type Finding, linked, lowered, warning, withCause } from '../../../model/findings/finding';
import { entriesOf } from '../../../model/kubernetes/lookup';
import { at, isRecord, listAt, type Manifest, textAt, valueAt } from '../../../model/kubernetes/manifest';
import { describeObject, Ref, refKey, refOf } from '../../../model/kubernetes/ref';
import {
  isPlaceholder,
  noFaults,
  optsOutOfSubstitution,
  quotingAdvice,
  substitute,
  VARIABLE_NAME,
  type Variables,
} from '../../../model/kubernetes/substitution';
import { quoted } from '../../../model/secrets/secret-data';
import { isSetAside } from '../../../model/text/unused-paths';
import { aboutField } from '../../../pipeline/charts/objects';
import { secretsMadeFrom } from '../../../pipeline/order/secret-sources';
import { malformedVariable, undefinedVariable } from '../substitution';

const EXTERNAL_SECRET = /kind: "?ExternalSecret/;

export function variableSourcesOf({ spec, metadata }: Manifest): Ref[] {
  return listAt(spec, 'postBuild', 'substituteFrom').map((source) =>
    Ref.object('', textAt(source, 'kind') ?? '', metadata.namespace, textAt(source, 'name') ?? ''),
  );
}

/** A webhook or a policy may add variables to every Kustomization as it is applied. */
export function injectsVariables({ texts }: Sources): boolean {
  return texts
    .find(/kustomize-mutating-webhook|^kind: *(Mutating\w*Policy|ClusterPolicy)\b[^]*\bpostBuild\b/m)
    .some((file) => holdsObjects(file, texts.all.get(file) ?? '') && !isSetAside(file));
}

function fetchersOf({ kind, name }: Ref, { texts }: Sources): Manifest[] {
  return (kind === 'Secret' ? texts.objects(EXTERNAL_SECRET) : [])
    .map(({ manifest }) => manifest)
    .filter((manifest) => secretsMadeFrom(manifest).some((made) => made.name === name));
}

/** The keys of a Secret that an operator fills. Their values replace those of an earlier source. */
function fetchedKeys(ref: Ref, sources: Sources): string[] {
  return fetchersOf(ref, sources).flatMap(({ spec }) => [
    ...Object.keys(at(spec, 'target', 'template', 'data') ?? {}),
    ...listAt(spec, 'data').flatMap((entry) => textAt(entry, 'secretKey') ?? []),
  ]);
}

/** Undefined if Flux does not substitute for this Kustomization. */
export function variablesOf(kustomization: Manifest, sources: Sources, mayGetMore: boolean): Variables | undefined {
  const refs = variableSourcesOf(kustomization);
  // A Secret in Git may only hold the place of the one that an operator fills.
  const found = refs.map((ref) => (fetchersOf(ref, sources).length > 0 ? undefined : sources.find(ref)));
  const inline = at(kustomization, 'spec', 'postBuild', 'substitute');
  const entries = [
    ...refs.flatMap((ref, index): (readonly [string, string | undefined])[] =>
      found[index] ? [...entriesOf(found[index])] : fetchedKeys(ref, sources).map((name) => [name, undefined] as const),
    ),
    ...Object.entries(isRecord(inline) ? inline : {}).map(([name, value]) => [name, String(value)] as const),
  ];
  const isOpen = mayGetMore || found.includes(undefined);
  return entries.length > 0 || isOpen
    ? { values: new Map(entries.map(([name, value]) => [name, value?.replaceAll('\n', '')])), isOpen }
    : undefined;
}

/** Flux fails the whole unit on such a name, even if no object uses it. */
export function refuseInvalidNames(
  { values }: Variables,
  kustomization: Manifest,
  content: Content,
  sources: Sources,
): void {
  // An operator's template may give a key another name.
  const fetched = variableSourcesOf(kustomization).flatMap((ref) => fetchedKeys(ref, sources));
  const names = [...values.keys()].filter((name) => !VARIABLE_NAME.test(name) && !fetched.includes(name));
  if (names.length === 0 || content.objects.every(({ manifest }) => optsOutOfSubstitution(manifest))) return;
  const message = `"${kustomization.metadata.name}" gets a variable with a name that Flux refuses: ${quoted(names)}.`;
  const fix = 'Use letters, digits and "_". Each key of a ConfigMap or Secret in "substituteFrom" is a variable.';
  const subject = { origin: content.origin, manifest: kustomization };
  content.findings.push(withCause(error('undefined-variable', subject, message, fix), names.join()));
}

/** The fields that were one variable, and that its value has turned into a number or a boolean. */
function retyped(before: unknown, after: unknown, path: readonly string[] = []): [string, string][] {
  if (typeof before === 'object' && before !== null)
    return Object.entries(before).flatMap(([key, child]) => retyped(child, valueAt(after, [key]), [...path, key]));
  if (typeof before !== 'string' || typeof after === 'string') return [];
  return [[path.join('.'), quotingAdvice(before)]];
}

/** Flux adds labels of its own, and does not fail on one that is no text. */
function withTextLabels(object: PlannedObject, findings: Finding[]): PlannedObject {
  const { manifest } = object;
  if (typeof manifest.metadata.labels === 'string') {
    const message = `${describeObject(manifest)}: its labels are one text. Flux applies the object without them.`;
    const subject = aboutField(object, ['metadata', 'labels']);
    findings.push(withCause(warning('invalid-field', subject, message, 'Write each as "key: value".'), 'labels'));
    return { ...object, manifest: { ...manifest, metadata: { ...manifest.metadata, labels: {} } } };
  }
  const labels = Object.entries(manifest.metadata.labels ?? {}) as [string, unknown][];
  const [key] = labels.find(([, value]) => typeof value === 'number' || typeof value === 'boolean') ?? [];
  if (key === undefined) return object;
  const message = `${describeObject(manifest)}: the label "${key}" is not text. Flux applies the object, but may drop its labels.`;
  const keys = ['metadata', 'labels', key];
  findings.push(
    withCause(
      warning(
        'invalid-field',
        aboutField(object, keys),
        message,
        object.typeAdvice?.get(keys.join('.')) ?? 'Put it in quotes.',
      ),
      key,
    ),
  );
  const texts = Object.fromEntries(labels.map(([name, value]) => [name, String(value)]));
  return { ...object, manifest: { ...manifest, metadata: { ...manifest.metadata, labels: texts } } };
}

/** An empty text changes nothing in the comments of a script, or in the descriptions of a CRD. */
function isOnlyInComments(name: string, manifest: Manifest): boolean {
  if (manifest.kind === 'CustomResourceDefinition')
    return !JSON.stringify(manifest, (key, value: unknown) =>
      key === 'description' && typeof value === 'string' ? '' : value,
    ).includes(`\${${name}`);
  const lines = JSON.stringify(manifest).split('\\n');
  const using = lines.filter((line) => line.includes(`\${${name}`));
  return using.length > 0 && using.every((line) => /^ *# /.test(line) && !line.includes('","'));
}

/** `isStrict`: this Flux fails on an undefined variable, where an older one puts in nothing. */
export function addSubstituted(
  content: Content,
  built: BuiltObject,
  variables: Variables | undefined,
  { unit, isStrict, parse }: { unit: string; isStrict: boolean; parse: (text: string) => BuiltObject[] },
): void {
  const manifest = built.document as Manifest;
  const [start, faults] = [content.objects.length, noFaults()];
  const substitutes = variables !== undefined && built.text.includes('$') && !optsOutOfSubstitution(manifest);
  const text = substitutes ? substitute(built.text, variables, faults) : undefined;
  const [result] = (text !== undefined && collecting([], () => parse(text))) || [];
  const isBroken = text !== undefined && !result && malformedVariable(faults, content, unit).length === 0;
  // A placeholder that stays may not be valid YAML where the value would be.
  content.isApproximate ||= isBroken && isPlaceholder(text);
  content.add((result ?? built).document, built.file);
  const typeAdvice = result && new Map(retyped(manifest, result.document));
  content.objects.push(
    ...content.objects
      .splice(start)
      .map((object) => withTextLabels({ ...object, typeAdvice, unsubstituted: result && manifest }, content.findings)),
  );
  const subject = content.objects.at(-1) ?? content;
  content.findings.push(...malformedVariable(faults, subject, unit));
  if (isBroken && !isPlaceholder(text)) {
    const message = `Once Flux has put in the variables of "${unit}", this object is no longer valid YAML.`;
    content.findings.push(
      error(
        'invalid-yaml',
        subject,
        message,
        'Look for a value with a quote, a colon or a bracket. kustomize drops the quotes around a variable.',
      ),
    );
  }
  // Many objects may lack one variable, and a unit that was set up for another cluster lacks many.
  const names = [...faults.undefinedNames].filter((name) => isStrict || !isOnlyInComments(name, manifest));
  const [first = ''] = names;
  const findings = names.map((name) =>
    linked(withCause(undefinedVariable(name, subject, unit), first), 'variables of', unit),
  );
  content.findings.push(
    ...(isStrict ? findings : findings.map((finding) => lowered(finding, 'Flux before 2.9 puts in an empty text'))),
  );
}

/** Flux puts each object back by its name once it has substituted, and fails if two have that name by then. */
export function refuseTwins(content: Content, unit: string): void {
  const keyOf = (manifest: Manifest): string => `${manifest.apiVersion} ${refKey(refOf(manifest))}`;
  const isRenamed = ({ manifest, unsubstituted }: PlannedObject): boolean =>
    unsubstituted !== undefined && keyOf(unsubstituted) !== keyOf(manifest);
  for (const twins of groupBy(content.objects, ({ manifest }) => keyOf(manifest)).values()) {
    const renamed = twins.find(isRenamed);
    if (!renamed || twins.length === 1 || isPlaceholder(keyOf(renamed.manifest))) continue;
    const message = `Once Flux has put in the variables of "${unit}", ${describeObject(renamed.manifest)} is there twice, and the build fails.`;
    content.findings.push(error('two-owners', renamed, message, 'Keep one of them, or give each a name of its own.'));
    // One finding is enough.
    for (const twin of twins.slice(1)) content.objects.splice(content.objects.indexOf(twin), 1);
  }
}
