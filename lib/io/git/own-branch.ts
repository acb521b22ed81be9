import { error, type Finding } from '../../model/findings/finding';
import { GitTree } from './git-tree';

export function bypassFinding(cluster: string, branch: string): Finding {
  const message = `"${cluster}" is rolled out in stages, but follows ${branch}, which also contains this project. An ordinary commit of the tree would reach every wave at once.`;
  const fix = 'Have the clusters follow a branch that only Keelson writes, such as { branch: "deploy" }.';
  return error('wave-bypass', { origin: { path: cluster } }, message, fix);
}

/** Whether the repository around the tree is the one that a cluster follows, on a branch that people commit to. */
export function isOwnBranch(outdir: string, url: string, branch: string): boolean {
  const tree = GitTree.around(outdir);
  if (!tree) return false;
  const { git } = tree;
  return tree.remotesOf(url).some((name) => {
    const holdsProject = git
      .attempt(['ls-tree', '-r', '--name-only', `refs/remotes/${name}/${branch}`])
      .output.split('\n')
      .some((path) => /(^|\/)cdk8s\.yaml$/.test(path));
    return holdsProject || git.attempt(['branch', '--show-current']).output === branch;
  });
}
