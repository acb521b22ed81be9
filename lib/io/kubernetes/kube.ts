import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { listAt, textAt } from '../../model/kubernetes/manifest';
import { parseJson } from '../../model/text/yaml-reader';
import type { Kubeconfig } from './kubeconfig';

const [REQUEST_SECONDS, LOGIN_SECONDS, ATTEMPTS] = [10, 30, 3];

/** PATCH is a JSON merge patch, and APPLY a server-side apply. */
export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'APPLY' | 'DELETE';
const BODY_TYPES: Partial<Record<Method, string>> = { PATCH: 'merge-patch+json', APPLY: 'apply-patch+yaml' };

export interface Answer {
  readonly status: number;
  readonly body: unknown;
}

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
    const config = new (await import('@kubernetes/client-node')).KubeConfig();
    config.loadFromOptions({ ...kubeconfig, currentContext: context });
    const server = config.getCurrentCluster()?.server;
    if (server === undefined) {
      const message = `The kubeconfig has no context "${context}".`;
      refuse('unreachable', subject, message, 'Add it, or set KUBECONFIG to a file that has it.');
    }
    return new Kube(config, server.replace(/\/$/, ''), context, limitSeconds);
  }

  private constructor(
    private readonly config: KubeConfig,
    private readonly server: string,
    private readonly context: string,
    private readonly limitSeconds: number,
  ) {}

  private async send(method: Method, path: string, body: unknown): Promise<Answer> {
    const options: RequestOptions = {
      method: method === 'APPLY' ? 'PATCH' : method,
      headers: { 'content-type': `application/${BODY_TYPES[method] ?? 'json'}` },
    };
    const late = sleep(LOGIN_SECONDS * 1000, undefined, { ref: false }).then(() =>
      Promise.reject(new Error(`its credential plug-in gave no answer in ${LOGIN_SECONDS} s`)),
    );
    await Promise.race([this.config.applyToHTTPSOptions(options), late]).catch((thrown: unknown) => {
      // The parser's own message quotes the credential.
      throw thrown instanceof SyntaxError
        ? new Error('its credential plug-in did not print an ExecCredential')
        : thrown;
    });
    const url = new URL(this.server + path);
    const signal = AbortSignal.timeout(this.limitSeconds * 1000);
    const chunk = body === undefined ? undefined : JSON.stringify(body);
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, { ...options, signal }).end(chunk);
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      return { status: response.statusCode ?? 0, body: parseJson(await text(response)) };
    } catch (thrown) {
      throw signal.aborted ? new Error(`no answer in ${this.limitSeconds} s`) : thrown;
    }
  }

  /** Undefined for what is not there. */
  async call(method: Method, path: string, body?: unknown): Promise<unknown> {
    const answer = await this.attempt(method, path, body, [404]);
    return answer.status === 404 ? undefined : answer.body;
  }

  /** `expected` are the refusals that the caller handles. Only a request that can be repeated is. */
  async attempt(method: Method, path: string, body: unknown, expected: readonly number[]): Promise<Answer> {
    for (let attempt = 1; ; attempt++) {
      const { status, body: answer } = await this.send(method, path, body).catch((thrown: unknown) => ({
        status: 0,
        body: { message: messageOf(thrown).trim() },
      }));
      if (expected.includes(status) || (status >= 200 && status < 300)) return { status, body: answer };
      const isPassing = status === 0 || status === 429 || status >= 500;
      if (!isPassing || method === 'POST' || attempt === ATTEMPTS) {
        const message = `The cluster of the context "${this.context}" ${isPassing ? 'cannot be reached' : 'refuses'}: ${textAt(answer, 'message') ?? `status ${status}`}`;
        return refuse('unreachable', aboutFile(), message, `Try "kubectl --context ${this.context} get namespaces".`);
      }
      await sleep(300 * attempt);
    }
  }

  /** Undefined if the cluster does not have the kind. */
  async list(path: string): Promise<unknown[] | undefined> {
    const answer = await this.call('GET', path);
    return answer === undefined ? undefined : listAt(answer, 'items');
  }
}
