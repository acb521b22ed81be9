import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { at } from '../lib/model/kubernetes/manifest';
import { LAB_PREFIX } from './lab-programs';

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

/** The release of the lab's API server, and its OpenAPI v3 documents with every API version turned on. */
export async function builtinOpenApi(): Promise<{ release: string; documents: unknown[] }> {
  const dir = mkdtempSync(join(tmpdir(), 'keelson-openapi-'));
  const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const [port, token] = [await freePort(), randomUUID()];
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(join(dir, 'key.pem'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  writeFileSync(join(dir, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  const programs = Object.entries({
    etcd: [`--listen-client-urls=${etcd}`, `--advertise-client-urls=${etcd}`, `--listen-peer-urls=${peer}`],
    'kube-apiserver': [
      `--etcd-servers=${etcd}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--cert-dir=.',
      '--token-auth-file=tokens.csv',
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-account-key-file=key.pem',
      '--service-account-signing-key-file=key.pem',
      '--runtime-config=api/all=true',
      // The last gate needs a newer etcd than the lab's.
      '--feature-gates=AllAlpha=true,AllBeta=true,SizeBasedListCostEstimate=false',
    ],
  }).map(([program, args]) => spawn(join(LAB_PREFIX, 'bin', program), args, { cwd: dir, stdio: 'ignore' }));
  const ended = Promise.all(programs.map((program) => once(program, 'close')));

  async function read(path: string, attempts = 120): Promise<unknown> {
    try {
      const options = { ca: readFileSync(join(dir, 'apiserver.crt')), headers: { authorization: `Bearer ${token}` } };
      const [response] = (await once(get(`https://127.0.0.1:${port}${path}`, options), 'response')) as [
        IncomingMessage,
      ];
      const body = await json(response);
      if (response.statusCode !== 200) throw new Error(`${path}: ${JSON.stringify(body)}`);
      return body;
    } catch (error) {
      if (attempts === 0) throw error;
      await sleep(500);
      return read(path, attempts - 1);
    }
  }

  try {
    await read('/api/v1/namespaces/default');
    const paths = Object.keys(at(await read('/openapi/v3'), 'paths') ?? {}).sort();
    const versions = paths.filter((path) => /^(api|apis\/[^/]+)\/v\d/.test(path));
    return {
      release: String(at(await read('/version'), 'gitVersion')),
      documents: await Promise.all(versions.map((path) => read(`/openapi/v3/${path}`))),
    };
  } finally {
    for (const program of programs) program.kill('SIGKILL');
    await ended;
    rmSync(dir, { recursive: true });
  }
}
