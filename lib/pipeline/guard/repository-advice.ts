import type { Code } from '../../model/findings/codes';
import type { Ref } from '../../model/kubernetes/ref';
import { PUSH_AND_WAIT } from './change';

export const TWO_STEPS = `${PUSH_AND_WAIT} Then make this change.`;

export function meant(code: Code, { kind, name }: Ref): string {
  return `If it is meant, suppress it in .keelsonrc for this commit: { code: ${code}, kind: ${kind ?? ''}, name: ${JSON.stringify(name ?? '')}, reason: … }.`;
}
