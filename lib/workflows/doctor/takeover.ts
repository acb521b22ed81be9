// What a deploy would meet on a cluster: another identity, an engine, other roots.

import type { ClusterOutput } from '../../model/cluster/result';
import { IDENTITY_RECORD, type Allowance, type Takeover } from '../../model/cluster/takeover';
import { groupBy } from '../../model/collections';
import type { Diagnosis } from './diagnosis';
import { downgradeOf, versionOfEngine, type Survey } from './survey';

const MAX_NAMES = 5;
const TAKEOVER = "Follow docs/takeover.md in Keelson's manual.";

export const allowing = (cluster: string, what: Allowance): string => `"keelson bootstrap ${cluster} --allow ${what}"`;

const wasOurs = ({ identity, syncs }: Survey): boolean =>
  identity !== undefined || syncs.some(({ asRoot }) => asRoot === 'own');

export function otherIdentity(subject: string, { identity }: Takeover, found: Survey): Diagnosis | undefined {
  if ((found.identity ?? identity) === identity) return undefined;
  return {
    state: 'failed',
    subject,
    message: `this Kubernetes cluster was deployed as "${found.identity ?? ''}", not as "${identity}"`,
    fix: `Check the kubeContext. If you renamed the cluster or moved its repository, run: kubectl delete configmap ${IDENTITY_RECORD.name} -n ${IDENTITY_RECORD.namespace}`,
  };
}

export function runningEngines(subject: string, takeover: Takeover, { images }: Survey): Diagnosis[] {
  return [...groupBy(images, ({ engine, namespace }) => `${engine} ${namespace}`).values()].map((group) => {
    const [{ engine, namespace }] = group;
    const message = `runs ${engine} ${versionOfEngine(group) ?? 'of an unknown version'} in ${namespace}`;
    const warn = (more: string, fix: string): Diagnosis => ({
      state: 'warning',
      subject,
      message: message + more,
      fix,
    });
    const planned = takeover.images.filter((image) => image.engine === engine).map(({ name }) => name);
    if (planned.length === 0) return warn(', which this cluster does not declare', 'Keelson leaves it running.');
    if (namespace !== takeover.engineNamespace)
      return warn(`, not in ${takeover.engineNamespace}`, 'To adopt it, set the "namespace" of the engine to match.');
    const leftOut = group.map(({ name }) => name).filter((name) => !planned.includes(name));
    return leftOut.length > 0
      ? warn(`, with ${leftOut.join(' and ')}, which "components" lacks`, 'Add each that you still need.')
      : { state: 'ok', subject, message };
  });
}

/** Once Git owns the engine, a lower version in the code is an ordinary commit, and so only a warning. */
export function downgrades(
  subject: string,
  takeover: Takeover,
  found: Survey,
  { isFirstDeploy, isAllowed }: { isFirstDeploy: boolean; isAllowed: boolean },
): Diagnosis[] {
  const changes = found.images.flatMap((running) => {
    const planned = takeover.images.find(({ engine, name }) => engine === running.engine && name === running.name);
    const change = planned && downgradeOf(running, planned);
    return change && (isFirstDeploy || change.startsWith('would')) ? { change, fix: planned.fix } : [];
  });
  return [...groupBy(changes, ({ fix }) => fix)].map(([fix, group]) => ({
    state: isFirstDeploy && !isAllowed ? 'failed' : 'warning',
    subject,
    message: `${isFirstDeploy ? 'a deploy' : 'this code'} ${group.map(({ change }) => change).join(', and ')}`,
    fix: isFirstDeploy ? `${fix} To deploy anyway, run ${allowing(subject, 'downgrade')}.` : fix,
  }));
}

export function otherRoots(cluster: ClusterOutput, found: Survey, isAllowed: boolean): Diagnosis[] {
  const { name: subject, rootObjects, units } = cluster;
  const declared = new Set(
    [...rootObjects, ...units.flatMap(({ objects }) => objects)].map(
      ({ kind, metadata }) => `${kind} ${metadata.name}`,
    ),
  );
  const describe = ({ kind, namespace, name }: Survey['syncs'][number]): string => `${kind} ${namespace}/${name}`;
  const namesakes = found.syncs
    .filter(({ asRoot }) => asRoot === 'foreign')
    .map((root): Diagnosis => ({
      state: 'failed',
      subject,
      message: `has the root ${describe(root)}, which Keelson did not create`,
      fix: `Replacing it would delete what it has applied, and so can deleting it. ${TAKEOVER}`,
    }));
  const isOwnCluster = wasOurs(found);
  const others = found.syncs
    .filter(({ asRoot }) => !asRoot)
    .filter(({ isTop, kind, name }) => !isOwnCluster || (isTop && !declared.has(`${kind} ${name}`)))
    .toSorted((a, b) => Number(b.isTop) - Number(a.isTop))
    .map(describe);
  if (others.length === 0) return namesakes;
  const isRefused = !isOwnCluster && !isAllowed;
  const more = others.length > MAX_NAMES ? ` and ${others.length - MAX_NAMES} more` : '';
  const wayOut = isRefused ? ` To run both side by side, run ${allowing(subject, 'other-roots')}.` : '';
  return [
    ...namesakes,
    {
      state: isRefused ? 'failed' : 'warning',
      subject,
      message: `is also managed by ${others.slice(0, MAX_NAMES).join(', ')}${more}`,
      fix: `That may undo or prune what Keelson installs. ${TAKEOVER}${wayOut}`,
    },
  ];
}
