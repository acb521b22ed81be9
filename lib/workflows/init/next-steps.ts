// What is left for the user to do after init.

import { relative } from 'node:path';
import { quote } from 'shell-quote';
import { USE_PROGRAMS } from '../../io/programs/pinned';
import type { Checkout } from './checkout';
import { bootstrapStep } from './cluster';
import { TOKEN_VARIABLE, type RepositoryCode } from './repository';

interface NewProject {
  readonly root: string;
  readonly cluster: string;
  readonly repo: RepositoryCode;
  readonly checkout: Checkout;
  /** The files that were written at the top of the repository. */
  readonly atTop: readonly string[];
  readonly terraform: boolean;
  readonly install: boolean;
  readonly keys: boolean;
}

function loginSteps({ repo: { host, hasToken, create }, terraform }: NewProject): (string | false)[] {
  const { by, token = '' } = host?.automation ?? {};
  const tasks = [create && 'create the repository', !hasToken && "register the cluster's deploy key"].filter(Boolean);
  return [
    hasToken && `export TF_VAR_${TOKEN_VARIABLE}=…   # a token with which the cluster reads the repository`,
    (by === 'api' || (by && terraform)) === true &&
      tasks.length > 0 &&
      `export ${token}=…   # lets Keelson ${tasks.join(' and ')}`,
  ];
}

function gitSteps({ checkout: { prefix, remote, branch, needsMerge }, atTop }: NewProject): (string | false)[] {
  const commit = `git add ${quote(['.', ...(prefix ? atTop : [])])} && git commit --message "Start the fleet"`;
  if (remote === undefined)
    return [commit, 'npx keelson publish   # carries the tree to --repo, since this folder is in another repository'];
  return [
    `${commit} && git push --set-upstream ${quote([remote])} HEAD`,
    needsMerge && `# Merge that into ${branch}, which the cluster follows.`,
  ];
}

export function nextSteps(project: NewProject): string[] {
  const { cluster, repo, terraform } = project;
  const folder = relative('.', project.root);
  return [
    folder && `cd ${quote([folder])}`,
    !project.install && 'npm install',
    `npx keelson programs   # unless you have ${terraform ? 'Terraform, ' : ''}Helm, sops and age; needs micromamba`,
    terraform && USE_PROGRAMS,
    'npx keelson lock   # pulls the charts with Helm, so that their objects are checked; again for each new chart or version',
    `npx keelson synth   # writes gitops/; again after each change to platform.ts or clusters/`,
    ...loginSteps(project),
    repo.create &&
      repo.stack === undefined &&
      `npx keelson bootstrap ${cluster} --repository-only   # creates the repository`,
    repo.stack !== undefined && `npx cdktf deploy ${repo.stack}   # creates the repository`,
    ...gitSteps(project),
    bootstrapStep(cluster, terraform),
    terraform &&
      (project.keys
        ? "# Commit stacks/. It has Terraform's state, encrypted, for your teammates."
        : '# For your teammates, give the state a backend with TerraformState.'),
  ].filter((step): step is string => Boolean(step));
}
