import { isMask } from '../../model/charts/render';
import type { AppliedObject } from '../../model/cluster/applied';
import { isPlainMap, type Manifest, omit } from '../../model/kubernetes/manifest';
import { isDecryptedInCluster } from '../../model/secrets/ciphertext';
import { shortHash } from '../../model/text/names';

// The values that only the cluster knows: what is encrypted, what a chart generates or hides, and variables from outside Git.

export type Keys = readonly (string | number)[];

const VARIABLE = /\$\{\w+\}/g;

/** It is valid as a name, as a label and as base64, and the same text always gets the same. */
const standInFor = (text: string): string => `xxxx${shortHash(text)}`;

export interface Filled {
  readonly manifest: Manifest;
  /** Where it has a value that is not the real one. */
  readonly unknown: readonly Keys[];
}

/** A Secret of some types must hold JSON. */
function usualStandIn(text: string, keys: Keys): string {
  if (!/^\.docker(configjson|cfg)$/.test(String(keys[1]))) return standInFor(text);
  return keys[0] === 'data' ? Buffer.from('{}').toString('base64') : '{}';
}

/** The object as the engine sends it. `known` may give the real value of a field, and a stand-in takes the place of any other. */
export function withUnknownFilled({ manifest, object, unit }: AppliedObject, known?: (keys: Keys) => unknown): Filled {
  const unknown: Keys[] = [];
  const isDecrypted = manifest.sops !== undefined && !isDecryptedInCluster(manifest);
  const hasVariables = unit.policy.substitutes && manifest.kind !== 'CustomResourceDefinition';
  const fill = (value: unknown, keys: Keys): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...keys, index]));
    if (isPlainMap(value))
      return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, fill(child, [...keys, key])]));
    if (typeof value !== 'string') return value;
    // A file gets another ciphertext each time that it is encrypted.
    const whole = object.source && isMask(value) ? value : isDecrypted && value.includes('ENC[') ? '' : undefined;
    if (whole === undefined && !(hasVariables && value.search(VARIABLE) >= 0)) return value;
    unknown.push(keys);
    const isData = manifest.kind === 'Secret' && keys[0] !== 'metadata';
    return (
      known?.(keys) ??
      (whole !== undefined || isData ? usualStandIn(whole ?? value, keys) : value.replace(VARIABLE, standInFor))
    );
  };
  return { manifest: fill(isDecrypted ? omit(manifest, 'sops') : manifest, []) as Manifest, unknown };
}
