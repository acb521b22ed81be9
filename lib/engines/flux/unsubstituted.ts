import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';
import { optsOutOfSubstitution } from '../../model/kubernetes/substitution';
import { isFluxKustomization } from './read';

// A Kustomization does not inherit "postBuild", so a new one often lacks it.

const VARIABLE = /(?<!\$)\$\{(\w+)\}/g;
const MISSPELT = /(?<![{$])\{\$(\w+)\}/g;

/** A shell or a program fills in those of a command or a file. */
function variablesIn(value: unknown, pattern = VARIABLE, key = ''): string[] {
  if (typeof value === 'string')
    return value.includes('\n') ? [] : [...value.matchAll(pattern)].map(([, name = '']) => name);
  if (typeof value !== 'object' || value === null || /^(command|args|postBuild|patches)$/.test(key)) return [];
  return Object.entries(value).flatMap(([field, child]) => variablesIn(child, pattern, field));
}

/** Those that Flux has replaced in this object. */
function filledIn({ manifest, unsubstituted }: PlannedObject): string[] {
  return unsubstituted && manifest.kind !== 'CustomResourceDefinition' ? variablesIn(unsubstituted) : [];
}

/** The variables that other units fill in, and that reach the cluster as text from a unit without "postBuild". */
export function unsubstitutedVariables(cluster: AnyCluster): Finding[] {
  if (!isRepository(cluster) || !cluster.isOpenWorld) return [];
  const fillers = new Map(
    cluster.units.flatMap((unit) => unit.objects.flatMap(filledIn).map((name) => [name, unit.name] as const)),
  );
  const check = (unit: RepositoryUnit): Finding[] => {
    let texts: string | undefined;
    // The workload has a variable of that name, and may fill it in itself.
    const isOwn = (name: string): boolean =>
      (texts ??= JSON.stringify(unit.objects.map(({ manifest }) => manifest))).includes(`"${name}"`);
    return unit.objects.flatMap((object) => {
      const { manifest } = object;
      const name = variablesIn(manifest).find((one) => fillers.has(one) && !isOwn(one));
      if (name === undefined || optsOutOfSubstitution(manifest)) return [];
      const message = `${describeObject(manifest)} gets \${${name}} as text, because "${unit.name}" does not substitute variables.`;
      const fix = `Give "${unit.name}" a "postBuild", as "${fillers.get(name) ?? ''}" has, or write the value itself.`;
      return withCause(warning('undefined-variable', object, message, fix), `no postBuild in ${unit.name}`);
    });
  };
  const lacksPostBuild = ({ sync, policy, doubt }: RepositoryUnit): boolean =>
    sync !== undefined && isFluxKustomization(sync) && !policy.substitutes && doubt === undefined;
  const misspelt = (object: PlannedObject): Finding[] => {
    const name = variablesIn(object.manifest, MISSPELT).find((one) => fillers.has(one));
    if (name === undefined) return [];
    const message = `${describeObject(object.manifest)} gets {$${name}} as text, because Flux does not take that for a variable.`;
    return [withCause(warning('undefined-variable', object, message, `Write \${${name}}.`), 'braces')];
  };
  if (fillers.size === 0) return [];
  return [...cluster.units.filter(lacksPostBuild).flatMap(check), ...objectsOf(cluster).flatMap(misspelt)];
}
