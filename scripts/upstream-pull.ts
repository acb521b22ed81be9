// Makes the upstream data from the pinned charts.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { renderChart } from '../lib/io/charts/helm';
import { Puller } from '../lib/io/charts/pull';
import { CHART_PINS, OTHER_PINS } from '../lib/model/charts/chart-pins';
import type { ChartPlan } from '../lib/model/cluster/engine-view';
import { aboutFile } from '../lib/model/findings/finding';
import { at, textAt, type Values } from '../lib/model/kubernetes/manifest';

export interface UpstreamChart extends ChartPlan {
  readonly namespace: string;
  readonly release?: string;
  readonly values?: Values;
  /** Only the CRDs of these kinds are kept, in a folder of another name. */
  readonly only?: { readonly folder: string; readonly kinds: readonly string[] };
}

const CHARTS: readonly UpstreamChart[] = [
  { ...CHART_PINS.argoCd, release: 'argocd', namespace: 'argocd' },
  { ...CHART_PINS.certManager, namespace: 'cert-manager', values: { crds: { enabled: true } } },
  { ...CHART_PINS.envoyGateway, release: 'envoy-gateway', namespace: 'envoy-gateway-system' },
  { ...CHART_PINS.flux, release: 'flux', namespace: 'flux-system' },
  { ...CHART_PINS.fluxOperator, namespace: 'flux-system' },
  { ...CHART_PINS.metalLb, namespace: 'metallb-system', values: { frrk8s: { enabled: false } } },
  {
    ...CHART_PINS.monitoring,
    namespace: 'monitoring',
    only: { folder: 'prometheus-operator', kinds: ['PodMonitor', 'PrometheusRule', 'ServiceMonitor'] },
  },
  { ...CHART_PINS.nfs, release: 'nfs', namespace: 'nfs-provisioner', values: { nfs: { server: '192.0.2.1' } } },
  { ...CHART_PINS.sopsOperator, release: 'sops', namespace: 'sops' },
];

const { github, version } = OTHER_PINS.configSync;
const CONFIG_SYNC = `https://github.com/${github}/releases/download/v${version}/config-sync-manifest.yaml`;

const isCrd = (document: unknown): boolean => textAt(document, 'kind') === 'CustomResourceDefinition';

function writeDocuments(folder: string, file: string, documents: readonly unknown[]): void {
  mkdirSync(folder, { recursive: true });
  if (documents.length > 0) writeFileSync(join(folder, file), documents.map((one) => `---\n${dump(one)}`).join(''));
}

async function unpack(chart: UpstreamChart, root: string, puller: Puller): Promise<void> {
  const { name, namespace, release = name, values = {}, only } = chart;
  const { files } = await puller.pull(chart, aboutFile());
  const rendered = await renderChart(files, { name: release, namespace, chart, values, hasHiddenValues: false }, {});
  if ('failure' in rendered) throw new Error(`${name} does not render: ${rendered.failure}`);
  const documents = rendered.objects
    .map(({ manifest }) => manifest)
    .filter((one) => !at(one, 'metadata', 'annotations', 'helm.sh/hook'));
  const folder = join(root, only?.folder ?? name);
  const isWanted = (crd: unknown): boolean => only?.kinds.includes(textAt(crd, 'spec', 'names', 'kind') ?? '') ?? true;
  writeDocuments(folder, 'crds.yaml', documents.filter(isCrd).filter(isWanted));
  if (only) return;
  writeDocuments(
    folder,
    'objects.yaml',
    documents.filter((one) => !isCrd(one)),
  );
  for (const [file, content] of files)
    if (['values.yaml', 'values.schema.json'].includes(file)) writeFileSync(join(folder, file), content);
}

/** Fills `root`, unless it has the data of the same versions already. */
export async function pullUpstream(root: string, charts = CHARTS, configSync = CONFIG_SYNC): Promise<void> {
  const [stamp, wanted] = [`${root}.json`, JSON.stringify([charts, configSync])];
  if (existsSync(root) && existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  for (const path of [stamp, root]) rmSync(path, { recursive: true, force: true });
  const puller = new Puller(console.error);
  try {
    for (const chart of charts) await unpack(chart, root, puller);
    const response = await fetch(configSync);
    if (!response.ok) throw new Error(`${configSync} answers ${response.status}.`);
    const crds = loadAll(await response.text()).filter(isCrd);
    writeDocuments(join(root, 'config-sync'), 'crds.yaml', crds);
    writeFileSync(stamp, wanted);
  } finally {
    puller.close();
  }
}
