import { conditionOf, isObserved, type IsCurrent, type Verdict } from '../../model/cluster/health';
import { at, groupOf, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { sourceRefOf } from './sources';

const commitOf = (revision: string): string => revision.slice(revision.lastIndexOf(':') + 1);

/** `isCurrent` is absent for a source that is another repository; what that source has fetched counts then. */
export function fluxHealth(kustomization: unknown, source: unknown, isCurrent?: IsCurrent): Verdict {
  const [ready, fetched] = [conditionOf(kustomization, 'Ready'), conditionOf(source, 'Ready')];
  const [applied, attempted] = ['lastAppliedRevision', 'lastAttemptedRevision'].map((field) =>
    textAt(kustomization, 'status', field),
  );
  const isWanted = (revision: string | undefined): boolean =>
    revision !== undefined &&
    (isCurrent?.(commitOf(revision)) ??
      (isObserved(source) && revision === textAt(source, 'status', 'artifact', 'revision')));
  const verdict = (state: Verdict['state'], message = textAt(ready, 'message') ?? 'not reconciled yet'): Verdict => ({
    state,
    message,
    revision: applied && commitOf(applied),
  });

  if (at(kustomization, 'spec', 'suspend') === true) return verdict('waiting', 'suspended');
  if (at(fetched, 'status') === 'False' && (!isCurrent || !isWanted(applied)))
    return verdict('failed', textAt(fetched, 'message'));
  const isAboutThisSpec = at(ready, 'observedGeneration') === at(kustomization, 'metadata', 'generation');
  const isQueued = at(ready, 'reason') === 'DependencyNotReady';
  const isBusy = at(ready, 'status') !== 'False' || isQueued;
  if (!isBusy) return verdict(isAboutThisSpec && isWanted(attempted) ? 'failed' : 'waiting');
  // While Flux retries, only this condition still tells that the last attempt failed.
  const isRetrying = at(conditionOf(kustomization, 'Reconciling'), 'reason') === 'ProgressingWithRetry';
  if (!isObserved(kustomization) || !isWanted(applied))
    return at(ready, 'status') === 'True'
      ? { ...verdict('waiting', 'at an older revision'), reason: 'old-revision' }
      : verdict('waiting');
  if (at(ready, 'status') === 'True' && isAboutThisSpec) return verdict('healthy');
  // After any commit, each unit waits its turn. Its last attempt still stands, and a dependency is judged by itself.
  if (isQueued && isAboutThisSpec && !isRetrying && at(conditionOf(kustomization, 'Healthy'), 'status') !== 'False')
    return verdict('healthy');
  return verdict(isRetrying ? 'waiting' : 'rechecking');
}

export function awaitedBy(live: Manifest): Ref[] {
  const [{ kind, spec, metadata }, group] = [live, groupOf(live)];
  const dependencies = listAt(spec, 'dependsOn').map((one) =>
    Ref.object(group, kind, textAt(one, 'namespace') ?? metadata.namespace, textAt(one, 'name') ?? ''),
  );
  const [namespace, name] = textAt(live, 'status', 'helmChart')?.split('/') ?? [];
  const chart = name === undefined ? undefined : { kind: 'HelmChart', namespace, name };
  const sources = [chart, at(spec, 'chartRef'), at(spec, 'sourceRef'), at(spec, 'chart', 'spec', 'sourceRef')].filter(
    Boolean,
  );
  return [...sources.map((source) => sourceRefOf(source, metadata.namespace)), ...dependencies];
}
