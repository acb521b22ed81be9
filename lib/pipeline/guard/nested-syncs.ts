// An engine's own objects that a user wrote by hand. Each stands for content that Keelson does not read.

import { DELETION_POLICY } from '../../model/cluster/engine-kinds';
import { at, groupKindOf, listAt, textAt, textsAt, type Manifest } from '../../model/kubernetes/manifest';

export interface NestedSync {
  /** It deletes what leaves its source. */
  readonly prunes: boolean;
  /** Deleting it deletes its content. */
  readonly cascades: boolean;
  /** Where its content comes from and goes to, without the revision. */
  readonly content: readonly string[];
}

const textsOf = (value: unknown, ...paths: string[]): string[] =>
  paths.flatMap((path) => {
    const text = textAt(value, ...path.split('.'));
    return text ? `${path} ${text.replace(/^\.\/|\/$/g, '')}` : [];
  });

function kustomizationSync({ spec }: Manifest): NestedSync {
  const [prunes, policy = 'MirrorPrune'] = [at(spec, 'prune') === true, textAt(spec, 'deletionPolicy')];
  return {
    prunes,
    cascades: policy === 'MirrorPrune' ? prunes : policy !== 'Orphan',
    content: textsOf(spec, 'path', 'targetNamespace', 'namePrefix', 'nameSuffix'),
  };
}

function applicationSync(application: Manifest): NestedSync {
  const { spec } = application;
  const sources = [at(spec, 'source'), ...listAt(spec, 'sources')];
  return {
    prunes: at(spec, 'syncPolicy', 'automated', 'prune') === true,
    cascades: textsAt(application, 'metadata', 'finalizers').some((name) => name.startsWith('resources-finalizer')),
    content: [
      ...sources.flatMap((source) => textsOf(source, 'path', 'chart', 'helm.releaseName')),
      ...textsOf(spec, 'destination.namespace'),
    ],
  };
}

function applicationSetSync({ spec }: Manifest): NestedSync {
  return { prunes: false, cascades: at(spec, 'syncPolicy', 'preserveResourcesOnDeletion') !== true, content: [] };
}

function configSync({ spec, metadata }: Manifest): NestedSync {
  return {
    prunes: true,
    cascades: metadata.annotations?.[DELETION_POLICY] === 'Foreground',
    content: textsOf(spec, 'git.dir', 'oci.dir', 'helm.chart', 'helm.releaseName', 'helm.namespace'),
  };
}

const READERS = new Map([
  ['kustomize.toolkit.fluxcd.io/Kustomization', kustomizationSync],
  ['argoproj.io/Application', applicationSync],
  ['argoproj.io/ApplicationSet', applicationSetSync],
  ['configsync.gke.io/RootSync', configSync],
  ['configsync.gke.io/RepoSync', configSync],
]);

export function nestedSyncOf(manifest: Manifest): NestedSync | undefined {
  return READERS.get(groupKindOf(manifest))?.(manifest);
}
