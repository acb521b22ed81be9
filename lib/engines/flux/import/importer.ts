import { resolvePath } from '../../../io/source/tree';
import { objectsOf } from '../../../model/cluster/queries';
import type { PlannedObject } from '../../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../../model/cluster/stages';
import { revisionOf } from '../../../model/git/addresses';
import {
  at,
  listAt,
  type Manifest,
  mergeValues,
  omit,
  textAt,
  textsAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../../model/kubernetes/ref';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { toYaml } from '../../../model/text/yaml-text';
import type { EngineImporter, ImportedRelease, Move, Purpose } from '../../importer';
import { FluxBootstrap } from '../flux-bootstrap';
import { ROOT } from '../kustomizations';
import { isFluxKustomization } from '../read';
import { kubeconfigOf } from '../repository/helm-release';
import { FLUX_SOURCE_API_VERSION, sourceRefOf } from '../sources';
import { KEEP } from '../tenancy';
import { handover } from './handover';
import { instanceValuesIn, rootSyncOf } from './instance-values';
import { BUILD_SETTINGS } from './steps';

const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);
const SOURCE_FILTERS = inSpec('ignore', 'sparseCheckout');

function releaseOf(
  release: Release,
  unit: RepositoryUnit,
  taken: ReadonlySet<PlannedObject>,
): ImportedRelease | undefined {
  const object = unit.objects.find(({ manifest }) => describeObject(manifest) === release.installation?.key);
  const manifest = object?.unsubstituted ?? object?.manifest;
  if (!object || !manifest || release.isDependency || kubeconfigOf(manifest) !== undefined) return undefined;
  const { spec, metadata } = manifest;
  const reference = sourceRefOf(at(spec, 'chartRef'), metadata.namespace);
  const source = unit.objects.find(
    (one) =>
      one.manifest.kind === 'OCIRepository' && refKey(refOf(one.manifest)) === refKey(reference) && !taken.has(one),
  );
  // A variable must go on deciding what it decides now.
  const names = [
    metadata.name,
    metadata.namespace,
    omit(at(spec, 'chart', 'spec'), 'sourceRef'),
    ...['releaseName', 'targetNamespace'].map((field) => at(spec, field)),
    source?.unsubstituted?.spec,
  ];
  const isPackaged = /^(https?|oci):/.test(release.chart.repository) && !at(source?.manifest, 'spec', 'ref', 'digest');
  const folder = at(spec, 'chartRef') || at(spec, 'chart', 'spec', 'valuesFiles') ? undefined : release.local?.folder;
  if (isPlaceholder(JSON.stringify(names)) || (!isPackaged && folder === undefined)) return undefined;
  const template = (own: Manifest, usual: object, ...filled: string[]): Values => {
    const { apiVersion, kind, ...rest } = omit(
      own,
      ...filled,
      ...Object.entries(usual).flatMap(([field, value]) =>
        at(own.metadata, field) === value ? `metadata.${field}` : [],
      ),
    );
    return ['helm.toolkit.fluxcd.io/v2', FLUX_SOURCE_API_VERSION].includes(apiVersion) ? rest : { apiVersion, ...rest };
  };
  const { repository, name, version } = release.chart;
  return {
    id: release.name,
    props: {
      chart: folder === undefined ? { repository, name, version } : { path: folder },
      namespace: release.namespace,
      values: at(spec, 'values'),
      template: template(
        manifest,
        { name: release.name, namespace: release.namespace },
        ...inSpec('values', 'chart.spec.chart', 'chart.spec.version', ...(source ? ['chartRef'] : [])),
      ),
      sourceTemplate:
        source &&
        template(
          source.unsubstituted ?? source.manifest,
          { name: metadata.name, namespace: metadata.namespace },
          ...inSpec('url', 'ref'),
        ),
    },
    replaces: source ? [object, source] : [object],
    valuesAt: [{ file: object.copiedFile ?? '', object: manifest, keys: ['spec', 'values'] }],
  };
}

/** Each artifact that units read gets their folders. */
function movedGenerator(generator: Manifest, { units }: Move): Manifest {
  const alias =
    textAt(
      listAt(generator, 'spec', 'sources').find((source) => at(source, 'kind') === 'GitRepository'),
      'alias',
    ) ?? '';
  const artifacts = listAt(generator, 'spec', 'artifacts').map((artifact) => {
    const folders = [...units].flatMap(([sync, folder]) =>
      at(sync, 'spec', 'sourceRef', 'kind') === 'ExternalArtifact' &&
      at(sync, 'spec', 'sourceRef', 'name') === at(artifact, 'name')
        ? folder
        : [],
    );
    return folders.length > 0
      ? {
          ...(artifact as object),
          copy: folders.map((folder) => ({ from: `@${alias}/${folder}/**`, to: `@artifact/${folder}/` })),
        }
      : artifact;
  });
  return { ...generator, spec: { ...(generator.spec as object), artifacts } };
}

function moved(manifest: Manifest, move: Move): Manifest {
  const setting = (base: Manifest, ...layers: Values[]): Manifest => mergeValues(base, ...layers) as Manifest;
  const [url, sync] = [textAt(manifest, 'spec', 'url'), rootSyncOf(manifest)];
  if (manifest.kind === 'ArtifactGenerator') return movedGenerator(manifest, move);
  if (manifest.kind === 'ImageUpdateAutomation' && at(manifest, 'spec', 'update', 'path'))
    return setting(manifest, { spec: { update: { path: './' } } });
  if (sync) {
    const fields = { url: move.relocate(textAt(sync, 'url') ?? ''), path: move.folder };
    const held = instanceValuesIn(manifest);
    if (held)
      return setting(manifest, {
        data: { [held.key]: toYaml(mergeValues(held.values, { instance: { sync: fields } })) },
      });
    return setting(manifest, {
      spec: manifest.kind === 'FluxInstance' ? { sync: fields } : { values: { instance: { sync: fields } } },
    });
  }
  // Its filters would leave the new folders out.
  return manifest.kind === 'GitRepository' && url !== undefined && move.isOwn(url, revisionOf(manifest.spec))
    ? setting(omit(manifest, ...SOURCE_FILTERS), { spec: { url: move.relocate(url) } })
    : manifest;
}

function purposesOf(manifest: Manifest, isUnit: boolean): Purpose[] {
  if (isUnit && isFluxKustomization(manifest))
    return [
      {
        what: 'reads its folder in the new tree, where its patches are already applied',
        paths: inSpec('path', ...BUILD_SETTINGS),
      },
      { what: 'waits for the units that Keelson knows it to need', paths: inSpec('dependsOn') },
    ];
  const paths = {
    ConfigMap: [['data', instanceValuesIn(manifest)?.key ?? '', 'instance', 'sync', 'path']],
    ArtifactGenerator: inSpec('artifacts'),
    GitRepository: SOURCE_FILTERS,
    ImageUpdateAutomation: inSpec('update.path'),
    FluxInstance: inSpec('sync.path'),
    HelmRelease: inSpec(
      'values.instance.sync.path',
      ...(/GitRepository/.test(textAt(manifest, 'spec', 'chart', 'spec', 'sourceRef', 'kind') ?? '')
        ? ['chart.spec.chart', 'chart.spec.version']
        : []),
    ),
  }[manifest.kind];
  const isAnyVersion = at(manifest, 'spec', 'chart', 'spec', 'version') === '*';
  return [
    { what: 'names the folders of the new tree', paths: paths ?? [] },
    { what: 'leaves a default out', paths: isAnyVersion ? inSpec('chart.spec.version') : [] },
  ];
}

export const importer: EngineImporter = {
  declare: (cluster, id, props) => new FluxBootstrap(cluster, id, props),
  keepAnnotations: KEEP,
  rootOf: (units) => units.find(({ parent, sync }) => parent === undefined && sync),
  whyUnfit(units) {
    const kind = objectsOf({ units })
      .map(({ manifest }) => textAt(rootSyncOf(manifest), 'kind'))
      .find(Boolean);
    return kind === undefined || kind === 'GitRepository' ? undefined : `the source of its root is of the kind ${kind}`;
  },
  madeUpRoot: { name: ROOT, isInGit: false, template: () => ({}) },
  originOf(units, isOwnUrl) {
    const specs = objectsOf({ units }).map(
      ({ manifest }) => rootSyncOf(manifest) ?? (manifest.kind === 'GitRepository' ? manifest.spec : undefined),
    );
    const own = specs.find((spec) => isOwnUrl(textAt(spec, 'url') ?? '', revisionOf(spec)));
    const branch =
      textAt(own, 'ref', 'branch') ??
      /^refs\/heads\/(.*)/.exec(textAt(own, 'ref', 'name') ?? textAt(own, 'ref') ?? '')?.[1];
    return own === undefined ? undefined : { url: textAt(own, 'url') ?? '', branch };
  },
  whyCarried({ sync }) {
    if (sync && !isFluxKustomization(sync)) return 'it generates its objects from templates';
    return ['GitRepository', 'ExternalArtifact', undefined].includes(textAt(sync, 'spec', 'sourceRef', 'kind'))
      ? undefined
      : 'its source is no Git repository';
  },
  templateOf(sync) {
    const { apiVersion, kind, ...rest } = omit(sync, ...inSpec('path', 'prune', ...BUILD_SETTINGS));
    return {
      template: apiVersion.endsWith('/v1') ? rest : { apiVersion, ...rest },
      prune: at(sync, 'spec', 'prune') === true,
    };
  },
  settingsOf({ spec }, folder) {
    const components = textsAt(spec, 'components').map((path) => resolvePath(folder, path));
    const fields = Object.fromEntries(
      ['patches', 'images', 'namePrefix', 'nameSuffix'].map((field) => [field, at(spec, field)]),
    );
    return {
      ...fields,
      namespace: at(spec, 'targetNamespace'),
      components: components.length > 0 ? components : undefined,
    };
  },
  releaseOf,
  moved,
  comparable(manifest) {
    const held = instanceValuesIn(manifest);
    return held ? (mergeValues(manifest, { data: { [held.key]: held.values } }) as Manifest) : manifest;
  },
  purposesOf,
  handover,
};
