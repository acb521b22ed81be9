import type { RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, warning } from '../../model/findings/finding';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { hasMakerOfRoot } from './deleted-syncs';
import type { ClusterPair } from './guard-repository';
import { applies, stayingUnits } from './repository-units';

/** A root that manages itself learns of its new folder only from its old one. */
export function strandedRoots({ before, after, fates, hasFolder }: ClusterPair): Finding[] {
  const lostFolderOf = ({ paths }: RepositoryUnit): string | undefined => paths?.folders.find((one) => !hasFolder(one));
  return stayingUnits(before, after).flatMap(({ was, now }) => {
    const [{ sync }, isRoot] = [was, fates.parentOf(was)?.isByHand ?? true];
    const folder = isRoot ? lostFolderOf(was) : undefined;
    if (!sync || folder === undefined || now.isDamaged || hasMakerOfRoot(before)) return [];
    const key = refKey(refOf(sync));
    const appliers = before.filter((other) => other.sync && applies(other, key));
    if (appliers.length === 0 || !appliers.every(lostFolderOf)) return [];
    const message = `The live ${describeObject(sync)} still reads ${folder}, which is gone. It fails from now on, and so never gets its new path.`;
    return warning('no-effect', now, message, 'Apply it by hand once you have pushed this.');
  });
}
