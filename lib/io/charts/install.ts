import { aboutFile, refuse } from '../../model/findings/finding';
import { textAt, type Values } from '../../model/kubernetes/manifest';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { toYaml } from '../../model/text/yaml-text';
import type { Kube } from '../kubernetes/kube';
import { refuseMissing, start } from '../programs/run';

const READY_SECONDS = 600;

export interface Installation {
  readonly name: string;
  readonly namespace: string;
  /** A folder. */
  readonly chart: string;
  readonly values: Values;
}

/** Installs Helm releases on one cluster. */
export class Installer {
  constructor(
    private readonly kube: Kube,
    private readonly context: string,
  ) {}

  /** Helm's own records, one for each revision. */
  private async recordsOf({
    name,
    namespace,
  }: Pick<Installation, 'name' | 'namespace'>): Promise<{ path: string; status?: string }[]> {
    const secrets = `/api/v1/namespaces/${namespace}/secrets`;
    const found =
      (await this.kube.list(`${secrets}?labelSelector=${encodeURIComponent(`owner=helm,name=${name}`)}`)) ?? [];
    return found.map((one) => ({
      path: `${secrets}/${textAt(one, 'metadata', 'name') ?? ''}`,
      status: textAt(one, 'metadata', 'labels', 'status'),
    }));
  }

  async isInstalled(release: Pick<Installation, 'name' | 'namespace'>): Promise<boolean> {
    return (await this.recordsOf(release)).some(({ status }) => status === 'deployed');
  }

  /** It adopts objects that are there, and waits until the release is ready. */
  async install(release: Installation): Promise<void> {
    const { name, namespace, chart, values } = release;
    // An interrupted first install leaves a record that blocks any other. Without it Helm starts again, and deletes nothing.
    for (const { path, status } of await this.recordsOf(release))
      if (status === 'pending-install') await this.kube.call('DELETE', path);
    const flags = [
      `--kube-context=${this.context}`,
      `--namespace=${namespace}`,
      '--take-ownership',
      '--wait',
      `--timeout=${READY_SECONDS}s`,
      '--values=-',
    ];
    const options = { input: toYaml(values), limitSeconds: 3 * READY_SECONDS };
    const { status, stderr } =
      (await start('helm', ['upgrade', '--install', ...flags, '--', name, chart], options)) ?? refuseMissing('helm');
    if (status === 0) return;
    const message = `Helm cannot install ${namespace}/${name}:\n${quotable(stderr, likelySecrets(values))}`;
    refuse(
      'deploy-failed',
      aboutFile(),
      message,
      'Fix what Helm reports, and run this command again; it carries on from here.',
    );
  }
}
