// What is left for the user to do after init.

import { relative } from 'node:path';
import { quote } from 'shell-quote';
import { USE_PROGRAMS } from '../../io/programs/pinned';
import type { Checkout } from './checkout';
import { registrationStep } from './cluster';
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

function loginStep({ cluster, repo, keys }: NewProject): string | false {
  if (repo.host) return `export ${repo.host.tokens[0]}=…   # lets Terraform register the cluster's deploy key`;
  if (repo.hasToken) return `export TF_VAR_${TOKEN_VARIABLE}=…   # a token with which the cluster reads the repository`;
  return keys && registrationStep(cluster);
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
    terraform && 'npx keelson programs   # unless you have Terraform, Helm, sops and age; needs micromamba',
    terraform && USE_PROGRAMS,
    'npx keelson lock   # pulls the charts with Helm, so that their objects are checked; again for each new chart or version',
    `npx keelson synth   # writes gitops/; again after each change to clusters/${cluster}.ts`,
    terraform && loginStep(project),
    repo.stack !== undefined && `npx cdktf deploy ${repo.stack}   # creates the repository`,
    ...gitSteps(project),
    terraform && `npx cdktf deploy ${cluster}   # starts the engine, which installs the rest`,
    terraform &&
      project.keys &&
      "# To give other clones Terraform's state: npx keelson secrets encrypt, then commit stacks/.",
  ].filter((step): step is string => Boolean(step));
}
