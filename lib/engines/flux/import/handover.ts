import { repositoryLocation } from '../../../model/git/git-url';
import { at, type Manifest, mergeValues, omit, textAt } from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import { type Handover, hasPointers, type Place, withSpec } from '../../handover';
import { FLUX_OPERATOR_API, inventoryOf, isFluxKustomization, isHelmRelease, releaseIdentity } from '../read';
import { FLUX_SOURCE_API } from '../sources';
import { isSourceOf, nextStep, pointersOf } from './steps';

/** The cluster's own address of the repository stays, because its login may fit no other. */
const addressOf = (url: string | undefined, place: Place): string =>
  url !== undefined && repositoryLocation(url) === repositoryLocation(place.url) ? url : place.url;

function following(live: Manifest, place: Place): Manifest {
  const holder = at(live.spec, 'sync') ?? live.spec;
  const [url, name] = [addressOf(textAt(holder, 'url'), place), `refs/heads/${place.branch}`];
  if (live.kind === 'FluxInstance')
    return mergeValues(live, { spec: { sync: { url, ref: name, path: place.folder } } }) as Manifest;
  const ref = at(holder, 'ref', 'name') === name ? { name } : { branch: place.branch };
  return withSpec(omit(live, 'spec.ignore', 'spec.sparseCheckout'), { url, ref });
}

export const handover: Handover = {
  kinds: [
    Ref.kind('kustomize.toolkit.fluxcd.io', 'Kustomization'),
    Ref.kind(FLUX_SOURCE_API, 'GitRepository'),
    Ref.kind('source.extensions.fluxcd.io', 'ArtifactGenerator'),
    Ref.kind(FLUX_OPERATOR_API, 'FluxInstance'),
  ],
  pointersOf,
  isShared: (manifest) => !isFluxKustomization(manifest),
  relatedTo(sync, live, place) {
    if (!textAt(sync.spec, 'path')?.startsWith(`./${place.folder}`)) return [];
    const source = live.find((one) => isSourceOf(sync, one));
    const instance = live.find(
      ({ kind, metadata }) =>
        kind === 'FluxInstance' &&
        metadata.name === source?.metadata.labels?.[`${FLUX_OPERATOR_API}/name`] &&
        metadata.namespace === source.metadata.namespace,
    );
    return [source, instance].flatMap((one) => (one ? { live: one, wanted: following(one, place) } : []));
  },
  trackedBy: inventoryOf,
  prunes: ({ spec }) => at(spec, 'prune') === true,
  whyReplaced(live, wanted) {
    if (!isHelmRelease(live)) return undefined;
    const [was, is] = [releaseIdentity(live), releaseIdentity(wanted)];
    // In a Git repository, "chart" is a path and not the chart's name.
    const hasName = [live, wanted].every(
      (one) => at(one.spec, 'chart', 'spec', 'sourceRef', 'kind') === 'HelmRepository',
    );
    const field = Object.keys(was).find((key) => was[key] !== is[key] && (key !== 'chart' || hasName));
    return field && `its ${field} changes from "${was[field] ?? ''}" to "${is[field] ?? ''}"`;
  },
  bystandersOf: ({ members, live, isWhole }) =>
    live.filter(
      (sync) =>
        isWhole &&
        isFluxKustomization(sync) &&
        !members.some((member) => member.live === sync) &&
        members.some((member) => isSourceOf(sync, member.wanted) && !hasPointers(member, ['url', 'ref'])),
    ),
  next: nextStep,
};
