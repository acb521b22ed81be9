import { isRecord } from '../../model/kubernetes/manifest';
import type { SecretHandle } from './handles';
import { CallSite } from './origin';
import { refuseProps, type Rule, secretRule } from './props';

export const secretHandle: Rule = secretRule(
  (value) => isRecord(value) && typeof value.name === 'string' && 'namespace' in value,
  'It is not a Secret of this code.',
  'Pass a SopsSecret or a BootstrapSecret.',
);

/** For two props, of which one takes a Secret and the other its name. */
export function nameOfSecret(secret: SecretHandle | undefined, name: string | undefined): string | undefined {
  if (secret && name !== undefined)
    refuseProps(
      new CallSite(''),
      `Both the Secret "${secret.name}" and the name "${name}" are given.`,
      'Keep one of them.',
    );
  return secret?.name ?? name;
}
