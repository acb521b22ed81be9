// Takes the steps of terraform/cluster-bootstrap.ts with Helm and the Kubernetes API, under the same names.

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Installer } from '../../io/charts/install';
import { type OwnChart, ownChartPath, ownReleaseName, ROOT_ROLE, writeOwnCharts } from '../../io/charts/own-charts';
import { writeFiles } from '../../io/charts/package';
import { Puller } from '../../io/charts/pull';
import type { Kube } from '../../io/kubernetes/kube';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import { publicKeyOf } from '../../io/programs/ssh-keys';
import { expandHome } from '../../io/secret-values';
import type { BootstrapSpec, InstallManifest } from '../../model/cluster/bootstrap';
import type { ReleasePlan } from '../../model/cluster/engine-view';
import type { ClusterOutput } from '../../model/cluster/result';
import { IDENTITY_RECORD, MANAGED_BY } from '../../model/cluster/takeover';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { type Manifest, textAt, type Values } from '../../model/kubernetes/manifest';
import { describeObject, refOf } from '../../model/kubernetes/ref';
import type { BootstrapSecretPlan } from '../../model/secrets/secret';
import { toYaml } from '../../model/text/yaml-text';
import { SecretData } from './secret-data';

const DOWNLOAD_MS = 120_000;

async function bytesOf({ from, location }: InstallManifest): Promise<Buffer> {
  try {
    if (from === 'file') return readFileSync(expandHome(location));
    const response = await fetch(location, { signal: AbortSignal.timeout(DOWNLOAD_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (thrown) {
    return refuse(
      'deploy-failed',
      aboutFile(),
      `${location} cannot be read: ${messageOf(thrown)}.`,
      `Check the engine's "manifest".`,
    );
  }
}

class HelmBootstrap {
  private readonly spec: BootstrapSpec;
  private readonly live: LiveObjects;
  private readonly installer: Installer;
  private readonly puller = new Puller(() => undefined);
  private readonly folder = mkdtempSync(join(tmpdir(), 'keelson-install-'));

  constructor(
    { bootstrap, kubeContext = '' }: ClusterOutput,
    private readonly kube: Kube,
    private readonly listener: Listener,
  ) {
    this.spec = bootstrap;
    this.live = new LiveObjects(kube);
    this.installer = new Installer(kube, kubeContext);
    writeOwnCharts(this.folder);
  }

  close(): void {
    this.puller.close();
    rmSync(this.folder, { recursive: true });
  }

  /** Keys that a controller has added to a Secret stay. */
  private async apply(manifest: Manifest): Promise<void> {
    const { status, body } = await this.live.send('APPLY', manifest, '?fieldManager=keelson-bootstrap&force=true');
    if (status < 300) return;
    refuse(
      'deploy-failed',
      aboutFile(),
      `The cluster refuses ${describeObject(manifest)}: ${textAt(body, 'message') ?? `status ${status}`}`,
      'Correct that, and run this command again.',
    );
  }

  private async secretOf(plan: BootstrapSecretPlan, data: Record<string, string>): Promise<Manifest> {
    const { name, namespace, type, labels, shared } = plan;
    const metadata = { name, namespace, labels: { ...labels, ...(!shared && { [MANAGED_BY.key]: MANAGED_BY.value }) } };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata, type, data: { ...data } };
    const found = shared && (await this.live.get(refOf(secret)));
    const now = Buffer.from(new Date().toISOString().replace(/\.\d+/, '')).toString('base64');
    for (const [key, timeKey] of Object.entries(shared?.changeTimes ?? {}).filter(([one]) => one in data))
      secret.data[timeKey] =
        (textAt(found, 'data', key) === data[key] ? textAt(found, 'data', timeKey) : undefined) ?? now;
    return secret;
  }

  private async chart({ name, namespace, chart, values }: ReleasePlan, isUpgraded = false): Promise<void> {
    if (!isUpgraded && (await this.installer.isInstalled({ name, namespace }))) return;
    this.listener.say(`installing ${chart.name} ${chart.version} as ${namespace}/${name}`);
    const folder = mkdtempSync(join(this.folder, 'chart-'));
    writeFiles(folder, (await this.puller.pull(chart, aboutFile())).files);
    await this.installer.install({ name, namespace, chart: folder, values });
  }

  private own(role: readonly string[], namespace: string, chart: OwnChart, values: Values): Promise<void> {
    return this.installer.install({
      name: ownReleaseName(role),
      namespace,
      chart: join(this.folder, ownChartPath(chart)),
      values,
    });
  }

  private async objects(
    role: readonly string[],
    namespace: string,
    objects: readonly Manifest[],
    isUpgraded = false,
  ): Promise<void> {
    if (isUpgraded || !(await this.installer.isInstalled({ name: ownReleaseName(role), namespace })))
      await this.own(role, namespace, 'objects', { documents: objects.map((object) => toYaml(object)) });
  }

  async run(): Promise<void> {
    const {
      takeover,
      namespaces,
      secrets,
      beforeEngine,
      install,
      engine,
      engineNamespace,
      rootObjects,
      upgradesEngine,
      repo,
    } = this.spec;
    const [data, manifests] = [new SecretData(this.kube, this.spec), [] as Manifest[]];
    // A value that is missing or wrong stops the deploy before it has changed anything.
    for (const secret of secrets) manifests.push(await this.secretOf(secret, await data.of(secret)));
    await this.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: IDENTITY_RECORD,
      data: { identity: takeover.identity },
    });
    for (const namespace of namespaces) if (!(await this.live.get(refOf(namespace)))) await this.apply(namespace);
    for (const secret of manifests) await this.apply(secret);

    // Once there is a root, Git owns these, and may have changed or removed them.
    const isRunning = await this.installer.isInstalled({ name: ownReleaseName(ROOT_ROLE), namespace: engineNamespace });
    for (const step of isRunning ? [] : beforeEngine)
      await ('chart' in step ? this.chart(step) : this.objects(['unit', step.unit], 'kube-system', step.objects));
    if (install) {
      const values = {
        sha256: install.manifest.sha256 ?? '',
        manifest: (await bytesOf(install.manifest)).toString('base64'),
      };
      await this.own(['engine'], engineNamespace, 'manifest', values);
    }
    for (const release of isRunning && !upgradesEngine ? [] : engine) await this.chart(release, upgradesEngine);
    if (rootObjects.length > 0) await this.objects(ROOT_ROLE, engineNamespace, rootObjects, install !== undefined);
    if (repo.inCluster)
      this.listener.say(
        `The Git server's host key, for your known_hosts:\n  ${publicKeyOf(await data.hostKey()) ?? ''}`,
      );
  }
}

export async function deployWithHelm(cluster: ClusterOutput, kube: Kube, listener: Listener): Promise<void> {
  const bootstrap = new HelmBootstrap(cluster, kube, listener);
  await bootstrap.run().finally(() => bootstrap.close());
}
