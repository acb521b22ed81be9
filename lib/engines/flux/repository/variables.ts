import type { Content } from '../../../io/source/content';
import type { BuiltObject } from '../../../io/source/kustomize';
import type { Sources } from '../../../io/source/sources';
import { collecting, lowered } from '../../../model/findings/finding';
import { entriesOf } from '../../../model/kubernetes/lookup';
import { at, isRecord, listAt, textAt, type Manifest } from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import { optsOutOfSubstitution, substitute, type Variables } from '../../../model/kubernetes/substitution';
import { undefinedVariable } from '../substitution';

export function variableSourcesOf({ spec, metadata }: Manifest): Ref[] {
  return listAt(spec, 'postBuild', 'substituteFrom').map((source) =>
    Ref.object('', textAt(source, 'kind') ?? '', metadata.namespace, textAt(source, 'name') ?? ''),
  );
}

/** Undefined if Flux does not substitute for this Kustomization. */
export function variablesOf(kustomization: Manifest, sources: Sources): Variables | undefined {
  const found = variableSourcesOf(kustomization).map((ref) => sources.find(ref));
  const inline = at(kustomization, 'spec', 'postBuild', 'substitute');
  const entries = [
    ...found.flatMap((manifest) => (manifest ? [...entriesOf(manifest)] : [])),
    ...Object.entries(isRecord(inline) ? inline : {}).map(([name, value]) => [name, String(value)] as const),
  ];
  const isOpen = found.includes(undefined);
  return entries.length > 0 || isOpen
    ? { values: new Map(entries.map(([name, value]) => [name, value?.replaceAll('\n', '')])), isOpen }
    : undefined;
}

/** `isStrict`: this Flux fails on an undefined variable, where an older one puts in nothing. */
export function addSubstituted(
  content: Content,
  built: BuiltObject,
  variables: Variables | undefined,
  { unit, isStrict, parse }: { unit: string; isStrict: boolean; parse: (text: string) => BuiltObject[] },
): void {
  const manifest = built.document as Manifest;
  if (!variables || !built.text.includes('$') || optsOutOfSubstitution(manifest))
    return content.add(manifest, built.file);
  const names = new Set<string>();
  const [result] = collecting([], () => parse(substitute(built.text, variables, names))) ?? [];
  // A placeholder that stays may not be valid YAML where the value would be.
  content.isApproximate ||= !result;
  content.add((result ?? built).document, built.file);
  const subject = content.objects.at(-1) ?? content;
  const findings = [...names].map((name) => undefinedVariable(name, subject, unit));
  content.findings.push(
    ...(isStrict ? findings : findings.map((finding) => lowered(finding, 'Flux before 2.9 puts in an empty text'))),
  );
}
