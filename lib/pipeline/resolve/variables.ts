import type { EngineDriver, EngineOutput } from '../../model/cluster/driver';
import type { PlannedObject } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import { collecting, error, type Finding } from '../../model/findings/finding';
import { at, isPlainMap, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import {
  isPlaceholder,
  optsOutOfSubstitution,
  quotingAdvice,
  substitute,
  type Variables,
} from '../../model/kubernetes/substitution';
import { readGoYaml } from '../../model/text/yaml-go';

// The engine substitutes in the text that kustomize prints, so a variable can change a value's type, or break the YAML.

/** kustomize prints any other text without quotes. */
const NEEDS_QUOTES = /^([\s#,[\]{}&*!|>'"%@`]|[-?:](\s|$)|---|\.\.\.)|\s$|:(\s|$)|\s#|[\t\n]/;

/** Undefined if the result is not valid YAML. */
function substitutedText(text: string, variables: Variables): unknown {
  const result = substitute(text, variables);
  if (result === text || NEEDS_QUOTES.test(text) || isPlaceholder(result)) return result;
  const [document] = collecting([], () => readGoYaml(`value: ${result}`, { path: '' })) ?? [];
  return at(document, 'value');
}

function substituted(object: PlannedObject, variables: Variables, findings: Finding[]): PlannedObject {
  const typeAdvice = new Map<string, string>();
  const walk = (value: unknown, keys: readonly (string | number)[]): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...keys, index]));
    if (isPlainMap(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, child]) => [substitute(key, variables), walk(child, [...keys, key])]),
      );
    if (typeof value !== 'string' || !value.includes('$')) return value;
    const result = substitutedText(value, variables);
    if (result === undefined) {
      const message = `${describeObject(object.manifest)}: once its variables are put in, ${keys.join('.')} is no longer valid YAML.`;
      findings.push(error('invalid-yaml', object, message, quotingAdvice(value)));
      return value;
    }
    if (typeof result !== 'string') typeAdvice.set(keys.join('.'), quotingAdvice(value));
    // The other rules rely on a name that is text.
    return typeof result !== 'string' && keys.length === 2 && keys[0] === 'metadata' ? value : result;
  };
  return { ...object, manifest: walk(object.manifest, []) as Manifest, typeAdvice };
}

/** The cluster as the API server will get it, as far as the code gives the variables. */
export function withVariables(
  cluster: PlacedCluster,
  output: EngineOutput,
  driver: EngineDriver,
  findings: Finding[],
): PlacedCluster {
  if (!cluster.units.some(({ policy }) => policy.substitutes)) return cluster;
  const units = cluster.units.map((unit) => {
    const values = unit.policy.substitutes ? driver.readUnit(unit, output, cluster).variables : undefined;
    const isChanged = ({ manifest }: PlannedObject): boolean =>
      !optsOutOfSubstitution(manifest) &&
      !output.objectAnnotations?.has(manifest) &&
      JSON.stringify(manifest).includes('${');
    const objects = unit.objects.map((object) =>
      values && isChanged(object) ? substituted(object, { values, isOpen: true }, findings) : object,
    );
    return { ...unit, objects };
  });
  return { ...cluster, units };
}
