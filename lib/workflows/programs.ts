import { existsSync } from 'node:fs';
import { installPrograms, USE_PROGRAMS } from '../io/programs/pinned';
import { PROGRAMS_FILE } from '../io/programs/pinned-list';
import { fetchServerPrograms, findServerPrograms, suits } from '../io/programs/server-programs';
import { collecting, collectingLater, type Finding, lowered } from '../model/findings/finding';
import type { Listener } from '../model/findings/listener';
import { APP_CONFIG } from '../model/formats/file-names';
import { kubernetesVersionOf } from '../model/kubernetes/version';
import { planOf } from './chart-diff';
import { loadClusters } from './project/app';
import { UsageError } from './usage-error';

/** Undefined stands for a cluster that names no version. */
function versionsOfProject(): (string | undefined)[] {
  const clusters = existsSync(APP_CONFIG) ? collecting([], () => loadClusters([])) : undefined;
  return [...new Set(clusters?.map((cluster) => planOf(cluster).kubernetesVersion) ?? [undefined])];
}

async function provideServer(version: string | undefined, listener: Listener): Promise<void> {
  const found = findServerPrograms(version);
  if (found && suits(found, version)) listener.say(`"keelson rehearse" will use ${found.apiServer}.`);
  else
    listener.say(`Fetched etcd and kube-apiserver for "keelson rehearse" into ${await fetchServerPrograms(version)}.`);
}

export async function providePrograms(
  { kubernetesVersion: given }: { kubernetesVersion?: string },
  listener: Listener,
): Promise<void> {
  const version = kubernetesVersionOf(given);
  if (given !== undefined && version === undefined) throw new UsageError('Write the Kubernetes version like 1.31.');
  if (given !== undefined || !existsSync(PROGRAMS_FILE)) {
    for (const one of given === undefined ? versionsOfProject() : [version]) await provideServer(one, listener);
    return;
  }
  installPrograms('.');
  listener.say(`Installed the programs of ${PROGRAMS_FILE}. keelson finds them by itself. For other commands:`);
  listener.say(`  ${USE_PROGRAMS}`);
  const failures: Finding[] = [];
  for (const one of versionsOfProject()) await collectingLater(failures, provideServer(one, listener));
  for (const failure of failures)
    listener.found(lowered(failure, 'no other command than "keelson rehearse" needs them'));
}
