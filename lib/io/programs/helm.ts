import type { ReleasePlan } from '../../model/cluster/engine-view';
import { messageOf } from '../../model/findings/finding';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { readGoYaml } from '../../model/text/yaml-go';
import { start } from './run';

/** That of the built-in schemas. */
const KUBERNETES_VERSION = '1.34.0';

/** What charts most often look for before they add an object. */
const COMMON_APIS = Object.entries({
  'monitoring.coreos.com/v1': ['ServiceMonitor', 'PodMonitor', 'PrometheusRule'],
  'gateway.networking.k8s.io/v1': ['Gateway', 'HTTPRoute'],
  'cert-manager.io/v1': ['Certificate', 'Issuer'],
}).flatMap(([version, kinds]) => [version, ...kinds.map((kind) => `${version}/${kind}`)]);

export interface RenderedDocument {
  readonly document: unknown;
  /** Relative to the chart. */
  readonly template: string;
}

export type Rendered = { readonly documents: RenderedDocument[] } | { readonly failure: string };

/** Renders a chart on disk without a cluster. Undefined if Helm is not installed. */
export async function renderChart(
  chart: string,
  { name, namespace, values }: Pick<ReleasePlan, 'name' | 'namespace' | 'values'>,
  withCommonApis: boolean,
): Promise<Rendered | undefined> {
  const options = [
    `--namespace=${namespace}`,
    `--kube-version=${KUBERNETES_VERSION}`,
    '--include-crds',
    '--skip-tests',
    '--values=-',
  ];
  const apis = withCommonApis ? COMMON_APIS.map((api) => `--api-versions=${api}`) : [];
  const outcome = await start('helm', ['template', ...options, ...apis, '--', name, chart], {
    input: JSON.stringify(values),
  });
  if (!outcome) return undefined;
  if (outcome.status !== 0)
    return {
      failure: quotable(
        outcome.stderr.replace(/^(?!Error)[^]*?^(?=Error)/m, '').replace(/\s*Use --debug.*/, ''),
        likelySecrets(values),
      ).slice(0, 1500),
    };
  try {
    const documents = outcome.stdout
      .toString()
      .split(/^---\n(?=# Source: )/m)
      .flatMap((text) => {
        const template = /^# Source: [^/\n]*\/(.*)/.exec(text)?.[1] ?? 'Chart.yaml';
        return readGoYaml(text, { path: '' }).map((document) => ({ document, template }));
      });
    return { documents };
  } catch (thrown) {
    return { failure: messageOf(thrown) };
  }
}
