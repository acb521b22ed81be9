// What is on a cluster already. io/charts/identity-chart.ts makes the same checks for a deploy.

import lte from 'semver/functions/lte';
import valid from 'semver/functions/valid';
import { ENGINES } from '../../engines';
import type { Kube } from '../../io/kubernetes/kube';
import {
  IDENTITY_RECORD,
  IMAGE_NAME,
  IMAGE_VERSION,
  MANAGED_BY,
  type EngineImage,
  type EngineProgram,
  type Named,
  type RunningImage,
  type Takeover,
} from '../../model/cluster/takeover';
import { uniqueBy } from '../../model/collections';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';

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

const INSTALLATIONS = ENGINES.map(({ installation }) => installation);

const namedOf = (object: unknown): Named => ({
  namespace: textAt(object, 'metadata', 'namespace') ?? '',
  name: textAt(object, 'metadata', 'name') ?? '',
});

async function imagesOf(kube: Kube, { engine, label: { key, value }, images }: EngineProgram): Promise<RunningImage[]> {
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
      return images.test(name) ? { engine, namespace, image, name, version: valid(version) ?? undefined, labels } : [];
    }),
  );
}

/** The name of the sync that applied an object. */
function applierOf(object: unknown): string | undefined {
  const metadata = at(object, 'metadata');
  return (
    INSTALLATIONS.map((one) => one.applierOf(metadata)).find(Boolean) ??
    textAt(listAt(metadata, 'ownerReferences')[0], 'name')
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
    Promise.all(INSTALLATIONS.flatMap(({ programs }) => programs).map((program) => imagesOf(kube, program))),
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

/** The version of the program whose containers these are. */
export function versionOfEngine(images: readonly RunningImage[]): string | undefined {
  const own = INSTALLATIONS.find(({ programs }) => programs.some(({ engine }) => engine === images[0]?.engine));
  return own?.versionOf ? own.versionOf(images) : images[0]?.version;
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
