import { envelopesIn } from '../../model/ciphertext';
import type { Finding, Subject } from '../../model/finding';
import type { Manifest } from '../../model/manifest';
import { optsOutOfSubstitution, SUBSTITUTE, substitute, undefinedVariable } from '../../model/substitution';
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
  const names = new Set<string>();
  const variables = {
    values: new Map(Object.entries(options.substitute ?? {})),
    isOpen: Boolean(options.substituteFrom?.length),
  };
  substitute(JSON.stringify(manifest), variables, names);
  return [...names].map((name) => undefinedVariable(name, subject, unit));
}
