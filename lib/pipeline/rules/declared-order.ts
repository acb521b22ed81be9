// The dependsOn lists and waves of an existing repository, by themselves.

import { objectsOf, releasesOf, type ClusterContent, type Edge } from '../../model/cluster/plan';
import { error, warning, type Finding, type Subject } from '../../model/findings/finding';
import type { Graph } from '../order/graph';
import { subjectOf, wavesOf } from './timeline';

/** Whether Git gives Argo CD a health check for Applications, which it does not have by itself. */
export function wavesWait(cluster: ClusterContent): boolean {
  const settings = [
    ...releasesOf(cluster).map(({ values }) => values),
    ...objectsOf(cluster).flatMap(({ manifest }) =>
      manifest.metadata.name === 'argocd-cm' || manifest.kind === 'ArgoCD' ? manifest : [],
    ),
  ];
  return settings.some((setting) => /argoproj\.io[_/]Application\b/.test(JSON.stringify(setting)));
}

function cycleFinding(cycle: readonly Edge[], cluster: ClusterContent): Finding {
  const steps = cycle.flatMap(({ unit, reason }, index) =>
    reason ? { from: subjectOf(cycle.at(index - 1)?.unit ?? ''), to: subjectOf(unit), reason } : [],
  );
  const [first] = steps;
  const subject: Subject =
    cluster.units.find(({ name }) => name === first?.from) ??
    releasesOf(cluster).find(({ declared }) => `HelmRelease ${declared?.key ?? ''}` === first?.from) ??
    cluster;
  const lines = steps.map(({ from, to, reason }) => `  "${from}" waits for "${to}": ${reason}`);
  const message =
    steps.length === 1
      ? `"${first?.from ?? ''}" depends on itself, so it never starts.`
      : ['These wait for each other, so none becomes ready:', ...lines].join('\n');
  return error('cycle', subject, message, 'Drop one of the dependencies.');
}

function dangling(cluster: ClusterContent): Finding[] {
  const { units } = cluster;
  const report = units.some(({ unread, sync }) => Boolean(unread?.length) || sync?.isDamaged) ? warning : error;
  const [names, keys] = [
    new Set(['flux-system', ...units.map(({ name }) => name)]),
    new Set(releasesOf(cluster).map(({ declared }) => declared?.key)),
  ];
  const finding = (subject: Subject, who: string, kind: string, name: string): Finding =>
    report(
      'dangling-dependency',
      subject,
      `${who} depends on the ${kind} ${name}, which is not in this repository. It would wait for ever.`,
      'Correct the name and the namespace, or drop the dependency.',
    );
  return units.flatMap((unit) => [
    ...(unit.sync?.dependsOn ?? [])
      .filter((name) => !names.has(name))
      .map((name) => finding(unit, `"${unit.name}"`, 'Kustomization', name)),
    ...unit.releases.flatMap((release) =>
      (release.declared?.dependsOn ?? [])
        .filter((key) => !keys.has(key))
        .map((key) => finding(release, `HelmRelease ${release.declared?.key ?? ''}`, 'HelmRelease', key)),
    ),
  ]);
}

function idleWaves(cluster: ClusterContent): Finding[] {
  return wavesOf(cluster).flatMap(([, second]) =>
    second?.[0]
      ? warning(
          'waves-do-not-wait',
          second[0],
          `The Applications of "${second[0].sync?.parent ?? ''}" have sync waves, but Git gives Argo CD no health check for Applications. Each wave starts without waiting.`,
          'Set resource.customizations.health.argoproj.io_Application in argocd-cm. If that is done outside Git, suppress this.',
        )
      : [],
  );
}

export function checkDeclaredOrder(cluster: ClusterContent, timeline: Graph, waits: boolean): Finding[] {
  return [
    ...timeline.cycles().map((cycle) => cycleFinding(cycle, cluster)),
    ...dangling(cluster),
    ...(waits ? [] : idleWaves(cluster)),
  ];
}
