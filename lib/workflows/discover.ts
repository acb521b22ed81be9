import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { formatInventory, INVENTORY_FILE, readStoredClusters, type StoredCluster } from '../io/inventory';
import { fromConfigConnector, fromConfigMaps, fromKubeconfig } from '../io/kubernetes/discover';
import { Kube } from '../io/kubernetes/kube';
import { readKubeconfig } from '../io/kubernetes/kubeconfig';
import { replaceFile } from '../io/replace-file';
import { compareText, repeats } from '../model/collections';
import { aboutFile, refuse } from '../model/findings/finding';
import type { Listener } from '../model/findings/listener';
import { toDnsLabel } from '../model/text/names';
import { UsageError } from './usage-error';

export interface DiscoverOptions {
  readonly from: 'kubeconfig' | 'configmaps' | 'config-connector';
  readonly context?: string;
  readonly namespace?: string;
  readonly output?: string;
  readonly prune?: boolean;
}

async function find({ from, context, namespace }: DiscoverOptions): Promise<StoredCluster[]> {
  const kubeconfig = await readKubeconfig();
  if (from === 'kubeconfig') {
    if (namespace !== undefined) throw new UsageError('--namespace goes with --from configmaps or config-connector.');
    const found = fromKubeconfig(kubeconfig).filter(({ kubeContext }) => kubeContext === (context ?? kubeContext));
    const message = `The kubeconfig has no context${context === undefined ? '' : ` "${context}"`}.`;
    return found.length > 0 ? found : refuse('unreachable', aboutFile(), message, 'Check KUBECONFIG.');
  }
  if (context === undefined) throw new UsageError('Name the management cluster with --context.');
  const kube = await Kube.connect(kubeconfig, context, context);
  if (from === 'config-connector') return fromConfigConnector(kube, namespace);
  if (namespace === undefined) throw new UsageError('Name the namespace of the ConfigMaps with --namespace.');
  return fromConfigMaps(kube, namespace);
}

/** A cluster keeps the name that it has in the file, and the labels that were added to it there. */
export async function discoverClusters(options: DiscoverOptions, listener: Listener): Promise<void> {
  const { from, context, namespace, output = INVENTORY_FILE, prune } = options;
  const source = [from, ...(from === 'kubeconfig' ? [] : [context, namespace])].filter(Boolean).join(' ');
  const known = existsSync(output) ? readStoredClusters(output) : [];
  const found = await find(options);
  for (const [first, again] of repeats(found, ({ kubeContext }) => kubeContext)) {
    const message = `"${first.name}" and "${again.name}" both have the context "${first.kubeContext}".`;
    const fix = 'Give each ConfigMap a "context" key, with the name that your kubeconfig has for it.';
    refuse('duplicate-cluster', aboutFile(), message, fix);
  }
  const byContext = new Map(known.map((cluster) => [cluster.kubeContext, cluster]));
  for (const cluster of found) {
    const old = byContext.get(cluster.kubeContext);
    const isTaken = (name: string): boolean => [...byContext.values()].some((other) => other.name === name);
    const name =
      old?.name ?? (isTaken(cluster.name) ? toDnsLabel(`${cluster.name}-${cluster.kubeContext}`, 53) : cluster.name);
    // What a kubeconfig tells is guessed from a name, so a correction by hand wins over it.
    const labels =
      from === 'kubeconfig' ? { ...cluster.labels, ...old?.labels } : { ...old?.labels, ...cluster.labels };
    byContext.set(cluster.kubeContext, {
      ...cluster,
      name,
      labels,
      source: from === 'kubeconfig' ? (old?.source ?? source) : source,
    });
    if (!old) listener.say(`added ${name}`);
  }
  const isWholeSource = from !== 'kubeconfig' || context === undefined;
  for (const { name, kubeContext } of known.filter(
    (old) => isWholeSource && old.source === source && !found.some((one) => one.kubeContext === old.kubeContext),
  )) {
    if (prune) byContext.delete(kubeContext);
    listener.say(prune ? `removed ${name}` : `${name} was not found, and stays; --prune removes it`);
  }
  mkdirSync(dirname(output), { recursive: true });
  replaceFile(output, formatInventory([...byContext.values()].sort((a, b) => compareText(a.name, b.name))));
  listener.say(`${output}: ${byContext.size} clusters`);
}
