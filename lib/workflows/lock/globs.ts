import picomatch from 'picomatch';
import { atRevision } from '../../io/git/fetch-revision';
import { pullArtifact } from '../../io/source/artifacts';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { foldersAbove, isWithin } from '../../model/text/paths';

// Finds the folders that a package's glob names.

export async function resolveGlob(remote: RemotePlan): Promise<string[]> {
  const { url, repo, path, revision } = remote;
  const fail = (cause: string): never => {
    const message = `${path} of ${url} at ${revision.value}: ${cause}.`;
    return refuse('unresolved-package', aboutFile(), message, 'Check the address, the revision and the glob.');
  };
  const files = repo
    ? atRevision(repo.pushUrl, revision, (git) => git.paths(['ls-tree', '-r', '-z', '--name-only', 'FETCH_HEAD']))
    : await pullArtifact(url, revision, remote).then(
        (artifact) => [...artifact.files.keys()],
        (thrown: unknown) => fail(messageOf(thrown)),
      );
  const folders = new Set(files.flatMap(foldersAbove));
  const found = [...folders].filter((folder) => picomatch.isMatch(folder, path)).sort();
  // An engine applies a folder with all that is below it.
  const outermost = found.filter((folder) => !found.some((outer) => outer !== folder && isWithin(outer, folder)));
  return outermost.length > 0 ? outermost : fail('no folder matches');
}
