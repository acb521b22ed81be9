import { at, listAt, type Manifest, textsAt } from '../../../model/kubernetes/manifest';
import { Ref, refFromFields, refOf } from '../../../model/kubernetes/ref';
import { type Handover, withSpec } from '../../handover';
import { allowsSource } from '../project-limits';
import { appliedSources, ARGO_API } from '../read';
import { nextStep, POINTERS, pointersOf } from './steps';

const prunes = ({ kind, spec }: Manifest): boolean =>
  kind === 'ApplicationSet' || at(spec, 'syncPolicy', 'automated', 'prune') === true;

export const handover: Handover = {
  kinds: Object.keys(POINTERS).map((kind) => Ref.kind(ARGO_API, kind)),
  pointersOf,
  isShared: () => false,
  relatedTo(sync, live, { url }) {
    const project = live.find(
      ({ kind, metadata }) => kind === 'AppProject' && metadata.name === at(sync.spec, 'project'),
    );
    const isRefused =
      project && !allowsSource(project, url) && appliedSources(sync).some((one) => at(one, 'repoURL') === url);
    return isRefused
      ? [{ live: project, wanted: withSpec(project, { sourceRepos: [...textsAt(project.spec, 'sourceRepos'), url] }) }]
      : [];
  },
  prunes,
  trackedBy(live, wanted, all) {
    if (live.kind === 'ApplicationSet') {
      const isOwner = (reference: unknown): boolean => at(reference, 'uid') === at(live.metadata, 'uid');
      return all.filter(({ metadata }) => listAt(metadata, 'ownerReferences').some(isOwner)).map(refOf);
    }
    // What has left the old repository too goes only if the new Application prunes by itself.
    return listAt(live, 'status', 'resources')
      .filter((resource) => !at(resource, 'hook') && (prunes(wanted) || !at(resource, 'requiresPruning')))
      .map(refFromFields);
  },
  next: nextStep,
};
