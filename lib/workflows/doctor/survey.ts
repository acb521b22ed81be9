// What is on a cluster already. terraform/identity-chart.ts makes the same checks for a deploy.

import lte from 'semver/functions/lte';
import valid from 'semver/functions/valid';
import type { Kube } from '../../io/kubernetes/kube';
import { controllerVersion, FLUX_RELEASES } from '../../model/cluster/engine-versions';
import {
  ENGINE_LABELS,
  IDENTITY_RECORD,
  IMAGE_NAME,
  IMAGE_VERSION,
  MANAGED_BY,
  type EngineImage,
  type EngineTitle,
  type Named,
  type Takeover,
} from '../../model/cluster/takeover';
import { uniqueBy } from '../../model/collections';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';

/** A container of an engine. */
export interface RunningImage {
  readonly engine: EngineTitle;
  readonly namespace: string;
  readonly image: string;
  readonly name: string;
  readonly version?: string;
  readonly labels: unknown;
}

export interface LiveSync extends Named {
  readonly kind: string;
  /** No other sync has applied it. */
  readonly isTop: boolean;
  /** It has the name of Keelson's root, and then whether Keelson created it. */
  readonly asRoot?: 'own' | 'foreign';
}

export interface Survey {
  /** The one that the cluster was deployed as. */
  readonly identity?: string;
  readonly images: readonly RunningImage[];
  readonly syncs: readonly LiveSync[];
  /** Those of the planned Secrets that a deploy has created. */
  readonly secrets: readonly Named[];
}

const MAIN_IMAGES: Record<EngineTitle, RegExp> = {
  Flux: /-(controller|watcher)$/,
  'Flux Operator': /^flux-operator$/,
  'Argo CD': /^argocd$/,
  'Config Sync': /^reconciler-manager$/,
};

const namedOf = (object: unknown): Named => ({
  namespace: textAt(object, 'metadata', 'namespace') ?? '',
  name: textAt(object, 'metadata', 'name') ?? '',
});

async function imagesOf(kube: Kube, engine: EngineTitle): Promise<RunningImage[]> {
  const { key, value } = ENGINE_LABELS[engine];
  const query = new URLSearchParams({ labelSelector: `${key}=${value}` }).toString();
  const lists = await Promise.all(
    ['deployments', 'statefulsets'].map(async (plural) => (await kube.list(`/apis/apps/v1/${plural}?${query}`)) ?? []),
  );
  return lists.flat().flatMap((workload) =>
    listAt(workload, 'spec', 'template', 'spec', 'containers').flatMap((container) => {
      const image = textAt(container, 'image') ?? '';
      const [name = '', version] = [IMAGE_NAME, IMAGE_VERSION].map((pattern) => new RegExp(pattern).exec(image)?.[1]);
      const labels = at(workload, 'metadata', 'labels');
      const { namespace } = namedOf(workload);
      return MAIN_IMAGES[engine].test(name)
        ? { engine, namespace, image, name, version: valid(version) ?? undefined, labels }
        : [];
    }),
  );
}

/** The name of the sync that applied an object, from the marks of the three engines. */
function applierOf(object: unknown): string | undefined {
  const label = (key: string): string | undefined => textAt(object, 'metadata', 'labels', key);
  const annotation = (key: string): string | undefined => textAt(object, 'metadata', 'annotations', key);
  return (
    label('kustomize.toolkit.fluxcd.io/name') ??
    label('helm.toolkit.fluxcd.io/name') ??
    annotation('argocd.argoproj.io/tracking-id')?.split(':')[0] ??
    label('argocd.argoproj.io/instance') ??
    annotation('configsync.gke.io/manager')?.replace(/^.*_/, '') ??
    textAt(listAt(object, 'metadata', 'ownerReferences')[0], 'name')
  );
}

function liveSync(object: unknown, kind: string, root: Takeover['root']): LiveSync {
  const { namespace, name } = namedOf(object);
  const sync = { kind, namespace, name, isTop: (applierOf(object) ?? name) === name };
  if (root?.kind !== kind || root.namespace !== namespace || root.name !== name) return sync;
  const isOwn =
    at(object, 'metadata', 'annotations', 'meta.helm.sh/release-name') === root.release ||
    Object.entries(root.labels ?? {}).some(([key, value]) => at(object, 'metadata', 'labels', key) === value);
  return { ...sync, asRoot: isOwn ? 'own' : 'foreign' };
}

export async function survey(kube: Kube, { root, syncKinds, secrets }: Takeover): Promise<Survey> {
  const get = (plural: string, { namespace, name }: Named): Promise<unknown> =>
    kube.call('GET', `/api/v1/namespaces/${namespace}/${plural}/${name}`);
  const [record, images, syncs, found] = await Promise.all([
    get('configmaps', IDENTITY_RECORD),
    Promise.all(Object.keys(ENGINE_LABELS).map((engine) => imagesOf(kube, engine as EngineTitle))),
    Promise.all(
      syncKinds.map(async ({ apiVersion, kind, plural }) =>
        ((await kube.list(`/apis/${apiVersion}/${plural}`)) ?? []).map((object) => liveSync(object, kind, root)),
      ),
    ),
    Promise.all(secrets.map((secret) => get('secrets', secret))),
  ]);
  return {
    identity: textAt(record, 'data', 'identity'),
    images: uniqueBy(images.flat(), ({ namespace, image }) => `${namespace} ${image}`),
    syncs: syncs.flat(),
    secrets: found
      .filter((secret) => at(secret, 'metadata', 'labels', MANAGED_BY.key) === MANAGED_BY.value)
      .map(namedOf),
  };
}

/** The version of the engine whose containers these are. Flux's label has the chart's default, whatever the images. */
export function versionOfEngine(images: readonly RunningImage[]): string | undefined {
  if (images[0]?.engine !== 'Flux') return images[0]?.version;
  const fitting = Object.keys(FLUX_RELEASES).filter((flux) =>
    images.every(({ name, version }) => controllerVersion(flux, name) === version),
  );
  const labelled = valid(textAt(images[0].labels, 'app.kubernetes.io/version')) ?? undefined;
  return fitting.find((flux) => flux === labelled) ?? fitting.at(-1) ?? labelled;
}

/** Undefined if installing `planned` over `running` is no downgrade. */
export function downgradeOf(running: RunningImage, { version, unknownChart }: EngineImage): string | undefined {
  if (running.version && version && lte(running.version, version)) return undefined;
  if (unknownChart) {
    const chart = valid(textAt(running.labels, 'helm.sh/chart')?.replace(`${unknownChart.name}-`, ''));
    if (chart && lte(chart, unknownChart.version)) return undefined;
  }
  return running.version && version && !unknownChart
    ? `would downgrade ${running.name} from ${running.version} to ${version}`
    : `may downgrade ${running.image}: Keelson cannot compare the versions`;
}
