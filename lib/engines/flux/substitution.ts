import { objectsOf } from '../../model/cluster/queries';
import type { ClusterSpec } from '../../model/cluster/spec';
import { error, type Finding, type Subject, withCause } from '../../model/findings/finding';
import { at, isRecord, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref, refKey, refOf } from '../../model/kubernetes/ref';
import {
  type Faults,
  isPlaceholder,
  noFaults,
  optsOutOfSubstitution,
  substitute,
  SUBSTITUTE,
} from '../../model/kubernetes/substitution';
import { envelopesIn } from '../../model/secrets/ciphertext';
import type { FluxUnitOptions } from './options';

export const NO_SUBSTITUTION = { [SUBSTITUTE]: 'disabled' };

export function postBuildOf({ substitute, substituteFrom }: FluxUnitOptions): object | undefined {
  return (substitute ?? substituteFrom) && { substitute, substituteFrom };
}

/** Flux would turn `$$` into `$` in an object with no placeholder, and would substitute in a decrypted password. */
export function needsOptOut(manifest: Manifest): boolean {
  const text = JSON.stringify(manifest);
  return (text.includes('$') && !text.includes('${')) || envelopesIn(manifest).length > 0;
}

export function undefinedVariables(
  manifest: Manifest,
  subject: Subject,
  unit: string,
  options: FluxUnitOptions,
): Finding[] {
  if (optsOutOfSubstitution(manifest)) return [];
  const faults = noFaults();
  const variables = {
    values: new Map(Object.entries(options.substitute ?? {})),
    isOpen: Boolean(options.substituteFrom?.length),
  };
  substitute(JSON.stringify(manifest), variables, faults);
  return [...faults.undefinedNames].map((name) => undefinedVariable(name, subject, unit));
}

/** What Git says about the variables of a finished Kustomization. Undefined if it substitutes nothing. */
export function variablesOf(
  kustomization: Manifest | undefined,
  cluster: ClusterSpec,
): Map<string, string> | undefined {
  const postBuild = at(kustomization, 'spec', 'postBuild');
  if (!postBuild) return undefined;
  const inConfigMaps = listAt(postBuild, 'substituteFrom')
    .filter((source) => at(source, 'kind') === 'ConfigMap')
    .map((source) => refKey(Ref.configMap(kustomization?.metadata.namespace ?? '', textAt(source, 'name') ?? '')))
    .map((key) => objectsOf(cluster).find(({ manifest }) => refKey(refOf(manifest)) === key)?.manifest.data);
  const entries = [...inConfigMaps, at(postBuild, 'substitute')].filter(isRecord).flatMap((map) => Object.entries(map));
  return new Map(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string' && !isPlaceholder(entry[1])),
  );
}

export function undefinedVariable(name: string, subject: Subject, unit: string): Finding {
  const fix = `Add it to "substitute". If it is meant as text, write $\${${name}}.`;
  return withCause(
    error('undefined-variable', subject, `Flux variable ${name} is not defined for "${unit}".`, fix),
    name,
  );
}

/** Flux fails the whole unit on what it cannot read as a variable, such as `${a.b}` or the pathPattern of an NFS class. */
export function malformedVariable({ malformed: [text] }: Faults, subject: Subject, unit: string): Finding[] {
  if (text === undefined) return [];
  const message = `Flux substitutes in "${unit}", and would fail on ${text}, which is no variable that it can read.`;
  const fix = `Write "$\${", annotate the object with ${SUBSTITUTE}: disabled, or leave substitution off for this unit.`;
  return [error('undefined-variable', subject, message, fix)];
}
