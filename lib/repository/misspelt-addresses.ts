import { factsOfClone } from '../io/source/clone-facts';
import { objectsOf } from '../model/cluster/queries';
import { type Finding, warning, withCause } from '../model/findings/finding';
import { sourceAddressesOf } from '../model/git/addresses';
import { repositoryIdentity } from '../model/git/git-url';
import { describeObject } from '../model/kubernetes/ref';
import { isMisspelt } from '../model/text/misspelt';
import type { OpenRepository } from './open';
import type { ReadEntry } from './read-entry';

// A source whose address misses that of the repository itself by a slip, and so is taken for another repository.

function differsBySlip(identity: string, own: string): boolean {
  const [parts, others] = [identity.split('/'), own.split('/')];
  const differing = parts.flatMap((part, index) => (part === others[index] ? [] : isMisspelt(part, others[index])));
  return parts.length === others.length && differing.length === 1 && differing[0] === true;
}

export function misspeltAddresses(read: readonly ReadEntry[], { clone }: OpenRepository): Finding[] {
  const own = factsOfClone(clone).urls.map(repositoryIdentity);
  return read.flatMap(({ clusters, isOwnUrl }) =>
    clusters
      .flatMap((cluster) => (cluster.isOpenWorld ? objectsOf(cluster) : []))
      .filter(({ engineObject }) => engineObject)
      .flatMap((object) =>
        sourceAddressesOf(object.manifest).flatMap((address) => {
          const identity = repositoryIdentity(address);
          const meant = own.find((one) => differsBySlip(identity, one));
          if (meant === undefined || own.includes(identity) || isOwnUrl(address)) return [];
          const message = `${describeObject(object.manifest)} reads ${identity}, but this repository is ${meant}.`;
          const fix = 'Correct the address. If that is another repository, suppress this.';
          return withCause(warning('missing-reference', object, message, fix), identity);
        }),
      ),
  );
}
