import { posix } from 'node:path';
import { sourcePath } from '../../../io/source/sources';
import type { Release, RepositoryUnit } from '../../../model/cluster/stages';
import { mapSourceAddresses, revisionOf } from '../../../model/git/addresses';
import {
  at,
  isRecord,
  type Manifest,
  mergeValues,
  omit,
  textAt,
  textsAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import type { EngineImporter, ImportedRelease, Move } from '../../importer';
import { KEEP } from '../annotations';
import { IN_CLUSTER } from '../applying';
import { ArgoAppOfApps } from '../argo-app-of-apps';
import { allowsSource } from '../project-limits';
import { appliedSources, ARGO_API, chartOfSource, helmInputOf, isApplication } from '../read';
import { OWN_CLUSTER } from '../repository/reader';
import { toolsOf } from '../source-problems';
import { handover } from './handover';

/** Argo CD builds an Application again only if a commit touches these paths. */
const WATCHED_PATHS = 'argocd.argoproj.io/manifest-generate-paths';
const isLocal = (application: Manifest): boolean =>
  OWN_CLUSTER.test(
    textAt(application, 'spec', 'destination', 'server') ?? textAt(application, 'spec', 'destination', 'name') ?? '',
  );

function releaseOf(release: Release, { sync }: RepositoryUnit): ImportedRelease | undefined {
  const { chart, local, options = {}, valuesFiles = [] } = release;
  const isIt = (source: unknown): boolean =>
    (local ? local.folder === sourcePath(textAt(source, 'path')) : chartOfSource(source)?.name === chart.name) &&
    sync !== undefined &&
    helmInputOf(sync, source).name === release.name;
  const source = sync && appliedSources(sync).find(isIt);
  if (source === undefined || release.hasHiddenValues || at(source, 'plugin')) return undefined;
  // Helm reads a number that is passed with --set as another type than one in a file.
  const merged = [
    'releaseName',
    'values',
    'valuesObject',
    'valueFiles',
    'fileParameters',
    ...(options.integers ? [] : ['parameters']),
  ];
  const own = textsAt(source, 'helm', 'valueFiles').slice(0, options.valuesFiles?.length ?? 0);
  const helm = {
    ...omit(
      at(source, 'helm') as Values | undefined,
      ...merged,
      ...(own.length > 0 ? [] : ['ignoreMissingValueFiles']),
    ),
    ...(own.length > 0 && { valueFiles: own }),
  };
  const props = {
    chart: local ? { path: local.folder } : { repository: chart.repository, name: chart.name, version: chart.version },
    namespace: release.namespace,
    values: Object.keys(release.values).length > 0 ? release.values : undefined,
    template: Object.keys(helm).length > 0 ? { spec: { helm } } : {},
  };
  return { id: release.name, props, replaces: [], valuesAt: valuesFiles.map((file) => ({ file, keys: [] })) };
}

function moved(manifest: Manifest, { relocate, isOwn, url }: Move): Manifest {
  if (!manifest.apiVersion.startsWith(ARGO_API)) return manifest;
  if (manifest.kind !== 'AppProject') return mapSourceAddresses(manifest, relocate);
  // The old address stays allowed, so that the adoption can be undone.
  const [listed, old] = [textsAt(manifest, 'spec', 'sourceRepos'), url.old];
  const needsNew =
    (listed.some((one) => isOwn(one)) || allowsSource(manifest, old)) && !allowsSource(manifest, url.fresh);
  return needsNew ? (mergeValues(manifest, { spec: { sourceRepos: [...listed, url.fresh] } }) as Manifest) : manifest;
}

export const importer: EngineImporter = {
  declare: (cluster, id, props) => new ArgoAppOfApps(cluster, id, props),
  keepAnnotations: KEEP,
  rootOf(units) {
    const tops = units.filter(
      ({ parent, sync }) =>
        sync && (parent === undefined || units.some(({ name, isByHand }) => isByHand && name === parent)),
    );
    const [top, another] = tops;
    const holdsSyncs = units.some(({ parent }) => parent === top?.name);
    // The root's folder has no place for the sources of a chart.
    const isPlain = top?.releases.every(({ local, render }) => local && render && !local.lacksDependencies);
    return !another && top?.sync && isApplication(top.sync) && isLocal(top.sync) && holdsSyncs && isPlain
      ? top
      : undefined;
  },
  madeUpRoot: {
    name: 'keelson-root',
    isInGit: true,
    template: (namespace) => ({
      metadata: { name: 'keelson-root' },
      spec: {
        project: 'default',
        destination: { server: IN_CLUSTER, namespace },
        syncPolicy: { automated: { selfHeal: true } },
      },
    }),
  },
  originOf(units, isOwnUrl) {
    const own = units
      .flatMap(({ sync }) => (sync ? appliedSources(sync) : []))
      .find((source) => isOwnUrl(textAt(source, 'repoURL') ?? '', revisionOf(source)));
    const revision = textAt(own, 'targetRevision')?.replace('refs/heads/', '');
    return own === undefined
      ? undefined
      : { url: textAt(own, 'repoURL') ?? '', branch: revision === 'HEAD' || revision === '' ? undefined : revision };
  },
  whyCarried({ sync, paths, unread }) {
    if (!sync) return undefined;
    if (!isApplication(sync)) return 'it generates Applications';
    if (unread.some(({ why }) => /plug-in|Jsonnet/.test(why))) return 'a plug-in or Jsonnet builds it';
    return paths?.files.some((file) => posix.basename(file).startsWith('.argocd-source'))
      ? 'a tool writes its .argocd-source file'
      : undefined;
  },
  templateOf(sync) {
    const watched = sync.metadata.annotations?.[WATCHED_PATHS]
      ? { metadata: { annotations: { [WATCHED_PATHS]: '.' } } }
      : {};
    const { apiVersion, kind, ...template } = omit(mergeValues(sync, watched), 'spec.source', 'spec.sources');
    const automated = at(sync, 'spec', 'syncPolicy', 'automated');
    // Whoever syncs by hand may prune.
    const prune = isRecord(automated) ? automated.prune === true : true;
    const spec = isRecord(automated)
      ? mergeValues(omit(template.spec as Values, 'syncPolicy.automated'), {
          syncPolicy: { automated: omit(automated, 'prune') },
        })
      : template.spec;
    return {
      template: { ...template, spec: spec as Values },
      prune,
      namespace: textAt(sync, 'spec', 'destination', 'namespace'),
    };
  },
  settingsOf: (sync) => (appliedSources(sync).some((source) => toolsOf(source).includes('kustomize')) ? undefined : {}),
  releaseOf,
  moved,
  purposesOf(manifest, isUnit) {
    if (manifest.kind === 'AppProject')
      return [{ what: 'also allows the new repository', paths: ['spec.sourceRepos'] }];
    return isUnit && isApplication(manifest)
      ? [
          {
            what: 'reads its folder in the new tree, and has the values of its charts inline',
            paths: [
              'spec.source',
              'spec.sources',
              'spec.syncPolicy.automated.prune',
              ['metadata', 'annotations', WATCHED_PATHS],
            ],
          },
        ]
      : [];
  },
  handover,
};
