// Chooses what the guard compares the code with: the tree in Git if it is committed, or else the one on disk.

import { uniqueBy } from '../../model/collections';
import { aboutFile, refuse } from '../../model/findings/finding';
import { hasConflict } from '../../model/formats/file-record';
import { PLAN_FILE } from '../../model/formats/plan-record';
import type { Baseline, Folder, Snapshot, Step } from '../../pipeline/guard/baseline';
import type { GuardedCluster } from '../../pipeline/guard/guard-tree';
import { GitTree, type Heads } from '../git/git-tree';
import { movedInGit, movedOnDisk } from './moved-tree';
import { snapshotAt, snapshotOnDisk } from './snapshot';

const withFolders = (snapshot: Snapshot, more: readonly Folder[]): Snapshot =>
  new Map([...snapshot, ...more.map((folder) => [folder.directory, folder] as const)]);

class Commits {
  private readonly directories: string[];

  constructor(
    private readonly tree: GitTree,
    private readonly heads: Heads,
    private readonly clusters: readonly GuardedCluster[],
  ) {
    this.directories = clusters.map(({ directory }) => directory);
  }

  private snapshot(commit: string): Snapshot {
    return snapshotAt(this.tree, commit, this.directories);
  }

  /** An ignored tree is a local copy, which may be anywhere. */
  private outside(commit: string, folders: Snapshot): Folder[] {
    const missing = this.clusters.filter(({ directory }) => !folders.has(directory));
    const planOf = ({ directory }: GuardedCluster): string => `${directory}/${PLAN_FILE}`;
    const ignored = missing.length > 0 ? this.tree.ignoreRulesOf(missing.map(planOf)) : undefined;
    const clusters = missing.filter((cluster) => !ignored?.has(planOf(cluster)));
    return movedInGit(this.tree, commit, clusters);
  }

  at(commit: string): Baseline {
    const { tree } = this;
    const folders = this.snapshot(commit);
    const outside = this.outside(commit, folders);
    const reverted = tree.revertedSince(commit, this.heads).flatMap((undone): Step[] => {
      const parent = tree.commitOf(`${undone}^`);
      return parent === undefined ? [] : [[this.snapshot(parent), this.snapshot(undone)]];
    });
    return { folders: withFolders(folders, outside), outside: new Set(outside), reverted };
  }

  /** The branches that the clusters follow, as this clone last saw them. */
  private followed(): { remote: string[]; local: string[] } {
    const repos = uniqueBy(
      this.clusters.map(({ repo }) => repo),
      ({ pushUrl, branch }) => `${pushUrl} ${branch}`,
    );
    return {
      remote: repos.flatMap(({ pushUrl, branch }) =>
        this.tree.remotesOf(pushUrl).map((remote) => `refs/remotes/${remote}/${branch}`),
      ),
      local: repos.map(({ branch }) => `refs/heads/${branch}`),
    };
  }

  /** A cluster takes the whole step from the parent that it follows. The other parent only has to keep what it added. */
  ofMerge(first: string, second: string): Baseline[] {
    const { tree } = this;
    const { remote, local } = this.followed();
    const [followed] =
      [...remote, ...local]
        .map((branch) => [first, second].filter((parent) => tree.isAncestor(parent, branch)))
        .find((parents) => parents.length === 1) ?? [];
    const base = tree.mergeBase(first, second);
    const against = (parent: string, other: string): Baseline => ({
      ...this.at(parent),
      settled: parent === followed || base === undefined ? undefined : [this.snapshot(base), this.snapshot(other)],
    });
    return [against(first, second), against(second, first)];
  }

  pushed(head: string): Baseline[] {
    return this.followed().remote.flatMap((branch) => {
      const base = this.tree.mergeBase(head, branch) ?? head;
      return base === head ? [] : { ...this.at(base), pushedTo: branch.slice('refs/remotes/'.length) };
    });
  }
}

function inGit(tree: GitTree, clusters: readonly GuardedCluster[]): Baseline[] | undefined {
  const heads = tree.heads();
  const { head, merging } = heads;
  if (head === undefined) return undefined;
  const commits = new Commits(tree, heads, clusters);
  const found = merging === undefined ? [commits.at(head)] : commits.ofMerge(head, merging);
  if (found.every(({ folders }) => folders.size === 0)) return undefined;
  if (merging !== undefined) return found;
  const hasMarkers = [...(found[0]?.folders.values() ?? [])].some(({ plan }) => plan && hasConflict(plan));
  const [first, second] = hasMarkers ? ['HEAD^1', 'HEAD^2'].map((parent) => tree.commitOf(parent)) : [];
  return first && second ? commits.ofMerge(first, second) : [...found, ...commits.pushed(head)];
}

/** The first baseline is the one that a diff shows. */
export function baselinesOf(outdir: string, clusters: readonly GuardedCluster[]): Baseline[] {
  const tree = GitTree.around(outdir);
  const committed = tree && inGit(tree, clusters);
  if (committed) return committed;
  const expected = clusters.map(({ directory }) => directory);
  const folders = snapshotOnDisk(outdir, expected);
  return [{ folders: folders.size > 0 ? folders : withFolders(folders, movedOnDisk(outdir, clusters)) }];
}

export function baselineAt(outdir: string, revision: string, clusters: readonly GuardedCluster[]): Baseline {
  const outside = `The tree is in no Git repository, so there is no "${revision}".`;
  const tree = GitTree.around(outdir) ?? refuse('git-failed', aboutFile(outdir), outside, 'Run this in a clone.');
  const fix = 'Fetch it first. A CI checkout often has only one commit.';
  const commit = tree.commitOf(revision) ?? refuse('git-failed', aboutFile(), `Git has no commit "${revision}".`, fix);
  return new Commits(tree, tree.heads(), clusters).at(commit);
}
