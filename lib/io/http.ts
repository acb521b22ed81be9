import { once } from 'node:events';
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { parseJson } from '../model/text/yaml-reader';

export interface Answer {
  readonly status: number;
  readonly body: unknown;
  readonly headers?: IncomingHttpHeaders;
}

/** Unlike `fetch`, it takes a CA, a client certificate and an agent. */
export async function requestJson(
  url: URL,
  options: RequestOptions,
  body: unknown,
  limitSeconds: number,
): Promise<Answer> {
  const signal = AbortSignal.timeout(limitSeconds * 1000);
  const chunk = body === undefined ? undefined : JSON.stringify(body);
  const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, { ...options, signal }).end(chunk);
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return { status: response.statusCode ?? 0, body: parseJson(await text(response)), headers: response.headers };
  } catch (thrown) {
    throw signal.aborted ? new Error(`no answer in ${limitSeconds} s`) : thrown;
  }
}
