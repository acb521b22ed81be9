import { Sources } from '../../../io/source/sources';
import type { Tree } from '../../../io/source/tree';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { isMadeUp } from '../../../model/text/made-up';

/** The files of a Git repository or an OCI image that Argo CD names. Undefined if they are not at hand. */
export function treeOfSource(sources: Sources, url = '', revision = '', path = '.'): Tree | undefined {
  const { repository } = sources;
  // The address in a cluster's annotation is most often that of the repository which has the folder.
  if (isMadeUp(url) || isPlaceholder(url))
    return path !== '.' && repository.kindOf(path) === 'folder' ? repository : undefined;
  return sources.treeOf(
    {
      type: url.startsWith('oci://') ? 'oci' : 'git',
      url,
      revision: isMadeUp(revision) || isPlaceholder(revision) ? '' : revision,
    },
    path,
  );
}
