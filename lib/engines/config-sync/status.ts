import exactVersion from 'semver/functions/valid';
import { conditionOf, isObserved, type IsCurrent, type Verdict } from '../../model/cluster/health';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';

const STAGES = ['source', 'rendering', 'sync'];

/** An unknown kind, a missing namespace or a silent webhook: another sync brings it, and Config Sync retries. */
const WAITS_FOR_ANOTHER_SYNC = /KNV1021|namespaces "[^"]+" not found|failed calling webhook/;

/** Config Sync's code for what passes by itself. Every new sync reports it until its pod has restarted with kustomize. */
const TRANSIENT = /KNV2016/;

const waiting = (message: string): Verdict => ({ state: 'waiting', message });
/** Nothing is known to be wrong, but Config Sync has not finished looking. */
const unsettled = (message: string): Verdict => ({ state: 'rechecking', message });
const failed = (message: string): Verdict => ({ state: 'failed', message });

/** The message of a condition that is True. */
function raised(object: unknown, type: string): string | undefined {
  const found = conditionOf(object, type);
  return at(found, 'status') === 'True' ? (textAt(found, 'message') ?? textAt(found, 'reason') ?? type) : undefined;
}

/** The manager observes a new spec before the reconciler has restarted with it, so a stage may describe the old one. */
function describesSpec(live: unknown, stage: unknown, type: string): boolean {
  const wanted = (field: string): string => textAt(live, 'spec', type, field) ?? '';
  const fields = ['repo', 'branch', 'revision', 'dir', 'image', 'chart'].filter(wanted);
  if (exactVersion(wanted('version'))) fields.push('version');
  return fields.every((field) => [undefined, '', wanted(field)].includes(textAt(stage, `${type}Status`, field)));
}

function errorsOf(stage: unknown): string[] {
  const listed = listAt(stage, 'errors').map((error) => textAt(error, 'errorMessage') ?? 'An error with no message');
  const count = Number(at(stage, 'errorSummary', 'totalCount') ?? 0);
  return listed.length === 0 && count > 0 ? [`${count} errors, too long for the status`] : listed;
}

function stagesVerdict(live: unknown, type: string, isWanted: (commit: string) => boolean): Verdict | undefined {
  const stages = STAGES.map((name) => {
    const stage = at(live, 'status', name);
    const commit = textAt(stage, 'commit') ?? '';
    const isCurrent = commit !== '' && isWanted(commit) && describesSpec(live, stage, type);
    return { name, commit, isCurrent, errors: errorsOf(stage) };
  });
  const failure = stages
    .flatMap(({ isCurrent, errors }) => (isCurrent ? errors : []))
    .find((error) => !WAITS_FOR_ANOTHER_SYNC.test(error) && !TRANSIENT.test(error));
  if (failure !== undefined) return failed(failure);
  const [[error], syncing] = [stages.flatMap(({ errors }) => errors), raised(live, 'Syncing')];
  if (error !== undefined) return waiting(error);
  const behind = stages.find(({ isCurrent }) => !isCurrent);
  if (syncing !== undefined) return behind ? waiting(syncing) : unsettled(syncing);
  return behind && waiting(`status.${behind.name} is at ${behind.commit || 'no commit yet'}`);
}

function describe(object: unknown): string {
  const [kind, namespace, name] = ['kind', 'namespace', 'name'].map((field) => textAt(object, field));
  return `${kind ?? ''} ${[namespace, name].filter(Boolean).join('/')}`;
}

function objectVerdict(object: unknown, status: unknown, isWanted: (hash: string) => boolean): Verdict | undefined {
  const [state = 'Unknown', hash, reconcile] = ['status', 'sourceHash', 'reconcile'].map((key) => textAt(status, key));
  const details = listAt(status, 'conditions').flatMap((condition) => textAt(condition, 'message') ?? []);
  const message = [`${describe(object)} is ${state}`, ...details].join(': ');
  if (!hash) return state === 'Unknown' ? unsettled(message) : waiting(message);
  if (!isWanted(hash)) return waiting(`${describe(object)} is at ${hash}`);
  if (state === 'Failed') return failed(message);
  if (state !== 'Current') return state === 'Unknown' ? unsettled(message) : waiting(message);
  const isApplied = at(status, 'strategy') !== 'Delete' && (at(status, 'actuation') ?? 'Succeeded') === 'Succeeded';
  if (isApplied && (reconcile ?? 'Succeeded') === 'Succeeded') return undefined;
  const isPending = [at(status, 'actuation'), reconcile].includes('Pending');
  return (isPending ? unsettled : waiting)(`${describe(object)} is not reconciled yet`);
}

/** A sync reports no error for objects that never become ready. Only its ResourceGroup knows. */
function groupVerdict(group: unknown, isWanted: (hash: string) => boolean): Verdict | undefined {
  if (!isObserved(group)) return (group ? unsettled : waiting)('The ResourceGroup has no current status');
  const keyOf = (object: unknown): string => `${textAt(object, 'group') ?? ''} ${describe(object)}`;
  const statuses = new Map(listAt(group, 'status', 'resourceStatuses').map((status) => [keyOf(status), status]));
  const verdicts = [...listAt(group, 'spec', 'resources'), ...statuses.values()].flatMap(
    (object) => objectVerdict(object, statuses.get(keyOf(object)), isWanted) ?? [],
  );
  const [stalled, reconciling] = [raised(group, 'Stalled'), raised(group, 'Reconciling')];
  if (stalled !== undefined) verdicts.push(waiting(stalled));
  if (reconciling !== undefined) verdicts.push(unsettled(reconciling));
  return ['failed', 'waiting', 'rechecking'].flatMap((worst) => verdicts.filter(({ state }) => state === worst))[0];
}

function verdictOf(live: unknown, group: unknown, isCurrent: IsCurrent, synced: string): Verdict {
  if (at(live, 'metadata', 'deletionTimestamp') !== undefined) return waiting('It is being deleted');
  if (!isObserved(live)) return waiting('Config Sync has not seen this generation yet');
  // Stalled is about the spec of this generation, not about a commit.
  const stalled = raised(live, 'Stalled');
  if (stalled !== undefined) return failed(stalled);
  const reconciling = raised(live, 'Reconciling');
  if (reconciling !== undefined) return waiting(reconciling);
  const type = textAt(live, 'spec', 'sourceType') ?? 'git';
  const isGit = type === 'git';
  const isWanted = isGit ? isCurrent : (hash: string) => synced.startsWith(hash);
  const ofStages = stagesVerdict(live, type, isGit ? isCurrent : () => true);
  if (ofStages && ofStages.state !== 'rechecking') return ofStages;
  // Each commit to the branch, even one that changes no file, starts a sync that forgets the objects' statuses for a while.
  const last = textAt(live, 'status', 'lastSyncedCommit');
  const isRepeat = last !== undefined && last !== '' && isWanted(last);
  if (ofStages && !isRepeat) return waiting(ofStages.message);
  const ofGroup = groupVerdict(group, isWanted);
  // While it is syncing, the sync waits for objects that are not ready, so only the group tells a relapse.
  const verdict = ofGroup && ofGroup.state !== 'rechecking' ? ofGroup : (ofStages ?? ofGroup);
  if (!verdict) return { state: 'healthy', message: textAt(conditionOf(live, 'Syncing'), 'message') ?? 'Synced' };
  return verdict.state === 'rechecking' && !isRepeat ? waiting(verdict.message) : verdict;
}

/**
 * Judges a RootSync or RepoSync together with the ResourceGroup of the same name. `isCurrent` says whether a Git commit,
 * which may be abbreviated, has the wanted content.
 */
export function configSyncHealth(live: unknown, resourceGroup: unknown, isCurrent: IsCurrent): Verdict {
  const synced = textAt(live, 'status', 'sync', 'commit') ?? '';
  return { ...verdictOf(live, resourceGroup, isCurrent, synced), ...(synced !== '' && { revision: synced }) };
}
