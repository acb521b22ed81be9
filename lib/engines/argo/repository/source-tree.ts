import { Sources } from '../../../io/source/sources';
import type { Tree } from '../../../io/source/tree';
import { blankIn } from '../../../model/findings/blanks';
import { textAt } from '../../../model/kubernetes/manifest';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { isMadeUp } from '../../../model/text/made-up';

/** No address or revision has a space, so such a text asks for one. */
export const asksForValue = (text: string): boolean => blankIn(text) !== undefined || /\p{L} \p{L}/u.test(text);

const isOpen = (text: string): boolean => isMadeUp(text) || isPlaceholder(text) || asksForValue(text);

const typeOf = (url: string): 'oci' | 'git' => (url.startsWith('oci://') ? 'oci' : 'git');

/** The files of a Git repository or an OCI image that Argo CD names. Undefined if they are not at hand. */
export function treeOfSource(sources: Sources, url = '', revision = '', path = '.'): Tree | undefined {
  const { repository } = sources;
  // The address in a cluster's annotation is most often that of the repository which has the folder.
  if (isOpen(url)) return path !== '.' && repository.kindOf(path) === 'folder' ? repository : undefined;
  return sources.treeOf({ type: typeOf(url), url, revision: isOpen(revision) ? '' : revision }, path);
}

export function assumptionsAbout(source: unknown, tree: Tree | undefined, sources: Sources): string[] {
  const [url = '', revision = ''] = ['repoURL', 'targetRevision'].map((field) => textAt(source, field));
  return sources.assumptionsAbout({ type: typeOf(url), url, revision }, tree !== undefined);
}
