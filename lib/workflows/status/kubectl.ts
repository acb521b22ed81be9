import { quote } from 'shell-quote';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';

/** With its group, because two groups may have the same kind. */
export const typeOf = (live: Manifest): string => [live.kind.toLowerCase(), groupOf(live)].filter(Boolean).join('.');

/** A command for the user to copy, in the namespace of an object. */
export function kubectlFor({ metadata: { namespace } }: Manifest, context: string, ...words: string[]): string {
  return quote(['kubectl', '--context', context, ...(namespace ? ['--namespace', namespace] : []), ...words]);
}
