import type { IsCurrent, Verdict } from '../../model/cluster/health';
import { at, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { leavesOf } from '../handover';

export const sourcesOf = (holder: unknown): unknown[] =>
  listAt(holder, 'sources').length > 0 ? listAt(holder, 'sources') : [at(holder, 'source')];
const revisionsOf = (holder: unknown): string[] =>
  textsAt(holder, 'revisions').length > 0 ? textsAt(holder, 'revisions') : [textAt(holder, 'revision') ?? ''];

export function fingerprint(holder: unknown): string {
  return leavesOf(sourcesOf(holder)).join('\n');
}

/** Why Argo CD cannot build an Application. */
export function faultOf(application: unknown): string | undefined {
  const isFault = (condition: unknown): boolean =>
    /^(Comparison|InvalidSpec)Error$/.test(textAt(condition, 'type') ?? '');
  return textAt(listAt(application, 'status', 'conditions').find(isFault), 'message');
}

/** `isOwn` picks the sources that follow the cluster's branch. */
export function argoHealth(application: unknown, isOwn: (source: unknown) => boolean, isCurrent: IsCurrent): Verdict {
  const [spec, status] = [at(application, 'spec'), at(application, 'status')];
  const [sync, operation] = [at(status, 'sync'), at(status, 'operationState')];
  const own = sourcesOf(spec).flatMap((source, index) => (isOwn(source) ? index : []));
  const isWanted = (holder: unknown): boolean => own.every((index) => isCurrent(revisionsOf(holder)[index] ?? ''));
  const verdict = (state: Verdict['state'], message: string): Verdict => ({
    state,
    message,
    revision: revisionsOf(sync)[own[0] ?? 0] || undefined,
  });

  const fault = faultOf(application);
  if (fault !== undefined) return verdict('failed', fault);
  if (fingerprint(at(sync, 'comparedTo')) !== fingerprint(spec))
    return verdict('waiting', 'not compared with its present sources yet');
  if (!isWanted(sync)) return { ...verdict('waiting', 'at an older revision'), reason: 'old-revision' };
  const [phase = '', message = 'not synced yet'] = [textAt(operation, 'phase'), textAt(operation, 'message')];
  const result = at(operation, 'syncResult');
  const isAboutThis = isWanted(result) && fingerprint(result) === fingerprint(spec);
  const resources = listAt(status, 'resources');
  const differing = resources.filter((resource) => at(resource, 'status') === 'OutOfSync');
  // A unit that does not prune keeps what has left it, and so never counts as synced.
  const onlyLeftovers =
    differing.length > 0 &&
    at(spec, 'syncPolicy', 'automated', 'prune') !== true &&
    differing.every((resource) => at(resource, 'requiresPruning'));
  if (at(sync, 'status') !== 'Synced' && !onlyLeftovers) {
    const hasFailed =
      ['Failed', 'Error'].includes(phase) || (phase === 'Running' && at(operation, 'retryCount') !== undefined);
    return verdict(hasFailed && isAboutThis ? 'failed' : 'waiting', phase === 'Succeeded' ? 'not synced yet' : message);
  }
  const health = textAt(status, 'health', 'status') ?? 'no health yet';
  const detail = resources.flatMap((resource) => {
    const words = textAt(resource, 'health', 'message');
    return words && at(resource, 'health', 'status') === health
      ? `${textAt(resource, 'kind') ?? ''} ${textAt(resource, 'name') ?? ''}: ${words}`
      : [];
  });
  const words = [health, textAt(status, 'health', 'message') ?? detail[0]].filter(Boolean).join(': ');
  if (health === 'Degraded') return verdict('failed', words);
  if (at(application, 'operation') !== undefined || ['Running', 'Terminating'].includes(phase))
    return verdict('waiting', message);
  // Everything may be synced and healthy after a hook has failed.
  if (['Failed', 'Error'].includes(phase) && isAboutThis) return verdict('failed', message);
  return verdict(['Healthy', 'Suspended'].includes(health) ? 'healthy' : 'waiting', words);
}
