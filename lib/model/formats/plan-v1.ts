// A plan of format 1 does not say which engine a cluster has, nor what that engine follows.

import { repositoryLocation } from '../git/git-url';
import { isKind, textAt, type Manifest } from '../kubernetes/manifest';
import type { PlanRecord } from './plan-record';

type Source = Pick<PlanRecord, 'engine' | 'follows'>;

function sourceOf(engine: string, url?: string, branch?: string, path?: string): Source {
  if (url === undefined || branch === undefined || path === undefined) return { engine };
  return { engine, follows: { repository: repositoryLocation(url), branch, path: path.replace(/^\.\//, '') } };
}

/** Reads the root objects as the three engines of format 1 wrote them. */
export function sourceIn(root: readonly Manifest[], { directory, units }: PlanRecord): Source {
  const specOf = (group: string, kind: string, name: string): unknown =>
    root.find((manifest) => isKind(manifest, group, kind) && manifest.metadata.name === name)?.spec;
  const argo = specOf('argoproj.io', 'Application', 'root');
  if (argo)
    return sourceOf('Argo CD', ...['repoURL', 'targetRevision', 'path'].map((key) => textAt(argo, 'source', key)));
  const git = specOf('source.toolkit.fluxcd.io', 'GitRepository', 'flux-system');
  const path = textAt(specOf('kustomize.toolkit.fluxcd.io', 'Kustomization', 'flux-system'), 'path');
  if (git) return sourceOf('Flux', textAt(git, 'url'), textAt(git, 'ref', 'branch'), path);
  if (!units.some(({ prunesAdopted }) => prunesAdopted)) return {};
  const spec = root.find((sync) => `/${textAt(sync, 'spec', 'git', 'dir') ?? ''}`.includes(`/${directory}/`))?.spec;
  const [url, branch, dir] = ['repo', 'branch', 'dir'].map((key) => textAt(spec, 'git', key));
  return sourceOf('Config Sync', url, branch, dir?.replace(/\/[^/]*$/, ''));
}
