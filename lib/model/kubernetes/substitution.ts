// Variables in manifests, in the syntax of Flux's post-build substitution.

import type { Manifest } from './manifest';

export const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

export interface Variables {
  /** An undefined value: the variable exists, but only the cluster knows it. */
  readonly values: ReadonlyMap<string, string | undefined>;
  /** There may be more. */
  readonly isOpen: boolean;
}

/** Whether text still stands for something that only the cluster knows. */
export function isPlaceholder(text: string): boolean {
  return text.includes('${') || text.includes('ENC[');
}

export function optsOutOfSubstitution({ metadata }: Manifest): boolean {
  return metadata.annotations?.[SUBSTITUTE] === 'disabled' || metadata.labels?.[SUBSTITUTE] === 'disabled';
}

/** `$$`, or a variable whose operand may hold one more level of them. */
const PLACEHOLDER = /\$\$|\$\{(\w+)((?:[^${}]|\$(?!\{)|\$?\{[^{}]*\})*)\}/g;

/** What cannot be known is left as `${NAME}`. Names that nothing defines are added to `undefinedNames`. */
export function substitute(text: string, variables: Variables, undefinedNames: Set<string>): string {
  return text.replace(PLACEHOLDER, (_whole, name: string | undefined, operation: string) => {
    if (name === undefined) return '$';
    const [value, isDefined] = [variables.values.get(name), variables.values.has(name)];
    const fallback = /^:?[-=]([^]*)/.exec(operation)?.[1];
    if (fallback !== undefined && (!isDefined || value === '')) return substitute(fallback, variables, undefinedNames);
    if (!isDefined && !variables.isOpen) undefinedNames.add(name);
    return value !== undefined && (operation === '' || fallback !== undefined) ? value : `\${${name}}`;
  });
}
