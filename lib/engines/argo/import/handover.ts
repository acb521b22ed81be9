import { at, listAt, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import { type Handover, withSpec } from '../../handover';
import { allowsSource } from '../project-limits';
import { appliedSources, ARGO_API } from '../read';
import { nextStep, POINTERS, pointersOf } from './steps';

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
  trackedBy(live, wanted) {
    // What has left the old repository too goes only if the new Application prunes by itself.
    const prunes = at(wanted.spec, 'syncPolicy', 'automated', 'prune') === true;
    return listAt(live, 'status', 'resources')
      .filter((resource) => !at(resource, 'hook') && (prunes || !at(resource, 'requiresPruning')))
      .map((resource) => {
        const [group = '', kind = '', namespace, name = ''] = ['group', 'kind', 'namespace', 'name'].map((field) =>
          textAt(resource, field),
        );
        return Ref.object(group, kind, namespace, name);
      });
  },
  next: nextStep,
};
