import { JsonPatch } from 'cdk8s';
import { error, KeelsonError, messageOf, type Finding, type Origin } from '../../model/findings/finding';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { toYaml } from '../../model/text/yaml-text';
import { asPattern } from '../../pipeline/emit/folder-protection';
import { rule, shape } from './props';
import { listOf, nonEmptyListOf, optional, text } from './rules';

/** Changes finished objects. Paths use the field names of the YAML. */
export interface ObjectPatch {
  readonly kind: string;
  /** @default every object of that kind */
  readonly name?: string;
  readonly operations: readonly JsonPatch[];
}

export const objectPatches = listOf(
  shape<ObjectPatch>({
    kind: text,
    name: optional(text),
    operations: nonEmptyListOf(
      rule(
        (value) => value instanceof JsonPatch,
        'It is not a JsonPatch.',
        'Use JsonPatch.add, .replace or .remove of cdk8s.',
      ),
    ),
  }),
);

function selects({ kind, name }: ObjectPatch, manifest: Manifest): boolean {
  return manifest.kind === kind && (name ?? manifest.metadata.name) === manifest.metadata.name;
}

export function applyPatches(
  manifest: Manifest,
  patches: readonly ObjectPatch[],
  origin: Origin,
  findings: Finding[],
): Manifest {
  const operations = patches.filter((patch) => selects(patch, manifest)).flatMap((patch) => patch.operations);
  if (operations.length === 0) return manifest;
  try {
    return JsonPatch.apply(JSON.parse(JSON.stringify(manifest)), ...operations) as Manifest;
  } catch (thrown) {
    if (thrown instanceof KeelsonError) throw thrown;
    const message = `A patch does not fit ${describeObject(manifest)}: ${messageOf(thrown).split('\n')[0] ?? ''}.`;
    findings.push(
      error('invalid-patch', { origin, manifest }, message, 'Check its path; "add" needs the parent to exist.'),
    );
    return manifest;
  }
}

export function unusedPatches(
  manifests: readonly Manifest[],
  patches: readonly ObjectPatch[],
  origin: Origin,
): Finding[] {
  return patches
    .filter((patch) => !manifests.some((manifest) => selects(patch, manifest)))
    .map(({ kind, name }) => {
      const message = `A patch is for ${kind}${name === undefined ? '' : ` "${name}"`}, but there is no such object here.`;
      const fix = `It can change: ${manifests.map(describeObject).join(', ') || 'nothing'}.`;
      return error('invalid-patch', { origin }, message, fix);
    });
}

/** For an engine that patches with kustomize, to which a name is a pattern. */
export function asKustomizePatch({ kind, name, operations }: ObjectPatch): object {
  const plain = operations.map((operation) => (operation as unknown as { _toJson(): unknown })._toJson());
  return { target: { kind, ...(name !== undefined && { name: asPattern(name) }) }, patch: toYaml(plain) };
}
