import { once } from 'node:events';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Lab } from './lab';
import type { Certificate } from './tls';

/** "METHOD path", where the path is a regular expression. A handler that returns undefined answers 404. */
export type Routes = Record<string, (groups: string[], body: any) => unknown>;

/** What a handler throws to answer with this status and body. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
  ) {
    super(`status ${status}`);
  }
}

/** A public key without its comment: what a host takes the fingerprint of. */
export const bareKey = (key: string) => key.trim().split(/\s+/).slice(0, 2).join(' ');

/** A REST server on loopback that wants `token`. It remembers each call that it has no route for. */
export async function startMockServer(lab: Lab, { cert, key }: Certificate, token: string, routes: Routes) {
  const unknown: string[] = [];
  const server = createServer({ cert, key }, async (request, response) => {
    const answer = (status: number, body?: unknown) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(status === 204 ? undefined : JSON.stringify(body));
    if (!`${request.headers.authorization} ${request.headers['private-token']}`.includes(token))
      return answer(401, { message: 'Bad credentials' });
    const call = `${request.method} ${request.url!.replace(/\?.*/, '')}`;
    const body = await text(request);
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route}$`).exec(call);
      if (!match) continue;
      try {
        const result = await handle(match.slice(1).map(decodeURIComponent), body && JSON.parse(body));
        if (result === undefined) return answer(404, { message: 'Not Found' });
        return answer(result === null ? 204 : request.method === 'POST' ? 201 : 200, result);
      } catch (error) {
        return error instanceof Refusal ? answer(error.status, error.body) : answer(422, { message: String(error) });
      }
    }
    unknown.push(call);
    return answer(404, { message: 'Not Found' });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, unknown };
}

/** For HTTPS_PROXY. It takes each public name in `mocks` to its mock on loopback, and refuses every other. */
export async function startRedirectingProxy(lab: Lab, mocks: Record<string, { host: string }>) {
  const server = createProxy().on('connect', (request, client) => {
    const mock = mocks[request.url!.replace(/:443$/, '')];
    if (!mock) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    return pipeline(client, connect(Number(mock.host.split(':')[1]), '127.0.0.1'), client, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
