import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { CHART_PINS } from '../../../model/charts/chart-pins';
import { at, mergeValues, type Values } from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import type { Engine } from '../../core/engine';
import type { Backend, SecretHandle } from '../../core/handles';
import { HelmRelease } from '../../core/helm-release';
import { privateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { CHART_OPTION_RULES, type ChartOptions, pinnedRelease } from '../../core/pinned-release';
import { checkProps, refuseProps, rule, shape } from '../../core/props';
import { dnsName, flag, labels, matching, optional, size } from '../../core/rules';
import { nameOfSecret, secretHandle } from '../../core/secret-handle';
import { Unit, unitOptions } from '../../core/unit';
import { dashboards } from './dashboards';
import { addScraping, MONITORING_API } from './scraping';

/** The props of `Monitoring`. */
export interface MonitoringProps extends ChartOptions {
  /** The engine whose controllers are watched. */
  readonly engine: Engine;
  /**
   * Install no chart: `namespace` has a Prometheus already, whose operator provides the PodMonitor kind.
   * @default false
   */
  readonly monitorsOnly?: boolean;
  /**
   * Labels for the PodMonitor and the dashboards, for a Prometheus that selects by them.
   * @default none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * How long Prometheus keeps metrics.
   * @default '10d'
   */
  readonly retention?: string;
  /**
   * The volume that holds the metrics.
   * @default none: metrics are lost when the pod moves
   */
  readonly storage?: { readonly size: string; readonly storageClassName: string };
  /**
   * A Secret in the namespace with the keys `admin-user` and `admin-password`.
   * @default Grafana has no admin, and anyone who reaches it can view
   */
  readonly grafanaAdminSecretName?: string;
  /**
   * The Secret itself, in place of `grafanaAdminSecretName`.
   * @default none
   */
  readonly grafanaAdminSecret?: SecretHandle;
}

const PROPS = shape<MonitoringProps>({
  ...CHART_OPTION_RULES,
  engine: rule(
    (engine) => at(engine, 'metrics') !== undefined,
    'It must be an engine that has metrics.',
    "Pass the cluster's FluxBootstrap or ArgoAppOfApps.",
  ),
  monitorsOnly: optional(flag),
  labels: optional(labels),
  retention: optional(
    matching(
      /^(?=.)(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?$/,
      'It is not a duration.',
      'Write it like "10d" or "1d12h", with the largest unit first.',
    ),
  ),
  storage: optional(
    shape<NonNullable<MonitoringProps['storage']>>({
      size,
      storageClassName: dnsName,
    }),
  ),
  grafanaAdminSecretName: optional(dnsName),
  grafanaAdminSecret: optional(secretHandle),
});

const KINDS = [
  'Alertmanager',
  'AlertmanagerConfig',
  'PodMonitor',
  'Probe',
  'Prometheus',
  'PrometheusAgent',
  'PrometheusRule',
  'ScrapeConfig',
  'ServiceMonitor',
  'ThanosRuler',
];

/** Left to itself the chart makes up a password each time it is rendered, which on Argo CD is permanent drift. */
function grafanaValues(adminSecret: string | undefined): object {
  if (adminSecret !== undefined) return { admin: { existingSecret: adminSecret } };
  return {
    env: { GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true' },
    'grafana.ini': { 'auth.anonymous': { enabled: true, org_role: 'Viewer' }, auth: { disable_login_form: true } },
    // Reloading takes an admin. Without it Grafana polls for dashboards, and reads its data source at the start.
    sidecar: {
      dashboards: { skipReload: true },
      datasources: { skipReload: true, initDatasources: true, watchMethod: 'LIST' },
    },
  };
}

/** The gateway passes the path on as it is. */
function subPathValues(url: string): Values {
  return { grafana: { 'grafana.ini': { server: { root_url: `${url}/`, serve_from_sub_path: true } } } };
}

/** Prometheus and Grafana, with the engine's controllers scraped and two dashboards about them. */
export class Monitoring extends Unit {
  declare readonly namespace: string;
  /** For `gateway.expose`. */
  readonly grafana: Backend;

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const { engine, monitorsOnly = false, namespace = 'monitoring' } = props;
    const chartProp = (
      ['chart', 'values', 'retention', 'storage', 'grafanaAdminSecretName', 'grafanaAdminSecret'] as const
    ).find((name) => props[name]);
    if (monitorsOnly && chartProp)
      refuseProps(origin, `"${chartProp}" has no effect with "monitorsOnly".`, 'Leave one of them out.');
    // The node exporter needs the host's network and files.
    const namespaceLabels = monitorsOnly ? undefined : { 'pod-security.kubernetes.io/enforce': 'privileged' };
    super(scope, id, { ...unitOptions(props), namespace, namespaceLabels, labels: props.labels });

    const onExposed = (url: string): void => {
      if (new URL(url).pathname !== '/') release?.addValues(mergeValues(subPathValues(url), props.values));
    };
    this.grafana = {
      name: 'monitoring-grafana',
      namespace,
      port: 80,
      hasLogin: (props.grafanaAdminSecret ?? props.grafanaAdminSecretName) !== undefined,
      onExposed,
    };
    const release = monitorsOnly ? undefined : this.addStack(props);
    if (!engine.metrics) return;
    addScraping(this, engine.metrics, namespace);
    const metadata = { name: 'gitops-dashboards', labels: { grafana_dashboard: '1' } };
    new ApiObject(this, 'Dashboards', {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata,
      data: dashboards(engine.metrics),
    });
  }

  private addStack(props: MonitoringProps): HelmRelease {
    const { retention = '10d', storage } = props;
    const grafanaAdminSecretName = nameOfSecret(props.grafanaAdminSecret, props.grafanaAdminSecretName);
    const images = privateImages(this);
    const claim = storage && {
      spec: {
        storageClassName: storage.storageClassName,
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: storage.size } },
      },
    };
    const values = {
      prometheus: {
        prometheusSpec: {
          retention,
          ...(claim && { storageSpec: { volumeClaimTemplate: claim } }),
          // Otherwise only the chart's own monitors and rules are read.
          podMonitorSelectorNilUsesHelmValues: false,
          serviceMonitorSelectorNilUsesHelmValues: false,
          ruleSelectorNilUsesHelmValues: false,
        },
      },
      grafana: grafanaValues(grafanaAdminSecretName),
      ...(images && { global: { imageRegistry: images.registry, imagePullSecrets: images.pullSecrets } }),
    };
    const provides = [
      ...KINDS.map((kind) => Ref.kind(MONITORING_API, kind, { clusterScoped: false })),
      Ref.service(this.namespace, this.grafana.name),
    ];
    const needs = [
      ...(storage ? [Ref.storageClass(storage.storageClassName)] : []),
      ...(grafanaAdminSecretName === undefined ? [] : [Ref.secret(this.namespace, grafanaAdminSecretName)]),
    ];
    return pinnedRelease(this, 'monitoring', { chart: CHART_PINS.monitoring, values, provides, needs }, props);
  }
}
