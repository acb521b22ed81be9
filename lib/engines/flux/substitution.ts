import { envelopesIn } from '../../model/ciphertext';
import { error, type Finding, type Subject } from '../../model/finding';
import type { Manifest } from '../../model/manifest';
import type { FluxUnitOptions } from './options';

const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';
export const NO_SUBSTITUTION = { [SUBSTITUTE]: 'disabled' };

/** `$$` is matched so that it is skipped. What follows a name tells a bare variable from one with a default. */
const PLACEHOLDER = /\$\$|\$\{(\w*)(:?[-=])?/g;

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
  // Variables from the cluster cannot be known here.
  if (options.substituteFrom?.length || manifest.metadata.annotations?.[SUBSTITUTE] === 'disabled') return [];
  const names = [...JSON.stringify(manifest).matchAll(PLACEHOLDER)].flatMap(([, name, fallback]) =>
    name === undefined || fallback !== undefined || Object.hasOwn(options.substitute ?? {}, name) ? [] : name,
  );
  return [...new Set(names)].map((name) =>
    error(
      'undefined-variable',
      subject,
      `Flux variable ${name || '${…}'} is not defined for "${unit}".`,
      `Add it to "substitute". If it is meant as text, write $\${${name}}.`,
    ),
  );
}
