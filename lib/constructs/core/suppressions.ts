import type { Suppression } from '../../model/findings/finding';
import { shape, type Rule } from './props';
import { listOf, matching, optional, text } from './rules';

export const suppressions: Rule = listOf(
  shape<Suppression>({
    code: text,
    reason: matching(/\S/, 'A finding is suppressed only with a reason.', 'Say why it does not apply.'),
    kind: optional(text),
    namespace: optional(text),
    name: optional(text),
  }),
);
