import type { Construct } from 'constructs';
import { refuse, type Origin } from '../model/findings/finding';
import { repositoryStackName, type HostedRepo } from '../model/git/repo';
import { hostOf } from './hosts';
import { DurableStack } from './state';

/** A repository outlives every cluster that reads it, so no cluster's destroy may reach it. */
class RepositoryStack extends DurableStack {
  constructor(
    scope: Construct,
    id: string,
    readonly repo: HostedRepo,
  ) {
    super(scope, id);
    hostOf(repo).addRepository(this, repo);
  }
}

/** The name of the stack that holds the repository, if there is anything to hold. Clusters that share one share the stack. */
export function ensureRepositoryStack(app: Construct, repo: HostedRepo, origin: Origin): string | undefined {
  const id = repositoryStackName(repo);
  if (id === undefined) return undefined;
  const stack = app.node.tryFindChild(id) ?? new RepositoryStack(app, id, repo);
  if (!(stack instanceof RepositoryStack) || JSON.stringify(stack.repo) !== JSON.stringify(repo)) {
    const message = `The stack "${id}" is already declared with other settings.`;
    refuse('two-owners', { origin }, message, 'Create the GitRepo once, and pass it to every cluster.');
  }
  return id;
}
