import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Lab } from './lab';
import { REPOSITORY } from './project';

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(REPOSITORY, ...path), 'utf8'));

export const NPM = process.env.npm_execpath ?? join(dirname(process.execPath), 'npm');

/** Where "npm ci" has left a tarball. */
function cached(integrity: string) {
  const hex = Buffer.from(integrity.slice('sha512-'.length), 'base64').toString('hex');
  const cache = process.env.npm_config_cache ?? join(homedir(), '.npm');
  return join(cache, '_cacache/content-v2/sha512', hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
}

/** An npm registry on loopback, with the packages of this repository's lock file. */
export async function useLockedRegistry(lab: Lab) {
  const locked = Object.entries<any>(readJson('package-lock.json').packages).filter(([, { integrity }]) => integrity);
  const named = new Map<string, typeof locked>();
  for (const [folder, entry] of locked) {
    const name = entry.name ?? folder.split('node_modules/').at(-1);
    named.set(name, [...(named.get(name) ?? []), [folder, entry]]);
  }
  const server = createServer((request, response) => {
    const [name, file] = decodeURIComponent(request.url!.slice(1)).split('/-/');
    const versions = (named.get(name) ?? []).map(([folder, { version, integrity, ...entry }]) => {
      const dist = { integrity, tarball: `${address}${name}/-/${name.split('/').at(-1)}-${version}.tgz` };
      const isInstalled = existsSync(join(REPOSITORY, folder));
      return [version, { ...(isInstalled && readJson(folder, 'package.json')), ...entry, name, version, dist }];
    });
    const wanted = file && versions.find(([, { dist }]) => dist.tarball.endsWith(`/${file}`));
    const tarball = wanted && cached(wanted[1].dist.integrity);
    if (tarball && existsSync(tarball)) return createReadStream(tarball, { highWaterMark: 2 ** 20 }).pipe(response);
    if (file || versions.length === 0) return response.writeHead(404).end('{ "error": "Not cached. Run npm ci." }');
    const packument = { name, 'dist-tags': { latest: versions[0][0] }, versions: Object.fromEntries(versions) };
    return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(packument));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  Object.assign(lab.env, {
    npm_config_registry: address,
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    // A second install need not ask again about what the first has fetched.
    npm_config_prefer_offline: 'true',
    npm_config_update_notifier: 'false',
    npm_config_yes: 'false',
  });
}
