import type { Cluster, KubeConfig } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { remember } from '../../model/memo';
import { requestJson, type Answer } from '../http';
import { loadClient } from './client';
import { ExecPlugin, type ExecCredential } from './exec-plugin';
import type { Kubeconfig } from './kubeconfig';
import { proxyFor } from './proxy';

const [REQUEST_SECONDS, ATTEMPTS] = [10, 3];
/** As in kubectl, for a server that says when to come back. */
const [PATIENT_ATTEMPTS, MAX_PAUSE_SECONDS] = [11, 60];

/** Contexts that run the same plug-in in the same way share its answer. */
const plugins = new Map<string, ExecPlugin>();

function pluginFor(exec: unknown, cluster: Cluster): ExecPlugin {
  const { server, tlsServerName, skipTLSVerify, caFile, proxyUrl } = cluster;
  const authority = caFile ? readFileSync(caFile).toString('base64') : cluster.caData;
  const info =
    at(exec, 'provideClusterInfo') === true
      ? {
          server,
          'tls-server-name': tlsServerName,
          'insecure-skip-tls-verify': skipTLSVerify,
          'certificate-authority-data': authority,
          'proxy-url': proxyUrl,
        }
      : undefined;
  const key = JSON.stringify([exec, info]);
  return plugins.get(key) ?? remember(plugins, key, new ExecPlugin(exec, info));
}

function secondsToWait({ status, headers }: Answer): number | undefined {
  const asked = status === 429 || status >= 500 ? /^\d+$/.exec(headers?.['retry-after'] ?? '')?.[0] : undefined;
  return asked === undefined ? (status === 429 ? 1 : undefined) : Math.min(Number(asked), MAX_PAUSE_SECONDS);
}

/** PATCH is a JSON merge patch, and APPLY a server-side apply. */
export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'APPLY' | 'DELETE';
const BODY_TYPES: Partial<Record<Method, string>> = { PATCH: 'merge-patch+json', APPLY: 'apply-patch+yaml' };

/** One context of the kubeconfig. The current context is never used. */
export class Kube {
  static async connect(
    kubeconfig: Kubeconfig,
    cluster: string,
    context: string | undefined,
    limitSeconds = REQUEST_SECONDS,
  ): Promise<Kube> {
    const subject = { origin: { path: cluster } };
    if (context === undefined)
      refuse('unreachable', subject, `"${cluster}" has no kube context.`, 'Set "kubeContext" on the cluster.');
    const named = kubeconfig.contexts.find(({ name }) => name === context);
    const [found, user] = [
      kubeconfig.clusters.find(({ name }) => name === named?.cluster),
      kubeconfig.users.find(({ name }) => name === named?.user),
    ];
    if (!named || !found) {
      const message = `The kubeconfig has no context "${context}".`;
      refuse('unreachable', subject, message, 'Add it, or set KUBECONFIG to a file that has it.');
    }
    const fix = `Correct the cluster "${found.name}" in the kubeconfig.`;
    if (!/^https?:\/\//.test(found.server) || !URL.canParse(found.server))
      refuse(
        'unreachable',
        subject,
        `The "server" of the context "${context}" is not a URL like https://host:6443.`,
        fix,
      );
    if (user?.exec && found.caFile && !existsSync(found.caFile))
      refuse('unreachable', subject, `The context "${context}" needs the file ${found.caFile}, which is missing.`, fix);
    const config = new (await loadClient()).KubeConfig();
    // The library would run a plug-in for each request, and hide its prompt.
    const users = user ? [{ ...user, exec: undefined }] : [];
    const clusters = [{ ...found, proxyUrl: found.proxyUrl ?? proxyFor(found.server) }];
    config.loadFromOptions({ clusters, users, contexts: [named], currentContext: context });
    return new Kube(
      config,
      found.server.replace(/\/$/, ''),
      context,
      limitSeconds,
      user?.exec ? pluginFor(user.exec, found) : undefined,
    );
  }

  private constructor(
    private readonly config: KubeConfig,
    private readonly server: string,
    private readonly context: string,
    private readonly limitSeconds: number,
    private readonly plugin?: ExecPlugin,
  ) {}

  private async send(method: Method, path: string, body: unknown, credential?: ExecCredential): Promise<Answer> {
    const { config, server, limitSeconds } = this;
    const options: RequestOptions = {
      method: method === 'APPLY' ? 'PATCH' : method,
      headers: { 'content-type': `application/${BODY_TYPES[method] ?? 'json'}` },
    };
    const { token, cert: certData, key: keyData } = credential ?? {};
    const encoded = (pem?: string): string | undefined => pem && Buffer.from(pem).toString('base64');
    if (credential)
      config.users = config.users.map((user) => ({
        ...user,
        token,
        certData: encoded(certData),
        keyData: encoded(keyData),
      }));
    await config.applyToHTTPSOptions(options);
    return requestJson(new URL(server + path), options, body, limitSeconds);
  }

  private fail(verdict: string, cause: string): never {
    const message = `The cluster of the context "${this.context}" ${verdict}: ${cause.trim()}`;
    return refuse('unreachable', aboutFile(), message, `Try "kubectl --context ${this.context} get namespaces".`);
  }

  /** Undefined for what is not there. */
  async call(method: Method, path: string, body?: unknown): Promise<unknown> {
    const answer = await this.attempt(method, path, body, [404]);
    return answer.status === 404 ? undefined : answer.body;
  }

  /** `expected` are the refusals that the caller handles. Only a request that can be repeated is. */
  async attempt(method: Method, path: string, body: unknown, expected: readonly number[]): Promise<Answer> {
    let refused: ExecCredential | undefined;
    for (let attempt = 1; ; attempt++) {
      const credential = await this.plugin
        ?.credential(refused)
        .catch((thrown: unknown) => this.fail('cannot be reached', messageOf(thrown)));
      const answer = await this.send(method, path, body, credential).catch((thrown: unknown): Answer => ({
        status: 0,
        body: { message: messageOf(thrown) },
      }));
      const [{ status }, seconds] = [answer, secondsToWait(answer)];
      if (expected.includes(status) || (status >= 200 && status < 300)) return { status, body: answer.body };
      if (status === 401 && credential && !refused) {
        refused = credential;
        continue;
      }
      const isPassing = status === 0 || status === 429 || status >= 500;
      // A server that asks to come back has not done anything.
      const attempts = seconds !== undefined ? PATIENT_ATTEMPTS : isPassing && method !== 'POST' ? ATTEMPTS : 1;
      if (attempt >= attempts)
        this.fail(isPassing ? 'cannot be reached' : 'refuses', textAt(answer.body, 'message') ?? `status ${status}`);
      await sleep(seconds === undefined ? 300 * attempt : seconds * 1000);
    }
  }

  /** Undefined if the cluster does not have the kind. */
  async list(path: string): Promise<unknown[] | undefined> {
    const answer = await this.call('GET', path);
    return answer === undefined ? undefined : listAt(answer, 'items');
  }
}
